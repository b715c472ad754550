/* The stream that a random operator draws from. */
#pragma once

#include "kernels/random/draws.h"
#include "ops/random.generated.h"

static inline Draw draw_from(int64_t seed, int64_t offset) {
    return (Draw){.stream = {.seed = (uint64_t)seed, .offset = (uint64_t)offset}};
}

/* The launch reads the seed, and more of the offset, from two tensors. */
static inline bool draw_from_tensors(Call *call, const Operand *seed, const Operand *more_offset, int64_t offset,
                                     Draw *draw) {
    const Operand *tensors[] = {seed, more_offset};
    for (int i = 0; i < COUNT_OF(tensors); i++) {
        if (!check_dtype_among(call, tensors[i], BIT(ACL_INT64) | BIT(ACL_UINT64))) return false;
        REQUIRE(call, !is_empty(tensors[i]), INVALID, "%s is empty; its first element is needed", tensors[i]->name);
    }
    *draw = (Draw){.stream.offset = (uint64_t)offset, .seed_tensor = seed->view, .offset_tensor = more_offset->view};
    return true;
}

static inline bool add_draw(Call *call, const Draw *draw, const View *out) {
    return call->status || view_count(out) == 0 ? !call->status
                                                : call_add_job(call, draw_job(&call->planner, draw, out));
}

static inline bool check_probability(Call *call, const char *name, double probability) {
    REQUIRE(call, probability >= 0 && probability <= 1, INVALID, "%s is %g; it must be from 0 to 1", name, probability);
    return true;
}

static inline bool check_whole_blocks(Call *call, int64_t offset) {
    REQUIRE_ON_CHIP(call, offset % 4 == 0 || !has_quirk(call, ASCEND950), INVALID,
                    "offset is %" PRId64 "; it must be a multiple of 4", offset);
    return true;
}

/* The value after a stay in a floating dtype. */
static inline double rounded_to(double value, aclDataType dtype) {
    Value rounded = value_read(&value, ACL_DOUBLE, dtype);
    return dtype == ACL_DOUBLE ? rounded.f64 : rounded.f32;
}
