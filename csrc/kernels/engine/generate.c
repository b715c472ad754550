#include "kernels/engine/generate.h"

typedef struct {
    Job job;
    Generation generation;
    View out;
    int threads;
} GenerateJob;

static void generate_task(void *context, int64_t task, int slot) {
    (void)slot;
    const GenerateJob *job = context;
    const Generation *generation = &job->generation;
    Range share = take_block(&task, generation->count, STREAM_TASK_ELEMENTS);
    for (int64_t first = share.first; first < range_end(share); first += MAX_VALUES) {
        Values values;
        Range positions = {first, min64(MAX_VALUES, range_end(share) - first)};
        generation->generator(generation->settings, positions, &values);
        span_store_from(&job->out, first, positions.count, generation->dtype, &values);
    }
}

static void run_generate(Job *base, Launch *launch) {
    (void)launch;
    GenerateJob *job = (GenerateJob *)base;
    view_bind(&job->out);
    parallel_for(job->threads, ceil_div(job->generation.count, STREAM_TASK_ELEMENTS), generate_task, job);
}

Job *generate_job(const Planner *planner, const Generation *generation) {
    assert(generation->count > 0 && generation->count <= view_count(generation->out));
    GenerateJob job = {
        .job.run = run_generate, .generation = *generation, .out = *generation->out, .threads = planner->threads};
    views_merge_axes(&job.out, 1);
    job.generation.settings = arena_copy(planner->arena, generation->settings, generation->settings_size);
    return job.generation.settings ? job_keep(planner, &job, sizeof job) : NULL;
}

static void generate_ramp(const void *settings, Range positions, Values *values) {
    const Ramp *ramp = settings;
    for (int64_t i = 0, position = positions.first; i < positions.count; i++, position++) {
        if (ramp->dtype == ACL_INT64)
            values->i64[i] = (int64_t)((uint64_t)ramp->start.i64 + (uint64_t)position * (uint64_t)ramp->step.i64);
        else if (position < ramp->turn)
            values->f64[i] = ramp->start.f64 + (double)position * ramp->step.f64;
        else
            values->f64[i] = ramp->last.f64 - (double)(ramp->count - 1 - position) * ramp->step.f64;
    }
}

Job *ramp_job(const Planner *planner, const Ramp *ramp, const View *out) {
    return generate_job(planner, &(Generation){.generator = generate_ramp,
                                               .settings = ramp,
                                               .settings_size = sizeof *ramp,
                                               .dtype = ramp->dtype,
                                               .count = ramp->count,
                                               .out = out});
}
