/* The inner loop that pixels.h declares. */
#include "kernels/conv/pixels.h"
#include "kernels/simd/simd.h"

/* One vector of groups, of which `count` exist, for a constant number of pixels. */
KERNEL_INLINE void pixel_tile(const PixelRun *run, int64_t first, int pixels, int64_t group, int64_t count,
                              aclDataType dtype) {
    const int64_t input_stride = run->input_stride, sum_stride = run->sum_stride;
    float *target = run->sums + first * sum_stride + group;
    Vec sums[TILE_PIXELS];
    UNROLL
    for (int p = 0; p < pixels; p++)
        sums[p] = run->resume ? vec_read(target, p * sum_stride, count, ACL_FLOAT) : vec_splat(0);
    for (const Tap *tap = run->taps, *end = tap + run->tap_count; tap < end; tap++) {
        Vec weight = vec_load(run->weights + tap->weight + group);
        if (__builtin_expect(tap->input == OVER_PADDING, false)) {
            UNROLL
            for (int p = 0; p < pixels; p++) sums[p] = vec_fma(vec_splat(0), weight, sums[p]);
            continue;
        }
        const void *input = row_at((Rows){(void *)run->input, 1}, tap->input + first * input_stride + group, dtype);
        UNROLL
        for (int p = 0; p < pixels; p++)
            sums[p] = vec_fma(vec_read(input, p * input_stride, count, dtype), weight, sums[p]);
    }
    Vec bias = run->biases ? vec_load(run->biases + group) : vec_splat(-0.0F);
    UNROLL
    for (int p = 0; p < pixels; p++) vec_write(target, p * sum_stride, count, ACL_FLOAT, sums[p] + bias);
}

KERNEL_INLINE void whole_vectors(const PixelRun *run, int64_t first, int pixels, aclDataType dtype) {
    for (int64_t group = 0; group + LANES <= run->groups; group += LANES)
        pixel_tile(run, first, pixels, group, LANES, dtype);
}

/* A tile crosses its pixels once for each vector of groups, which the hardware's prefetching cannot follow. */
KERNEL_INLINE void prefetch_tile(const PixelRun *run, int64_t first, aclDataType dtype) {
    for (int64_t line = 0; line < run->fresh_lines; line++) {
        int64_t start = run->taps[run->tap_count - 1 - line * run->line_taps].input;
        for (int64_t x = 0; start != OVER_PADDING && x < TILE_PIXELS * run->input_stride;
             x += CACHE_LINE / element_size(dtype))
            prefetch(run->input, start + first * run->input_stride + x, dtype);
    }
}

KERNEL_INLINE void run_pixels(PixelRun run, aclDataType dtype) {
    int64_t first = 0, rest = run.groups % LANES;
    for (; first + TILE_PIXELS <= run.pixels; first += TILE_PIXELS) {
        prefetch_tile(&run, first + TILE_PIXELS, dtype);
        whole_vectors(&run, first, TILE_PIXELS, dtype);
    }
    for (; first < run.pixels; first++) whole_vectors(&run, first, 1, dtype);
    for (first = 0; rest > 0 && first < run.pixels; first++) pixel_tile(&run, first, 1, run.groups - rest, rest, dtype);
}

void PER_ISA(pixel_loop)(const PixelRun *run) {
    switch (run->dtype) {
    case ACL_FLOAT16: run_pixels(*run, ACL_FLOAT16); break;
    case ACL_BF16: run_pixels(*run, ACL_BF16); break;
    default: run_pixels(*run, ACL_FLOAT);
    }
}
