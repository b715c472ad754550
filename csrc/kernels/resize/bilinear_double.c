#include "kernels/resize/bilinear.h"

enum { N, C, H, W };

typedef struct {
    Job job;
    Bilinear resizing;
    int threads;
} DoubleJob;

/* The offsets of a resized position's two neighbours, and the weight of the second. */
typedef struct {
    int64_t low, high;
    double fraction;
} Neighbours;

static Neighbours neighbours_of(const BilinearAxis *axis, int64_t position, int64_t stride) {
    double coordinate =
        axis->align_corners ? (double)position * axis->ratio : ((double)position + 0.5) * axis->ratio - 0.5;
    int64_t last = axis->original - 1;
    if (coordinate >= (double)last) return (Neighbours){last * stride, last * stride, 0};
    int64_t low = coordinate > 0 ? (int64_t)coordinate : 0;
    return (Neighbours){low * stride, min64(low + 1, last) * stride, coordinate > 0 ? coordinate - (double)low : 0};
}

static double between(const double *origin, Neighbours at) {
    return at.low == at.high ? origin[at.low] : (1 - at.fraction) * origin[at.low] + at.fraction * origin[at.high];
}

static void row_task(void *context, int64_t task, int slot) {
    (void)slot;
    const Bilinear *resizing = context;
    const View *source = &resizing->source, *target = &resizing->target;
    int64_t image = task / target->shape[H], row = task % target->shape[H];
    const double *from = (const double *)source->data + image * source->stride[N];
    double *to = (double *)target->data + image * target->stride[N] + row * target->stride[H];
    Neighbours rows = neighbours_of(&resizing->vertical, row, source->stride[H]);
    for (int64_t x = 0; x < target->shape[W]; x++) {
        Neighbours columns = neighbours_of(&resizing->horizontal, x, source->stride[W]);
        for (int64_t c = 0; c < target->shape[C]; c++) {
            const double *plane = from + c * source->stride[C];
            double pair[2] = {between(plane + rows.low, columns), between(plane + rows.high, columns)};
            to[x * target->stride[W] + c * target->stride[C]] =
                between(pair, (Neighbours){0, rows.low != rows.high, rows.fraction});
        }
    }
}

static void run_double(Job *base, Launch *launch) {
    (void)launch;
    DoubleJob *job = (DoubleJob *)base;
    View *target = &job->resizing.target;
    view_bind(&job->resizing.source);
    view_bind(target);
    parallel_for(job->threads, target->shape[N] * target->shape[H], row_task, &job->resizing);
}

Job *bilinear_double_job(const Planner *planner, const Bilinear *resizing) {
    DoubleJob job = {.job.run = run_double,
                     .resizing = *resizing,
                     .threads = view_count(&resizing->target) < STREAM_TASK_ELEMENTS ? 1 : planner->threads};
    return job_keep(planner, &job, sizeof job);
}
