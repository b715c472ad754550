#include "kernels/attention/rotary.h"

typedef struct {
    Job job;
    Rotary rotary;
    int threads;
    int64_t length, lines, task_lines;
} RotaryJob;

/* Some lines from this one on, which are neighbours along the last axis but one. */
static Rectangle lines_of(const View *view, Range lines) {
    const int64_t *stride = view->stride + view->rank - 2, length = view->shape[view->rank - 1];
    return (Rectangle){view->data + view_offset(view, lines.first * length) * dtype_size(view->dtype), lines.count,
                       length, stride[0], stride[1]};
}

static Rows read_lines(const View *view, Range lines, Values *stage) {
    Rectangle part = lines_of(view, lines);
    if (part.column_stride == 1 && view->dtype == working_dtype(view->dtype)) return (Rows){part.data, part.row_stride};
    if (part.row_stride == 0) part.rows = 1;
    values_load(part, view->dtype, stage);
    return (Rows){stage, part.row_stride ? part.columns : 0};
}

static void rotary_task(void *context, int64_t task, int slot) {
    (void)slot;
    const RotaryJob *job = context;
    const Rotary *rotary = &job->rotary;
    const int64_t run = rotary->x.shape[rotary->x.rank - 2];
    RotaryLoop *loop = REAL_CHOICE(rotary_loop, rotary->x.dtype);
    Values x, cos, sin, out;
    Range all = take_block(&task, job->lines, job->task_lines);
    for (Range own = {all.first, 0}; (own.first += own.count) < range_end(all);) {
        own.count = min64(min64(MAX_VALUES / job->length, run - own.first % run), range_end(all) - own.first);
        loop(rotary->pairing, rotary->form,
             &(RotaryLines){read_lines(&rotary->x, own, &x),
                            read_lines(&rotary->cos, own, &cos),
                            read_lines(&rotary->sin, own, &sin),
                            {&out, job->length},
                            own.count,
                            job->length});
        values_store(lines_of(&rotary->out, own), rotary->out.dtype, &out);
    }
}

static void run_rotary(Job *base, Launch *launch) {
    (void)launch;
    RotaryJob *job = (RotaryJob *)base;
    BIND_VIEWS(&job->rotary.x, &job->rotary.cos, &job->rotary.sin, &job->rotary.out);
    parallel_for(job->threads, ceil_div(job->lines, job->task_lines), rotary_task, job);
}

/* The lines go in runs along the last axis but one, so that should be as long as can be. */
static void merge_leading_axes(Rotary *rotary) {
    View *views[] = {&rotary->x, &rotary->cos, &rotary->sin, &rotary->out}, leading[COUNT_OF(views)];
    int last = rotary->x.rank - 1;
    for (int i = 0; i < COUNT_OF(views); i++) leading[i] = view_axes(views[i], 0, last);
    views_merge_axes(leading, COUNT_OF(views));
    for (int i = 0; i < COUNT_OF(views); i++) {
        leading[i].shape[leading[i].rank] = views[i]->shape[last];
        leading[i].stride[leading[i].rank++] = views[i]->stride[last];
        *views[i] = leading[i];
    }
}

Job *rotary_job(const Planner *planner, const Rotary *rotary) {
    RotaryJob job = {.job.run = run_rotary, .rotary = *rotary, .threads = planner->threads};
    merge_leading_axes(&job.rotary);
    job.length = rotary->x.shape[rotary->x.rank - 1];
    job.lines = view_count(&rotary->x) / job.length;
    job.task_lines = ceil_div(STREAM_TASK_ELEMENTS / 2, job.length);
    return job_keep(planner, &job, sizeof job);
}
