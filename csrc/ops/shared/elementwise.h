/*
 * The rules of elementwise operators. An operator that is declared with a formula names one function of this type,
 * which gets its tensors and scalars in the prototype's order. Such a function starts with one of the checks of the
 * inputs below, settles the dtype that is computed in, and ends with one of the three ways to finish.
 */
#pragma once

#include "ops/shared/checks.h"
#include "ops/shared/composition.h"
#include "ops/shared/promotion.h"
#include "ops/shared/scalars.h"

/* How a scalar reaches the formula. */
typedef enum {
    ROUNDED,   /* to the dtype that is computed in */
    UNROUNDED, /* as a FLOAT, if that dtype has 16 bits */
    AS_FLOAT,  /* as a FLOAT, even among DOUBLE tensors */
} Precision;

/* A tensor, a scalar, or else a number. Only a composition takes a tensor that was left out. */
typedef struct {
    const Operand *tensor;
    const Scalar *scalar;
    double real;
    Precision precision;
    bool negated;
} ElementwiseInput;

typedef struct {
    Formula formula;
    Composition *composition; /* or NULL; it takes the place of the formula */
    int input_count;
    ElementwiseInput inputs[MAX_MAP_INPUTS]; /* in the order in which the formula takes them */
    const Operand *out;
    unsigned casts_freely;   /* the chips on which `out` need not be castable from the result */
    unsigned reads_in_place; /* the chips that use strided tensors where they lie, so that overlaps are unsafe */
    aclDataType dtype;       /* that is computed in */
    View shape;              /* that the inputs broadcast to */
} Elementwise;

enum { ADD_MUL_DIV_READ_IN_PLACE = LIKE_ASCEND950 };

typedef bool ElementwiseRules(Call *call, Elementwise *e);

/* The tensors broadcast, and the scalars can be converted. */
bool check_shapes(Call *call, Elementwise *e);

/* Also, the tensors have declared dtypes, and are promoted to one. */
bool check_tensors(Call *call, Elementwise *e);

/* Further rules: all the tensors among the inputs have one dtype, or one shape. */
bool check_one_dtype(Call *call, const Elementwise *e);
bool check_one_shape(Call *call, const Elementwise *e);

/* `out` has the inputs' shape and a declared dtype: that of the result, one that it can be cast to, or any. */
bool finish_same(Call *call, Elementwise *e);
bool finish_cast(Call *call, Elementwise *e);
bool finish_any(Call *call, Elementwise *e, aclDataType usual);

/* The formula with its sources, for rules that finish in a way of their own. */
Expression expression_of(const Call *call, const Elementwise *e);

void set_precision(Elementwise *e, Precision precision);
void swap_inputs(Elementwise *e, int first, int second);

/* Whether `out` is there already, and has this dtype. */
static inline bool out_has(const Elementwise *e, aclDataType dtype) {
    return !e->out->inferred && dtype_of(e->out) == dtype;
}

/*
 * The usual rules, with scalars that are rounded to the promoted dtype: with a cast to `out`, or without. The third is
 * for functions of reals, which compute integers in FLOAT.
 */
ElementwiseRules promoting_rules, same_dtype_rules, real_function_rules;
