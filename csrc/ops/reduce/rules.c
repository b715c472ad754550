#include "ops/reduce/rules.h"

bool check_reduced_shape(Call *call, const Operand *out, const Operand *self, unsigned axes, bool keeps_axes) {
    View expected = reduced_shape(&self->view, axes, keeps_axes);
    return check_shape(call, INVALID, out, &expected, "that of self once it is reduced");
}

bool check_reduced_shape_loosely(Call *call, const Operand *out, const Operand *self, unsigned axes, bool keeps_axes) {
    View expected = reduced_shape(&self->view, axes, keeps_axes);
    if (!offer_shape(call, out, &expected)) return false;
    return is_empty(self) || (view_count(&expected) == 1 && view_count(&out->view) == 1) ||
           check_reduced_shape(call, out, self, axes, keeps_axes);
}

bool check_one_axis(Call *call, int64_t dim, const Operand *self, unsigned *axes) {
    int axis;
    if (!check_axis(call, "dim", dim, self, &axis)) return false;
    *axes = 1U << axis;
    return true;
}
