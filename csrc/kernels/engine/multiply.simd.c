/* The register tiles of the multiply engine, with a copy of the loop for each number of rows and vectors. */
#include "kernels/engine/multiply.h"

#include <assert.h>

#include "kernels/simd/simd.h"

/* These are constants, which keeps a tile's sums in registers. */
typedef struct {
    int rows, vectors;
    bool left_has_lanes;
} Shape;

typedef Vec Sums[MAX_TILE_ROWS][MAX_TILE_VECTORS];

/* Tiles of one shape, one below the other. */
typedef struct {
    const SumRow *rows;
    int64_t x, tiles;
    int height, vectors;
} Column;

KERNEL_INLINE void move_sums(Sums sums, Shape shape, float *memory, const SumRow *rows, int64_t last_count,
                             bool storing) {
    UNROLL
    for (int r = 0; r < shape.rows; r++) {
        float *row = memory + rows[r].sums;
        UNROLL
        for (int v = 0; v < shape.vectors; v++) {
            int64_t count = v + 1 < shape.vectors ? LANES : last_count;
            if (storing)
                vec_write(row, v * LANES, count, ACL_FLOAT, sums[r][v]);
            else
                sums[r][v] = vec_read(row, v * LANES, count, ACL_FLOAT);
        }
    }
}

KERNEL_INLINE void start_sums(Sums sums, Shape shape, const Multiply *block, const SumRow *rows, int64_t x) {
    UNROLL
    for (int r = 0; r < shape.rows; r++) {
        UNROLL
        for (int v = 0; v < shape.vectors; v++) {
            sums[r][v] = vec_splat(0);
            if (block->sums_are_cold && v * LANES % 16 == 0)
                prefetch(block->sums, rows[r].sums + x + v * LANES + 15, ACL_FLOAT);
        }
    }
}

KERNEL_INLINE void add_term(Sums sums, Shape shape, const float *const *left, const float *right, Term term,
                            Window *window) {
    Vec factors[MAX_TILE_VECTORS];
    if (shape.rows <= 2 && !shape.left_has_lanes)
        vecs_load_near(factors, shape.vectors, right, term.right, window);
    else
        vecs_load(factors, shape.vectors, right + term.right);
    UNROLL
    for (int r = 0; r < shape.rows; r++) {
        const float *own = left[r] + term.left;
        UNROLL
        for (int v = 0; v < shape.vectors; v++)
            sums[r][v] = vec_accumulate(shape.left_has_lanes ? vec_load(own + v * LANES) : vec_splat(*own), factors[v],
                                        sums[r][v]);
    }
}

KERNEL_INLINE void add_terms(Sums sums, Shape shape, const Multiply *block, const SumRow *rows, int64_t x) {
    const float *left[MAX_TILE_ROWS], *right = opaque_address(block->right + x);
    UNROLL
    for (int r = 0; r < shape.rows; r++)
        left[r] = opaque_address(block->left + (shape.left_has_lanes ? x : 0) + rows[r].left);
    Window window = {.start = -1};
    /* Nearly all the time goes into the full tiles, so they are spared most of the counting. */
    bool is_full = shape.rows * shape.vectors >= REGISTERS * 5 / 8 && LANES > 4;
    const int at_once = is_full ? TERMS_AT_ONCE : 1;
    const Term *term = block->terms, *last = term + block->term_count;
    const Term *last_turn = last - block->term_count % at_once;
    while (term < last_turn) {
        prefetch_some(block->lookahead);
        const Term *end = term + min64(last_turn - term, block->terms_per_turn);
        do {
            UNROLL
            for (int i = 0; i < at_once; i++) add_term(sums, shape, left, right, *term++, &window);
        } while (term < end);
    }
    while (is_full && term < last) add_term(sums, shape, left, right, *term++, &window);
}

KERNEL_INLINE void add_bias(Sums sums, Shape shape, const Multiply *block, const SumRow *rows, int64_t x) {
    UNROLL
    for (int r = 0; r < shape.rows; r++) {
        const float *bias = block->bias + rows[r].bias;
        UNROLL
        for (int v = 0; v < shape.vectors; v++)
            sums[r][v] += block->bias_has_lanes ? vec_load(bias + x + v * LANES) : vec_splat(*bias);
    }
}

KERNEL_INLINE void multiply_tiles(const Multiply *block, const Column *column, Shape shape) {
    int64_t x = column->x, last_count = block->width - x - (shape.vectors - 1) * LANES;
    const SumRow *end = column->rows + column->tiles * shape.rows;
    for (const SumRow *rows = column->rows; rows < end; rows += shape.rows) {
        Sums sums;
        if (!block->resume)
            start_sums(sums, shape, block, rows, x);
        else if (last_count >= LANES)
            move_sums(sums, shape, block->sums + x, rows, LANES, false);
        else
            move_sums(sums, shape, block->sums + x, rows, last_count, false);
        add_terms(sums, shape, block, rows, x);
        if (block->bias) add_bias(sums, shape, block, rows, x);
        if (last_count >= LANES)
            move_sums(sums, shape, block->sums + x, rows, LANES, true);
        else
            move_sums(sums, shape, block->sums + x, rows, last_count, true);
    }
}

KERNEL_INLINE void tiles_of_any_width(const Multiply *block, const Column *column, int rows, bool left_has_lanes) {
    const int widest = widest_tile(REGISTERS, rows, left_has_lanes);
    if (widest > 4 && column->vectors == widest)
        multiply_tiles(block, column, (Shape){rows, widest, left_has_lanes});
    else if (widest >= 4 && column->vectors == 4)
        multiply_tiles(block, column, (Shape){rows, 4, left_has_lanes});
    else if (widest >= 3 && column->vectors == 3)
        multiply_tiles(block, column, (Shape){rows, 3, left_has_lanes});
    else if (widest >= 2 && column->vectors == 2)
        multiply_tiles(block, column, (Shape){rows, 2, left_has_lanes});
    else
        multiply_tiles(block, column, (Shape){rows, 1, left_has_lanes});
}

KERNEL_INLINE void tiles_of_height(const Multiply *block, const Column *column, int rows) {
    if (block->left_has_lanes)
        tiles_of_any_width(block, column, rows, true);
    else
        tiles_of_any_width(block, column, rows, false);
}

/* Each height has a function, since compilers allocate registers poorly in one that has a hundred loops. */
static void tiles_of_1(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 1);
}
static void tiles_of_2(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 2);
}
static void tiles_of_3(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 3);
}
static void tiles_of_4(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 4);
}
static void tiles_of_5(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 5);
}
static void tiles_of_6(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 6);
}
static void tiles_of_7(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 7);
}
static void tiles_of_8(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 8);
}
static void tiles_of_9(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 9);
}
static void tiles_of_10(const Multiply *block, const Column *column) {
    tiles_of_height(block, column, 10);
}

static void (*const TILES[MAX_TILE_ROWS])(const Multiply *, const Column *) = {
    tiles_of_1, tiles_of_2, tiles_of_3, tiles_of_4, tiles_of_5,
    tiles_of_6, tiles_of_7, tiles_of_8, tiles_of_9, tiles_of_10};

/* Tiles of one or two vectors are bound by their loads, so a row ends in 3 + 3 rather than 4 + 2. */
KERNEL_INLINE int next_width(int64_t left, int widest) {
    if (widest == 4 && (left == 5 || left == 6 || left == 9)) return 3;
    return left >= widest ? widest : (int)min64(left, 4);
}

/* A low tile would wait for its chains, so the heights in a column differ by one at most. */
KERNEL_INLINE void split_column(const Multiply *block, int vectors, Column *high, Column *low) {
    int rows = (int)block->row_count, tiles = (rows + WIDE_TILE_ROWS - 1) / WIDE_TILE_ROWS;
    if (tallest_tile(REGISTERS, vectors) == MAX_TILE_ROWS) tiles = (rows + MAX_TILE_ROWS - 1) / MAX_TILE_ROWS;
    int height = tiles == 1 ? rows : (rows + tiles - 1) / tiles, low_tiles = tiles * height - rows;
    *high = (Column){.rows = block->rows, .tiles = tiles - low_tiles, .height = height, .vectors = vectors};
    *low = (Column){
        .rows = block->rows + high->tiles * height, .tiles = low_tiles, .height = height - 1, .vectors = vectors};
}

static void multiply(const Multiply *block) {
    assert(block->row_count > 0 && block->width > 0);
    int widest = block->width <= 2 * LANES ? 2 : column_vectors(REGISTERS, block->row_count, block->left_has_lanes);
    Column high = {0}, low = {0};
    for (int64_t x = 0; x < block->width; x += high.vectors * LANES) {
        int vectors = next_width((block->width - x + LANES - 1) / LANES, widest);
        if (x == 0 || vectors != high.vectors) split_column(block, vectors, &high, &low);
        low.x = high.x = x;
        TILES[high.height - 1](block, &high);
        if (low.tiles > 0) TILES[low.height - 1](block, &low);
    }
}

KERNEL_INLINE Bits is_not_plain(Vec value) {
    const uint32_t sign = 0x80000000U, exponent = 0x7F800000U;
    return (Bits)((Bits)value == sign) | (Bits)(((Bits)value & exponent) == exponent);
}

static bool are_plain(const float *values, int64_t count) {
    int64_t whole = count / LANES * LANES;
    Bits found = is_not_plain(vec_load_part(values + whole, count - whole));
    for (int64_t i = 0; i < whole; i += LANES) found |= is_not_plain(vec_load(values + i));
    return vec_sum((Vec)(found & (Bits)vec_splat(1))) == 0;
}

const MultiplyLoops PER_ISA(multiply_loops) = {
    .lanes = LANES, .registers = REGISTERS, .multiply = multiply, .are_plain = are_plain};
