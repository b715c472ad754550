/* The loops that blend.h declares. */
#include "kernels/resize/blend.h"

#include "kernels/simd/simd.h"

enum { BLEND_VECTORS = 4 };

/* A few vectors of a position. The dtypes and the number of vectors are constants. */
typedef struct {
    Vec weights[2]; /* forward, those of the one target */
    Rows source, target;
    int64_t count; /* of lanes in each vector */
    aclDataType source_dtype, target_dtype;
    int vectors;
    bool has_two_terms; /* forward: the target's second source exists */
} Stripe;

KERNEL_INLINE void ask_early(Prefetching *stream, int vectors) {
    UNROLL
    for (size_t line = 0; line < vectors * sizeof(Vec); line += CACHE_LINE)
        __builtin_prefetch((const void *)(stream->next + line), 0, 2);
    stream->next += (uintptr_t)(stream->pace * vectors);
    if (__builtin_expect(stream->next < stream->run_end, 1)) return;
    stream->next += (uintptr_t)(stream->pitch - stream->run_bytes);
    stream->run_end += (uintptr_t)stream->pitch;
}

KERNEL_INLINE Vec read_source(Stripe stripe, int64_t position, int v) {
    return vec_read(row_at(stripe.source, position, stripe.source_dtype), v * LANES, stripe.count, stripe.source_dtype);
}

KERNEL_INLINE void write_target(Stripe stripe, int64_t position, const Vec *sums) {
    void *target = row_at(stripe.target, position, stripe.target_dtype);
    UNROLL
    for (int v = 0; v < stripe.vectors; v++) vec_write(target, v * LANES, stripe.count, stripe.target_dtype, sums[v]);
}

KERNEL_INLINE void forward_stripe(Stripe stripe, Prefetching *stream) {
    Vec sums[BLEND_VECTORS];
    ask_early(stream, stripe.vectors);
    UNROLL
    for (int v = 0; v < stripe.vectors; v++) {
        sums[v] = vec_fma(stripe.weights[0], read_source(stripe, 0, v), vec_splat(0));
        if (stripe.has_two_terms) sums[v] = vec_fma(stripe.weights[1], read_source(stripe, 1, v), sums[v]);
    }
    write_target(stripe, 0, sums);
}

/*
 * Goes along the whole axis, so that each source is read once and added to both of its targets. It starts one target
 * early, since that one's sources have a part in the first.
 */
KERNEL_INLINE void backward_stripe(const Blend *block, Stripe stripe, Prefetching *stream) {
    const Place *place = block->places, *end = place + block->source.positions.count;
    int64_t first = block->target.positions.first, targets = block->target.positions.count, resumed = block->resumed;
    Vec low[BLEND_VECTORS] = {0}, high[BLEND_VECTORS];
    for (int64_t t = -1; t < targets; t++) {
        bool resumes = stripe.target_dtype == ACL_FLOAT && __builtin_expect(t + 1 < resumed, 0);
        UNROLL
        for (int v = 0; v < stripe.vectors; v++)
            high[v] = resumes ? vec_read(row_at(stripe.target, t + 1, ACL_FLOAT), v * LANES, stripe.count, ACL_FLOAT)
                              : vec_splat(0);
        for (; place < end && place->low == first + t; place++) {
            ask_early(stream, stripe.vectors);
            Vec low_weight = vec_splat(place->weights[0]), high_weight = vec_splat(place->weights[1]);
            UNROLL
            for (int v = 0; v < stripe.vectors; v++) {
                Vec value = read_source(stripe, 0, v);
                low[v] = vec_accumulate(low_weight, value, low[v]);
                high[v] = vec_accumulate(high_weight, value, high[v]);
            }
            stripe.source.data = row_at(stripe.source, 1, stripe.source_dtype);
        }
        if (t >= 0) write_target(stripe, t, low);
        UNROLL
        for (int v = 0; v < stripe.vectors; v++) low[v] = high[v];
    }
}

/* Blends the next stripe, and moves past it. */
KERNEL_INLINE void take_stripe(const Blend *block, Stripe *stripe, int vectors, int64_t count, Prefetching *stream,
                               bool backward) {
    stripe->vectors = vectors;
    stripe->count = count;
    backward ? backward_stripe(block, *stripe, stream) : forward_stripe(*stripe, stream);
    stripe->source.data = row_at((Rows){stripe->source.data, count}, vectors, stripe->source_dtype);
    stripe->target.data = row_at((Rows){stripe->target.data, count}, vectors, stripe->target_dtype);
}

KERNEL_INLINE void take_stripes(const Blend *block, Stripe stripe, int64_t width, Prefetching *stream, bool backward) {
    for (; width >= BLEND_VECTORS * LANES; width -= BLEND_VECTORS * LANES)
        take_stripe(block, &stripe, BLEND_VECTORS, LANES, stream, backward);
    if (width >= 2 * LANES) {
        take_stripe(block, &stripe, 2, LANES, stream, backward);
        width -= 2 * LANES;
    }
    for (; width > 0; width -= LANES) take_stripe(block, &stripe, 1, min64(width, LANES), stream, backward);
}

KERNEL_INLINE void blend_planes(const Blend *block, Stripe stripe, Prefetching *stream, bool backward) {
    int64_t width = block->width, source_stride = block->source.plane_pitch, target_stride = block->target.plane_pitch;
    for (int64_t planes = block->planes; planes > 0; planes--) {
        take_stripes(block, stripe, width, stream, backward);
        stripe.source.data = row_at((Rows){stripe.source.data, source_stride}, 1, stripe.source_dtype);
        stripe.target.data = row_at((Rows){stripe.target.data, target_stride}, 1, stripe.target_dtype);
    }
}

KERNEL_INLINE void forward_targets(const Blend *block, Stripe stripe, Prefetching *stream) {
    int64_t first = block->source.positions.first, last = range_end(block->source.positions) - 1;
    Rows sources = stripe.source;
    for (const Place *place = block->places, *end = place + block->target.positions.count; place < end; place++) {
        stripe.source.data = row_at(sources, place->low - first, stripe.source_dtype);
        stripe.weights[0] = vec_splat(place->weights[0]);
        stripe.weights[1] = vec_splat(place->weights[1]);
        stripe.has_two_terms = place->low < last;
        blend_planes(block, stripe, stream, false);
        stripe.target.data = row_at(stripe.target, 1, stripe.target_dtype);
    }
}

KERNEL_INLINE void blend_as(const Blend *shared, aclDataType from, aclDataType to, bool backward) {
    Blend block = *shared; /* which no store can change */
    Stripe stripe = {.source = {block.source.data, block.source.pitch},
                     .target = {block.target.data, block.target.pitch},
                     .source_dtype = from,
                     .target_dtype = to};
    backward ? blend_planes(&block, stripe, &block.stream, true) : forward_targets(&block, stripe, &block.stream);
}

KERNEL_INLINE void blend_any_dtypes(const Blend *block, bool backward) {
    if (block->source.dtype == ACL_FLOAT16)
        blend_as(block, ACL_FLOAT16, ACL_FLOAT, backward);
    else if (block->source.dtype == ACL_BF16)
        blend_as(block, ACL_BF16, ACL_FLOAT, backward);
    else if (block->target.dtype == ACL_FLOAT16)
        blend_as(block, ACL_FLOAT, ACL_FLOAT16, backward);
    else if (block->target.dtype == ACL_BF16)
        blend_as(block, ACL_FLOAT, ACL_BF16, backward);
    else
        blend_as(block, ACL_FLOAT, ACL_FLOAT, backward);
}

static void forward(const Blend *block) {
    blend_any_dtypes(block, false);
}

static void backward(const Blend *block) {
    blend_any_dtypes(block, true);
}

const BlendLoops PER_ISA(blend_loops) = {.lanes = LANES, .forward = forward, .backward = backward};
