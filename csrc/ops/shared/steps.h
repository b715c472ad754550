/*
 * The steps from which the rules of a general operator put its launch together. Each adds a job on one of the engines,
 * which writes into a view that the caller brings; compose.h builds on these, and returns values instead.
 *
 * A step does nothing if its output is empty or the call is refused, so a plan may list several and heed only the last
 * one's result. In an exact call, DOUBLE stands for each floating dtype here too.
 */
#pragma once

#include "kernels/elementwise/formulas.h"
#include "kernels/engine/fold.h"
#include "kernels/engine/generate.h"
#include "kernels/engine/lines.h"
#include "runtime/call/call.h"

/* A tensor, a formula that is yet to be computed, or else a constant in the working dtype of `dtype`. */
typedef struct {
    const View *tensor;
    struct Deferred *deferred;
    Value value;
    aclDataType dtype;
    bool given;
} Source;

#define NOTHING ((Source){.given = false})

static inline Source of(const View *tensor) {
    return (Source){.given = true, .tensor = tensor};
}
static inline Source of_operand(const Operand *tensor) {
    return tensor->given ? of(&tensor->view) : NOTHING;
}
static inline Source of_value(Value value, aclDataType dtype) {
    return (Source){.given = true, .value = value, .dtype = dtype};
}
static inline Source of_real(double real) {
    return of_value((Value){.f64 = real}, ACL_DOUBLE);
}
static inline Source of_integer(int64_t integer) {
    return of_value((Value){.i64 = integer}, ACL_INT64);
}

/* Tensors are converted to `dtype`, and constants only to its working dtype. The result is rounded to it. */
typedef struct {
    Formula formula;
    aclDataType dtype;
    Source sources[MAX_MAP_INPUTS];
} Expression;

#define EXPRESSION(formula, dtype, ...) (&(Expression){formula, dtype, {__VA_ARGS__}})

typedef struct Deferred {
    Expression expression;
    View result;        /* it has no origin until it is computed */
    const Chain *chain; /* that it was made in */
} Deferred;

/* The tensor that holds a source's values, which is computed now if it has not been. NULL for a constant. */
const View *source_view(Call *call, Source source);

/* The shape that the sources broadcast to. */
View expression_shape(const Expression *expression);

/* The sources broadcast to the shape of `out`. That may be complex, but only what is copied may be complex too. */
bool add_map(Call *call, const Expression *expression, const View *out);
bool add_copy(Call *call, const View *source, const View *out);
bool add_fill(Call *call, Source constant, const View *out);

/* Fills the first elements of `out`, in row-major order. */
bool add_ramp(Call *call, const Ramp *ramp, const View *out);

/* Each folds the axes whose bits are set, of the shape that the sources broadcast to. That may be empty. */
bool add_fold(Call *call, FoldKind kind, const Expression *terms, unsigned axes, const View *out);
bool add_sum(Call *call, const Expression *terms, unsigned axes, double divisor, const View *out);

/* It does nothing if the first input's lines are empty. An operand whose dtype is floating is read as in this call. */
bool add_lines(Call *call, Lines lines);

/* The same elements in another shape. If the strides rule that out, they are first copied to the workspace. */
View reshaped_input(Call *call, const View *input, const View *shape);

/* The same for an output, which once it is written needs add_write_back. */
View reshaped_output(Call *call, const View *out, const View *shape);
bool add_write_back(Call *call, const View *reshaped, const View *out);

/* Where a floating result is built up before it is rounded: `out` itself, or a FLOAT temporary if that has 16 bits. */
static inline View unrounded_output(Call *call, const View *out) {
    return dtype_size(out->dtype) == 2 ? call_temporary(call, out, ACL_FLOAT) : *out;
}

static inline View flattened(Call *call, const View *input) {
    return reshaped_input(call, input, &(View){.rank = 1, .shape = {view_count(input)}});
}

/* The shape once those axes are folded, and the number of terms in each fold. */
View reduced_shape(const View *input, unsigned axes, bool keeps_axes);
double reduced_count(const View *input, unsigned axes);

/* A tensor of rank 0 has one axis to name, as if its shape were [1]. */
View at_least_1d(const View *view);
View with_axis_last(const View *view, int axis);

/* For a shape that is worked through, but that no tensor has. In the message, `what` comes before that shape. */
bool check_element_limit(Call *call, const char *what, const View *shape);

/* Positions [first, first + count) of one axis; and one position, without that axis. */
static inline View sliced(View view, int axis, int64_t first, int64_t count) {
    view_slice(&view, axis, first, count);
    return view;
}
static inline View slice_at(View view, int axis, int64_t position) {
    view_slice(&view, axis, position, 1);
    view_drop_axis(&view, axis);
    return view;
}

static inline View with_new_axis(View view, int axis, int64_t extent) {
    view_insert_axis(&view, axis, extent);
    return view;
}

/* The last two axes change places. */
static inline View transposed(View view) {
    view_move_axis(&view, view.rank - 1, view.rank - 2);
    return view;
}

/* Only a copy, or a loop of row_blocks.h that goes in turns along that axis, can read a view that runs backwards. */
static inline void reverse_axis(View *view, int axis) {
    view->offset += (view->shape[axis] - 1) * view->stride[axis];
    view->stride[axis] = -view->stride[axis];
}

/* The elements whose coordinates are all equal. */
View diagonal_of(const View *view);

/* Makes a vector broadcast along one axis of a tensor of this rank. */
View along_axis(const View *vector, int axis, int rank);

/* An element that holds a constant, for an operand that was left out. It lives as long as the executor. */
View constant_view(Call *call, Source constant, aclDataType dtype);
