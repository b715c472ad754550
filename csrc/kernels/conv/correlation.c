/* One task of a correlation: fill the band, multiply it by a strip of rows at a time, and store the sums. */
#include "kernels/box.h"
#include "kernels/conv/band.h"

enum { VECTOR_SLACK = 16 };

typedef struct {
    _Alignas(64) float band[MAX_BAND + VECTOR_SLACK], sums[MAX_SUMS], weights[MAX_STRIP_WEIGHTS],
        biases[MAX_STRIP_BIASES];
    int32_t offsets[MAX_STEPS];
} Scratch;

typedef struct {
    Correlation problem;
    Tiling tiling;
    Scratch *scratch;
} CorrelationJob;

/* Rows of floats for each group. */
typedef struct {
    float *data;
    int64_t pitch, group_pitch;
} Grouped;

int64_t correlation_scratch(void) {
    return sizeof(Scratch);
}

static int64_t steps_of(Range channels, const Range *taps) {
    int64_t steps = channels.count;
    for (int a = 0; a < AXES; a++) steps *= taps[a].count;
    return steps;
}

/* Appends one row's weights to the box, and returns the offset of the first row's. */
static int64_t add_reduction(Box *box, const Correlation *problem, Range groups, Range rows, Range channels,
                             const Range *taps) {
    const ConvOperand *weight = &problem->weight;
    int64_t offset = weight->offset + groups.first * weight->group_step + rows.first * weight->row_step +
                     channels.first * weight->channel_step;
    int64_t inner = steps_of((Range){0, 1}, taps);
    box_add(box, channels.count, weight->channel_step, inner);
    for (int a = 0; a < AXES; a++) {
        inner /= taps[a].count;
        box_add(box, taps[a].count, problem->axes[a].weight_step, inner);
        offset += taps[a].first * problem->axes[a].weight_step;
    }
    return offset;
}

void load_weights(const Correlation *problem, Range groups, Range rows, Range channels, const Range *taps,
                  float *floats) {
    int64_t steps = steps_of(channels, taps), fan = problem->fan.count;
    Box box = {0};
    box_add(&box, groups.count, problem->weight.group_step, rows.count * fan * steps);
    box_add(&box, rows.count, problem->weight.row_step, fan * steps);
    box_add(&box, fan, problem->fan.weight_step, steps);
    int64_t offset = add_reduction(&box, problem, groups, rows, channels, taps);
    box_load(&box, problem->weight.view, offset, floats);
    kernels()->round(floats, groups.count * rows.count * fan * steps, problem->roundings.weight);
}

/* Dense FLOAT weights are read where they lie. Those of a fan always are, since their caller packs them. */
static Grouped strip_weights(const Block *block, Range rows, Scratch *scratch) {
    const Correlation *problem = block->problem;
    const ConvOperand *weight = &problem->weight;
    int64_t steps = steps_of(block->channels, block->taps);
    if (steps == 0) return (Grouped){scratch->weights, 0, 0};
    Box row = {0};
    int64_t offset = add_reduction(&row, problem, block->groups, rows, block->channels, block->taps);
    bool consecutive = row.rank == 0 || (row.rank == 1 && row.axes[0].tensor_step == 1);
    if (consecutive && weight->view->dtype == ACL_FLOAT && problem->roundings.weight == ROUND_NOTHING)
        return (Grouped){(float *)weight->view->data + offset, weight->row_step / problem->fan.count,
                         weight->group_step};
    load_weights(problem, block->groups, rows, block->channels, block->taps, scratch->weights);
    return (Grouped){scratch->weights, steps, rows.count * steps};
}

static const float *strip_biases(const Block *block, Range rows, Scratch *scratch) {
    const Correlation *problem = block->problem;
    if (!problem->bias) return NULL;
    int64_t fan = problem->fan.count, count = block->groups.count * rows.count, stride = problem->bias->stride[0];
    Box box = {0};
    box_add(&box, count, stride, fan); /* a strip of several groups has all their rows */
    box_add(&box, fan, 0, 1);
    box_load(&box, problem->bias, (block->groups.first * problem->rows + rows.first) * stride, scratch->biases);
    kernels()->round(scratch->biases, count * fan, problem->roundings.bias);
    return scratch->biases;
}

static void round_sums(const Block *block, Grouped sums, int64_t rows, const float *biases) {
    const ConvRoundings *roundings = &block->problem->roundings;
    bool adding = biases && roundings->late_bias;
    if (!adding && roundings->sum == ROUND_NOTHING && roundings->output == ROUND_NOTHING) return;
    int64_t width = band_width(block);
    for (int64_t row = 0; row < rows; row++) {
        float *values = sums.data + row * sums.pitch;
        kernels()->round(values, width, roundings->sum);
        if (adding) {
            for (int64_t x = 0; x < width; x++) values[x] += biases[row];
            kernels()->round(values, width, roundings->biased_sum);
        }
        kernels()->round(values, width, roundings->output);
    }
}

static int64_t output_offset(const Block *block, Range rows) {
    const ConvOperand *output = &block->problem->output;
    int64_t offset = output->offset + block->groups.first * output->group_step + rows.first * output->row_step;
    for (int a = 0; a < AXES; a++) offset += block->outputs[a].first * block->problem->axes[a].output_step;
    return offset;
}

/* Stores some members of the fan at some of the block's positions along the last axis. */
static void store_part(const Block *block, Range rows, Grouped sums, Range along, Range members) {
    const Correlation *problem = block->problem;
    if (along.count <= 0 || members.count <= 0) return;
    Box box = {0};
    box_add(&box, block->groups.count, problem->output.group_step, sums.group_pitch);
    box_add(&box, rows.count, problem->output.row_step, sums.pitch * problem->fan.count);
    for (int a = 0; a < AXES; a++)
        box_add(&box, a < AXES - 1 ? block->outputs[a].count : along.count, problem->axes[a].output_step,
                block->tiling->axes[a].pitch);
    box_add(&box, members.count, problem->fan.output_step, sums.pitch);
    int64_t offset = along.first * problem->axes[AXES - 1].output_step + members.first * problem->fan.output_step;
    box_store(&box, problem->output.view, output_offset(block, rows) + offset,
              sums.data + members.first * sums.pitch + along.first);
}

static void store_sums(const Block *block, Range rows, Grouped sums) {
    Fan fan = block->problem->fan;
    Range along = block->outputs[AXES - 1];
    int64_t first = along.first == 0 ? fan.first : 0;
    int64_t end = along.first + along.count == block->problem->axes[AXES - 1].outputs ? fan.end : fan.count;
    if (along.count == 1) {
        store_part(block, rows, sums, (Range){0, 1}, (Range){first, end - first});
        return;
    }
    int64_t cut_head = first > 0, cut_tail = end < fan.count;
    store_part(block, rows, sums, (Range){cut_head, along.count - cut_head - cut_tail}, (Range){0, fan.count});
    store_part(block, rows, sums, (Range){0, cut_head}, (Range){first, fan.count - first});
    store_part(block, rows, sums, (Range){along.count - 1, cut_tail}, (Range){0, end});
}

/* Without junk or conversions the kernel can write the output itself, and hide the stores behind its arithmetic. */
static bool sums_can_be_output(const Block *block) {
    const Correlation *problem = block->problem;
    const ConvRoundings *roundings = &problem->roundings;
    if (problem->output.view->dtype != ACL_FLOAT || problem->fan.count > 1 || block->tiling->blocks > 1) return false;
    if (roundings->late_bias || roundings->sum != ROUND_NOTHING) return false;
    int64_t outputs = 1;
    for (int a = 0; a < AXES; a++) {
        if (block->outputs[a].count > 1 && problem->axes[a].output_step != block->tiling->axes[a].pitch) return false;
        outputs *= block->outputs[a].count;
    }
    return outputs == band_width(block);
}

static void run_strip(const Block *block, Range rows, int64_t reduction_block, Scratch *scratch) {
    const Correlation *problem = block->problem;
    const Tiling *tiling = block->tiling;
    bool last = reduction_block == tiling->blocks - 1, direct = sums_can_be_output(block);
    int64_t fanned = rows.count * problem->fan.count;
    int64_t parked = tiling->blocks > 1 ? (rows.first - block->rows.first) * problem->fan.count : 0;
    Grouped sums = {scratch->sums + parked * tiling->sum_pitch, tiling->sum_pitch, fanned * tiling->sum_pitch};
    if (direct)
        sums = (Grouped){(float *)problem->output.view->data + output_offset(block, rows), problem->output.row_step,
                         problem->output.group_step};
    Grouped weights = strip_weights(block, rows, scratch);
    const float *biases = last ? strip_biases(block, rows, scratch) : NULL;
    Multiply job = {.offsets = scratch->offsets,
                    .rows = fanned,
                    .width = band_width(block),
                    .steps = steps_of(block->channels, block->taps),
                    .weight_pitch = weights.pitch,
                    .sum_pitch = sums.pitch,
                    .resume = reduction_block > 0};
    void (*multiply)(const Multiply *) = kernels()->multiply;
    for (int64_t group = 0; group < block->groups.count; group++) {
        job.band = scratch->band + group * block->channels.count * tiling->channel_pitch;
        job.weights = weights.data + group * weights.group_pitch;
        job.bias = biases && !problem->roundings.late_bias ? biases + group * fanned : NULL;
        job.sums = sums.data + group * sums.group_pitch;
        multiply(&job);
    }
    if (!last || direct) return;
    round_sums(block, sums, block->groups.count * fanned, biases);
    store_sums(block, rows, sums);
}

static void correlation_task(void *context, int64_t task, int slot) {
    const CorrelationJob *job = context;
    const Correlation *problem = &job->problem;
    const Tiling *tiling = &job->tiling;
    Scratch *scratch = &job->scratch[slot];
    Block block = {.problem = problem, .tiling = tiling, .rows = take_block(&task, problem->rows, tiling->rows)};
    for (int a = AXES - 1; a > 0; a--)
        block.outputs[a] = take_block(&task, problem->axes[a].outputs, tiling->axes[a].outputs);
    block.groups = take_block(&task, problem->groups, tiling->groups);
    block.outputs[0] = take_block(&task, problem->axes[0].outputs, tiling->axes[0].outputs);

    for (int64_t reduction_block = 0; reduction_block < tiling->blocks; reduction_block++) {
        int64_t rest = reduction_block;
        bool fresh = reduction_block == 0;
        for (int a = AXES - 1; a >= 0; a--) {
            block.taps[a] = take_block(&rest, problem->axes[a].taps, tiling->axes[a].taps);
            fresh |= tiling->axes[a].taps < problem->axes[a].taps;
        }
        block.channels = take_block(&rest, problem->channels, tiling->channels);
        if (fresh) band_offsets(&block, scratch->offsets);
        band_fill(&block, fresh, scratch->band);
        for (int64_t row = 0; row < block.rows.count; row += tiling->strip_rows)
            run_strip(&block, (Range){block.rows.first + row, min64(tiling->strip_rows, block.rows.count - row)},
                      reduction_block, scratch);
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
    parallel_for(job.tiling.threads, job.tiling.tasks, correlation_task, &job);
}
