/* The gradient of a convolution's bias: the sum of its output gradient over all axes but the channels. */
#include "kernels/conv/conv.h"
#include "kernels/engine/box.h"
#include "kernels/engine/copy.h"
#include "kernels/engine/fold.h"

/* The length of a chunk is in the results' bits. */
enum { CHANNEL_AXIS = 1, CHUNK = 2048 };

/* Channels that share their cache lines are summed together. */
enum { MAX_TASK_CHANNELS = 16 };

typedef struct {
    Job job;
    View channel; /* the first one's (N, D, H, W), with merged axes */
    View gradient;
    int64_t channel_stride, task_channels;
    Rounding rounding;
    int threads;
    float *staged;
} BiasJob;

static int64_t staged_floats(const BiasJob *job) {
    return round_up(job->task_channels * min64(CHUNK, view_count(&job->channel)), SCRATCH_ALIGNMENT);
}

static void stage_chunk(const BiasJob *job, Range channels, Range chunk, float *staged) {
    for (int64_t done = 0; done < chunk.count;) {
        Rectangle part = view_rectangle(&job->channel, chunk.first + done, chunk.count - done);
        Box box = {0};
        box_add(&box, channels.count, job->channel_stride, chunk.count);
        box_add(&box, part.rows, part.row_stride, part.columns);
        box_add(&box, part.columns, part.column_stride, 1);
        box_load(&box, &(View){.data = part.data, .dtype = job->channel.dtype}, channels.first * job->channel_stride,
                 staged + done);
        done += part.rows * part.columns;
    }
}

static void bias_task(void *context, int64_t task, int slot) {
    const BiasJob *job = context;
    Range channels = take_block(&task, view_count(&job->gradient), job->task_channels);
    float *staged = job->staged + slot * staged_floats(job), results[MAX_TASK_CHANNELS];
    Value totals[MAX_TASK_CHANNELS];
    for (int64_t c = 0; c < channels.count; c++) totals[c].f64 = 0;
    for (int64_t done = 0, elements = view_count(&job->channel); done < elements; done += CHUNK) {
        int64_t count = min64(CHUNK, elements - done);
        stage_chunk(job, channels, (Range){done, count}, staged);
        ISA_CHOICE(sum_loops)->rows(&(FoldBlock){
            .dtype = ACL_FLOAT, .values = staged, .outers = channels.count, .terms = count, .totals = totals});
    }
    for (int64_t c = 0; c < channels.count; c++) results[c] = (float)totals[c].f64;
    round_floats(results, channels.count, job->rounding);
    span_store(&job->gradient, channels.first, channels.count, results);
}

static int64_t task_count(const BiasJob *job) {
    return ceil_div(view_count(&job->gradient), job->task_channels);
}

static void run_bias(Job *base, Launch *launch) {
    (void)launch;
    BiasJob *job = (BiasJob *)base;
    BIND_VIEWS(&job->channel, &job->gradient);
    job->staged = base->scratch;
    parallel_for(job->threads, task_count(job), bias_task, job);
}

Job *conv_bias_gradient_job(const Planner *planner, const View *output, Rounding rounding, const View *gradient) {
    if (output->dtype == ACL_DOUBLE) {
        Map terms = {.dtype = ACL_DOUBLE, .input_count = 1, .inputs = {{.tensor = output}}};
        Fold sum = {.terms = &terms, .shape = output, .axes = ~(1U << CHANNEL_AXIS), .output = gradient};
        return view_count(output) ? fold_job(planner, &sum) : zero_job(planner, gradient);
    }
    BiasJob job = {.job.run = run_bias,
                   .channel = *output,
                   .gradient = *gradient,
                   .channel_stride = output->stride[CHANNEL_AXIS],
                   .rounding = rounding};
    job.channel.shape[CHANNEL_AXIS] = 1;
    if (view_count(&job.channel) > 0) views_merge_axes(&job.channel, 1);
    job.task_channels = job.channel_stride < MAX_TASK_CHANNELS ? min64(MAX_TASK_CHANNELS, view_count(gradient)) : 1;
    job.threads = view_count(output) < STREAM_TASK_ELEMENTS ? 1 : (int)min64(planner->threads, task_count(&job));
    job.job.scratch_bytes = job.threads * staged_floats(&job) * (int64_t)sizeof(float);
    return job_keep(planner, &job, sizeof job);
}
