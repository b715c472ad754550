/*
 * Checks that several operators share. Each returns false once it has refused the call. One that compares an output
 * with a single dtype, shape or format offers that first, so the rules that judge an output also infer it.
 */
#pragma once

#include "runtime/call/call.h"

/* The second is for what a chip finds only when it cuts the work up. */
enum { INVALID = ACLNN_ERR_PARAM_INVALID, MISFIT = ACLNN_ERR_INNER_TILING_ERROR };

/* The first takes the dtypes of the declaration, and the second another set that depends on the chip. */
bool check_dtype(Call *call, const Operand *tensor);
bool check_dtype_among(Call *call, const Operand *tensor, EnumSet dtypes);

/* Takes the dtypes that the declaration gives the result. An output that is inferred gets the `usual` one. */
bool check_result_dtype(Call *call, const Operand *out, aclDataType usual);

#define INDEX_DTYPES (BIT(ACL_INT32) | BIT(ACL_INT64))

/* For a tensor of indices, or an output that is to hold some: INT32 or INT64. */
bool check_index_dtype(Call *call, const Operand *tensor);

bool check_exact_dtype(Call *call, const Operand *tensor, aclDataType dtype);
bool check_same_dtype(Call *call, const Operand *tensor, const Operand *model);

/* For an aclDataType argument. */
bool check_dtype_argument(Call *call, const char *name, aclDataType dtype);

bool check_format(Call *call, const Operand *tensor, EnumSet formats);
bool check_same_format(Call *call, const Operand *tensor, const Operand *model);

/* Refuses the formats that lay out their elements in blocks, such as NC1HWC0 and FRACTAL_NZ. */
bool check_public_format(Call *call, const Operand *tensor);

/* The first is that for all the call's tensors. The second also asks for one format among them. */
bool check_public_formats(Call *call);
bool check_one_format(Call *call);

bool check_rank(Call *call, aclnnStatus status, const Operand *tensor, int lowest, int highest);

/* `rule` says where the expected shape comes from. */
bool check_shape(Call *call, aclnnStatus status, const Operand *tensor, const View *expected, const char *rule);
bool check_same_shape(Call *call, aclnnStatus status, const Operand *tensor, const Operand *model);

/* Any shape of so many elements will do. An output that is inferred gets the `usual` one. */
bool check_count(Call *call, const Operand *tensor, const View *usual, const char *rule);

static inline bool check_one_element(Call *call, const Operand *tensor) {
    return check_count(call, tensor, &(View){.rank = 0}, "a single value");
}

/* Checks both the dtype and the shape. */
bool check_like(Call *call, const Operand *tensor, const Operand *model);

/* For a list of tensors or scalars that must be as long as `model`. */
bool check_list_length(Call *call, aclnnStatus status, const char *name, int64_t length, const Operands *model);

static inline bool is_channels_last(const Operand *tensor) {
    return tensor->format == ACL_FORMAT_NHWC || tensor->format == ACL_FORMAT_NDHWC;
}

bool check_not_empty(Call *call, aclnnStatus status, const Operand *tensor);

bool check_contiguous(Call *call, const Operand *tensor);

/* Widens `shape`, which starts at rank 0, so that the tensor broadcasts to it too. */
bool check_broadcast(Call *call, const Operand *tensor, View *shape);

/* The tensor must broadcast to exactly this shape, which `whose` names. */
bool check_broadcast_to(Call *call, const Operand *tensor, const View *shape, const char *whose);

/* Gives the axis from 0 on. A negative one counts from the end, and a tensor of rank 0 has one axis to name. */
bool check_axis(Call *call, const char *name, int64_t dim, const Operand *tensor, int *axis);

/* Gives one bit per axis. Repeats are refused, and an empty array means every axis. */
bool check_axes(Call *call, const Ints *dims, const Operand *tensor, unsigned *axes);

bool check_length(Call *call, const Ints *array, int64_t length);
bool check_at_least(Call *call, aclnnStatus status, const Ints *array, int64_t lowest);

bool check_range_as(Call *call, aclnnStatus status, const char *name, int64_t value, int64_t lowest, int64_t highest);

static inline bool check_range(Call *call, const char *name, int64_t value, int64_t lowest, int64_t highest) {
    return check_range_as(call, INVALID, name, value, lowest, highest);
}

/* Gives the place of a string among the choices. NULL stands for the first. */
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
bool check_choice(Call *call, aclnnStatus status, const char *name, const char *text, const char *const *choices,
                  int *chosen);

/* Refuses a value that is valid on a chip, but that selects a `mode` which this library lacks. */
bool check_mode_is_computed(Call *call, bool is_computed, const char *name, int64_t value, const char *mode);

/* The same for a tensor that has one of these dtypes. */
bool check_dtype_is_computed(Call *call, const Operand *tensor, EnumSet uncomputed);

/* For a precheck. A few of the vendor's operators give 561103 for a NULL argument, whose field this is. */
void refuse_null_as_inner_error(Call *call, const void *field, const char *name);

/* A shape of the given extents. */
#define SHAPE(...) (&(View){.rank = COUNT_OF(((int64_t[]){__VA_ARGS__})), .shape = {__VA_ARGS__}})
#define NO_AXES (&(View){.rank = 0})

static inline aclDataType dtype_of(const Operand *tensor) {
    return tensor->view.dtype;
}

static inline bool is_empty(const Operand *tensor) {
    return tensor->given && view_count(&tensor->view) == 0;
}

/* NULL for a tensor that was left out, or that the operator does not have. */
static inline const View *view_if_given(const Operand *tensor) {
    return tensor && tensor->given ? &tensor->view : NULL;
}

static inline Phrase ints_text(const Ints *array) {
    return list_text(array->at, array->length);
}
