#include "kernels/matmul/strips.h"
#include "kernels/simd/simd.h"

enum { VECTORS = STRIP_COLUMNS / LANES, QUAD_BYTES = 16 };

typedef int32_t Integers __attribute__((vector_size(sizeof(Vec))));

/* What turns the integers of one group into weights. They arrive in the top bits of a lane, so `unit` undoes that. */
typedef struct {
    Vec scale, offset;
    float unit;
    aclDataType dtype;
} Expansion;

/*
 * An integer times a FLOAT16 scale has at most 19 bits. Multiplying it by 2^13 + 1 rounds all but the top 11 away, ties
 * to even, and taking 2^13 times it off again is exact. That is quicker than a conversion, but knows no overflow.
 */
KERNEL_INLINE bool rounds_by_splitting(const Strip *strip, Vec scale) {
    const float largest = 511;
    return strip->dtype == ACL_FLOAT16 && !strip->offsets &&
           !bits_any(~(Bits)((scale <= largest) & (scale >= -largest)));
}

KERNEL_INLINE Vec weights_of(Vec integers, Expansion expansion, bool splits) {
    const float split = 0x1p13F;
    Vec scale = expansion.scale * expansion.unit;
    if (splits) return vec_fma(integers, scale * -split, integers * (scale * (split + 1)));
    Vec weights = (integers * expansion.unit + expansion.offset) * expansion.scale;
    return expansion.dtype == ACL_FLOAT16 ? vec_round(weights, ACL_FLOAT16) : vec_round(weights, ACL_BF16);
}

/* Where the weights go: into a chain with the left factors, or else into a panel. */
typedef struct {
    const float *left;
    Rows panel;
    bool multiplies;
} Use;

/* Takes the terms from `first` on that 16 bytes hold, for a vector of columns. */
KERNEL_INLINE Vec use_quad(const int8_t *bytes, const int64_t *starts, int bits, Expansion expansion, bool splits,
                           Use use, int64_t first, Vec sums) {
    const int per_lane = 32 / bits;
    Vec words[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        const float *sources[QUADS];
        UNROLL
        for (int q = 0; q < QUADS; q++) sources[q] = (const void *)(bytes + starts[4 * q + i]);
        words[i] = quads_load(sources);
    }
    quads_transpose(words);
    UNROLL
    for (int i = 0; i < 4; i++) {
        UNROLL
        for (int j = 0; j < per_lane; j++) {
            Bits top = (Bits)words[i] << (32 - bits * (j + 1)) & ~0U << (32 - bits);
            Vec weights = weights_of(__builtin_convertvector((Integers)top, Vec), expansion, splits);
            int64_t k = first + i * per_lane + j;
            if (use.multiplies)
                sums = vec_accumulate(vec_splat(use.left[k]), weights, sums);
            else
                vec_store(row_at(use.panel, k, ACL_FLOAT), weights);
        }
    }
    return sums;
}

/* The hardware is slow to follow so many short rows, so each line asks for the one that will take its place. */
KERNEL_INLINE void prefetch_next_strip(const Strip *strip, const int8_t *bytes, const int64_t *starts) {
    const void *next = opaque_address((const void *)((uintptr_t)bytes + (uintptr_t)(STRIP_COLUMNS * strip->pitch)));
    UNROLL
    for (int i = 0; i < STRIP_COLUMNS; i++)
        __builtin_prefetch((const void *)((uintptr_t)next + (uintptr_t)starts[i]), 0, 2);
}

KERNEL_INLINE void use_strip(const Strip *strip, int bits, Use use, Vec sums[VECTORS]) {
    const int quad_terms = QUAD_BYTES * 8 / bits;
    int64_t starts[STRIP_COLUMNS], factors = 0, group_end = strip->group - strip->first_term;
    for (int i = 0; i < STRIP_COLUMNS; i++) starts[i] = min64(i, strip->columns - 1) * strip->pitch;
    for (int64_t k = 0, byte = 0; k < strip->terms; k += quad_terms, byte += QUAD_BYTES) {
        if (k == group_end) {
            factors += STRIP_COLUMNS;
            group_end += strip->group;
        }
        const int8_t *bytes = opaque_address(strip->bytes + byte);
        if (byte % CACHE_LINE == 0) prefetch_next_strip(strip, bytes, starts);
        for (int v = 0; v < VECTORS; v++) {
            Expansion expansion = {.scale = vec_load(strip->scales + factors + v * LANES),
                                   .unit = bits == 8 ? 0x1p-24F : 0x1p-28F,
                                   .dtype = strip->dtype};
            Use own = use;
            if (!use.multiplies) own.panel.data = (float *)use.panel.data + v * LANES;
            if (rounds_by_splitting(strip, expansion.scale)) {
                sums[v] = use_quad(bytes, starts + v * LANES, bits, expansion, true, own, k, sums[v]);
                continue;
            }
            if (strip->offsets) expansion.offset = vec_load(strip->offsets + factors + v * LANES);
            sums[v] = use_quad(bytes, starts + v * LANES, bits, expansion, false, own, k, sums[v]);
        }
    }
}

static void multiply(const Strip *strip, const float *left, float *target) {
    Vec sums[VECTORS];
    vecs_load(sums, VECTORS, target);
    Use use = {.left = left, .multiplies = true};
    strip->has_nibbles ? use_strip(strip, 4, use, sums) : use_strip(strip, 8, use, sums);
    for (int v = 0; v < VECTORS; v++) vec_store(target + v * LANES, sums[v]);
}

static void expand(const Strip *strip, Rows panel) {
    Vec unused[VECTORS] = {0};
    Use use = {.panel = panel};
    strip->has_nibbles ? use_strip(strip, 4, use, unused) : use_strip(strip, 8, use, unused);
}

const StripLoops PER_ISA(strip_loops) = {.multiply = multiply, .expand = expand};
