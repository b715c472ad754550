/*
 * The usual rules of an elementwise operator. Its tensors have the declared dtypes, broadcast to the shape of `out`,
 * and are promoted to one dtype. Scalars must be castable to that, and so must that be to the dtype of `out`.
 */
#pragma once

#include "kernels/engine/map.h"
#include "runtime/call/call.h"

/* One of the two is set. */
typedef struct {
    const Operand *tensor;
    const Scalar *scalar;
} ElementwiseInput;

typedef struct {
    MapLoop *loop; /* made by map1, map2 or map3 */
    int input_count;
    ElementwiseInput inputs[MAX_MAP_INPUTS]; /* in the order in which the loop takes them */
    const Operand *out;
    unsigned casts_freely; /* the products that take any declared dtype for `out` */
    bool rounds_scalars;   /* they are rounded to a narrow promoted dtype, rather than kept as FLOAT */
} Elementwise;

/* The whole plan of an operator that is declared with a loop alone. */
bool plan_elementwise(Call *call, const Elementwise *operation);

/* Its two halves, for an operator that has something to decide once it knows the promoted dtype. */
bool check_elementwise(Call *call, const Elementwise *operation, aclDataType *promoted);
bool map_elementwise(Call *call, const Elementwise *operation, aclDataType promoted);
