/* Reduces convolutions and their gradients to correlations. */
#include "kernels/conv/conv.h"

#include "kernels/box.h"
#include "kernels/conv/pieces.h"
#include "kernels/conv/weights.h"

enum { N, C, SPATIAL };

int64_t conv_workspace(int threads, const View *weight) {
    return threads * correlation_scratch() + (weight ? view_count(weight) * (int64_t)sizeof(float) : 0);
}

typedef struct {
    const Correlation *problem;
    Range taps[AXES];
    int64_t row_floats, task_rows, task_groups;
    float *packed;
} PackJob;

static void pack_task(void *context, int64_t task, int slot) {
    (void)slot;
    const PackJob *job = context;
    const Correlation *problem = job->problem;
    Range rows = take_block(&task, problem->rows, job->task_rows),
          groups = take_block(&task, problem->groups, job->task_groups);
    float *first = job->packed + (groups.first * problem->rows + rows.first) * job->row_floats;
    load_weights(problem, groups, rows, (Range){0, problem->channels}, job->taps, first);
}

/* A transposed piece's weights are scattered, so they are gathered once for all its tasks. */
static void correlate_packed(Workers workers, Correlation problem) {
    PackJob job = {.problem = &problem,
                   .packed = (float *)((char *)workers.workspace + conv_workspace(workers.threads, NULL))};
    int64_t taps = 1;
    for (int a = 0; a < AXES; a++) {
        job.taps[a] = (Range){0, problem.axes[a].taps};
        taps *= problem.axes[a].taps;
    }
    job.row_floats = problem.fan.count * problem.channels * taps;
    job.task_rows = round_up(ceil_div(STREAM_TASK_ELEMENTS / 2, job.row_floats), kernels()->lanes);
    job.task_groups = ceil_div(job.task_rows, problem.rows);
    parallel_for(workers.threads, ceil_div(problem.rows, job.task_rows) * ceil_div(problem.groups, job.task_groups),
                 pack_task, &job);

    View packed = {(char *)job.packed, ACL_FLOAT, 1, {problem.groups * problem.rows * job.row_floats}, {1}};
    problem.weight = (ConvOperand){&packed, .group_step = problem.rows * job.row_floats, .channel_step = taps,
                                   .row_step = job.row_floats};
    problem.roundings.weight = ROUND_NOTHING;
    for (int a = 0; a < AXES; a++) problem.axes[a].weight_step = taps /= problem.axes[a].taps;
    correlate(workers, problem);
}

static Cutter cutter_for(const Correlation *whole, int a, bool transposed) {
    /* Cutting borders off pays only where arithmetic outweighs copying, and less along rows, which it shortens. */
    int idle_percent = whole->rows < 32 ? 0 : a == AXES - 1 ? 14 : 6;
    return (Cutter){
        .whole = whole->axes[a], .transposed = transposed, .may_fan = a == AXES - 1, .idle_percent = idle_percent};
}

/* NOLINTNEXTLINE(misc-no-recursion): one level per axis */
static void run_pieces(Workers workers, const Correlation *outer, int a, bool transposed) {
    if (a == AXES) {
        (transposed ? correlate_packed : correlate)(workers, *outer);
        return;
    }
    Cutter cutter = cutter_for(outer, a, transposed);
    for (Piece piece; next_piece(&cutter, &piece);) {
        Correlation problem = *outer;
        problem.axes[a] = piece.axis;
        problem.fan = piece.fan;
        problem.output.offset += piece.output_offset;
        problem.weight.offset += piece.weight_offset;
        run_pieces(workers, &problem, a + 1, transposed);
    }
}

static bool pieces_cover_output(const Correlation *whole, bool transposed) {
    for (int a = 1; a < AXES; a++) {
        Cutter cutter = cutter_for(whole, a, transposed);
        int64_t covered = 0;
        for (Piece piece; next_piece(&cutter, &piece);) covered += piece.covered;
        if (covered < whole->axes[a].outputs) return false;
    }
    return true;
}

static void fill_with_bias(Workers workers, Correlation problem) {
    problem.channels = 0;
    for (ConvAxis *axis = problem.axes; axis < problem.axes + AXES; axis++)
        *axis = (ConvAxis){axis->outputs, axis->outputs, 1, 0, 1, 1, axis->output_step, axis->output_step, 0};
    correlate(workers, problem);
}

static void run(Workers workers, Correlation *whole, bool transposed) {
    bool has_terms = view_count(whole->input.view) > 0 && view_count(whole->weight.view) > 0;
    whole->fan = (Fan){.count = 1, .end = 1};
    if (!has_terms || !pieces_cover_output(whole, transposed)) fill_with_bias(workers, *whole);
    if (has_terms) run_pieces(workers, whole, 1, transposed);
}

static ConvAxis batch_axis(int64_t extent, int64_t input_step, int64_t output_step) {
    return (ConvAxis){extent, extent, 1, 0, 1, 1, input_step, output_step, 0};
}

static void set_spatial_axes(Correlation *whole, const int64_t *padding, const int64_t *stride,
                             const int64_t *dilation) {
    const View *input = whole->input.view, *weight = whole->weight.view, *output = whole->output.view;
    for (int i = 0, axis = SPATIAL; i < CONV_SPATIAL; i++, axis++)
        whole->axes[1 + i] =
            (ConvAxis){input->shape[axis], output->shape[axis], weight->shape[axis],  -padding[i],         stride[i],
                       dilation[i],        input->stride[axis], output->stride[axis], weight->stride[axis]};
}

void convolve(Workers workers, const ConvGeometry *geometry, const ConvRoundings *roundings, const View *input,
              const View *weight, const View *bias, const View *output) {
    int64_t groups = geometry->groups, channels = input->shape[C] / groups, rows = output->shape[C] / groups;
    bool transposed = geometry->transposed;
    Correlation whole = {
        .groups = groups,
        .channels = channels,
        .rows = rows,
        .axes = {batch_axis(input->shape[N], input->stride[N], output->stride[N])},
        .input = {input, .group_step = channels * input->stride[C], .channel_step = input->stride[C]},
        .weight = {weight, .group_step = weight->shape[0] / groups * weight->stride[0],
                   .channel_step = weight->stride[transposed ? 0 : 1], .row_step = weight->stride[transposed ? 1 : 0]},
        .output = {output, .group_step = rows * output->stride[C], .row_step = output->stride[C]},
        .bias = bias,
        .roundings = *roundings,
    };
    set_spatial_axes(&whole, geometry->padding, geometry->stride, geometry->dilation);
    run(workers, &whole, transposed);
}

/* The input correlated with the output: batch and channels change places, and so do stride and dilation. */
void conv_weight_gradient(Workers workers, const ConvGeometry *geometry, const ConvRoundings *roundings,
                          const View *input, const View *output, const View *gradient) {
    int64_t channels = gradient->shape[1], rows = gradient->shape[0] / geometry->groups;
    Correlation whole = {
        .groups = geometry->groups,
        .channels = input->shape[N],
        .rows = rows,
        .axes = {batch_axis(channels, input->stride[C], gradient->stride[1])},
        .input = {input, .group_step = channels * input->stride[C], .channel_step = input->stride[N]},
        .weight = {output, .group_step = rows * output->stride[C], .channel_step = output->stride[N],
                   .row_step = output->stride[C]},
        .output = {gradient, .group_step = rows * gradient->stride[0], .row_step = gradient->stride[0]},
        .roundings = *roundings,
    };
    set_spatial_axes(&whole, geometry->padding, geometry->dilation, geometry->stride);
    run(workers, &whole, false);
}

typedef struct {
    View by_channel; /* (C, N, D, H, W) with merged axes */
    int64_t channel_elements;
    Rounding rounding;
    const View *gradient;
} BiasJob;

static void bias_task(void *context, int64_t channel, int slot) {
    (void)slot;
    enum { CHUNK = 2048 };
    const BiasJob *job = context;
    _Alignas(64) float staged[CHUNK];
    double total = 0;
    for (int64_t done = 0; done < job->channel_elements; done += CHUNK) {
        NormBlock block = {
            .dtype = ACL_FLOAT, .rows = 1, .columns = min64(CHUNK, job->channel_elements - done), .x = {staged, 0}};
        span_load(&job->by_channel, channel * job->channel_elements + done, block.columns, staged);
        float sum;
        kernels()->row_sums(&block, SUM_OF_X, &sum);
        total += sum;
    }
    float result = (float)total;
    kernels()->round(&result, 1, job->rounding);
    span_store(job->gradient, channel, 1, &result);
}

void conv_bias_gradient(Workers workers, const View *output, Rounding rounding, const View *gradient) {
    BiasJob job = {*output, view_count(output) / output->shape[C], rounding, gradient};
    view_move_axis(&job.by_channel, C, 0);
    if (job.channel_elements > 0) views_merge_axes(&job.by_channel, 1);
    parallel_for(view_count(output) < STREAM_TASK_ELEMENTS ? 1 : workers.threads, output->shape[C], bias_task, &job);
}
