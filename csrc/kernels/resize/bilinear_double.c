/* Bilinear resizing and its gradient for DOUBLE tensors, as exact calls have them. */
#include "kernels/resize/bilinear.h"

enum { N, C, H, W };

typedef struct {
    Job job;
    Bilinear resizing;
    int threads;
    int64_t task_channels; /* more where they are neighbours in memory */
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

static void spread(double *origin, Neighbours at, double value) {
    origin[at.low] += (1 - at.fraction) * value;
    if (at.low != at.high) origin[at.high] += at.fraction * value;
}

/* Some channels of one image. */
typedef struct {
    const double *from;
    double *to;
    int64_t count;
} Planes;

static Planes take_planes(const DoubleJob *job, int64_t task) {
    const View *source = &job->resizing.source, *target = &job->resizing.target;
    Range channels = take_block(&task, target->shape[C], job->task_channels);
    return (Planes){.from =
                        (const double *)source->data + task * source->stride[N] + channels.first * source->stride[C],
                    .to = (double *)target->data + task * target->stride[N] + channels.first * target->stride[C],
                    .count = channels.count};
}

static void forward_task(void *context, int64_t task, int slot) {
    (void)slot;
    const DoubleJob *job = context;
    const View *source = &job->resizing.source, *target = &job->resizing.target;
    int64_t y = take_block(&task, target->shape[H], 1).first;
    Planes planes = take_planes(job, task);
    Neighbours rows = neighbours_of(&job->resizing.vertical, y, source->stride[H]);
    for (int64_t x = 0; x < target->shape[W]; x++) {
        Neighbours columns = neighbours_of(&job->resizing.horizontal, x, source->stride[W]);
        for (int64_t c = 0; c < planes.count; c++) {
            const double *plane = planes.from + c * source->stride[C];
            double pair[2] = {between(plane + rows.low, columns), between(plane + rows.high, columns)};
            planes.to[y * target->stride[H] + x * target->stride[W] + c * target->stride[C]] =
                between(pair, (Neighbours){0, rows.low != rows.high, rows.fraction});
        }
    }
}

/* A plane stays with one thread, which adds its sources in row-major order. */
static void backward_task(void *context, int64_t task, int slot) {
    (void)slot;
    const DoubleJob *job = context;
    const View *source = &job->resizing.source, *target = &job->resizing.target;
    Planes planes = take_planes(job, task);
    for (int64_t y = 0; y < target->shape[H]; y++)
        for (int64_t x = 0; x < target->shape[W]; x++)
            for (int64_t c = 0; c < planes.count; c++)
                planes.to[y * target->stride[H] + x * target->stride[W] + c * target->stride[C]] = 0;
    for (int64_t y = 0; y < source->shape[H]; y++) {
        Neighbours rows = neighbours_of(&job->resizing.vertical, y, target->stride[H]);
        for (int64_t x = 0; x < source->shape[W]; x++) {
            Neighbours columns = neighbours_of(&job->resizing.horizontal, x, target->stride[W]);
            for (int64_t c = 0; c < planes.count; c++) {
                double value = planes.from[y * source->stride[H] + x * source->stride[W] + c * source->stride[C]];
                double *plane = planes.to + c * target->stride[C];
                spread(plane + rows.low, columns, (1 - rows.fraction) * value);
                if (rows.low != rows.high) spread(plane + rows.high, columns, rows.fraction * value);
            }
        }
    }
}

static void run_double(Job *base, Launch *launch) {
    (void)launch;
    DoubleJob *job = (DoubleJob *)base;
    View *target = &job->resizing.target;
    BIND_VIEWS(&job->resizing.source, target);
    int64_t blocks = target->shape[N] * ceil_div(target->shape[C], job->task_channels);
    if (job->resizing.vertical.backward)
        parallel_for(job->threads, blocks, backward_task, job);
    else
        parallel_for(job->threads, blocks * target->shape[H], forward_task, job);
}

Job *bilinear_double_job(const Planner *planner, const Bilinear *resizing) {
    enum { CHANNELS_LAST = 64, CHANNELS_FIRST = 4 };
    int64_t elements = max64(view_count(&resizing->source), view_count(&resizing->target));
    DoubleJob job = {.job.run = run_double,
                     .resizing = *resizing,
                     .threads = elements < STREAM_TASK_ELEMENTS ? 1 : planner->threads,
                     .task_channels = resizing->target.stride[C] == 1 ? CHANNELS_LAST : CHANNELS_FIRST};
    return job_keep(planner, &job, sizeof job);
}
