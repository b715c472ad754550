/* aclnnRenorm. */
#include "ops/norm.generated.h"
#include "ops/shared/statistics.h"

bool plan_renorm(Call *call, const RenormArguments *a) {
    const View *self = &a->self->view;
    int axis;
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 2, MAX_RANK) ||
        !check_like(call, a->out, a->self) || !check_axis(call, "dim", a->dim, a->self, &axis) ||
        !check_scalar(call, &a->p) || !check_scalar(call, &a->max_norm))
        return false;
    double order = scalar_float(call, &a->p), limit = scalar_float(call, &a->max_norm);
    REQUIRE(call, order > 0, INVALID, "p is %g; it must be above 0", order);
    REQUIRE(call, limit >= 0, INVALID, "maxNorm is %g; it must not be negative", limit);
    View norms = folded_temporary(call, self, ~(1U << axis), ACL_FLOAT);
    add_vector_norm(call, self, ACL_FLOAT, order, ~(1U << axis), &norms);
    Source is_long = COMPUTE(call, FORMULA(gt), of(&norms), of_real(limit));
    return store(call,
                 times(call, of(self), where(call, is_long, divide(call, of_real(limit), of(&norms)), of_real(1))),
                 of_operand(a->out));
}
