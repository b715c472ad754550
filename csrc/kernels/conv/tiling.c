#include "kernels/conv/tiling.h"

/* Estimates, in cycles of a core that does two vector multiply-adds in each. */
static const double TASK_CYCLES = 1500, BLOCK_CYCLES = 400, WAKE_CYCLES = 30000;
static const double VECTOR_MOVE_CYCLES = 2.5, RUN_CYCLES = 4, ELEMENT_MOVE_CYCLES = 1.5, PARKING_CYCLES = 3;
static const double CACHED_WEIGHT_CYCLES = 0.08, STREAMED_WEIGHT_CYCLES = 0.3;
static const double FIRST_CANDIDATE_WILL_DO = 30000;

enum { CACHED_WEIGHTS = 128 << 10, GROUPS_BAND = 12 << 10, PAGE_FLOATS = 256 };

typedef struct {
    const Correlation *problem;
    const ConvAxis *axes[AXES];
    int64_t lanes, tile_rows, tile_width;
    int threads;
} Search;

static void lay_out_planes(BandAxis *band, const ConvAxis *axis, bool unrolled) {
    band->planes = band->taps;
    band->shift = band->halo = 0;
    if (unrolled || band->taps == 1) return;
    int64_t common = gcd64(axis->stride, abs64(axis->dilation)), period = axis->stride / common;
    int64_t shift = axis->dilation / common, halo = (band->taps - 1) / period * abs64(shift);
    if (period >= band->taps || halo > MAX_BAND || period * (band->outputs + halo) > band->taps * band->outputs) return;
    band->planes = period;
    band->shift = shift;
    band->halo = halo;
}

/* Returns false if one channel does not fit. */
static bool lay_out_band(const Search *search, Tiling *tiling, int unrolled_from) {
    int64_t size = 1, width = 1;
    for (int a = AXES - 1; a >= 0; a--) {
        BandAxis *band = &tiling->axes[a];
        lay_out_planes(band, search->axes[a], a >= unrolled_from);
        band->pitch = size;
        width += (band->outputs - 1) * size;
        size *= band->outputs + band->halo;
        if (size > MAX_BAND) return false;
    }
    if (size > search->lanes) size = round_up(size, search->lanes);
    for (int a = AXES - 1; a >= 0; a--) {
        tiling->axes[a].plane_pitch = size;
        size *= tiling->axes[a].planes;
    }
    /* Channels a power of two apart would compete for the same cache sets. */
    tiling->channel_pitch = size % PAGE_FLOATS ? size : size + search->lanes;
    tiling->sum_pitch = round_up(width, search->lanes);
    return tiling->channel_pitch <= MAX_BAND;
}

static int64_t taps_per_block(const Tiling *tiling) {
    int64_t taps = 1;
    for (int a = 0; a < AXES; a++) taps *= tiling->axes[a].taps;
    return taps;
}

/* Blocks of the reduction keep its order: outer axes shrink to one tap before an inner one shrinks at all. */
static void block_reduction(const Search *search, Tiling *tiling, int unrolled_from) {
    for (int a = 0; a < AXES; a++) tiling->axes[a].taps = search->axes[a]->taps;
    for (int a = 0; taps_per_block(tiling) > MAX_STEPS || !lay_out_band(search, tiling, unrolled_from);) {
        while (tiling->axes[a].taps == 1) a++;
        tiling->axes[a].taps = ceil_div(tiling->axes[a].taps, 2);
    }
    tiling->blocks = 1;
    for (int a = 0; a < AXES; a++) tiling->blocks *= ceil_div(search->axes[a]->taps, tiling->axes[a].taps);
    int64_t fitting = min64(MAX_STEPS / taps_per_block(tiling), MAX_BAND / tiling->channel_pitch);
    tiling->channels = tiling->blocks > 1 ? 1 : even_block(search->problem->channels, fitting);
    tiling->blocks *= max64(1, ceil_div(search->problem->channels, tiling->channels));
}

/* Inner axes are whole and outer ones single, so that a block is consecutive in a dense tensor. Returns if it is all.
 */
static bool block_outputs(const Search *search, Tiling *tiling, int64_t wanted) {
    bool whole = true;
    for (int a = AXES - 1; a >= 0; a--) {
        int64_t outputs = search->axes[a]->outputs, block = whole ? even_block(outputs, wanted) : 1;
        if (a == AXES - 1 && block < outputs) block = min64(round_up(block, search->tile_width), outputs);
        tiling->axes[a].outputs = block;
        whole &= block == outputs;
        wanted /= block;
    }
    return whole;
}

/* Returns false if the sums do not fit. `shares` is how many tasks divide a block's rows, at least. */
static bool block_rows(const Search *search, Tiling *tiling, int64_t shares) {
    const Correlation *problem = search->problem;
    int64_t fan = problem->fan.count, fitting = MAX_SUMS / (tiling->sum_pitch * fan);
    if (fitting == 0 || tiling->sum_pitch > MAX_WIDTH) return false;
    tiling->strip_rows = clamp64(MAX_STRIP_ROWS / fan, 1, min64(fitting, problem->rows));
    int64_t strips = ceil_div(problem->rows, tiling->strip_rows), task_strips = ceil_div(strips, shares);
    if (tiling->blocks > 1) task_strips = even_block(strips, min64(task_strips, fitting / tiling->strip_rows));
    tiling->rows = min64(task_strips * tiling->strip_rows, problem->rows);

    /* Small groups, depthwise ones above all, go through the band together. */
    tiling->groups = 1;
    if (tiling->blocks == 1 && strips == 1) {
        int64_t rows = problem->rows * fan, steps = tiling->channels * taps_per_block(tiling);
        int64_t most = min64(GROUPS_BAND / max64(tiling->channels * tiling->channel_pitch, rows * tiling->sum_pitch),
                             min64(MAX_STRIP_WEIGHTS / (rows * steps), MAX_STRIP_BIASES / rows));
        tiling->groups = even_block(problem->groups, most);
    }
    tiling->tasks = ceil_div(problem->groups, tiling->groups) * ceil_div(problem->rows, tiling->rows);
    for (int a = 0; a < AXES; a++) tiling->tasks *= ceil_div(search->axes[a]->outputs, tiling->axes[a].outputs);
    return true;
}

/* Per element, for runs of `length` that lie `step` apart in a tensor whose channels lie `channel_step` apart. */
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

/* Of one channel and block. With the batch last, the spatial axes can serve a transposition as channels do. */
static double staging_cycles(const Search *search, const Tiling *tiling) {
    int a = innermost_axis(tiling, true);
    const ConvAxis *axis = search->axes[a];
    int64_t step = axis->input_step ? min64(axis->stride, 3) * min64(axis->input_step, 3) : 0;
    int64_t across = search->problem->input.channel_step;
    if (tiling->batch_last && a == AXES - 1 && tiling->axes[a - 1].outputs + tiling->axes[a - 1].halo >= 4)
        across = search->axes[a - 1]->input_step;
    return (double)tiling->channel_pitch *
           move_cycles(search, tiling->axes[a].outputs + tiling->axes[a].halo, step, across);
}

static double storing_cycles(const Search *search, const Tiling *tiling) {
    int a = innermost_axis(tiling, false);
    int64_t across = search->problem->fan.count > 1 ? 1 : search->problem->output.row_step;
    return (double)tiling->sum_pitch *
           move_cycles(search, tiling->axes[a].outputs, search->axes[a]->output_step, across);
}

/* Of one step. Few rows are bound by unaligned loads, and a small tile by the latency of its chains. */
static double multiply_cycles(const Search *search, int64_t rows, int64_t vectors) {
    double tiles = (double)ceil_div(rows, search->tile_rows), cycles = (double)(rows * vectors) / 2;
    if (rows < 4) cycles += (double)vectors * 0.7;
    double floor = tiles * (4 + (double)min64(rows, search->tile_rows) / 8);
    return cycles > floor ? cycles + tiles : floor + tiles;
}

static double task_cycles(const Search *search, const Tiling *tiling) {
    const Correlation *problem = search->problem;
    int64_t rows = tiling->rows * problem->fan.count, vectors = tiling->sum_pitch / search->lanes;
    double steps = (double)(tiling->channels * taps_per_block(tiling)), blocks = (double)tiling->blocks;
    bool cached = (double)(problem->groups * problem->rows * problem->fan.count) * steps * blocks <= CACHED_WEIGHTS;
    double block = steps * (multiply_cycles(search, rows, vectors) +
                            (double)rows * (cached ? CACHED_WEIGHT_CYCLES : STREAMED_WEIGHT_CYCLES)) +
                   (double)tiling->channels * staging_cycles(search, tiling) +
                   (double)(rows * vectors) * PARKING_CYCLES;
    double group = blocks * block + (double)rows * storing_cycles(search, tiling);
    return TASK_CYCLES + steps + blocks * BLOCK_CYCLES + (double)tiling->groups * group;
}

/* Also decides whether threads pay. They never start together, which costs part of a task. */
static double total_cycles(const Search *search, Tiling *tiling) {
    double task = task_cycles(search, tiling), alone = task * (double)tiling->tasks;
    double shared = task * ((double)ceil_div(tiling->tasks, search->threads) + 0.1) + WAKE_CYCLES;
    tiling->threads = shared < alone ? search->threads : 1;
    return shared < alone ? shared : alone;
}

typedef struct {
    Tiling tiling;
    double cycles;
} Best;

static void try_shares(const Search *search, Tiling *tiling, Best *best) {
    for (int64_t shares = 1; block_rows(search, tiling, shares); shares *= 2) {
        double cycles = total_cycles(search, tiling);
        if (best->cycles == 0 || cycles < best->cycles) *best = (Best){*tiling, cycles};
        if (search->threads == 1 || tiling->tasks >= 4 * search->threads || tiling->rows == tiling->strip_rows) break;
    }
}

/* The narrowest block with every axis unrolled always fits. */
static void try_blocks(const Search *search, bool batch_last, Best *best) {
    static const int64_t widths[] = {96, 144, 208, 288, 400, 576, 800, 1152, 1600, 2304, 3200};
    Tiling tiling = {.batch_last = batch_last};
    bool whole = false;
    for (int w = 0; w < COUNT_OF(widths) && !whole; w++) {
        whole = block_outputs(search, &tiling, widths[w]);
        for (int unrolled_from = AXES; unrolled_from >= 0; unrolled_from--) {
            if (unrolled_from < AXES && search->axes[unrolled_from]->taps == 1) continue;
            block_reduction(search, &tiling, unrolled_from);
            try_shares(search, &tiling, best);
            if (best->cycles > 0 && best->cycles < FIRST_CANDIDATE_WILL_DO) return;
        }
    }
}

Tiling choose_tiling(Correlation *problem, int threads) {
    const Kernels *table = kernels();
    Search search = {problem, {0}, table->lanes, table->tile_rows, (int64_t)table->lanes * table->tile_vectors,
                     threads};
    Best best = {.cycles = 0};
    int orders = problem->fan.count == 1 && problem->axes[0].outputs > 1 ? 2 : 1;
    for (int batch_last = 0; batch_last < orders; batch_last++) {
        for (int a = 0; a < AXES; a++) search.axes[a] = &problem->axes[(a + batch_last) % AXES];
        try_blocks(&search, batch_last, &best);
    }
    if (best.tiling.batch_last) {
        ConvAxis batch = problem->axes[0];
        for (int a = 1; a < AXES; a++) problem->axes[a - 1] = problem->axes[a];
        problem->axes[AXES - 1] = batch;
    }
    return best.tiling;
}
