#include "kernels/conv/estimate.h"

#include "kernels/conv/stencil.h"

/* The fixed costs of starting a task, of starting a block of its reduction, and of waking the other threads. */
static const double TASK_CYCLES = 1500, BLOCK_CYCLES = 400, WAKE_CYCLES = 30000;

/* The costs of copying a vector, of starting a run of elements, and of copying or scattering a single element. */
static const double VECTOR_MOVE_CYCLES = 6, RUN_CYCLES = 4, ELEMENT_MOVE_CYCLES = 1.5, SCATTER_CYCLES = 6;

/* The cost of storing a vector of sums after a block of the reduction, and of loading it for the next. */
static const double PARKING_CYCLES = 5;

/* The cost of fetching a weight depends on whether there are few enough of them to stay in the cache. */
static const double CACHED_WEIGHT_CYCLES = 0.08, STREAMED_WEIGHT_CYCLES = 0.4;
enum { CACHED_WEIGHTS = 128 << 10 };

/* A task that mixes several images gives the memory more streams to follow. */
static const double MIXED_IMAGES_FACTOR = 1.02;

/*
 * The cycles per element of copying a run of `length` elements that lie `step` apart. A run with wide gaps still moves
 * in vectors if the channels are consecutive, since squares of the two can be transposed.
 */
static double move_cycles(const Search *search, int64_t length, int64_t step, int64_t channel_step) {
    double vectors = (double)ceil_div(length, search->lanes), per_run = (double)length * ELEMENT_MOVE_CYCLES;
    if (step <= 2)
        per_run = vectors * VECTOR_MOVE_CYCLES * (double)max64(step, 1);
    else if (channel_step == 1)
        per_run = vectors * VECTOR_MOVE_CYCLES * 3;
    return (RUN_CYCLES + per_run) / (double)length;
}

static int innermost_axis(const Tiling *tiling, bool with_halo) {
    int a = AXES - 1;
    while (a > 0 && tiling->axes[a].outputs + (with_halo ? tiling->axes[a].halo : 0) == 1) a--;
    return a;
}

/*
 * The cycles of copying one channel of one block to the band. If the batch runs along the lanes, a spatial axis can
 * take the place of the channels in a transposition.
 */
static double staging_cycles(const Search *search, const Tiling *tiling) {
    int a = innermost_axis(tiling, true);
    const ConvAxis *axis = &search->axes[a];
    int64_t step = axis->input_step ? min64(axis->stride, 3) * min64(axis->input_step, 3) : 0;
    int64_t across = search->problem->input.channel_step;
    if (tiling->batch_axis == ALONG_LANES && a == AXES - 1 &&
        tiling->axes[a - 1].outputs + tiling->axes[a - 1].halo >= 4)
        across = search->axes[a - 1].input_step;
    return (double)tiling->channel_pitch *
           move_cycles(search, tiling->axes[a].outputs + tiling->axes[a].halo, step, across);
}

/* The cycles of storing one row of sums. */
static double storing_cycles(const Search *search, const Tiling *tiling) {
    if (tiling->writes_output) return 0;
    if (tiling->batch_axis == ALONG_LANES) return (double)tiling->sum_pitch * SCATTER_CYCLES;
    int a = innermost_axis(tiling, false);
    int64_t across = search->problem->fan.count > 1 ? 1 : search->problem->output.row_step;
    return (double)tiling->sum_pitch *
           move_cycles(search, tiling->axes[a].outputs, search->axes[a].output_step, across);
}

/*
 * The cycles of adding one term to `rows` rows of sums. The first tile of a column is held up by its unaligned loads,
 * and a tile that is narrower than the widest by fetching its weights, or by the latency of its chains.
 */
static double multiply_cycles(const Search *search, int64_t rows, int64_t vectors) {
    int64_t widest = search->tile_width / search->lanes;
    double narrow_tiles = 1.3 * (double)(round_up(vectors, widest) - vectors);
    int64_t first = (rows - 1) % search->tile_rows + 1, later = (rows - first) / search->tile_rows;
    double first_tile = (double)vectors * (rows <= 2 ? 0.6 + 0.5 * (double)rows : 2.5 + 0.5 * (double)first);
    double later_tile = (double)(search->tile_rows * vectors) / 2 + narrow_tiles;
    return (first_tile > 4 ? first_tile : 4) + (double)later * later_tile;
}

/*
 * The cycles of adding one term to a plane with the stencil. A tile of one vector waits for its chains, so it costs as
 * much as one of two. The more taps there are, the more lines share each load.
 */
static double stencil_cycles(const Search *search, const Tiling *tiling) {
    const BandAxis *band = &tiling->axes[tiling->line_axis];
    int64_t width = 1;
    for (int a = tiling->line_axis + 1; a < AXES; a++) width += (tiling->axes[a].outputs - 1) * tiling->axes[a].pitch;
    int64_t lines = round_up(ceil_div(tiling->sum_pitch - search->lanes + 1, band->pitch), STENCIL_LINES);
    return (double)(lines * max64(ceil_div(width, search->lanes), 2)) * (0.5 + 0.9 / (double)band->taps);
}

static double task_cycles(const Search *search, const Tiling *tiling) {
    const Correlation *problem = search->problem;
    int64_t rows = tiling->rows * problem->fan.count, vectors = tiling->sum_pitch / search->lanes;
    double terms = (double)(tiling->channels * taps_per_block(tiling)), blocks = (double)tiling->blocks;
    bool cached = (double)(problem->groups * problem->rows * problem->fan.count) * terms * blocks <= CACHED_WEIGHTS;
    double strips = (double)ceil_div(tiling->rows, tiling->strip_rows);
    double term = tiling->line_axis != NO_LINES
                      ? stencil_cycles(search, tiling)
                      : strips * multiply_cycles(search, tiling->strip_rows * problem->fan.count, vectors);
    double block = terms * (term + (double)rows * (cached ? CACHED_WEIGHT_CYCLES : STREAMED_WEIGHT_CYCLES)) +
                   (double)tiling->channels * staging_cycles(search, tiling) +
                   (double)(rows * vectors) * PARKING_CYCLES;
    double group = blocks * block + (double)rows * storing_cycles(search, tiling);
    return TASK_CYCLES + terms + blocks * BLOCK_CYCLES + (double)tiling->groups * group;
}

/* Threads never start together, so sharing the tasks out costs half a task more than an even split would. */
double estimate_cycles(const Search *search, Tiling *tiling) {
    double task = task_cycles(search, tiling) * (tiling->batch_axis == OUTERMOST ? 1 : MIXED_IMAGES_FACTOR);
    double alone = task * (double)tiling->tasks;
    double shared = task * ((double)ceil_div(tiling->tasks, search->threads) + 0.5) + WAKE_CYCLES;
    tiling->threads = shared < alone ? search->threads : 1;
    return shared < alone ? shared : alone;
}
