#include "kernels/attention/rotary.h"

typedef struct {
    Job job;
    Rotary rotary;
    int threads;
    int64_t length, lines, task_lines;
} RotaryJob;

static Rectangle line_of(const View *view, int64_t line) {
    int64_t length = view->shape[view->rank - 1];
    return (Rectangle){view->data + view_offset(view, line * length) * dtype_size(view->dtype), 1, length, 0,
                       view->stride[view->rank - 1]};
}

static const void *read_line(const View *view, int64_t line, Values *stage) {
    Rectangle elements = line_of(view, line);
    if (elements.column_stride == 1 && view->dtype == working_dtype(view->dtype)) return elements.data;
    values_load(elements, view->dtype, stage);
    return stage;
}

static void rotary_task(void *context, int64_t task, int slot) {
    (void)slot;
    const RotaryJob *job = context;
    const Rotary *rotary = &job->rotary;
    RotaryLoop *loop = REAL_CHOICE(rotary_loop, rotary->x.dtype);
    Values x, cos, sin, out;
    Range lines = take_block(&task, job->lines, job->task_lines);
    for (int64_t line = lines.first; line < range_end(lines); line++) {
        loop(rotary->pairing, read_line(&rotary->x, line, &x), read_line(&rotary->cos, line, &cos),
             read_line(&rotary->sin, line, &sin), &out, job->length);
        values_store(line_of(&rotary->out, line), rotary->out.dtype, &out);
    }
}

static void run_rotary(Job *base, Launch *launch) {
    (void)launch;
    RotaryJob *job = (RotaryJob *)base;
    BIND_VIEWS(&job->rotary.x, &job->rotary.cos, &job->rotary.sin, &job->rotary.out);
    parallel_for(job->threads, ceil_div(job->lines, job->task_lines), rotary_task, job);
}

Job *rotary_job(const Planner *planner, const Rotary *rotary) {
    RotaryJob job = {.job.run = run_rotary, .rotary = *rotary, .threads = planner->threads};
    job.length = rotary->x.shape[rotary->x.rank - 1];
    job.lines = view_count(&rotary->x) / job.length;
    job.task_lines = ceil_div(STREAM_TASK_ELEMENTS / 2, job.length);
    return job_keep(planner, &job, sizeof job);
}
