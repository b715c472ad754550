/* Dropout and its masks, in which bit i % 8 of byte i / 8 keeps element i. */
#include "ops/random/rules.h"

enum { ROUNDS_MASK_PROBABILITY = BEFORE_ASCEND950 };

static int64_t mask_bytes(int64_t elements) {
    return 16 * ceil_div(elements, 128);
}

static bool check_mask(Call *call, const Operand *mask, int64_t elements, bool may_be_longer) {
    int64_t bytes = mask_bytes(elements);
    if (!check_exact_dtype(call, mask, ACL_UINT8) || !offer_shape(call, mask, SHAPE(bytes))) return false;
    int64_t count = view_count(&mask->view);
    REQUIRE(call, count == bytes || (count > bytes && may_be_longer), INVALID,
            "%s has shape %s; for %" PRId64 " elements it must have %s%" PRId64 " bytes", mask->name,
            shape_text(&mask->view).text, elements, may_be_longer ? "at least " : "", bytes);
    return true;
}

static bool add_mask(Call *call, Draw draw, double dropped, const Operand *mask) {
    draw.distribution = DRAW_MASK;
    draw.a = 1 - dropped;
    return add_draw(call, &draw, &mask->view);
}

static bool plan_mask(Call *call, const Ints *shape, double dropped, aclDataType dtype, Draw draw, const Operand *out) {
    int64_t elements = 1;
    if (!check_probability(call, "prob", dropped) || !check_at_least(call, INVALID, shape, 0) ||
        !check_dtype_argument(call, "probDataType", dtype))
        return false;
    for (int64_t i = 0; i < shape->length; i++)
        REQUIRE(call, checked_mul_add(elements, shape->at[i], 0, &elements) && elements <= MAX_BYTES, INVALID,
                "shape is %s, which is past the limit of 2^60 elements", ints_text(shape).text);
    return check_mask(call, out, elements, false) &&
           add_mask(call, draw, has_quirk(call, ROUNDS_MASK_PROBABILITY) ? rounded_to(dropped, dtype) : dropped, out);
}

bool plan_dropout_gen_mask_v2(Call *call, const DropoutGenMaskV2Arguments *a) {
    return plan_mask(call, &a->shape, a->prob, a->prob_data_type, draw_from(a->seed, a->offset), a->out);
}

bool plan_dropout_gen_mask_v2_tensor(Call *call, const DropoutGenMaskV2TensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_mask(call, &a->shape, a->prob, a->prob_data_type, draw, a->out);
}

static bool check_dropout(Call *call, const Operand *self, const Operand *mask, bool mask_may_be_longer,
                          const Operand *out) {
    return check_dtype(call, self) && check_result_dtype(call, out, dtype_of(self)) &&
           check_same_shape(call, INVALID, out, self) &&
           check_mask(call, mask, view_count(&self->view), mask_may_be_longer);
}

static bool add_scaling(Call *call, const Operand *self, const Operand *mask, double scale, const Operand *out) {
    return is_empty(self) ||
           call_add_job(call, dropout_job(&call->planner, &self->view, &mask->view, scale, &out->view));
}

/* With a probability of 0 or 1, the mask has no say. */
static bool add_dropout(Call *call, const Operand *self, const Operand *mask, double dropped, const Operand *out) {
    if (dropped == 0) return add_copy(call, &self->view, &out->view);
    if (dropped == 1) return add_fill(call, of_real(0), &out->view);
    return add_scaling(call, self, mask, 1 / rounded_to(1 - dropped, dtype_of(self)), out);
}

bool plan_dropout_do_mask(Call *call, const DropoutDoMaskArguments *a) {
    return check_probability(call, "prob", a->prob) && check_dropout(call, a->self, a->mask, true, a->out) &&
           add_dropout(call, a->self, a->mask, a->prob, a->out);
}

static bool plan_mask_and_dropout(Call *call, const Operand *input, const Operand *noise_shape, double dropped,
                                  Draw draw, const Operand *out, const Operand *mask) {
    REQUIRE(call, !noise_shape->given, INVALID, "optionalNoiseShape is given; it must be NULL");
    return check_probability(call, "p", dropped) && check_whole_blocks(call, (int64_t)draw.stream.offset) &&
           check_dropout(call, input, mask, false, out) && add_mask(call, draw, dropped, mask) &&
           add_dropout(call, input, mask, dropped, out);
}

bool plan_dropout_v3(Call *call, const DropoutV3Arguments *a) {
    return plan_mask_and_dropout(call, a->input, a->optional_noise_shape, a->p, draw_from(a->seed, a->offset), a->out,
                                 a->mask_out);
}

bool plan_dropout_v3_tensor(Call *call, const DropoutV3TensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_mask_and_dropout(call, a->input, a->optional_noise_shape, a->p, draw, a->out, a->mask_out);
}

bool plan_dropout_v3_grad(Call *call, const DropoutV3GradArguments *a) {
    return check_dropout(call, a->grad_y, a->mask, false, a->grad_x) &&
           add_scaling(call, a->grad_y, a->mask, a->scale, a->grad_x);
}
