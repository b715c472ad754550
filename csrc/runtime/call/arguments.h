/* The arguments of a call, as an operator's rules get them. What was left out is not `given`, and is otherwise zero. */
#pragma once

#include "core/view.h"

typedef struct {
    const char *name;
    bool given;
    bool inferred; /* an output whose dtype and shape are for the operator to say */
    aclFormat format;
    View view; /* axes of extent 1, and all of an empty tensor, have stride 0 */
} Operand;

typedef struct {
    const char *name;
    bool given;
    int64_t length;
    const Operand *const *at;
} Operands;

typedef struct {
    const char *name;
    bool given;
    aclDataType dtype;
    _Alignas(8) char bytes[16];
} Scalar;

typedef struct {
    const char *name;
    bool given;
    int64_t length;
    const Scalar *at;
} Scalars;

typedef struct {
    const char *name;
    bool given;
    int64_t length;
    const int64_t *at;
} Ints;

typedef struct {
    const char *name;
    bool given;
    int64_t length;
    const float *at;
} Floats;

/* Any byte but 0 is true. */
typedef struct {
    const char *name;
    bool given;
    int64_t length;
    const uint8_t *at;
} Bools;

/* An element past the end is false. */
static inline bool bool_at(const Bools *array, int64_t index) {
    return index < array->length && array->at[index];
}
