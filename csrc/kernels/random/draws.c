#include "kernels/random/draws.h"

#include <math.h>

#include "kernels/elementwise/formulas.h"
#include "kernels/engine/generate.h"

typedef struct {
    Draw draw;
    aclDataType dtype; /* of the output */
} Drawing;

static uint64_t first_element(View tensor) {
    if (!tensor.origin) return 0;
    view_bind(&tensor);
    return (uint64_t)value_read(tensor.data, tensor.dtype, ACL_INT64).i64;
}

static void draw_words(const Draw *draw, uint64_t first, int64_t count, uint32_t *words) {
    Philox stream = {.seed = draw->stream.seed + first_element(draw->seed_tensor),
                     .offset = draw->stream.offset + first_element(draw->offset_tensor)};
    ISA_CHOICE(philox_words)(stream, first, count, words);
}

/* A word's low bits, as a fraction in [0, 1). */
static float fraction_of(uint32_t word, int bits) {
    return (float)(int32_t)(word & ((1U << bits) - 1)) * (1 / (float)(1 << bits));
}

/* A word is below this with the given chance: (word + 0.5) / 2^32 < chance. */
static double threshold_for(double chance) {
    return chance * 0x1p32 - 0.5;
}

/* A value that rounding takes to the upper bound becomes the lower one, as in ATen. */
static void draw_uniform(const Drawing *drawing, const uint32_t *words, int64_t count, Values *values) {
    aclDataType dtype = drawing->dtype;
    int bits = dtype == ACL_FLOAT16 ? 10 : dtype == ACL_BF16 ? 7 : 23;
    double low = drawing->draw.a, high = drawing->draw.b;
    for (int64_t i = 0; i < count; i++) values->f64[i] = fraction_of(words[i], bits) * (high - low) + low;
    if (dtype == ACL_DOUBLE) return;
    values_convert(values, count, ACL_DOUBLE, dtype_is_floating(dtype) ? dtype : ACL_FLOAT);
    for (int64_t i = 0; i < count; i++) values->f32[i] = values->f32[i] < high ? values->f32[i] : (float)low;
    values_narrow(values, count, dtype_is_floating(dtype) ? dtype : ACL_FLOAT);
}

/* Box and Muller's way: each pair of words gives a radius and an angle, whose sine comes first. */
static void draw_normal(const Drawing *drawing, const uint32_t *words, int64_t count, Values *values) {
    float radii[MAX_VALUES / 2], sines[MAX_VALUES / 2], cosines[MAX_VALUES / 2];
    int64_t pairs = (count + 1) / 2;
    for (int64_t i = 0; i < pairs; i++) {
        float fraction = fraction_of(words[2 * i], 23);
        radii[i] = fraction > 1e-7F ? fraction : 1e-7F;
        cosines[i] = (float)(2 * M_PI) * fraction_of(words[2 * i + 1], 23);
    }
    formula_apply(FORMULA(log), ACL_FLOAT, radii, radii, pairs);
    formula_apply(FORMULA(sin), ACL_FLOAT, cosines, sines, pairs);
    formula_apply(FORMULA(cos), ACL_FLOAT, cosines, cosines, pairs);
    for (int64_t i = 0; i < pairs; i++) {
        float radius = sqrtf(-2 * radii[i]);
        values->f64[2 * i] = (double)(radius * sines[i]) * drawing->draw.b + drawing->draw.a;
        values->f64[2 * i + 1] = (double)(radius * cosines[i]) * drawing->draw.b + drawing->draw.a;
    }
}

static void draw_exponential(double mean, const uint32_t *words, int64_t count, Values *values) {
    for (int64_t i = 0; i < count; i++) values->f64[i] = (words[i] + 0.5) * 0x1p-32;
    formula_apply(FORMULA(log), ACL_DOUBLE, values, values, count);
    for (int64_t i = 0; i < count; i++) values->f64[i] *= -mean;
}

/* A range so wide that one word would favour some of it takes a second, from the upper half of the stream. */
static void draw_integers(const Draw *draw, const uint32_t *words, Range positions, Values *values) {
    uint64_t range = (uint64_t)draw->to - (uint64_t)draw->from;
    uint32_t more[MAX_VALUES];
    bool is_wide = range > UINT16_MAX;
    if (is_wide) draw_words(draw, (uint64_t)positions.first | UINT64_C(1) << 63, positions.count, more);
    for (int64_t i = 0; i < positions.count; i++) {
        uint64_t place = is_wide ? ((uint64_t)more[i] << 32 | words[i]) % range : words[i] * range >> 32;
        values->i64[i] = (int64_t)((uint64_t)draw->from + place);
    }
}

static void draw_coarse_integers(const Draw *draw, const uint32_t *words, int64_t count, Values *values) {
    float low = (float)draw->from, high = (float)draw->to;
    for (int64_t i = 0; i < count; i++) values->f32[i] = fraction_of(words[i], 23) * (high - low) + low;
    values_retype(values, count, ACL_FLOAT, ACL_INT64);
    for (int64_t i = 0; i < count; i++) values->i64[i] = clamp64(values->i64[i], draw->from, draw->to - 1);
}

static void draw_bernoulli(const Draw *draw, const uint32_t *words, Range positions, Values *values) {
    double chances[MAX_VALUES];
    View view = draw->chances;
    view_bind(&view);
    if (view.rank) span_load_as(&view, positions.first, positions.count, ACL_DOUBLE, chances);
    for (int64_t i = 0; i < positions.count; i++)
        values->f32[i] = (float)(words[i] < threshold_for(view.rank ? chances[i] : draw->a));
}

static void draw_mask(const Draw *draw, Range bytes, Values *values) {
    uint32_t words[MAX_VALUES];
    int64_t threshold = (int64_t)ceil(threshold_for(draw->a));
    for (int64_t done = 0; done < bytes.count; done += MAX_VALUES / 8) {
        int64_t count = min64(MAX_VALUES / 8, bytes.count - done);
        draw_words(draw, 8 * (uint64_t)(bytes.first + done), 8 * count, words);
        for (int64_t i = 0; i < count; i++) {
            int64_t byte = 0;
            for (int bit = 0; bit < 8; bit++) byte |= (int64_t)(words[8 * i + bit] < threshold) << bit;
            values->i64[done + i] = byte;
        }
    }
}

static void generate_draws(const void *settings, Range positions, Values *values) {
    const Drawing *drawing = settings;
    const Draw *draw = &drawing->draw;
    uint32_t words[MAX_VALUES];
    if (draw->distribution != DRAW_MASK) draw_words(draw, (uint64_t)positions.first, positions.count, words);
    switch (draw->distribution) {
    case DRAW_UNIFORM: draw_uniform(drawing, words, positions.count, values); break;
    case DRAW_NORMAL: draw_normal(drawing, words, positions.count, values); break;
    case DRAW_EXPONENTIAL: draw_exponential(draw->b, words, positions.count, values); break;
    case DRAW_INTEGER: draw_integers(draw, words, positions, values); break;
    case DRAW_COARSE_INTEGER: draw_coarse_integers(draw, words, positions.count, values); break;
    case DRAW_BERNOULLI: draw_bernoulli(draw, words, positions, values); break;
    case DRAW_MASK: draw_mask(draw, positions, values); break;
    }
}

static aclDataType dtype_drawn(const Drawing *drawing) {
    switch (drawing->draw.distribution) {
    case DRAW_UNIFORM: return drawing->dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
    case DRAW_NORMAL:
    case DRAW_EXPONENTIAL: return ACL_DOUBLE;
    case DRAW_BERNOULLI: return ACL_FLOAT;
    default: return ACL_INT64;
    }
}

Job *draw_job(const Planner *planner, const Draw *draw, const View *out) {
    Drawing drawing = {*draw, out->dtype};
    return generate_job(planner, &(Generation){.generator = generate_draws,
                                               .settings = &drawing,
                                               .settings_size = sizeof drawing,
                                               .dtype = dtype_drawn(&drawing),
                                               .count = view_count(out),
                                               .out = out});
}
