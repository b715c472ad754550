/* One task of a correlation: fill the band, multiply it by a strip of rows at a time, and store the sums. */
#include "kernels/conv/tasks.h"

#include "kernels/conv/band.h"
#include "kernels/conv/stencil.h"
#include "kernels/conv/sums.h"
#include "kernels/conv/weights.h"

/* Tensors below this size are taken to be cached already. */
enum { COLD_ELEMENTS = 128 << 10, MAX_LINE_RUNS = 1280 };

/* The number of elements in each of a thread's arrays. */
typedef struct {
    int64_t band, sums, weights, biases, panel, terms, line_runs;
} Capacities;

/* The head of one thread's scratch memory, which its arrays follow. */
typedef struct {
    float *band, *sums, *weights, *biases, *panel;
    Term *terms;
    LineRun *line_runs;
    int64_t line_run_capacity;
    Lookahead lookahead;
    bool dense_weights;
    Block laid_out; /* the block that the terms and the band's padding are for */
} Scratch;

typedef struct {
    const Correlation *problem;
    const Tiling *tiling;
    char *scratch;
    int64_t thread_bytes;
} Tasks;

static bool is_cold(const ConvOperand *operand) {
    return view_count(operand->view) >= COLD_ELEMENTS;
}

static Range strip_at(const Block *block, int64_t strip) {
    Range rows = take_block(&strip, block->rows.count, block->tiling->strip_rows);
    return (Range){block->rows.first + rows.first, rows.count};
}

/*
 * Lists what the memory should fetch while a strip is computed: the place of its own outputs, the weights that the next
 * strip will copy, and this strip's share of the inputs that the next block will copy to the band.
 */
static void look_ahead(const Block *block, int64_t strip, const Block *next, bool stores, Lookahead *lookahead) {
    const Correlation *problem = block->problem;
    int64_t strips = ceil_div(block->rows.count, block->tiling->strip_rows);
    if (stores && is_cold(&problem->output))
        lookahead_add(lookahead, output_target(block, strip_at(block, strip)), 0, 1);
    if (problem->channels == 0) return;
    const Block *next_owner = strip + 1 < strips ? block : next;
    if (next_owner && is_cold(&problem->weight) && !weights_are_ready(block))
        lookahead_add(lookahead, weight_source(next_owner, strip_at(next_owner, next_owner == block ? strip + 1 : 0)),
                      0, 1);
    if (!next || !is_cold(&problem->input)) return;
    /* With a large stride or dilation, most of the source is never read, and is not worth fetching. */
    View source = band_source(next);
    if (view_count(&source) <= 4 * next->groups.count * next->channels.count * block->tiling->channel_pitch)
        lookahead_add(lookahead, source, strip, strips);
}

/* Turns are few if there is little to fetch, and never ask for more lines than can be in flight at once. */
static void pace(Multiply *work, int64_t groups) {
    enum { LINES_PER_TURN = 6, SHORTEST_TURN = 12 };
    const MultiplyLoops *table = multiply_loops();
    int64_t tile_width = (int64_t)table->lanes * table->tile_vectors * (work->rows <= 4 ? 2 : 1);
    int64_t tiles = groups * ceil_div(work->rows, table->tile_rows) * ceil_div(work->width, tile_width);
    int64_t turns =
        max64(1, min64(ceil_div(work->lookahead->lines, tiles * LINES_PER_TURN), work->term_count / SHORTEST_TURN));
    work->terms_per_turn = round_up(ceil_div(work->term_count, turns), 4);
    turns = work->term_count ? ceil_div(work->term_count, work->terms_per_turn) : 1;
    lookahead_pace(work->lookahead, tiles * turns);
}

/*
 * A strip is the rows of a block that are multiplied and stored in one go; this says where its operands are. `biases`
 * is NULL if there are none, or if they are to be added only after the sums have been rounded.
 */
typedef struct {
    Grouped band, weights, sums;
    const float *biases;
    int64_t rows; /* per group */
} Strip;

static void multiply_strip(const Block *block, const Strip *strip, Scratch *scratch) {
    Multiply work = {.terms = scratch->terms,
                     .panel = block->tiling->uses_panel ? scratch->panel : NULL,
                     .lookahead = &scratch->lookahead,
                     .rows = strip->rows,
                     .width = band_width(block),
                     .term_count = terms_of(block->channels, block->taps),
                     .weight_pitch = strip->weights.pitch,
                     .sum_pitch = strip->sums.pitch,
                     .resume = block->part > 0,
                     .dense_weights = scratch->dense_weights,
                     .sums_are_cold = block->tiling->writes_output && block->part == 0};
    pace(&work, block->groups.count);
    void (*multiply)(const Multiply *) = multiply_loops()->multiply;
    for (int64_t group = 0; group < block->groups.count; group++) {
        work.inputs = group_of(strip->band, group);
        work.weights = group_of(strip->weights, group);
        work.bias = strip->biases ? strip->biases + group * strip->rows : NULL;
        work.sums = group_of(strip->sums, group);
        multiply(&work);
    }
}

/* Where the taps run against the lines, as in a transposed convolution, the lines are taken from the last. */
static void stencil_strip(const Block *block, const Strip *strip, Scratch *scratch) {
    int a = block->tiling->line_axis;
    const BandAxis *axis = &block->tiling->axes[a];
    int64_t sum_pitch = block->tiling->writes_output ? block->problem->axes[a].output_step : axis->pitch;
    int64_t last = band_width(block) - 1, first_line = axis->shift < 0 ? last / axis->pitch : 0;
    int64_t term_count = terms_of(block->channels, block->taps) / axis->taps;
    Stencil work = {.terms = scratch->terms,
                    .lookahead = &scratch->lookahead,
                    .lines = last / axis->pitch + 1,
                    .width = last % axis->pitch + 1,
                    .taps = axis->taps,
                    .term_count = term_count,
                    .band_pitch = axis->shift * axis->pitch,
                    .weight_pitch = scratch->terms[term_count].weight,
                    .sum_pitch = axis->shift * sum_pitch};
    const MultiplyLoops *table = multiply_loops();
    int64_t tiles =
        ceil_div(work.lines, STENCIL_LINES) * ceil_div(work.width, (int64_t)table->lanes * table->tile_vectors);
    lookahead_pace(work.lookahead, block->groups.count * tiles);
    StencilLoop *stencil = ISA_CHOICE(stencil_loop);
    for (int64_t group = 0; group < block->groups.count; group++) {
        work.band = group_of(strip->band, group) + first_line * axis->pitch;
        work.weights = group_of(strip->weights, group);
        work.bias = strip->biases ? strip->biases[group] : -0.0F;
        work.sums = group_of(strip->sums, group) + first_line * sum_pitch;
        stencil(&work);
    }
}

static Grouped strip_sums(const Block *block, Range rows, Scratch *scratch) {
    const Correlation *problem = block->problem;
    const Tiling *tiling = block->tiling;
    if (tiling->writes_output)
        return (Grouped){(float *)problem->output.view->data + output_offset(block, rows), problem->output.row_step,
                         problem->output.group_step};
    int64_t parked = tiling->blocks > 1 ? rows.first - block->rows.first : 0;
    int64_t row_floats = problem->fan.count * tiling->sum_pitch;
    return (Grouped){scratch->sums + parked * row_floats, tiling->sum_pitch, rows.count * row_floats};
}

static void run_strip(const Block *block, int64_t index, const Block *next, Scratch *scratch) {
    const Correlation *problem = block->problem;
    const Tiling *tiling = block->tiling;
    Range rows = strip_at(block, index);
    bool last = block->part == tiling->blocks - 1, stores = last && !tiling->writes_output;
    const float *biases = last ? strip_biases(block, rows, scratch->biases) : NULL;
    Strip strip = {.band = {.data = scratch->band,
                            .pitch = tiling->channel_pitch,
                            .group_pitch = block->channels.count * tiling->channel_pitch},
                   .weights = strip_weights(block, rows, scratch->weights),
                   .sums = strip_sums(block, rows, scratch),
                   .biases = problem->roundings.late_bias ? NULL : biases,
                   .rows = rows.count * problem->fan.count};
    scratch->lookahead = lookahead_in(scratch->line_runs, scratch->line_run_capacity);
    look_ahead(block, index, next, stores || tiling->line_axis != NO_LINES, &scratch->lookahead);
    (tiling->line_axis == NO_LINES ? multiply_strip : stencil_strip)(block, &strip, scratch);
    if (!stores) return;
    round_sums(block, strip.sums, block->groups.count * strip.rows, biases);
    store_sums(block, rows, strip.sums);
}

static Block block_at(const Tasks *tasks, int64_t task, int64_t part) {
    const Correlation *problem = tasks->problem;
    const Tiling *tiling = tasks->tiling;
    Block block = {
        .problem = problem, .tiling = tiling, .rows = take_block(&task, problem->rows, tiling->rows), .part = part};
    for (int a = AXES - 1; a > 0; a--)
        block.outputs[a] = take_block(&task, problem->axes[a].outputs, tiling->axes[a].outputs);
    block.groups = take_block(&task, problem->groups, tiling->groups);
    block.outputs[0] = take_block(&task, problem->axes[0].outputs, tiling->axes[0].outputs);
    for (int a = AXES - 1; a >= 0; a--) block.taps[a] = take_block(&part, problem->axes[a].taps, tiling->axes[a].taps);
    block.channels = take_block(&part, problem->channels, tiling->channels);
    return block;
}

static void correlation_task(void *context, int64_t task, int slot) {
    const Tasks *tasks = context;
    const Tiling *tiling = tasks->tiling;
    Scratch *scratch = (Scratch *)(tasks->scratch + slot * tasks->thread_bytes);

    Block next = block_at(tasks, task, 0);
    for (int64_t part = 0; part < tiling->blocks; part++) {
        Block block = next;
        bool ends_task = part + 1 == tiling->blocks, has_next = !ends_task || task + 1 < tiling->tasks;
        if (has_next) next = ends_task ? block_at(tasks, task + 1, 0) : block_at(tasks, task, part + 1);
        bool fresh = !band_fits(&scratch->laid_out, &block);
        if (fresh) {
            scratch->laid_out = block;
            scratch->dense_weights = lay_out_terms(&block, scratch->terms);
        }
        band_fill(&block, fresh, scratch->band);
        for (int64_t strip = 0; strip * tiling->strip_rows < block.rows.count; strip++)
            run_strip(&block, strip, has_next ? &next : NULL, scratch);
    }
}

static Capacities capacities_for(const Correlation *problem, const Tiling *tiling) {
    int64_t per_row = tiling->groups * problem->fan.count, terms = tiling->channels * taps_per_block(tiling);
    int64_t parked_rows = tiling->blocks > 1 ? tiling->rows : tiling->strip_rows;
    bool looks_ahead = is_cold(&problem->input) || is_cold(&problem->weight) || is_cold(&problem->output);
    return (Capacities){.band = tiling->groups * tiling->channels * tiling->channel_pitch,
                        .sums = tiling->writes_output ? 0 : per_row * parked_rows * tiling->sum_pitch,
                        .weights = per_row * tiling->strip_rows *
                                   staged_row_floats(&(Block){.problem = problem, .tiling = tiling}),
                        .biases = per_row * tiling->strip_rows,
                        .panel = tiling->uses_panel ? terms * MAX_TILE_WIDTH : 0,
                        .terms = terms,
                        .line_runs = looks_ahead ? MAX_LINE_RUNS : 0};
}

/* Returns the bytes that one thread needs from `start` on. */
static int64_t lay_out_scratch(Capacities capacities, uintptr_t start, Scratch *scratch) {
    uintptr_t cursor = start;
    scratch_take(&cursor, 1, sizeof *scratch);
    *scratch = (Scratch){.line_run_capacity = capacities.line_runs};
    scratch->band = scratch_take(&cursor, capacities.band + BAND_SLACK, sizeof(float));
    scratch->sums = scratch_take(&cursor, capacities.sums, sizeof(float));
    scratch->weights = scratch_take(&cursor, capacities.weights, sizeof(float));
    scratch->biases = scratch_take(&cursor, capacities.biases, sizeof(float));
    scratch->panel = scratch_take(&cursor, capacities.panel, sizeof(float));
    scratch->terms = scratch_take(&cursor, capacities.terms, sizeof(Term));
    scratch->line_runs = scratch_take(&cursor, capacities.line_runs, sizeof(LineRun));
    return (int64_t)(cursor - start);
}

static int64_t thread_bytes(Capacities capacities) {
    return lay_out_scratch(capacities, 0, &(Scratch){0});
}

int64_t correlation_scratch(const Correlation *problem, const Tiling *tiling) {
    return min64(tiling->threads, tiling->tasks) * thread_bytes(capacities_for(problem, tiling));
}

int64_t most_correlation_scratch(int threads) {
    return threads * thread_bytes((Capacities){.band = MAX_BAND,
                                               .sums = MAX_SUMS,
                                               .weights = MAX_SPREAD * MAX_STRIP_WEIGHTS,
                                               .biases = MAX_STRIP_BIASES,
                                               .panel = MAX_TERMS * MAX_TILE_WIDTH,
                                               .terms = MAX_TERMS,
                                               .line_runs = MAX_LINE_RUNS});
}

void correlate(const Correlation *problem, const Tiling *tiling, void *scratch) {
    Capacities capacities = capacities_for(problem, tiling);
    Tasks tasks = {.problem = problem, .tiling = tiling, .scratch = scratch, .thread_bytes = thread_bytes(capacities)};
    for (int slot = 0; slot < min64(tiling->threads, tiling->tasks); slot++) {
        char *own = tasks.scratch + slot * tasks.thread_bytes;
        lay_out_scratch(capacities, (uintptr_t)own, (Scratch *)own);
    }
    parallel_for(tiling->threads, tiling->tasks, correlation_task, &tasks);
}
