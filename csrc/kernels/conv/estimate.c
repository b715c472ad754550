#include "kernels/conv/estimate.h"

#include "kernels/conv/band.h"
#include "kernels/conv/pairing.h"
#include "kernels/conv/stencil.h"
#include "kernels/conv/strip.h"
#include "kernels/conv/tables.h"

/* The fixed costs of starting a task, a part of its sums, a strip and a call of the engine, and of waking threads. */
static const double TASK_CYCLES = 500, PART_CYCLES = 600, STRIP_CYCLES = 600, CALL_CYCLES = 40, WAKE_CYCLES = 30000;

/* The costs of starting and ending a tile, and of parking each vector of its sums. */
static const double TILE_CYCLES = 25, PARKING_CYCLES = 1.5;

/* The cost of fetching a weight that is read where it lies depends on whether they are few enough to stay cached. */
static const double CACHED_WEIGHT_CYCLES = 0.1, STREAMED_WEIGHT_CYCLES = 0.4;
enum { CACHED_WEIGHTS = 64 << 10 };

/* What the stencil's short loops add to each vector of sums. For 3x3 they are unrolled. */
static const double STENCIL_LOOP_CYCLES = 8;

/* What a load takes from the arithmetic, and one that straddles two cache lines beyond that. */
static const double LOAD_CYCLES = 0.15, STRADDLE_CYCLES = 0.25;

/* Where the input is read in place: a term's cost for each vector, more if it is widened, and that of listing a tap. */
static const double PIXEL_TERM_CYCLES = 0.8, WIDENING_CYCLES = 0.4, TAP_CYCLES = 6;

/* What is left of the products' time in pairs, and the cost of pairing a vector of the band for all its distances. */
static const double PAIRED_SHARE = 0.55, PAIRING_CYCLES = 8;

/* Threads never run at one pace, so sharing the tasks out costs this part of a task more than an even split would. */
static const double UNEVEN_SHARE = 0.15;

/* A fused multiply-add waits this long for the one before it in its chain. */
static const double CHAIN_CYCLES = 4;

static double larger(double a, double b) {
    return a > b ? a : b;
}

/* The share of the right factor's vectors that straddle two cache lines, and so cost two loads. */
static double straddling_share(const Tiling *tiling) {
    int lanes = multiply_loops()->lanes;
    for (int a = 0; a < AXES && tiling->form == OVER_POSITIONS; a++)
        if (tiling->axes[a].shift * tiling->axes[a].pitch % lanes != 0)
            return lanes * (double)sizeof(float) / CACHE_LINE;
    return 0;
}

/* A term takes as long as its arithmetic, its loads or its chain. Loads slow the arithmetic a little in any case. */
static double column_cycles(const Tiling *tiling, int64_t rows, int vectors, double terms) {
    if (vectors == 0) return 0;
    double tiles = (double)ceil_div(rows, tallest_tile(multiply_loops()->registers, vectors));
    double height = (double)rows / tiles, sums = height * vectors, straddles = vectors * straddling_share(tiling);
    double loads = (tiling->form == OVER_GROUPS ? 1.5 * sums : height) + vectors + straddles;
    double term = larger(larger(sums / 2, loads / 2), CHAIN_CYCLES) + LOAD_CYCLES * loads + STRADDLE_CYCLES * straddles;
    return tiles * (terms * term + TILE_CYCLES + sums * PARKING_CYCLES);
}

static double multiply_cycles(const Tiling *tiling, int64_t rows, int64_t width, double terms) {
    const MultiplyLoops *engine = multiply_loops();
    int widest = column_vectors(engine->registers, rows, tiling->form == OVER_GROUPS);
    int64_t vectors = ceil_div(width, engine->lanes), columns = vectors / widest;
    return CALL_CYCLES + (double)columns * column_cycles(tiling, rows, widest, terms) +
           column_cycles(tiling, rows, (int)(vectors % widest), terms);
}

/* A tile of one vector waits for its chains, so it costs as much as one of two. More taps share each load. */
static double stencil_cycles(const Tiling *tiling, double terms) {
    int along = tiling->line_axis;
    int64_t width = 1, lanes = multiply_loops()->lanes;
    for (int a = along + 1; a < AXES; a++) width += (tiling->axes[a].outputs - 1) * tiling->axes[a].pitch;
    int64_t lines = round_up(ceil_div(tiling->sums.row - lanes + 1, tiling->axes[along].pitch), STENCIL_LINES);
    double vectors = (double)(lines * max64(ceil_div(width, lanes), 2));
    double loops = terms == 9 && tiling->part.taps[along] == 3 ? 0 : STENCIL_LOOP_CYCLES;
    return CALL_CYCLES + vectors * (terms * (0.5 + 0.6 / (double)tiling->part.taps[along]) + PARKING_CYCLES + loops);
}

static double pixel_cycles(const Correlation *problem, const Tiling *tiling, double terms) {
    double positions = (double)positions_of(tiling), lines = positions / (double)tiling->axes[AXES - 1].outputs;
    double term = PIXEL_TERM_CYCLES + (problem->input.view->dtype == ACL_FLOAT ? 0 : WIDENING_CYCLES);
    return lines * 2 * (CALL_CYCLES + terms * TAP_CYCLES) +
           positions * (double)ceil_div(tiling->groups, multiply_loops()->lanes) * (terms * term + PARKING_CYCLES);
}

/* The cycles of one strip's products in one part. */
static double product_cycles(const Correlation *problem, const Tiling *tiling) {
    double terms = problem->channels > 0 ? (double)tiling->part.channels : 0;
    int64_t members = members_of(problem), teams = 1;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) {
        const ConvAxis *axis = &problem->axes[a];
        int64_t weights = weights_of(axis, (Range){0, axis->taps}).count;
        terms *= (double)weights / (double)(axis->taps * axis->fan.members) * (double)tiling->part.taps[a];
        if (weights < axis->taps * axis->fan.members) teams *= 2;
    }
    if (tiling->reads_input) return pixel_cycles(problem, tiling, terms);
    if (tiling->line_axis != NO_LINES) return (double)tiling->groups * stencil_cycles(tiling, terms);
    if (tiling->form == OVER_POSITIONS)
        return (double)(tiling->groups * teams) * multiply_cycles(tiling, ceil_div(tiling->strip_rows * members, teams),
                                                                  tiling->sums.row / members, terms);
    if (tiling->form == OVER_ROWS)
        return (double)members * multiply_cycles(tiling, positions_of(tiling), tiling->strip_rows, terms);
    return (double)(members * tiling->strip_rows) *
           multiply_cycles(tiling, positions_of(tiling), tiling->groups, terms);
}

/* Skipping needs a look at the sums, and costs some calls. Returns what it saves in a part of a strip, if anything. */
static double try_skipping(const Correlation *problem, Tiling *tiling, double products, double parts) {
    enum { TEAMS = 8 };
    tiling->skips_padding = can_skip_padding(problem, tiling);
    if (!tiling->skips_padding) return 0;
    ConvBlock whole = {.problem = problem, .tiling = tiling};
    for (int a = 0; a < AXES; a++) {
        whole.outputs[a].count = problem->axes[a].outputs;
        whole.taps[a].count = problem->axes[a].taps;
    }
    double look = (double)tiling->sums.size / multiply_loops()->lanes / parts;
    double saved = products * spared_share(&whole) - look - TEAMS * CALL_CYCLES * (double)members_of(problem);
    tiling->skips_padding = saved > 0;
    return larger(saved, 0);
}

static double weight_cycles(const Correlation *problem, const Tiling *tiling, const Box *weights) {
    if (!tiling->reads_weights) return box_cycles(weights, false);
    bool are_cached = view_count(problem->weight.view) <= CACHED_WEIGHTS;
    return (double)box_count(weights) * (are_cached ? CACHED_WEIGHT_CYCLES : STREAMED_WEIGHT_CYCLES);
}

static double parts_along(int64_t total, int64_t chain, int64_t part) {
    return (double)max64(total / chain * ceil_div(chain, part) + ceil_div(total % chain, part), 1);
}

TaskCosts estimate_task(const Correlation *problem, Tiling *tiling) {
    ConvBlock block = {.problem = problem,
                       .tiling = tiling,
                       .groups.count = tiling->groups,
                       .rows.count = tiling->strip_rows,
                       .channels.count = tiling->part.channels};
    for (int a = 0; a < AXES; a++) {
        block.outputs[a].count = tiling->axes[a].outputs;
        block.taps[a].count = tiling->part.taps[a];
    }
    Box band = typical_band_box(&block), weights, sums;
    weight_box(&block, block.rows, &weights);
    output_box(&block, block.rows, &sums);
    double parts = parts_along(problem->channels, problem->chain.channels, tiling->part.channels);
    double whole_parts = (double)max64(problem->channels, 1) / (double)tiling->part.channels;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) {
        parts *= parts_along(problem->axes[a].taps, problem->chain.taps[a], tiling->part.taps[a]);
        whole_parts *= (double)problem->axes[a].taps / (double)tiling->part.taps[a];
    }
    tiling->in_pairs = can_take_pairs(problem, tiling);
    double products = product_cycles(problem, tiling) * (tiling->in_pairs ? PAIRED_SHARE : 1);
    TaskCosts costs = {.task = TASK_CYCLES + parts * PART_CYCLES,
                       .strip = parts * STRIP_CYCLES +
                                whole_parts * (products - try_skipping(problem, tiling, products, parts))};
    if (!tiling->writes_output) costs.strip += STRIP_CYCLES + box_cycles(&sums, true);
    if (problem->channels == 0) return costs;
    if (!tiling->reads_input) costs.task += whole_parts * box_cycles(&band, false);
    if (tiling->in_pairs)
        costs.task += whole_parts * PAIRING_CYCLES * (double)tiling->band.size / multiply_loops()->lanes;
    costs.strip += whole_parts * weight_cycles(problem, tiling, &weights);
    return costs;
}

/* The last block along each axis may be short. */
static double whole_tasks(const Correlation *problem, const Tiling *tiling) {
    double tasks = (double)ceil_div(problem->groups, tiling->groups) *
                   (double)ceil_div(problem->rows, tiling->strip_rows) /
                   (double)ceil_div(tiling->rows, tiling->strip_rows);
    for (int a = 0; a < AXES; a++) tasks *= (double)problem->axes[a].outputs / (double)tiling->axes[a].outputs;
    return 0.75 * tasks + 0.25 * (double)tiling->tasks;
}

double estimate_cycles(const Correlation *problem, TaskCosts costs, int threads, Tiling *tiling) {
    double task = costs.task + costs.strip * (double)ceil_div(tiling->rows, tiling->strip_rows);
    double alone = task * whole_tasks(problem, tiling);
    double shared =
        alone / (double)tiling->tasks * (double)ceil_div(tiling->tasks, threads) + UNEVEN_SHARE * task + WAKE_CYCLES;
    tiling->threads = shared < alone ? threads : 1;
    return shared < alone ? shared : alone;
}
