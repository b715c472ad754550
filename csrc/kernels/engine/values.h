/*
 * The move engine's typed side: elements of any dtype and layout, to and from a dense buffer of their working dtype,
 * and from one dtype to another. Every conversion rounds once. A float becomes an integer by truncation: NaN gives 0,
 * and INT32, INT64 and UINT64 saturate. Any other integer that does not fit wraps. Whatever is not zero is true.
 */
#pragma once

#include "kernels/engine/convert.h"

#define CONVERTIBLE_DTYPES (FLOATING_DTYPES | SIGNED_DTYPES | UNSIGNED_DTYPES | BIT(ACL_BOOL))

enum { MAX_VALUES = 1024 };

typedef union {
    float f32;
    double f64;
    int64_t i64;
} Value;

/* Room for the most values that can be converted at once. */
typedef union {
    _Alignas(64) float f32[MAX_VALUES];
    double f64[MAX_VALUES];
    int64_t i64[MAX_VALUES];
} Values;

/* A store rounds or wraps the values to fit. */
void values_load(Rectangle from, aclDataType dtype, void *values);
void values_store(Rectangle to, aclDataType dtype, const void *values);

/* The same for a floating dtype and a buffer whose rows have a pitch of their own. */
void rows_load(Rectangle from, aclDataType dtype, Rows values);
void rows_store(Rectangle to, aclDataType dtype, Rows values);

/*
 * The same for at most MAX_VALUES values of another dtype. The buffer needs room for either working dtype, and a store
 * may change it. Where loads_as_float holds, it needs room for the floats alone, of which there may be any number.
 */
void values_load_as(Rectangle from, aclDataType dtype, aclDataType as, void *values);
void values_store_from(Rectangle to, aclDataType dtype, aclDataType from, void *values);

/*
 * Any number of elements, in row-major order from `position` on, as values of another dtype. The view has at least one
 * axis, and the buffer needs room for those values alone.
 */
void span_load_as(const View *view, int64_t position, int64_t count, aclDataType as, void *values);
void span_store_from(const View *view, int64_t position, int64_t count, aclDataType from, const void *values);

static inline void span_load(const View *view, int64_t position, int64_t count, void *values) {
    span_load_as(view, position, count, view->dtype, values);
}
static inline void span_store(const View *view, int64_t position, int64_t count, const void *values) {
    span_store_from(view, position, count, view->dtype, values);
}

/* Rounds or wraps values in place, as a stay in memory of this dtype would. */
void values_narrow(void *values, int64_t count, aclDataType dtype);

/*
 * Gives values of one dtype the working dtype of another, in place, so the buffer must have room for either. They are
 * then ready to be stored or narrowed, which completes the conversion.
 */
void values_retype(void *values, int64_t count, aclDataType from, aclDataType to);

/* Retypes and narrows. */
void values_convert(void *values, int64_t count, aclDataType from, aclDataType to);

/* One element of `dtype`, converted to `as`. */
Value value_read(const void *element, aclDataType dtype, aclDataType as);
