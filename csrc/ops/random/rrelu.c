/* aclnnRReluWithNoise. Without training, the slope is the middle of its range. */
#include "ops/random/rules.h"
#include "ops/shared/compose.h"

bool plan_r_relu_with_noise(Call *call, const RReluWithNoiseArguments *a) {
    const View *self = &a->self->view, *out = &a->out->view;
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->noise, a->self) ||
        !check_like(call, a->out, a->self) || !check_scalar(call, &a->lower) || !check_scalar(call, &a->upper))
        return false;
    Draw draw = draw_from(a->seed, a->offset);
    draw.distribution = DRAW_UNIFORM;
    draw.a = scalar_float(call, &a->lower);
    draw.b = scalar_float(call, &a->upper);
    REQUIRE(call, draw.a <= draw.b, INVALID, "lower is %g; it must not be above upper, %g", draw.a, draw.b);
    if (!a->training) {
        call_leave_alone(a->noise);
        return add_map(call, EXPRESSION(FORMULA(leaky_relu), self->dtype, of(self), of_real((draw.a + draw.b) / 2)),
                       out);
    }
    REQUIRE(call, view_count(&a->noise->view) >= view_count(self), INVALID,
            "noise has shape %s; it must have at least the elements of self, %s", shape_text(&a->noise->view).text,
            shape_text(self).text);
    bool is_alike = view_same_shape(&a->noise->view, self);
    View room = is_alike ? a->noise->view : flattened(call, &a->noise->view), slopes = room;
    if (!is_alike) view_slice(&slopes, 0, 0, view_count(self));
    view_reshape(&slopes, self);
    View drawn = unrounded_output(call, &slopes);
    add_draw(call, &draw, &drawn);
    store(call, where(call, COMPUTE(call, FORMULA(gt), of(self), of_real(0)), of_real(1), of(&drawn)), of(&slopes));
    return store(call, times(call, of(self), of(&slopes)), of(out)) && add_write_back(call, &room, &a->noise->view);
}
