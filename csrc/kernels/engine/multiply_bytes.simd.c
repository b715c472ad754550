/* The integer tile. A panel lies strip by strip, and within a strip word by word, so a tile reads it in order. */
#include "kernels/engine/multiply_bytes.h"

#include "kernels/simd/simd.h"

enum { TILE_ROWS = 6, VECTORS = REGISTERS / 8, STRIP = VECTORS * LANES };
enum { TERM_BITS = 32 / TERMS_PER_WORD, TERM_MASK = (1 << TERM_BITS) - 1 };

/* Flipping the top bit of a byte adds 128 to it, if it is then read as unsigned. */
static const uint32_t BIAS_BITS = DOT_BIAS * 0x01010101U;

static void put_words(uint32_t *target, Bits words) {
    memcpy(target, &words, sizeof words);
}

/* Terms that are `stride` apart, and zeros after the first `count`. */
static uint32_t word_of(const int8_t *terms, int64_t stride, int64_t count) {
    uint32_t word = 0;
    for (int t = 0; t < min64(count, TERMS_PER_WORD); t++)
        word |= ((uint32_t)terms[t * stride] & TERM_MASK) << (t * TERM_BITS);
    return word;
}

/* After its terms, each row has what takes the right factor's bias out of its sums. */
static void pack_left(Rectangle part, Rows words) {
    for (int64_t r = 0; r < part.rows; r++) {
        const int8_t *terms = (const int8_t *)part.data + r * part.row_stride;
        uint32_t *row = row_at(words, r, ACL_INT32), sum = 0;
        int64_t k = 0;
        for (; part.column_stride == 1 && k + LANES * TERMS_PER_WORD <= part.columns; k += LANES * TERMS_PER_WORD)
            put_words(row + k / TERMS_PER_WORD, words_load(terms + k));
        for (; k < part.columns; k += TERMS_PER_WORD)
            row[k / TERMS_PER_WORD] = word_of(terms + k * part.column_stride, part.column_stride, part.columns - k);
        for (int64_t i = 0; DOT_BIAS > 0 && i < k; i++) sum += (uint32_t)((const int8_t *)row)[i];
        row[k / TERMS_PER_WORD] = -(sum * DOT_BIAS);
    }
}

static uint32_t *place_in_panel(uint32_t *panel, int64_t words, int64_t word, int64_t column) {
    return panel + (column / STRIP * words + word) * STRIP + column % STRIP;
}

/* Each of the next two packs whole vectors, of so many words and columns. */
static void pack_rows(Rectangle part, uint32_t *panel, int64_t words, int64_t whole_words, int64_t columns) {
    enum { ROWS_AHEAD = 16 };
    for (int64_t w = 0; w < whole_words; w++) {
        const int8_t *rows = (const int8_t *)part.data + w * TERMS_PER_WORD * part.row_stride;
        for (int64_t x = 0; x < columns; x += CACHE_LINE)
            for (int t = 0; t < TERMS_PER_WORD; t++) prefetch_byte(rows, (ROWS_AHEAD + t) * part.row_stride + x);
        uint32_t *target = panel + w * STRIP;
        for (int64_t x = 0; x < columns; x += STRIP, target += words * STRIP) {
            UNROLL
            for (int v = 0; v < VECTORS; v++) {
                Bits packed = {0};
                UNROLL
                for (int t = 0; t < TERMS_PER_WORD; t++)
                    packed |= (bits_from_bytes(rows + t * part.row_stride + x + v * LANES) & TERM_MASK)
                              << (t * TERM_BITS);
                put_words(target + v * LANES, packed ^ BIAS_BITS);
            }
        }
    }
}

static void pack_columns(Rectangle part, uint32_t *panel, int64_t words, int64_t whole_words, int64_t columns) {
    for (int64_t x = 0; x < columns; x += LANES) {
        for (int64_t w = 0; w < whole_words; w += LANES) {
            const int8_t *terms = (const int8_t *)part.data + x * part.column_stride + w * TERMS_PER_WORD;
            Vec square[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++) {
                if (w * TERMS_PER_WORD % CACHE_LINE == 0) prefetch_byte(terms, (LANES + i) * part.column_stride);
                square[i] = (Vec)(words_load(terms + i * part.column_stride) ^ BIAS_BITS);
            }
            vec_transpose(square);
            uint32_t *target = place_in_panel(panel, words, w, x);
            UNROLL
            for (int i = 0; i < LANES; i++) put_words(target + i * STRIP, (Bits)square[i]);
        }
    }
}

static void pack_panel(Rectangle part, void *panel) {
    const int64_t words = ceil_div(part.rows, TERMS_PER_WORD), whole_columns = part.columns / STRIP * STRIP;
    int64_t whole_words = 0;
    if (part.column_stride == 1)
        pack_rows(part, panel, words, whole_words = part.rows / TERMS_PER_WORD, whole_columns);
    else if (part.row_stride == 1)
        pack_columns(part, panel, words, whole_words = part.rows / TERMS_PER_WORD / LANES * LANES, whole_columns);
    for (int64_t x = whole_words < words ? 0 : whole_columns; x < round_up(part.columns, STRIP); x++) {
        const int8_t *terms = (const int8_t *)part.data + min64(x, part.columns - 1) * part.column_stride;
        for (int64_t w = x < whole_columns ? whole_words : 0, k = w * TERMS_PER_WORD; w < words;
             w++, k += TERMS_PER_WORD)
            *place_in_panel(panel, words, w, x) =
                word_of(terms + k * part.row_stride, part.row_stride, part.rows - k) ^ BIAS_BITS;
    }
}

KERNEL_INLINE void multiply_tile(const ByteProduct *product, int64_t row, int64_t column, int rows) {
    const int64_t words = ceil_div(product->terms, TERMS_PER_WORD), pitch = product->left.pitch;
    const uint32_t *left = row_at(product->left, row, ACL_INT32);
    const float *right = (const float *)product->panel + column * words;
    Bits sums[TILE_ROWS][VECTORS];
    UNROLL
    for (int r = 0; r < rows; r++) {
        const float *earlier = (const float *)row_at(product->sums, row + r, ACL_INT32) + column;
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[r][v] = (product->resume ? (Bits)vec_load(earlier + v * LANES) : (Bits){0}) +
                         (DOT_BIAS > 0 ? left[r * pitch + words] : 0);
    }
    for (const uint32_t *end = left + words; left < end; left++, right += STRIP) {
        Vec factors[VECTORS];
        vecs_load(factors, VECTORS, right);
        UNROLL
        for (int r = 0; r < rows; r++) {
            Bits own = (Bits){0} + left[r * pitch];
            UNROLL
            for (int v = 0; v < VECTORS; v++) sums[r][v] = words_dot(own, (Bits)factors[v], sums[r][v]);
        }
    }
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            put_words((uint32_t *)row_at(product->sums, row + r, ACL_INT32) + column + v * LANES, sums[r][v]);
    }
}

static void multiply(const ByteProduct *product) {
    for (int64_t column = 0; column < product->columns; column += STRIP) {
        int64_t row = 0;
        for (; row + TILE_ROWS <= product->rows; row += TILE_ROWS) multiply_tile(product, row, column, TILE_ROWS);
        for (; row + 2 <= product->rows; row += 2) multiply_tile(product, row, column, 2);
        if (row < product->rows) multiply_tile(product, row, column, 1);
    }
}

static bool is_supported(void) {
    return has_words_dot();
}

const ByteLoops PER_ISA(byte_loops) = {is_supported, TERMS_PER_WORD, pack_left, pack_panel, multiply};
