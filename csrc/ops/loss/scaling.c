/* aclnnAmpUpdateScale: a loss's scale shrinks after an overflow, and grows after so many steps without one. */
#include "ops/loss.generated.h"

static bool check_like_scale(Call *call, const Operand *tensor, aclDataType dtype, const Operand *scale) {
    return check_exact_dtype(call, tensor, dtype) && check_same_shape(call, INVALID, tensor, scale);
}

bool plan_amp_update_scale(Call *call, const AmpUpdateScaleArguments *a) {
    aclDataType dtype = dtype_of(a->current_scale);
    if (!check_dtype(call, a->current_scale) || !check_like_scale(call, a->found_inf, dtype, a->current_scale) ||
        !check_like_scale(call, a->growth_tracker, ACL_INT32, a->current_scale) ||
        !check_like_scale(call, a->updated_scale, dtype, a->current_scale) ||
        !check_like_scale(call, a->updated_growth_tracker, ACL_INT32, a->current_scale))
        return false;
    const View *scale = &a->current_scale->view, *found = &a->found_inf->view;
    View steps = call_temporary(call, scale, ACL_INT32), next = call_temporary(call, scale, dtype);
    View is_due = call_temporary(call, scale, ACL_BOOL), spare = call_temporary(call, scale, dtype);
    add_map(call, EXPRESSION(FORMULA_ADD, ACL_INT32, of(&a->growth_tracker->view), of_integer(1), of_integer(1)),
            &steps);
    add_map(call, EXPRESSION(FORMULA_EQ, ACL_INT64, of(&steps), of_integer(a->growth_interval)), &is_due);
    add_map(call, EXPRESSION(FORMULA_MUL, ACL_DOUBLE, of(scale), of_real(a->growth_factor)), &next);
    add_map(call, EXPRESSION(FORMULA_IS_FINITE, ACL_FLOAT, of(&next)), &spare);
    add_map(call, EXPRESSION(FORMULA_AND, ACL_FLOAT, of(&spare), of(&is_due)), &spare);
    add_map(call, EXPRESSION(FORMULA_WHERE, ACL_FLOAT, of(&spare), of(&next), of(scale)), &next);
    add_map(call, EXPRESSION(FORMULA_MUL, ACL_DOUBLE, of(scale), of_real(a->backoff_factor)), &spare);
    add_map(call, EXPRESSION(FORMULA_OR, ACL_FLOAT, of(found), of(&is_due)), &is_due);
    add_map(call, EXPRESSION(FORMULA_WHERE, ACL_FLOAT, of(found), of(&spare), of(&next)), &a->updated_scale->view);
    return add_map(call, EXPRESSION(FORMULA_WHERE, ACL_INT32, of(&is_due), of_integer(0), of(&steps)),
                   &a->updated_growth_tracker->view);
}
