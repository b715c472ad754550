/* Calls of every operator, drawn from a seed or from a fuzzer's bytes. */
#pragma once

#include <stdio.h>

#include "acl/acl.h"
#include "aclnn_ref.h"

#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            const char *message = aclGetRecentErrMsg();                                                                \
            fprintf(stderr, "%s:%d: expected %s; last message: %s\n", __FILE__, __LINE__, #condition,                  \
                    message ? message : "none");                                                                       \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* A fuzzer's bytes, followed by zeros; or, with no bytes, a seeded stream. */
typedef struct {
    const uint8_t *bytes;
    size_t left;
    uint64_t state;
} Entropy;

/* From 0 to count - 1. */
int64_t draw(Entropy *entropy, int64_t count);

/* A value at or near some limit. */
int64_t draw_extreme(Entropy *entropy);

typedef enum {
    CONVOLUTION,
    CONVOLUTION_BACKWARD,
    GLU,
    GLU_BACKWARD,
    UNPOOL,
    UNPOOL_BACKWARD,
    INPLACE_ADD_RMS_NORM,
    ADD_RMS_NORM,
    RMS_NORM,
    RMS_NORM_GRAD,
    UPSAMPLE,
    UPSAMPLE_BACKWARD,
    UPSAMPLE_BACKWARD_V2,
    OPERATORS,
} Op;

enum { MAX_TENSORS = 6, MAX_LISTS = 5, MAX_DIMS = 10 };

typedef struct {
    bool present;
    int length;
    int64_t at[MAX_DIMS];
} List;

typedef struct {
    List shape;
    int64_t stride[MAX_DIMS], offset;
    aclDataType dtype;
    aclFormat format;
} Spec;

/* Tensors and lists are each in the order of the prototype. */
typedef struct {
    Op op;
    Spec tensors[MAX_TENSORS];
    List lists[MAX_LISTS];
    int64_t number; /* dim or groups; for unpooling, the bound of the indices */
    bool flag, mask[3];
    int8_t mode;
    double reals[2];
} Case;

/* Valid on the default target. `scale` is 1 for small tensors, and more for ones that reach the threads. */
Case draw_case(Entropy *entropy, Op op, int scale);

/* Changes one field, most often to something wrong. */
void corrupt_case(Entropy *entropy, Case *c);

/* Where a case's tensors and workspace live. */
typedef struct {
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory, size_t bytes);
    aclrtStream stream;
    bool on_device;
    int64_t most_elements; /* a larger case is planned but not run; 0 for no limit */
} Place;

extern const Place on_heap;

/* Runs both phases on seeded data, and hashes the tensors afterwards. A failed allocation gives -1. */
int run_case(const Case *c, const Place *place, uint64_t *hash);
