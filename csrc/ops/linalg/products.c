/* The trace, and the cross product. */
#include "ops/linalg.generated.h"
#include "ops/shared/complex.h"

bool plan_trace(Call *call, const TraceArguments *a) {
    aclDataType dtype = working_dtype(part_dtype(dtype_of(a->self))) == ACL_INT64 ? ACL_INT64 : dtype_of(a->self);
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 2, 2) ||
        !check_exact_dtype(call, a->out, dtype) || !check_shape(call, INVALID, a->out, NO_AXES, "for the one sum"))
        return false;
    View diagonal = diagonal_of(&a->self->view);
    for (int part = 0; part < part_count(dtype); part++) {
        View terms = view_part(&diagonal, part), sum = view_part(&a->out->view, part);
        add_fold(call, FOLD_SUM, EXPRESSION(NO_FORMULA, sum.dtype, of(&terms)), 1, &sum);
    }
    return !call->status;
}

enum { COMPONENTS = 3 };

static Complex component(RowLoop *loop, const View *vectors, int axis, int number) {
    return parts_in_block(loop, slice_at(*vectors, axis, number % COMPONENTS));
}

bool plan_linalg_cross(Call *call, const LinalgCrossArguments *a) {
    View shape = a->self->view, self = shape, other = a->other->view;
    int axis;
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->other, a->self) ||
        !check_same_dtype(call, a->out, a->self) || !check_broadcast(call, a->other, &shape) ||
        !check_axis(call, "dim", a->dim, &(Operand){.name = "the inputs", .view = shape}, &axis))
        return false;
    REQUIRE(call, shape.rank > 0 && shape.shape[axis] == COMPONENTS, INVALID,
            "the inputs broadcast to %s; the extent of dim must be 3", shape_text(&shape).text);
    if (!check_shape(call, INVALID, a->out, &shape, "to which the inputs broadcast")) return false;
    view_broadcast(&self, &shape);
    view_broadcast(&other, &shape);
    view_drop_axis(&shape, axis);
    for (RowLoop loop = begin_elements(call, &shape); next_rows(&loop);) {
        for (int i = 0; i < COMPONENTS; i++) {
            Complex ahead =
                complex_times(call, component(&loop, &self, axis, i + 1), component(&loop, &other, axis, i + 2));
            Complex behind =
                complex_times(call, component(&loop, &self, axis, i + 2), component(&loop, &other, axis, i + 1));
            store_complex(call, complex_minus(call, ahead, behind), component(&loop, &a->out->view, axis, i));
        }
    }
    return !call->status;
}
