#include "ops/shared/quantise.h"

/* Each element of `out` is the sum of its members' bits, each times the value of its place. */
static bool store_packed(Call *call, Source integers, int bits, const View *out) {
    int64_t members = 8 * dtype_size(out->dtype) / bits;
    int64_t *places = arena_allocate(call->planner.arena, (size_t)members * sizeof *places);
    if (!places) return refuse_for_lack_of_memory(call);
    for (int64_t i = 0; i < members; i++) places[i] = INT64_C(1) << (i * bits);
    View weights = {.data = (char *)places, .dtype = ACL_INT64, .rank = 1, .shape = {members}, .stride = {1}};
    Source fields = apply(call, EXPRESSION(FORMULA(bit_and), ACL_INT64, integers, of_integer((1 << bits) - 1)));
    if (call->status) return false;
    View groups = *source_view(call, fields);
    view_reshape(&groups, &(View){.rank = 2, .shape = {view_count(out), members}});
    return add_fold(call, FOLD_SUM, EXPRESSION(FORMULA(mul), ACL_INT64, of(&groups), of(&weights)), 1U << 1, out);
}

bool store_quantised(Call *call, Source x, Source scale, Source offset, int bits, Source out) {
    if (call->status || !out.given || view_count(out.tensor) == 0) return !call->status;
    assert(bits <= 16 && dtype_is_integer(out.tensor->dtype) && 8 * dtype_size(out.tensor->dtype) % bits == 0);
    int64_t low = set_has(UNSIGNED_DTYPES, out.tensor->dtype) ? 0 : -(1 << (bits - 1)), high = low + (1 << bits) - 1;
    Source integers = COMPUTE(call, FORMULA(quantise), x, scale.given ? scale : of_real(1),
                              offset.given ? offset : of_real(0), of_integer(low), of_integer(high));
    return 8 * dtype_size(out.tensor->dtype) == bits ? store(call, integers, out)
                                                     : store_packed(call, integers, bits, out.tensor);
}

bool store_with_own_scales(Call *call, Source x, int bits, Source out, Source scales_out) {
    Source factor = divide(call, of_real((1 << (bits - 1)) - 1), row_max(call, absolute(call, x)));
    store_quantised(call, x, factor, NOTHING, bits, out);
    return store(call, divide(call, of_real(1), factor), scales_out);
}
