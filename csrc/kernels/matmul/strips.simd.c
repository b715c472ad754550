/* The loops that read quantised weights as they are stored, a strip of columns at a time. */
#include "kernels/matmul/strips.h"
#include "kernels/simd/simd.h"

enum { VECTORS = STRIP_COLUMNS / LANES, WORD_BYTES = 4, LINE_WORDS = CACHE_LINE / WORD_BYTES };

typedef int32_t Integers __attribute__((vector_size(sizeof(Vec))));

/* A line's worth of bytes from each column. A lane holds one column's word of 4 or 8 consecutive terms. */
typedef Vec Words[LINE_WORDS][VECTORS];

KERNEL_INLINE void load_square(const Strip *strip, int64_t byte, int64_t words, int v, bool is_whole, Vec *square) {
    const int64_t pitch = strip->pitch;
    const int8_t *row = strip->bytes + byte + min64(v * LANES, strip->columns - 1) * pitch;
    UNROLL
    for (int i = 0; i < LANES; i++) {
        square[i] = vec_read(row, 0, is_whole ? LANES : words, ACL_FLOAT);
        if (i + 1 < LANES && (is_whole || v * LANES + i + 1 < strip->columns)) row = opaque_address(row + pitch);
    }
}

static void load_words(const Strip *strip, int64_t byte, int64_t count, Words words) {
    for (int v = 0; v < VECTORS; v++) {
        for (int64_t first = 0; first < count; first += LANES) {
            Vec square[LANES];
            if (count - first >= LANES && strip->columns == STRIP_COLUMNS)
                load_square(strip, byte + first * WORD_BYTES, LANES, v, true, square);
            else
                load_square(strip, byte + first * WORD_BYTES, count - first, v, false, square);
            vec_transpose(square);
            UNROLL
            for (int i = 0; i < LANES; i++) words[first + i][v] = square[i];
        }
    }
}

/* How a loop works. All of it is constant there. */
typedef struct {
    int bits;
    bool splits, multiplies;
} Variant;

/*
 * An integer times a FLOAT16 scale has at most 19 bits. Multiplying it by 2^13 + 1 rounds all but the top 11 away, ties
 * to even, and taking 2^13 times it off again is exact. That is quicker than a conversion, but knows no overflow.
 */
static bool can_split(const Strip *strip) {
    const float largest_scale = 511;
    Bits is_safe = ~(Bits){0};
    for (int64_t i = 0; i < strip->groups * STRIP_COLUMNS; i += LANES)
        is_safe &= (Bits)((Vec)((Bits)vec_load(strip->scales + i) & INT32_MAX) <= largest_scale);
    return strip->dtype == ACL_FLOAT16 && !strip->offsets && !bits_any(~is_safe);
}

/* The integer goes to the top of its lane, where it has its sign, and `unit` undoes that. */
KERNEL_INLINE Vec weights_of(Vec word, int place, Vec scale, Vec offset, aclDataType dtype, Variant variant) {
    const float unit = variant.bits == 8 ? 0x1p-24F : 0x1p-28F, split = 0x1p13F;
    Bits bytes = variant.bits == 8 ? (Bits)word : (Bits)word << (place % 2 ? 0 : 4) & 0xF0F0F0F0U;
    Vec integers = __builtin_convertvector((Integers)bits_byte_on_top(bytes, place * variant.bits / 8), Vec);
    if (variant.splits) return vec_fma(integers, scale * (-split * unit), integers * (scale * ((split + 1) * unit)));
    Vec weights = (integers * unit + offset) * scale;
    return dtype == ACL_FLOAT16 ? vec_round(weights, ACL_FLOAT16) : vec_round(weights, ACL_BF16);
}

/* The weights go into the chains with the left factors, or else into the panel. */
typedef struct {
    Vec sums[VECTORS];
    const float *left;
    Rows panel;
    int64_t ahead, ahead_stride; /* from the strip's bytes to the line that is asked for next, and on from there */
} Destination;

/* Takes a smallest group of terms from `k` on, whose scales and offsets start at `factors`. */
KERNEL_INLINE void use_group(const Strip *strip, Vec (*words)[VECTORS], int64_t k, int64_t factors, Destination *to,
                             Variant variant) {
    const int per_word = 32 / variant.bits;
    const aclDataType dtype = strip->dtype;
    Vec scales[VECTORS], offsets[VECTORS] = {0};
    vecs_load(scales, VECTORS, strip->scales + factors);
    if (!variant.splits && strip->offsets) vecs_load(offsets, VECTORS, strip->offsets + factors);
    for (const int64_t end = k + SMALLEST_GROUP; k < end; k += per_word, words++) {
        UNROLL
        for (int line = 0; line < STRIP_COLUMNS / LINE_WORDS; line++, to->ahead += to->ahead_stride)
            prefetch_byte(strip->bytes, to->ahead);
        UNROLL
        for (int place = 0; place < per_word; place++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++) {
                Vec weights = weights_of((*words)[v], place, scales[v], offsets[v], dtype, variant);
                if (variant.multiplies)
                    to->sums[v] = vec_fma(vec_splat(to->left[k + place]), weights, to->sums[v]);
                else
                    vec_store((float *)row_at(to->panel, k + place, ACL_FLOAT) + v * LANES, weights);
            }
        }
    }
}

/*
 * The hardware is slow to follow so many short rows, so the next strip is asked for at the pace at which this one is
 * used. Columns without gaps are asked for in the order of their memory.
 */
KERNEL_INLINE void aim_at_next_strip(const Strip *strip, int64_t byte, Destination *to, Variant variant) {
    bool is_dense = strip->pitch == strip->terms * variant.bits / 8;
    to->ahead = STRIP_COLUMNS * strip->pitch + (is_dense ? STRIP_COLUMNS * byte : byte);
    to->ahead_stride = is_dense ? CACHE_LINE : strip->pitch;
}

KERNEL_INLINE void use_strip_as(const Strip *strip, Destination *to, Variant variant) {
    const int per_word = 32 / variant.bits;
    int64_t factors = 0, group_end = strip->group - strip->first_term;
    for (int64_t first = 0; first < strip->terms; first += LINE_WORDS * per_word) {
        const int64_t end = min64(first + LINE_WORDS * per_word, strip->terms);
        Words words;
        load_words(strip, first / per_word * WORD_BYTES, (end - first) / per_word, words);
        aim_at_next_strip(strip, first / per_word * WORD_BYTES, to, variant);
        for (int64_t k = first; k < end; k += SMALLEST_GROUP) {
            if (k == group_end) {
                factors += STRIP_COLUMNS;
                group_end += strip->group;
            }
            use_group(strip, words + (k - first) / per_word, k, factors, to, variant);
        }
    }
}

KERNEL_INLINE void use_strip(const Strip *strip, Destination *to, bool multiplies) {
    bool splits = can_split(strip);
    if (strip->has_nibbles)
        splits ? use_strip_as(strip, to, (Variant){4, true, multiplies})
               : use_strip_as(strip, to, (Variant){4, false, multiplies});
    else
        splits ? use_strip_as(strip, to, (Variant){8, true, multiplies})
               : use_strip_as(strip, to, (Variant){8, false, multiplies});
}

static void multiply(const Strip *strip, const float *left, float *sums) {
    Destination chains = {.left = left};
    vecs_load(chains.sums, VECTORS, sums);
    use_strip(strip, &chains, true);
    UNROLL
    for (int v = 0; v < VECTORS; v++) vec_store(sums + v * LANES, chains.sums[v]);
}

static void expand(const Strip *strip, Rows panel) {
    use_strip(strip, &(Destination){.panel = panel}, false);
}

const StripLoops PER_ISA(strip_loops) = {.multiply = multiply, .expand = expand};
