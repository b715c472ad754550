#include "kernels/conv/search.h"

#include <string.h>

#include "kernels/conv/estimate.h"
#include "kernels/conv/stencil.h"

/* A job of fewer cycles than this would lose more by a longer search than it could gain. */
static const double FIRST_CANDIDATE_WILL_DO = 30000;

enum { GROUPS_BAND = 32 << 10, PAGE_FLOATS = 256 };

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

/* The zeros that end each line along an axis, and can also begin the next. */
static int64_t shared_padding(const BandAxis *band, const ConvAxis *axis) {
    if (band->halo == 0 || band->planes > 1 || band->outputs < axis->outputs || band->taps < axis->taps) return 0;
    int64_t origin = axis->origin - (axis->dilation < 0 ? band->halo * axis->stride : 0);
    int64_t before = ceil_div(-origin, axis->stride);
    int64_t after = band->outputs + band->halo - ceil_div(axis->inputs - origin, axis->stride);
    return clamp64(min64(before, after), 0, band->halo);
}

/* Returns false if one channel does not fit. */
static bool lay_out_band(const Search *search, Tiling *tiling, int unrolled_from) {
    int64_t size = 1, width = 1, last_padding = 0;
    for (int a = AXES - 1; a >= 0; a--) {
        BandAxis *band = &tiling->axes[a];
        lay_out_planes(band, &search->axes[a], a >= unrolled_from);
        band->pitch = size;
        width += (band->outputs - 1) * size;
        int64_t shared = shared_padding(band, &search->axes[a]);
        last_padding += shared * size;
        size *= band->outputs + band->halo - shared;
        if (size > MAX_BAND) return false;
    }
    size += last_padding;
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

/* Blocks of the reduction keep its order: outer axes shrink to one tap before an inner one shrinks at all. */
static void block_reduction(const Search *search, Tiling *tiling, int unrolled_from) {
    for (int a = 0; a < AXES; a++) tiling->axes[a].taps = search->axes[a].taps;
    for (int a = 0; taps_per_block(tiling) > MAX_TERMS || !lay_out_band(search, tiling, unrolled_from);) {
        while (tiling->axes[a].taps == 1) a++;
        tiling->axes[a].taps = ceil_div(tiling->axes[a].taps, 2);
    }
    tiling->blocks = 1;
    for (int a = 0; a < AXES; a++) tiling->blocks *= ceil_div(search->axes[a].taps, tiling->axes[a].taps);
    int64_t fitting = min64(MAX_TERMS / taps_per_block(tiling), MAX_BAND / tiling->channel_pitch);
    tiling->channels = tiling->blocks > 1 ? 1 : even_block(search->problem->channels, fitting);
    tiling->blocks *= max64(1, ceil_div(search->problem->channels, tiling->channels));
}

/*
 * Chooses a block of about `wanted` outputs. It takes the inner axes whole, part of one axis, and a single position on
 * the outer ones, so that it is consecutive in a dense tensor. Returns whether the block holds every output.
 */
static bool block_outputs(const Search *search, Tiling *tiling, int64_t wanted) {
    /* Side by side, the axes are (D, H, batch, W). A block still takes whole images before it takes a second one. */
    enum { D, H, BATCH, W };
    static const int side_by_side[AXES] = {BATCH, D, H, W};
    bool whole = true;
    for (int i = AXES - 1; i >= 0; i--) {
        int a = tiling->batch_axis == SIDE_BY_SIDE ? side_by_side[i] : i;
        int64_t outputs = search->axes[a].outputs, block = whole ? even_block(outputs, wanted) : 1;
        if (a == AXES - 1 && block < outputs) block = min64(round_up(block, search->tile_width), outputs);
        tiling->axes[a].outputs = block;
        whole &= block == outputs;
        wanted /= block;
    }
    return whole;
}

/* The stencil kernel is for one weight row on one channel. Its lines run along the outermost axis that has taps. */
static int find_line_axis(const Search *search, const Tiling *tiling) {
    const Correlation *problem = search->problem;
    if (problem->rows * problem->fan.count != 1 || problem->channels != 1 || tiling->blocks > 1) return NO_LINES;
    int a = 0;
    while (a < AXES - 1 && tiling->axes[a].taps == 1) a++;
    const BandAxis *band = &tiling->axes[a];
    return band->taps >= MIN_STENCIL_TAPS && band->planes == 1 && abs64(band->shift) == 1 ? a : NO_LINES;
}

static bool sums_can_be_output(const Search *search, const Tiling *tiling) {
    const Correlation *problem = search->problem;
    if (problem->output.view->dtype != ACL_FLOAT || problem->fan.count > 1) return false;
    if (problem->roundings.late_bias || problem->roundings.sum != ROUND_NOTHING) return false;
    int64_t outputs = 1;
    for (int a = AXES - 1; a >= 0; a--) {
        const BandAxis *band = &tiling->axes[a];
        if (a < tiling->line_axis && band->outputs > 1) return false;
        if (a <= tiling->line_axis) continue;
        if (band->outputs > 1 && (band->pitch != outputs || search->axes[a].output_step != outputs)) return false;
        if (band->outputs > 1 && a + 1 < AXES && tiling->axes[a + 1].outputs < search->axes[a + 1].outputs)
            return false;
        outputs *= band->outputs;
    }
    return true;
}

/* Returns false if the sums do not fit. `shares` is how many tasks divide a block's rows or groups, at least. */
static bool block_rows(const Search *search, Tiling *tiling, int64_t shares) {
    const Correlation *problem = search->problem;
    int64_t fan = problem->fan.count, fitting = MAX_SUMS / (tiling->sum_pitch * fan);
    if (fitting == 0 || tiling->sum_pitch > MAX_WIDTH) return false;
    tiling->strip_rows = even_block(ceil_div(problem->rows, shares), clamp64(MAX_STRIP_ROWS / fan, 1, fitting));
    int64_t strips = ceil_div(problem->rows, tiling->strip_rows), task_strips = ceil_div(strips, shares);
    if (tiling->blocks > 1) task_strips = even_block(strips, min64(task_strips, fitting / tiling->strip_rows));
    tiling->rows = min64(task_strips * tiling->strip_rows, problem->rows);

    /* Small groups, depthwise ones above all, go through the band together. */
    tiling->groups = 1;
    if (tiling->blocks == 1 && strips == 1) {
        int64_t rows = problem->rows * fan, terms = tiling->channels * taps_per_block(tiling);
        int64_t most = min64(GROUPS_BAND / max64(tiling->channels * tiling->channel_pitch, rows * tiling->sum_pitch),
                             min64(MAX_STRIP_WEIGHTS / (rows * terms), MAX_STRIP_BIASES / rows));
        tiling->groups = even_block(problem->groups, ceil_div(min64(most, problem->groups), shares));
    }
    tiling->tasks = ceil_div(problem->groups, tiling->groups) * ceil_div(problem->rows, tiling->rows);
    for (int a = 0; a < AXES; a++) tiling->tasks *= ceil_div(search->axes[a].outputs, tiling->axes[a].outputs);
    return true;
}

typedef struct {
    Tiling tiling;
    double cycles;
} Best;

static void try_shares(const Search *search, Tiling *tiling, int line_axis, Best *best) {
    tiling->line_axis = line_axis;
    tiling->writes_output = sums_can_be_output(search, tiling);
    for (int64_t shares = 1; block_rows(search, tiling, shares); shares *= 2) {
        double cycles = estimate_cycles(search, tiling);
        if (best->cycles == 0 || cycles < best->cycles) *best = (Best){*tiling, cycles};
        bool divisible = tiling->groups > 1 || (tiling->rows > 1 && tiling->rows * search->problem->fan.count > 16);
        if (search->threads == 1 || tiling->tasks >= 16 * search->threads || !divisible) break;
    }
}

/* The narrowest block with every axis unrolled always fits. */
static void try_blocks(const Search *search, int batch_axis, Best *best) {
    static const int64_t widths[] = {64, 128, 208, 288, 400, 576, 800, 1152, 1600, 2304, 3200};
    Tiling tiling = {.batch_axis = batch_axis};
    bool whole = false;
    for (int w = 0; w < COUNT_OF(widths) && !whole; w++) {
        whole = block_outputs(search, &tiling, widths[w]);
        if (batch_axis == SIDE_BY_SIDE && tiling.axes[batch_axis].outputs == 1) continue;
        for (int unrolled_from = AXES; unrolled_from >= 0; unrolled_from--) {
            if (unrolled_from < AXES && search->axes[unrolled_from].taps == 1) continue;
            block_reduction(search, &tiling, unrolled_from);
            try_shares(search, &tiling, NO_LINES, best);
            int line_axis = find_line_axis(search, &tiling);
            if (line_axis != NO_LINES) try_shares(search, &tiling, line_axis, best);
            if (best->cycles > 0 && best->cycles < FIRST_CANDIDATE_WILL_DO) return;
        }
    }
}

static bool taps_are_aligned(const Search *search, const Tiling *tiling) {
    for (int a = 0; a < AXES; a++)
        if (tiling->axes[a].shift * tiling->axes[a].pitch % search->lanes != 0) return false;
    return true;
}

static void move_batch(const ConvAxis *axes, int place, ConvAxis *moved) {
    for (int a = 0; a < AXES; a++) moved[a] = axes[a == place ? 0 : a < place ? a + 1 : a];
}

static bool is_pointwise(const ConvAxis *axis) {
    return axis->taps == 1 && axis->stride == 1 && axis->origin == 0 && axis->inputs == axis->outputs;
}

/* Frees the tiling from strides that are never taken, and from row ends that mean nothing to a 1x1 kernel. */
static void simplify_axes(Correlation *problem) {
    for (ConvAxis *axis = problem->axes; axis < problem->axes + AXES; axis++) {
        if (axis->taps == 1) axis->dilation = 1;
        if (axis->outputs == 1) axis->stride = abs64(axis->dilation);
    }
    ConvAxis *inner = &problem->axes[AXES - 1];
    for (ConvAxis *outer = inner - 1; outer >= problem->axes && problem->fan.count == 1; outer--) {
        if (!is_pointwise(inner) || !is_pointwise(outer)) break;
        if (outer->outputs > 1 && (outer->input_step != inner->input_step * inner->inputs ||
                                   outer->output_step != inner->output_step * inner->outputs))
            break;
        inner->inputs = inner->outputs *= outer->outputs;
        outer->inputs = outer->outputs = 1;
    }
}

Tiling choose_tiling(Correlation *problem, int threads) {
    static const int places[] = {OUTERMOST, SIDE_BY_SIDE, ALONG_LANES};
    const MultiplyLoops *table = multiply_loops();
    simplify_axes(problem);
    Search search = {.problem = problem,
                     .lanes = table->lanes,
                     .tile_rows = table->tile_rows,
                     .tile_width = (int64_t)table->lanes * table->tile_vectors,
                     .threads = threads};
    Best best = {.cycles = 0};
    int choices = problem->axes[0].outputs == 1 ? 1 : problem->fan.count > 1 ? 2 : 3;
    for (int i = 0; i < choices; i++) {
        move_batch(problem->axes, places[i], search.axes);
        try_blocks(&search, places[i], &best);
    }
    best.tiling.uses_panel =
        !taps_are_aligned(&search, &best.tiling) && best.tiling.strip_rows * problem->fan.count > 3 * search.tile_rows;
    move_batch(problem->axes, best.tiling.batch_axis, search.axes);
    memcpy(problem->axes, search.axes, sizeof search.axes);
    return best.tiling;
}
