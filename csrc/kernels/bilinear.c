/*
 * Rows are blended first, straight from the source where it is dense. Columns are then blended by the same kernel,
 * which needs something other than W in the lanes: the channels of a channels-last tensor, or else a group of rows
 * ("lines"), brought there by a transposition.
 */
#include "kernels/bilinear.h"

#include "kernels/box.h"

enum { N, C, H, W };
enum { BUFFER_FLOATS = 1 << 15, STAGED_FLOATS = 1 << 16, MAX_LINES = 32, MAX_CHANNELS = 512, BAND_ROWS = 128 };
enum { MAX_LEAD = 64 << 10 }; /* bytes of the source that are asked for before their use */

typedef struct {
    _Alignas(64) float staged[STAGED_FLOATS], blended[BUFFER_FLOATS], turned[BUFFER_FLOATS], result[BUFFER_FLOATS];
    TapTable row_taps, column_taps;
    Lookahead lookahead;
} Scratch;

typedef struct {
    const BilinearAxis *vertical, *horizontal;
    const View *source, *target;
    Scratch *scratch;
    bool channels_last; /* then a pixel is a block of channels; otherwise each channel is a plane */
    bool dense;         /* source rows can be blended where they lie */
    int64_t task_channels, task_rows, task_columns; /* a task's share of the target */
    int64_t step_channels, step_rows;               /* what goes through the buffers at once */
    int64_t chunk_rows, chunk_columns;              /* the most sources that a table covers */
} BilinearJob;

/* One pass through the buffers. */
typedef struct {
    const BilinearJob *job;
    Scratch *scratch;
    int64_t image;
    Range band, band_sources; /* the task's target rows */
    Range columns, column_sources;
    Range channels, rows;
    int64_t depth, lines; /* floats per pixel, and rows of all planes */
} Step;

static int64_t offset_of(const View *view, int64_t image, int64_t channel, int64_t row, int64_t column) {
    return image * view->stride[N] + channel * view->stride[C] + row * view->stride[H] + column * view->stride[W];
}

static int64_t target_offset(const Step *step) {
    return offset_of(step->job->target, step->image, step->channels.first, step->rows.first, step->columns.first);
}

/* Whole cache lines, so that no vector straddles two. */
static int64_t blended_pitch(int64_t width) {
    return round_up(width, CACHE_LINE / sizeof(float));
}

/* Loads the rows that the runs need. */
static void stage_rows(const Step *step, Blend *blend, int64_t offset, int64_t columns) {
    const View *source = step->job->source;
    TapRun first = blend->runs[0], last = blend->runs[blend->targets - 1];
    blend->dtype = ACL_FLOAT;
    blend->source = (Rows){step->scratch->staged, blend->width};
    blend->first_row = first.first;
    if (last.first + last.count == first.first) return;
    Box box = {0};
    box_add(&box, last.first + last.count - first.first, source->stride[H], blend->width);
    box_add(&box, columns, source->stride[W], step->depth);
    box_add(&box, step->depth, source->stride[C], 1);
    box_load(&box, source, offset + first.first * source->stride[H], step->scratch->staged);
}

static void blend_plane_rows(const Step *step, int64_t plane, Range columns) {
    const BilinearJob *job = step->job;
    const View *source = job->source;
    TapTable *taps = &step->scratch->row_taps;
    int64_t width = columns.count * step->depth, pitch = blended_pitch(width), done = 0;
    do {
        Range chunk = {step->band_sources.first + done, min64(job->chunk_rows, step->band_sources.count - done)};
        taps_cover(taps, job->vertical, step->band, chunk);
        Blend blend = {.dtype = source->dtype,
                       .target = {step->scratch->blended + plane * step->rows.count * pitch, pitch},
                       .runs = taps->runs + (step->rows.first - step->band.first),
                       .weights = taps->weights,
                       .targets = step->rows.count,
                       .width = width,
                       .resume = done > 0,
                       .lookahead = &step->scratch->lookahead};
        int64_t offset = offset_of(source, step->image, step->channels.first + plane, chunk.first, columns.first);
        if (job->dense)
            blend.source = (Rows){source->data + offset * dtype_size(source->dtype), source->stride[H]};
        else
            stage_rows(step, &blend, offset, columns.count);
        kernels()->blend(&blend);
        done += chunk.count;
    } while (done < step->band_sources.count);
}

/* Returns the vertically blended pixels as [column][depth][line]. */
static float *blend_rows(const Step *step, Range columns) {
    Scratch *scratch = step->scratch;
    if (columns.count == 0) return scratch->blended;
    for (int64_t plane = 0; plane < step->channels.count / step->depth; plane++) blend_plane_rows(step, plane, columns);
    if (step->lines == 1) return scratch->blended;
    int64_t width = columns.count * step->depth;
    kernels()->load(&(Move){.tensor = scratch->blended,
                            .floats = scratch->turned,
                            .dtype = ACL_FLOAT,
                            .planes = {1, 0, 0},
                            .rows = {width, 1, step->lines},
                            .columns = {step->lines, blended_pitch(width), 1},
                            .lookahead = &scratch->lookahead});
    return scratch->turned;
}

static void store_result(const Step *step) {
    const View *target = step->job->target;
    Box box = {0};
    box_add(&box, step->channels.count / step->depth, target->stride[C], step->rows.count);
    box_add(&box, step->rows.count, target->stride[H], 1);
    box_add(&box, step->columns.count, target->stride[W], step->depth * step->lines);
    box_add(&box, step->depth, target->stride[C], step->lines);
    box_store(&box, target, target_offset(step), step->scratch->result);
}

/* Where rows follow each other in memory, a step's share of a tensor is one run of bytes. */
static int64_t step_bytes(const Step *step, const View *view, int64_t rows) {
    int64_t planes = step->channels.count / step->depth;
    bool consecutive =
        step->columns.count == step->job->target->shape[W] && view->stride[H] == view->shape[W] * step->depth;
    return consecutive && (planes == 1 || view->stride[C] == view->shape[H] * view->stride[H])
               ? planes * rows * view->stride[H] * dtype_size(view->dtype)
               : 0;
}

/* About the source rows that a step is the first to read. None if rows are skipped. */
static Range fresh_rows(const Step *step) {
    double ratio = (double)step->band_sources.count / (double)step->band.count;
    if (!step->job->vertical->backward && ratio > 2) return (Range){0, 0};
    int64_t done = step->rows.first - step->band.first, first = (int64_t)((double)done * ratio);
    return (Range){step->band_sources.first + first, (int64_t)((double)(done + step->rows.count) * ratio) - first};
}

/*
 * The hardware does not follow rows that are read side by side, so the source is asked for as one stream. A small step
 * spreads its output and the next step's source over all its work. A large one keeps a lead while it blends the rows.
 */
static void look_ahead(const Step *step) {
    const View *source = step->job->source, *target = step->job->target;
    Lookahead *lookahead = &step->scratch->lookahead;
    Range rows = fresh_rows(step);
    int64_t size = dtype_size(source->dtype), bytes = step_bytes(step, source, rows.count), lanes = kernels()->lanes;
    int64_t width = step->column_sources.count * step->depth, turns = step->lines * ceil_div(width, BLEND_TURN);
    lookahead_clear(lookahead);
    if (bytes <= MAX_LEAD) {
        lookahead_add_bytes(lookahead, target->data + target_offset(step) * dtype_size(target->dtype),
                            step_bytes(step, target, step->rows.count));
        turns += step->columns.count + (step->lines > 1 ? ceil_div(step->lines, lanes) * ceil_div(width, lanes) : 0);
    }
    if (bytes > 0) {
        int64_t start = offset_of(source, step->image, step->channels.first, rows.first, 0) * size;
        lookahead_add_bytes(lookahead, source->data + start + min64(bytes + 2 * source->stride[H] * size, MAX_LEAD),
                            bytes);
    }
    lookahead_pace(lookahead, turns);
}

static void run_step(Step *step) {
    const BilinearJob *job = step->job;
    TapTable *taps = &step->scratch->column_taps;
    step->depth = job->channels_last ? step->channels.count : 1;
    step->lines = step->channels.count / step->depth * step->rows.count;
    int64_t width = step->depth * step->lines, done = 0;
    look_ahead(step);
    do {
        Range chunk = {step->column_sources.first + done, min64(job->chunk_columns, step->column_sources.count - done)};
        taps_cover(taps, job->horizontal, step->columns, chunk);
        float *pixels = blend_rows(step, chunk);
        kernels()->blend(&(Blend){.dtype = ACL_FLOAT,
                                  .source = {pixels, width},
                                  .target = {step->scratch->result, width},
                                  .runs = taps->runs,
                                  .weights = taps->weights,
                                  .targets = step->columns.count,
                                  .width = width,
                                  .resume = done > 0,
                                  .lookahead = &step->scratch->lookahead});
        done += chunk.count;
    } while (done < step->column_sources.count);
    store_result(step);
}

static void bilinear_task(void *context, int64_t task, int slot) {
    const BilinearJob *job = context;
    const int64_t *shape = job->target->shape;
    Step step = {.job = job, .scratch = &job->scratch[slot]};
    step.columns = take_block(&task, shape[W], job->task_columns);
    step.band = take_block(&task, shape[H], job->task_rows);
    Range channels = take_block(&task, shape[C], job->task_channels);
    step.image = task;
    step.band_sources = taps_sources(job->vertical, step.band);
    step.column_sources = taps_sources(job->horizontal, step.columns);
    for (int64_t c = 0; c < channels.count; c += job->step_channels) {
        step.channels = (Range){channels.first + c, min64(job->step_channels, channels.count - c)};
        for (int64_t row = 0; row < step.band.count; row += job->step_rows) {
            step.rows = (Range){step.band.first + row, min64(job->step_rows, step.band.count - row)};
            run_step(&step);
        }
    }
}

/* The most targets whose sources, as a rule, fit one chunk. Where they do not, the chunks follow each other. */
static int64_t targets_per_chunk(int64_t chunk, int64_t targets, int64_t sources) {
    if (sources <= chunk && targets <= chunk) return targets;
    return clamp64((int64_t)((double)(chunk - 2) * (double)targets / (double)sources) - 2, 1, chunk);
}

static void choose_blocks(BilinearJob *job) {
    const int64_t *from = job->source->shape, *to = job->target->shape, *stride = job->source->stride;
    job->channels_last = from[C] > 1 && from[W] > 1 && stride[C] < stride[W];
    int64_t depth = job->channels_last ? even_block(to[C], MAX_CHANNELS) : 1;
    int64_t lines = depth >= kernels()->lanes ? 1 : MAX_LINES;
    job->step_rows = min64(lines, to[H]);
    job->step_channels = job->channels_last ? depth : lines / job->step_rows;
    job->dense =
        job->channels_last ? depth == from[C] && stride[C] == 1 && stride[W] == depth : stride[W] == 1 || from[W] == 1;

    job->chunk_columns = min64(BUFFER_FLOATS / (depth * lines), MAX_TAP_SOURCES);
    job->task_columns = even_block(to[W], targets_per_chunk(job->chunk_columns, to[W], from[W]));
    job->chunk_rows = job->dense ? MAX_TAP_SOURCES
                                 : min64(STAGED_FLOATS / (depth * min64(job->chunk_columns, from[W])), MAX_TAP_SOURCES);
    job->task_rows = min64(targets_per_chunk(job->chunk_rows, to[H], from[H]), lines == 1 ? BAND_ROWS / 8 : BAND_ROWS);
    int64_t plane_work = job->task_rows * job->task_columns * ceil_div(from[H], to[H]) * ceil_div(from[W], to[W]);
    job->task_channels =
        job->channels_last ? depth : round_up(ceil_div(2 * STREAM_TASK_ELEMENTS, plane_work), job->step_channels);
}

int64_t bilinear_workspace(int threads) {
    return threads * (int64_t)sizeof(Scratch);
}

void bilinear(Workers workers, const BilinearAxis *vertical, const BilinearAxis *horizontal, const View *source,
              const View *target) {
    BilinearJob job = {.vertical = vertical,
                       .horizontal = horizontal,
                       .source = source,
                       .target = target,
                       .scratch = workers.workspace};
    choose_blocks(&job);
    const int64_t *shape = target->shape;
    int64_t tasks = shape[N] * ceil_div(shape[C], job.task_channels) * ceil_div(shape[H], job.task_rows) *
                    ceil_div(shape[W], job.task_columns);
    int threads =
        view_count(source) + view_count(target) < STREAM_TASK_ELEMENTS ? 1 : (int)min64(workers.threads, tasks);
    for (int slot = 0; slot < threads; slot++) {
        Scratch *scratch = &job.scratch[slot];
        scratch->row_taps.targets = scratch->column_taps.targets = (Range){0, 0};
    }
    parallel_for(threads, tasks, bilinear_task, &job);
}
