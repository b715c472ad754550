/*
 * Lanes run along the rows of sums, and weights are broadcast from where they lie.
 *
 * Loads are the scarce resource, and a term's inputs seldom start on a cache line, so each load of them costs two. So
 * only the first of a column of tiles reads the inputs; in passing it writes an aligned panel, which the others read.
 */
#include "kernels/engine/multiply.h"

#include "kernels/simd/simd.h"

enum { TILE_ROWS = 6, TILE_VECTORS = (REGISTERS - 1) / (TILE_ROWS + 1), MAX_TILE_VECTORS = 8 };

typedef enum { FROM_INPUTS, FROM_INPUTS_TO_PANEL, FROM_PANEL } Source;

typedef Vec Tile[TILE_ROWS][MAX_TILE_VECTORS];

KERNEL_INLINE void start_tile(Tile tile, const Multiply *block, int64_t row, int64_t x, int rows, int vectors) {
    const float *sums = block->sums + row * block->sum_pitch + x;
    int64_t last_count = block->width - x - (vectors - 1) * LANES;
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < vectors; v++) {
            int64_t index = r * block->sum_pitch + v * LANES;
            tile[r][v] =
                block->resume ? vec_read(sums, index, v + 1 < vectors ? LANES : last_count, ACL_FLOAT) : vec_splat(0);
            if (block->sums_are_cold && v * LANES % 16 == 0) prefetch(sums, index + 15, ACL_FLOAT);
        }
    }
}

KERNEL_INLINE void finish_tile(Tile tile, const Multiply *block, int64_t row, int64_t x, int rows, int vectors) {
    float *sums = block->sums + row * block->sum_pitch + x;
    int64_t last_count = block->width - x - (vectors - 1) * LANES, pitch = block->sum_pitch;
    const float *bias = block->bias;
    UNROLL
    for (int r = 0; r < rows; r++) {
        Vec addend = vec_splat(bias ? bias[row + r] : -0.0F); /* adding -0 changes no value */
        UNROLL
        for (int v = 0; v < vectors; v++)
            vec_write(sums, r * pitch + v * LANES, v + 1 < vectors ? LANES : last_count, ACL_FLOAT,
                      tile[r][v] + addend);
    }
}

/* A tile at work. Its last three fields are constants, which keeps the sums in registers. */
typedef struct {
    Tile sums;
    Window window;
    const float *inputs;
    float *panel;
    const float *weights[TILE_ROWS];
    int rows, vectors;
    Source source;
} Work;

KERNEL_INLINE void add_term(Work *work, const Term *term, int64_t weight_index) {
    Vec inputs[MAX_TILE_VECTORS];
    if (work->source == FROM_INPUTS && work->rows <= 2)
        vecs_load_near(inputs, work->vectors, work->inputs, term->input, &work->window);
    else
        vecs_load(inputs, work->vectors,
                  work->source == FROM_PANEL ? work->panel : opaque_address(work->inputs + term->input));
    UNROLL
    for (int v = 0; v < work->vectors; v++)
        if (work->source == FROM_INPUTS_TO_PANEL) vec_store(work->panel + v * LANES, inputs[v]);
    if (work->source != FROM_INPUTS) work->panel += work->vectors * LANES;
    UNROLL
    for (int r = 0; r < work->rows; r++) {
        Vec weight = vec_splat(work->weights[r][weight_index]);
        UNROLL
        for (int v = 0; v < work->vectors; v++) work->sums[r][v] = vec_fma(weight, inputs[v], work->sums[r][v]);
    }
}

KERNEL_INLINE void move_weights(Work *work, int64_t distance) {
    UNROLL
    for (int r = 0; r < work->rows; r++) work->weights[r] = opaque_address(work->weights[r] + distance);
}

KERNEL_INLINE void multiply_tile(const Multiply *block, int64_t row, int64_t x, int rows, int vectors, Source source) {
    enum { TERMS_AT_ONCE = 4 };
    Work work;
    work.rows = rows;
    work.vectors = vectors;
    work.source = source;
    work.inputs = block->inputs + x;
    work.panel = block->panel;
    work.window = (Window){.start = -1};
    UNROLL
    for (int r = 0; r < rows; r++) work.weights[r] = block->weights + (row + r) * block->weight_pitch;
    move_weights(&work, 0);
    start_tile(work.sums, block, row, x, rows, vectors);

    int64_t moved = 0;
    for (const Term *term = block->terms, *last = term + block->term_count; term < last;) {
        prefetch_some(block->lookahead);
        const Term *end = term + min64(last - term, block->terms_per_turn);
        /* Nearly all the time goes into this loop, so it is spared the table and most of the counting. */
        if (rows == TILE_ROWS && source != FROM_INPUTS_TO_PANEL && block->dense_weights) {
            for (; end - term >= TERMS_AT_ONCE; term += TERMS_AT_ONCE) {
                UNROLL
                for (int i = 0; i < TERMS_AT_ONCE; i++) add_term(&work, term + i, i);
                move_weights(&work, TERMS_AT_ONCE);
            }
            moved = term - block->terms; /* only the last turn leaves terms over */
        }
        for (; term < end; term++) add_term(&work, term, term->weight - moved);
    }
    finish_tile(work.sums, block, row, x, rows, vectors);
}

/* The widest tile that the registers hold. Few rows have no panel, and need more vectors to hide latency. */
KERNEL_INLINE int widest_tile(int rows, Source source) {
    int fitting = (REGISTERS - 1) / (rows + 1);
    return source != FROM_INPUTS || rows > 4 ? TILE_VECTORS : fitting < MAX_TILE_VECTORS ? fitting : MAX_TILE_VECTORS;
}

KERNEL_INLINE void tile_of_any_width(const Multiply *block, int64_t row, int64_t x, int rows, int vectors,
                                     Source source) {
    const int widest = widest_tile(rows, source);
    if (vectors == widest)
        multiply_tile(block, row, x, rows, widest, source);
    else if (widest > 4 && vectors == 4)
        multiply_tile(block, row, x, rows, 4, source);
    else if (widest > 3 && vectors == 3)
        multiply_tile(block, row, x, rows, 3, source);
    else if (widest > 2 && vectors == 2)
        multiply_tile(block, row, x, rows, 2, source);
    else
        multiply_tile(block, row, x, rows, 1, source);
}

KERNEL_INLINE void tile_of_any_shape(const Multiply *block, int64_t row, int64_t x, int rows, int vectors,
                                     Source source) {
    switch (rows) {
    case 1: tile_of_any_width(block, row, x, 1, vectors, source); break;
    case 2: tile_of_any_width(block, row, x, 2, vectors, source); break;
    case 3: tile_of_any_width(block, row, x, 3, vectors, source); break;
    case 4: tile_of_any_width(block, row, x, 4, vectors, source); break;
    case 5: tile_of_any_width(block, row, x, 5, vectors, source); break;
    default: tile_of_any_width(block, row, x, TILE_ROWS, vectors, source);
    }
}

/* These stay out of line, so that the loops around them take no registers from the loop inside. */
static __attribute__((noinline)) void input_tile(const Multiply *block, int64_t row, int64_t x, int rows, int vectors) {
    tile_of_any_shape(block, row, x, rows, vectors, FROM_INPUTS);
}

static __attribute__((noinline)) void packing_tile(const Multiply *block, int64_t row, int64_t x, int rows,
                                                   int vectors) {
    tile_of_any_shape(block, row, x, rows, vectors, FROM_INPUTS_TO_PANEL);
}

static __attribute__((noinline)) void panel_tile(const Multiply *block, int64_t row, int64_t x, int rows, int vectors) {
    (void)rows;
    tile_of_any_width(block, row, x, TILE_ROWS, vectors, FROM_PANEL);
}

/* Tiles of one or two vectors are bound by their loads, so a row ends in 3 + 3 rather than 4 + 2. */
KERNEL_INLINE int next_width(int64_t left, int widest) {
    if (widest == 4 && (left == 5 || left == 6 || left == 9)) return 3;
    return left >= widest ? widest : (int)min64(left, 4);
}

static void multiply(const Multiply *block) {
    int first_rows = (int)((block->rows - 1) % TILE_ROWS) + 1;
    bool alone = block->rows == first_rows, packs = !alone && block->panel;
    int widest = alone ? widest_tile(first_rows, FROM_INPUTS) : TILE_VECTORS;
    for (int64_t x = 0; x < block->width;) {
        int vectors = next_width((block->width - x + LANES - 1) / LANES, widest);
        (packs ? packing_tile : input_tile)(block, 0, x, first_rows, vectors);
        for (int64_t row = first_rows; row < block->rows; row += TILE_ROWS)
            (packs ? panel_tile : input_tile)(block, row, x, TILE_ROWS, vectors);
        x += vectors * LANES;
    }
}

const MultiplyLoops PER_ISA(multiply_loops) = {
    .lanes = LANES, .tile_rows = TILE_ROWS, .tile_vectors = TILE_VECTORS, .multiply = multiply};
