/* Layer normalisation of a sum of 16-bit tensors, which reads and writes each of them just once. */
#include "kernels/norm/moments.typed.h"

typedef struct {
    const uint16_t *x1, *x2, *weights, *biases;
    uint16_t *y, *sum_out;
    int64_t length;
} AddedLine;

KERNEL_INLINE void read_sums(Vec *sums, AddedLine own, int64_t x, int vectors, int64_t count, aclDataType dtype) {
    Vec others[PAIR];
    vecs_read(sums, vectors, own.x1, x, count, dtype);
    vecs_read(others, vectors, own.x2, x, count, dtype);
    UNROLL
    for (int v = 0; v < vectors; v++) sums[v] += others[v];
}

/* This pass finds its data in the cache, so it keeps the memory busy with the next line's. */
KERNEL_INLINE void write_results(AddedLine own, const NormLine *line, int64_t x, int vectors, int64_t count,
                                 aclDataType dtype) {
    Vec sums[PAIR], weights[PAIR], biases[PAIR];
    prefetch(own.x1, own.length + x, dtype);
    prefetch(own.x2, own.length + x, dtype);
    read_sums(sums, own, x, vectors, count, dtype);
    vecs_read(weights, vectors, own.weights, x, count, dtype);
    vecs_read(biases, vectors, own.biases, x, count, dtype);
    if (own.sum_out) vecs_write(own.sum_out, x, count, dtype, sums, vectors);
    UNROLL
    for (int v = 0; v < vectors; v++) sums[v] = vec_fma((sums[v] - line->mean) * line->rstd, weights[v], biases[v]);
    vecs_write(own.y, x, count, dtype, sums, vectors);
}

KERNEL_INLINE void add_and_standardise(const LineBlock *block, double epsilon, aclDataType dtype) {
    const int64_t length = block->length, in_pairs = length / (PAIR * LANES) * (PAIR * LANES);
    float *kept = block->scratch;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const AddedLine own = {row_at(block->in[0], r, dtype),
                               row_at(block->in[1], r, dtype),
                               block->in[2].data,
                               block->in[3].data,
                               row_at(block->out[0], r, dtype),
                               block->out[3].data ? row_at(block->out[3], r, dtype) : NULL,
                               length};
        Vec sums[PAIR];
        for (int64_t x = 0; x < in_pairs; x += PAIR * LANES) {
            read_sums(sums, own, x, PAIR, LANES, dtype);
            write_widened_pair(kept + x, sums, dtype);
            prefetch(own.y, x, dtype);
            if (own.sum_out) prefetch(own.sum_out, x, dtype);
        }
        for (int64_t x = in_pairs; x < length; x += LANES) {
            read_sums(sums, own, x, 1, length - x, dtype);
            numbers_write(kept, x, length - x, *sums);
        }
        NormLine line = {.x = kept, .next_out = kept};
        line.rstd = real(1 / sqrt(find_moments(&line, length) + epsilon));
        for (int64_t x = 0; x < in_pairs; x += PAIR * LANES) write_results(own, &line, x, PAIR, LANES, dtype);
        for (int64_t x = in_pairs; x < length; x += LANES) write_results(own, &line, x, 1, length - x, dtype);
        *numbers_row(block->out[1], r) = line.mean[0];
        *numbers_row(block->out[2], r) = line.rstd[0];
    }
}

void PER_ISA(add_and_standardise_loop)(const LineBlock *block) {
    const NarrowStandardising *settings = block->settings;
    if (settings->dtype == ACL_BF16)
        add_and_standardise(block, settings->epsilon, ACL_BF16);
    else
        add_and_standardise(block, settings->epsilon, ACL_FLOAT16);
}
