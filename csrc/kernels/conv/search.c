#include "kernels/conv/search.h"

#include <math.h>

#include "kernels/conv/blocking.h"
#include "kernels/conv/estimate.h"
#include "kernels/conv/layout.h"
#include "kernels/conv/pixels.h"

/* A job of fewer cycles than this would lose more by a longer search than it could gain. */
static const double FIRST_CANDIDATE_WILL_DO = 30000;

static const double CLEARLY_WORSE = 1.02;

/* What small groups take of the band or the sums when they go through together. */
enum { GROUPS_BUFFER = 32 << 10 };

typedef struct {
    const Correlation *problem;
    int64_t lanes, members;
    int threads;
    Tiling best;
    double cycles; /* of the best so far */
} Search;

static bool may_stop(const Search *search) {
    return search->cycles < FIRST_CANDIDATE_WILL_DO;
}

/* This returns the cycles of a candidate. Those who try several return the fewest, or INFINITY if none fits. */
static double judge(Search *search, Tiling *tiling, TaskCosts costs) {
    const Correlation *problem = search->problem;
    tiling->tasks = ceil_div(problem->groups, tiling->groups) * ceil_div(problem->rows, tiling->rows);
    for (int a = 0; a < AXES; a++) tiling->tasks *= ceil_div(problem->axes[a].outputs, tiling->axes[a].outputs);
    double cycles = estimate_cycles(problem, costs, search->threads, tiling);
    if (cycles >= search->cycles) return cycles;
    search->best = *tiling;
    search->cycles = cycles;
    return cycles;
}

/* Each search goes from large blocks to small ones, and ends where they get clearly worse. */
static bool goes_on(const Search *search, double cycles, double *least) {
    if (cycles < *least) *least = cycles;
    return cycles <= *least * CLEARLY_WORSE && !may_stop(search);
}

static bool wants_more_tasks(const Search *search, const Tiling *tiling) {
    return search->threads > 1 && tiling->tasks < 16 * search->threads;
}

/* Gives each task as many strips as fit, and then ever fewer. */
static double try_strips(Search *search, Tiling *tiling) {
    int64_t rows = search->problem->rows, strips = ceil_div(rows, tiling->strip_rows);
    double least = INFINITY;
    TaskCosts costs = estimate_task(search->problem, tiling);
    for (int64_t most = tiling->parks ? MAX_SUMS / tiling->sums.size : strips;;) {
        int64_t taken = even_block(strips, most);
        tiling->rows = min64(taken * tiling->strip_rows, rows);
        if (!goes_on(search, judge(search, tiling, costs), &least) || taken == 1 || !wants_more_tasks(search, tiling))
            return least;
        most = (taken + 1) / 2;
    }
}

/* Small groups, depthwise ones above all, go through the band together. */
static double try_groups(Search *search, Tiling tiling, int unrolled_from, int line_axis) {
    const Correlation *problem = search->problem;
    tiling.line_axis = line_axis;
    tiling.writes_output = sums_can_be_output(problem, &tiling);
    if (problem->groups == 1 || tiling.parks || tiling.strip_rows < problem->rows) return try_strips(search, &tiling);
    int64_t most = min64(GROUPS_BUFFER / max64(tiling.band.size, tiling.sums.size),
                         min64(MAX_WEIGHTS / max64(tiling.weights.size, 1), MAX_BIASES / tiling.biases.size));
    for (double least = INFINITY;; most = tiling.groups / 2) {
        tiling.groups = even_block(problem->groups, most);
        lay_out_factors(problem, &tiling, unrolled_from);
        lay_out_sums(problem, &tiling);
        if (!goes_on(search, try_strips(search, &tiling), &least) || tiling.groups == 1 ||
            !wants_more_tasks(search, &tiling))
            return least;
    }
}

static double try_unrolling(Search *search, Tiling *tiling) {
    enum { STRIP_ROWS = 66 };
    const Correlation *problem = search->problem;
    int64_t fitting = min64(MAX_SUMS / (2 * positions_of(tiling)), MAX_STRIP_ROWS) / search->members;
    tiling->strip_rows = even_block(problem->rows, min64(fitting, STRIP_ROWS));
    double least = INFINITY;
    for (int unrolled_from = AXES; unrolled_from >= 0; unrolled_from--) {
        if (unrolled_from < AXES && problem->axes[unrolled_from].taps == 1) continue;
        if (!block_terms(problem, tiling, unrolled_from) || !lay_out_sums(problem, tiling)) continue;
        double cycles = try_groups(search, *tiling, unrolled_from, NO_LINES);
        int line_axis = find_line_axis(problem, tiling);
        if (line_axis != NO_LINES) cycles = fmin(cycles, try_groups(search, *tiling, unrolled_from, line_axis));
        if (!goes_on(search, cycles, &least)) break;
    }
    return least;
}

static double try_block(Search *search, Tiling *tiling) {
    if (tiling->form == OVER_POSITIONS) return try_unrolling(search, tiling);
    tiling->line_axis = NO_LINES;
    tiling->writes_output = tiling->reads_input && sums_can_be_output(search->problem, tiling);
    return block_terms(search->problem, tiling, AXES) && lay_out_sums(search->problem, tiling)
               ? try_strips(search, tiling)
               : INFINITY;
}

/* With lanes over positions, the narrowest block with every axis unrolled always fits. */
static void try_blocks(Search *search, Tiling tiling) {
    static const int64_t widths[] = {3200, 1600, 800, 400, 256, 128, 64, 0}, counts[] = {896, 448, 224, 112, 56, 12, 0};
    double least = INFINITY;
    int64_t positions = INT64_MAX;
    for (const int64_t *wanted = tiling.form == OVER_POSITIONS ? widths : counts; *wanted && !may_stop(search);
         wanted++) {
        if (*wanted >= positions) continue;
        block_outputs(search->problem, &tiling, *wanted);
        positions = positions_of(&tiling);
        if (!goes_on(search, try_block(search, &tiling), &least)) break;
    }
}

/* Few positions need more vectors, lest the chains wait. */
static void try_lanes_over_rows(Search *search) {
    const Correlation *problem = search->problem;
    int64_t positions = 1;
    for (int a = 0; a < AXES; a++) positions *= problem->axes[a].outputs;
    int64_t strip_rows = min64(problem->rows, search->lanes * (positions <= 2 ? 4 : 2));
    if (problem->rows > 1) try_blocks(search, (Tiling){.form = OVER_ROWS, .groups = 1, .strip_rows = strip_rows});
}

/* An input that is read where it lies is best taken in whole pixels. */
static void try_lanes_over_groups(Search *search, bool reads_input) {
    enum { STRIP_ROWS = 8, MOST_GROUPS = 128 };
    const Correlation *problem = search->problem;
    int64_t strip_rows = even_block(problem->rows, min64(STRIP_ROWS, MAX_STRIP_ROWS / search->members));
    int64_t vectors = ceil_div(problem->groups, search->lanes);
    for (int64_t most = (reads_input ? MAX_BIASES : MOST_GROUPS) / search->lanes; most > 0 && problem->groups > 1;) {
        int64_t taken = even_block(vectors, most), groups = min64(taken * search->lanes, problem->groups);
        Tiling tiling = {.form = OVER_GROUPS, .groups = groups, .strip_rows = strip_rows, .reads_input = reads_input};
        try_blocks(search, tiling);
        most = taken == 1 ? 0 : (taken + 1) / 2;
    }
}

/* Too few rows for the lanes can leave them to the batch, whose images are then groups that share their weights. */
static void try_lanes_over_images(Search *search, Correlation *problem) {
    const ConvAxis *batch = &problem->axes[0];
    if (problem->groups > 1 || problem->rows >= search->lanes || batch->outputs == 1 || may_stop(search)) return;
    Correlation grouped = *problem;
    grouped.groups = batch->outputs;
    grouped.input.group_stride = batch->input_stride;
    grouped.output.group_stride = batch->output_stride;
    grouped.weight.group_stride = 0;
    grouped.groups_share_bias = true;
    grouped.axes[0] = pointwise_axis(1, 0, 0);
    Search own = *search;
    own.problem = &grouped;
    try_lanes_over_groups(&own, false);
    if (own.cycles >= search->cycles) return;
    *problem = grouped;
    search->best = own.best;
}

static bool is_pointwise(const ConvAxis *axis) {
    return axis->taps == 1 && axis->stride == 1 && axis->origin == 0 && axis->inputs == axis->outputs &&
           axis->fan.members == 1;
}

/* Frees the tiling from strides that are never taken, and from row ends that mean nothing to a 1x1 kernel. */
static void simplify_axes(Correlation *problem) {
    for (ConvAxis *axis = problem->axes; axis < problem->axes + AXES; axis++) {
        if (axis->taps == 1) axis->dilation = 1;
        if (axis->outputs == 1) axis->stride = abs64(axis->dilation);
    }
    ConvAxis *inner = &problem->axes[AXES - 1];
    for (ConvAxis *outer = inner - 1; outer >= problem->axes; outer--) {
        if (!is_pointwise(inner) || !is_pointwise(outer)) break;
        if (inner->outputs == 1) *inner = pointwise_axis(1, outer->input_stride, outer->output_stride);
        if (outer->outputs > 1 && (outer->input_stride != inner->input_stride * inner->inputs ||
                                   outer->output_stride != inner->output_stride * inner->outputs))
            break;
        inner->inputs = inner->outputs *= outer->outputs;
        outer->inputs = outer->outputs = 1;
    }
}

Tiling choose_tiling(Correlation *problem, int threads) {
    simplify_axes(problem);
    Search search = {.problem = problem,
                     .lanes = multiply_loops()->lanes,
                     .members = members_of(problem),
                     .threads = threads,
                     .cycles = INFINITY};
    try_blocks(&search, (Tiling){.form = OVER_POSITIONS, .groups = 1});
    try_lanes_over_rows(&search);
    try_lanes_over_groups(&search, false);
    if (can_read_input(problem)) try_lanes_over_groups(&search, true);
    try_lanes_over_images(&search, problem);
    return search.best;
}
