/* The windows of the pooling operators, and the planes or volumes that they lie in. */
#pragma once

#include "kernels/pool/windows.h"
#include "ops/pool.generated.h"

typedef struct {
    const Operand *self;
    int spatial; /* its last axes, or with `channels_last` those before the last one */
    bool channels_last;
    Pooling pooling;
} Pool;

/* An array has a value for each axis, or one for all. An empty stride is the kernel's size. `dilation` may be NULL. */
typedef struct {
    const Ints *kernel, *stride, *padding, *dilation;
    bool rounds_up;
} Windows;

/* Checks the dtype, the format among the given ones, and the rank, with a batch axis or without. */
bool check_images(Call *call, const Operand *self, int spatial, EnumSet formats, Pool *pool);

/* Gives a value for each spatial axis. An empty array gives `otherwise`, unless that is NULL. */
bool check_per_axis(Call *call, const Ints *array, const Pool *pool, int64_t lowest, const int64_t *otherwise,
                    int64_t *values);

/* Counts the windows of an axis whose other numbers are set, with this much padding after its inputs. */
bool count_windows(Call *call, const Pool *pool, PoolAxis *axis, int64_t padding_after, bool rounds_up);

/* ATen's rules. */
bool check_windows(Call *call, const Windows *windows, Pool *pool);
bool check_adaptive_windows(Call *call, const Ints *output_size, Pool *pool);

/* For the gradient of an adaptive operator, which tells the output's size by itself. */
bool check_adaptive_gradient(Call *call, const Operand *grad, Pool *pool);

/* The tensor has the format of self, and its shape or that of the windows. */
bool check_pooled(Call *call, const Operand *tensor, const Pool *pool);
bool check_unpooled(Call *call, const Operand *tensor, const Pool *pool);

/* A tensor that has passed one of those two, with its spatial axes last. */
View planes_of(const Operand *tensor, const Pool *pool);
LineOperand plane_lines(const View *planes, const Pool *pool, aclDataType dtype);

/* Fills in the settings and the number of lines. */
bool add_pooling(Call *call, const Pool *pool, Lines lines);

static inline PoolAxis *spatial_axes(Pool *pool) {
    return pool->pooling.axes + POOL_AXES - pool->spatial;
}

#define PLANE_FORMATS (BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NCL))
#define VOLUME_FORMATS (BIT(ACL_FORMAT_NCDHW) | BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_ND))
