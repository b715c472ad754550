/* The rules of aclnnProbe. The mode "negated" negates the scales, and "plain" does not. */
#include <string.h>

#include "kernels/engine/copy.h"
#include "ops/shared/checks.h"
#include "probe.generated.h"

static float float_of(const Scalar *scalar) {
    return scalar->given ? value_read(scalar->bytes, scalar->dtype, ACL_FLOAT).f32 : 0;
}

static bool plan_member(Call *call, const ProbeArguments *a, int64_t i) {
    const Operand *x = a->x.at[i], *out = a->out.at[i];
    if (!check_dtype(call, x) || !check_same_dtype(call, out, x) || !check_same_shape(call, INVALID, out, x))
        return false;
    Map map = {.loop = formula_loop(FORMULA_ADD, x->view.dtype),
               .variant = FORMULA_ADD,
               .dtype = x->view.dtype,
               .input_count = 3,
               .inputs = {{.constant.f32 = a->offsets.at[i] + float_of(&a->bonus)},
                          {.tensor = &x->view},
                          {.constant.f32 = float_of(&a->scales.at[i]) * (strcmp(a->mode, "plain") ? -1.0F : 1.0F)}},
               .output_count = 1,
               .outputs = {&out->view}};
    return call_add_job(call, map_job(&call->planner, &map));
}

bool plan_probe(Call *call, const ProbeArguments *a) {
    int64_t count = a->x.length;
    REQUIRE(call, !strcmp(a->mode, "plain") || !strcmp(a->mode, "negated"), INVALID, "mode is \"%s\"", a->mode);
    REQUIRE(call, count > 0 && a->scales.length == count && a->offsets.length == count && a->out.length == count,
            INVALID, "the lists must have one length");
    if (a->first->given &&
        !(check_same_dtype(call, a->first, a->x.at[0]) && check_same_shape(call, INVALID, a->first, a->x.at[0]) &&
          call_add_job(call, copy_job(&call->planner, &a->x.at[0]->view, &a->first->view))))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!plan_member(call, a, i)) return false;
    return true;
}
