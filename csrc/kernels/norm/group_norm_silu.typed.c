/* silu of the group normalisation of a 16-bit tensor, whose last pass goes straight from the input to the result. */
#include "kernels/norm/moments.typed.h"
#include "kernels/simd/math/sigmoid.h"

enum { GROUP = MAX_SIGMOIDS * LANES, MOST_GROUPS = 8 };

typedef struct {
    const uint16_t *x;
    uint16_t *out;
} Channel;

KERNEL_INLINE void normalise(Vec *values, Channel own, const NormLine *line, int64_t x, int vectors, int64_t count,
                             aclDataType dtype) {
    vecs_read(values, vectors, own.x, x, count, dtype);
    UNROLL
    for (int v = 0; v < vectors; v++)
        values[v] = vec_fma((values[v] - line->mean) * line->rstd, line->weight, line->bias);
}

/* A sigmoid is one long chain. Short passes over a piece let the core work on several of those at once. */
KERNEL_INLINE void activate(Channel own, const NormLine *line, int64_t x, int groups, int vectors, int64_t count,
                            aclDataType dtype) {
    Vec values[MOST_GROUPS][MAX_SIGMOIDS], gated[MOST_GROUPS][MAX_SIGMOIDS];
    for (int g = 0; g < groups; g++) normalise(values[g], own, line, x + g * GROUP, vectors, count, dtype);
    for (int g = 0; g < groups; g++) {
        Vec gates[MAX_SIGMOIDS];
        UNROLL
        for (int v = 0; v < vectors; v++) gates[v] = values[g][v];
        vecs_sigmoid(gates, vectors);
        UNROLL
        for (int v = 0; v < vectors; v++) gated[g][v] = values[g][v] * gates[v];
    }
    for (int g = 0; g < groups; g++) vecs_write(own.out, x + g * GROUP, count, dtype, gated[g], vectors);
}

KERNEL_INLINE void activate_channel(Channel own, const NormLine *line, int64_t run, aclDataType dtype) {
    int64_t x = 0;
    for (int groups; (groups = (int)min64((run - x) / GROUP, MOST_GROUPS)) > 0; x += groups * GROUP)
        activate(own, line, x, groups, MAX_SIGMOIDS, LANES, dtype);
    for (; x < run; x += LANES) activate(own, line, x, 1, 1, run - x, dtype);
}

void PER_ISA(standardise_with_silu_loop)(const LineBlock *block) {
    const NarrowStandardising *settings = block->settings;
    const int64_t run = settings->run;
    for (int64_t r = 0; r < block->lines.count; r++) {
        NormLine line = {.x = numbers_row(block->in[0], r)};
        line.next_out = line.x;
        line.rstd = real(1 / sqrt(find_moments(&line, block->length) + settings->epsilon));
        Channel own = {row_at(block->in[3], r, settings->dtype), row_at(block->out[0], r, settings->dtype)};
        for (int64_t i = 0; i * run < block->length; i++, own.x += run, own.out += run) {
            line.weight = splat(numbers_row(block->in[1], r)[i]);
            line.bias = splat(numbers_row(block->in[2], r)[i]);
            if (settings->dtype == ACL_BF16)
                activate_channel(own, &line, run, ACL_BF16);
            else
                activate_channel(own, &line, run, ACL_FLOAT16);
        }
        *numbers_row(block->out[1], r) = line.mean[0];
        *numbers_row(block->out[2], r) = line.rstd[0];
    }
}
