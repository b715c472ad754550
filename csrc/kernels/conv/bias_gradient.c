#include "kernels/conv/conv.h"
#include "kernels/engine/fold.h"

/* The length of a chunk is in the results' bits. */
enum { CHANNEL_AXIS = 1, CHUNK = 2048 };

typedef struct {
    Job job;
    View by_channel; /* (C, N, D, H, W) with merged axes */
    View gradient;
    int64_t channel_elements;
    Rounding rounding;
    int threads;
} BiasJob;

static void bias_task(void *context, int64_t channel, int slot) {
    (void)slot;
    const BiasJob *job = context;
    _Alignas(64) float staged[CHUNK];
    Value total = {.f64 = 0};
    for (int64_t done = 0; done < job->channel_elements; done += CHUNK) {
        int64_t count = min64(CHUNK, job->channel_elements - done);
        span_load(&job->by_channel, channel * job->channel_elements + done, count, staged);
        fold_loops()->sum_rows(
            &(FoldBlock){.dtype = ACL_FLOAT, .values = staged, .outers = 1, .terms = count, .totals = &total});
    }
    float result = (float)total.f64;
    round_floats(&result, 1, job->rounding);
    span_store(&job->gradient, channel, 1, &result);
}

static void run_bias(Job *base, Launch *launch) {
    (void)launch;
    BiasJob *job = (BiasJob *)base;
    view_bind(&job->by_channel);
    view_bind(&job->gradient);
    parallel_for(job->threads, view_count(&job->gradient), bias_task, job);
}

Job *conv_bias_gradient_job(const Planner *planner, const View *output, Rounding rounding, const View *gradient) {
    BiasJob job = {.job.run = run_bias,
                   .by_channel = *output,
                   .gradient = *gradient,
                   .channel_elements = view_count(output) / output->shape[CHANNEL_AXIS],
                   .rounding = rounding,
                   .threads = view_count(output) < STREAM_TASK_ELEMENTS ? 1 : planner->threads};
    view_move_axis(&job.by_channel, CHANNEL_AXIS, 0);
    if (job.channel_elements > 0) views_merge_axes(&job.by_channel, 1);
    return job_keep(planner, &job, sizeof job);
}
