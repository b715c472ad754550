/* aclnnAmpUpdateScale: a loss's scale shrinks after an overflow, and grows after so many steps without one. */
#include "ops/loss.generated.h"
#include "ops/shared/compose.h"

static Source scaled(Call *call, const Operand *scale, double factor) {
    Source product = apply(call, EXPRESSION(FORMULA(mul), ACL_DOUBLE, of_operand(scale), of_real(factor)));
    return as_dtype(call, product, dtype_of(scale));
}

bool plan_amp_update_scale(Call *call, const AmpUpdateScaleArguments *a) {
    Source one = of_integer(1), has_overflowed = of_operand(a->found_inf);
    Source count = apply(call, EXPRESSION(FORMULA(add), ACL_INT32, of_operand(a->growth_tracker), one, one));
    Source is_due = COMPUTE(call, FORMULA(eq), count, of_integer(a->growth_interval));
    Source grown = scaled(call, a->current_scale, a->growth_factor);
    Source grows = COMPUTE(call, FORMULA(logical_and), is_due, COMPUTE(call, FORMULA(is_finite), grown));
    Source restarts = computed(call, COMPUTE(call, FORMULA(logical_or), has_overflowed, is_due));
    Source without_overflow = where(call, grows, grown, of_operand(a->current_scale));
    store(call, where(call, has_overflowed, scaled(call, a->current_scale, a->backoff_factor), without_overflow),
          of_operand(a->updated_scale));
    return store(call, apply(call, EXPRESSION(FORMULA(where), ACL_INT32, restarts, of_integer(0), count)),
                 of_operand(a->updated_growth_tracker));
}
