/* One task of a correlation: fill the band, multiply it by a strip of rows at a time, and store the sums. */
#include "kernels/conv/band.h"
#include "kernels/conv/sums.h"
#include "kernels/conv/weights.h"

/* Tensors below this size are taken to be cached already. */
enum { COLD_ELEMENTS = 128 << 10 };

typedef struct {
    _Alignas(64) float band[MAX_BAND + BAND_SLACK], sums[MAX_SUMS], weights[MAX_SPREAD * MAX_STRIP_WEIGHTS],
        biases[MAX_STRIP_BIASES];
    float panel[MAX_STEPS * MAX_TILE_WIDTH];
    Term steps[MAX_STEPS];
    Lookahead lookahead;
    bool dense_weights;
    Block laid_out; /* the block that the steps and the band's padding are for */
} Scratch;

typedef struct {
    Correlation problem;
    Tiling tiling;
    Scratch *scratch;
} CorrelationJob;

int64_t correlation_scratch(void) {
    return sizeof(Scratch);
}

static bool is_cold(const ConvOperand *operand) {
    return view_count(operand->view) >= COLD_ELEMENTS;
}

static Range strip_at(const Block *block, int64_t strip) {
    Range rows = take_block(&strip, block->rows.count, block->tiling->strip_rows);
    return (Range){block->rows.first + rows.first, rows.count};
}

/* Fetched during a strip: its own output, the next weights to be copied, and a share of the next band's input. */
static void look_ahead(const Block *block, int64_t strip, const Block *next, bool stores, Lookahead *lookahead) {
    const Correlation *problem = block->problem;
    int64_t strips = ceil_div(block->rows.count, block->tiling->strip_rows);
    lookahead_clear(lookahead);
    if (stores && is_cold(&problem->output))
        lookahead_add(lookahead, output_target(block, strip_at(block, strip)), 0, 1);
    if (problem->channels == 0) return;
    const Block *next_owner = strip + 1 < strips ? block : next;
    if (next_owner && is_cold(&problem->weight) && !weights_are_ready(block))
        lookahead_add(lookahead, weight_source(next_owner, strip_at(next_owner, next_owner == block ? strip + 1 : 0)),
                      0, 1);
    if (!next || !is_cold(&problem->input)) return;
    View source = band_source(next); /* mostly gaps, if the stride or the dilation is large */
    if (view_count(&source) <= 4 * next->groups.count * next->channels.count * block->tiling->channel_pitch)
        lookahead_add(lookahead, source, strip, strips);
}

/* Turns are few if there is little to fetch, and never ask for more lines than can be in flight at once. */
static void pace(Multiply *job, int64_t groups) {
    enum { LINES_PER_TURN = 6, SHORTEST_TURN = 12 };
    const Kernels *table = kernels();
    int64_t tile_width = (int64_t)table->lanes * table->tile_vectors * (job->rows <= 4 ? 2 : 1);
    int64_t tiles = groups * ceil_div(job->rows, table->tile_rows) * ceil_div(job->width, tile_width);
    int64_t turns =
        max64(1, min64(ceil_div(job->lookahead->lines, tiles * LINES_PER_TURN), job->step_count / SHORTEST_TURN));
    job->steps_per_turn = round_up(ceil_div(job->step_count, turns), 4);
    turns = job->step_count ? ceil_div(job->step_count, job->steps_per_turn) : 1;
    lookahead_pace(job->lookahead, tiles * turns);
}

/* Of a strip. A bias that is added after a rounding is left out. */
typedef struct {
    Grouped band, weights, sums;
    const float *biases;
    int64_t rows; /* per group */
} Strip;

static void multiply_strip(const Block *block, const Strip *strip, Scratch *scratch) {
    Multiply job = {.steps = scratch->steps,
                    .panel = block->tiling->uses_panel ? scratch->panel : NULL,
                    .lookahead = &scratch->lookahead,
                    .rows = strip->rows,
                    .width = band_width(block),
                    .step_count = steps_of(block->channels, block->taps),
                    .weight_pitch = strip->weights.pitch,
                    .sum_pitch = strip->sums.pitch,
                    .resume = block->part > 0,
                    .dense_weights = scratch->dense_weights,
                    .sums_are_cold = block->tiling->writes_output && block->part == 0};
    pace(&job, block->groups.count);
    void (*multiply)(const Multiply *) = kernels()->multiply;
    for (int64_t group = 0; group < block->groups.count; group++) {
        job.band = group_of(strip->band, group);
        job.weights = group_of(strip->weights, group);
        job.bias = strip->biases ? strip->biases + group * strip->rows : NULL;
        job.sums = group_of(strip->sums, group);
        multiply(&job);
    }
}

/* Where the taps run against the lines, as in a transposed convolution, the lines are taken from the last. */
static void stencil_strip(const Block *block, const Strip *strip, Scratch *scratch) {
    int a = block->tiling->line_axis;
    const BandAxis *axis = &block->tiling->axes[a];
    int64_t sum_pitch = block->tiling->writes_output ? block->problem->axes[a].output_step : axis->pitch;
    int64_t last = band_width(block) - 1, first_line = axis->shift < 0 ? last / axis->pitch : 0;
    int64_t step_count = steps_of(block->channels, block->taps) / axis->taps;
    Stencil job = {.steps = scratch->steps,
                   .lookahead = &scratch->lookahead,
                   .lines = last / axis->pitch + 1,
                   .width = last % axis->pitch + 1,
                   .taps = axis->taps,
                   .step_count = step_count,
                   .band_pitch = axis->shift * axis->pitch,
                   .weight_pitch = scratch->steps[step_count].weight,
                   .sum_pitch = axis->shift * sum_pitch};
    const Kernels *table = kernels();
    int64_t tiles =
        ceil_div(job.lines, STENCIL_LINES) * ceil_div(job.width, (int64_t)table->lanes * table->tile_vectors);
    lookahead_pace(job.lookahead, block->groups.count * tiles);
    for (int64_t group = 0; group < block->groups.count; group++) {
        job.band = group_of(strip->band, group) + first_line * axis->pitch;
        job.weights = group_of(strip->weights, group);
        job.bias = strip->biases ? strip->biases[group] : -0.0F;
        job.sums = group_of(strip->sums, group) + first_line * sum_pitch;
        table->stencil(&job);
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
    Strip strip = {.band = {scratch->band, tiling->channel_pitch, block->channels.count * tiling->channel_pitch},
                   .weights = strip_weights(block, rows, scratch->weights),
                   .sums = strip_sums(block, rows, scratch),
                   .biases = problem->roundings.late_bias ? NULL : biases,
                   .rows = rows.count * problem->fan.count};
    look_ahead(block, index, next, stores || tiling->line_axis != NO_LINES, &scratch->lookahead);
    (tiling->line_axis == NO_LINES ? multiply_strip : stencil_strip)(block, &strip, scratch);
    if (!stores) return;
    round_sums(block, strip.sums, block->groups.count * strip.rows, biases);
    store_sums(block, rows, strip.sums);
}

static Block block_at(const CorrelationJob *job, int64_t task, int64_t part) {
    const Correlation *problem = &job->problem;
    const Tiling *tiling = &job->tiling;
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
    const CorrelationJob *job = context;
    const Tiling *tiling = &job->tiling;
    Scratch *scratch = &job->scratch[slot];

    Block next = block_at(job, task, 0);
    for (int64_t part = 0; part < tiling->blocks; part++) {
        Block block = next;
        bool ends_task = part + 1 == tiling->blocks, has_next = !ends_task || task + 1 < tiling->tasks;
        if (has_next) next = ends_task ? block_at(job, task + 1, 0) : block_at(job, task, part + 1);
        bool fresh = !band_fits(&scratch->laid_out, &block);
        if (fresh) {
            scratch->laid_out = block;
            scratch->dense_weights = lay_out_steps(&block, scratch->steps);
        }
        band_fill(&block, fresh, scratch->band);
        for (int64_t strip = 0; strip * tiling->strip_rows < block.rows.count; strip++)
            run_strip(&block, strip, has_next ? &next : NULL, scratch);
    }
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

void correlate(Workers workers, Correlation problem) {
    CorrelationJob job = {.problem = problem, .scratch = workers.workspace};
    simplify_axes(&job.problem);
    job.tiling = choose_tiling(&job.problem, workers.threads);
    for (int slot = 0; slot < job.tiling.threads; slot++) job.scratch[slot].laid_out = (Block){0};
    parallel_for(job.tiling.threads, job.tiling.tasks, correlation_task, &job);
}
