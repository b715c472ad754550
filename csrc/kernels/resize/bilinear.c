/*
 * Rows are blended first, straight from the source where it is dense. Columns are then blended by the same kernel,
 * which needs something other than W in the lanes: the channels of a channels-last tensor, or else a group of rows
 * ("lines"), brought there by a transposition.
 */
#include "kernels/resize/bilinear.h"

#include "kernels/engine/box.h"

enum { N, C, H, W };
enum { BUFFER_FLOATS = 1 << 15, STAGED_FLOATS = 1 << 16, MAX_TAP_SOURCES = 1024 };
enum { MAX_LINES = 32, MAX_CHANNELS = 512, BAND_ROWS = 128 };
enum { MAX_LEAD = 64 << 10 }; /* bytes of the source that are asked for before their use */

/* The head of one thread's scratch memory, which its arrays follow. */
typedef struct {
    float *staged, *blended, *turned, *result;
    TapTable row_taps, column_taps;
    Lookahead lookahead;
    LineRun line_runs[2]; /* one for the target, and one for the source */
} Scratch;

typedef struct {
    Job job;
    const BlendLoops *loops;
    BilinearAxis vertical, horizontal;
    View source, target;
    int threads;
    int64_t tasks, thread_bytes;
    char *scratch;
    bool channels_last; /* then a pixel is a block of channels; otherwise each channel is a plane */
    bool dense;         /* source rows can be blended where they lie */
    int64_t task_channels, task_rows, task_columns; /* a task's share of the target */
    int64_t pass_channels, pass_rows;               /* what goes through the buffers at once */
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
} Pass;

static int64_t offset_of(const View *view, int64_t image, int64_t channel, int64_t row, int64_t column) {
    return image * view->stride[N] + channel * view->stride[C] + row * view->stride[H] + column * view->stride[W];
}

static int64_t target_offset(const Pass *pass) {
    return offset_of(&pass->job->target, pass->image, pass->channels.first, pass->rows.first, pass->columns.first);
}

/* Whole cache lines, so that no vector straddles two. */
static int64_t blended_pitch(int64_t width) {
    return round_up(width, CACHE_LINE / sizeof(float));
}

/* Loads the rows that the runs need. */
static void stage_rows(const Pass *pass, Blend *blend, int64_t offset, int64_t columns) {
    const View *source = &pass->job->source;
    TapRun first = blend->runs[0], last = blend->runs[blend->targets - 1];
    blend->dtype = ACL_FLOAT;
    blend->source = (Rows){pass->scratch->staged, blend->width};
    blend->first_row = first.first;
    if (last.first + last.count == first.first) return;
    Box box = {0};
    box_add(&box, last.first + last.count - first.first, source->stride[H], blend->width);
    box_add(&box, columns, source->stride[W], pass->depth);
    box_add(&box, pass->depth, source->stride[C], 1);
    box_load(&box, source, offset + first.first * source->stride[H], pass->scratch->staged);
}

static void blend_plane_rows(const Pass *pass, int64_t plane, Range columns) {
    const BilinearJob *job = pass->job;
    const View *source = &job->source;
    TapTable *taps = &pass->scratch->row_taps;
    int64_t width = columns.count * pass->depth, pitch = blended_pitch(width), done = 0;
    do {
        Range chunk = {pass->band_sources.first + done, min64(job->chunk_rows, pass->band_sources.count - done)};
        taps_cover(taps, &job->vertical, pass->band, chunk);
        Blend blend = {.dtype = source->dtype,
                       .target = {pass->scratch->blended + plane * pass->rows.count * pitch, pitch},
                       .runs = taps->runs + (pass->rows.first - pass->band.first),
                       .weights = taps->weights,
                       .targets = pass->rows.count,
                       .width = width,
                       .resume = done > 0,
                       .lookahead = &pass->scratch->lookahead};
        int64_t offset = offset_of(source, pass->image, pass->channels.first + plane, chunk.first, columns.first);
        if (job->dense)
            blend.source = (Rows){source->data + offset * dtype_size(source->dtype), source->stride[H]};
        else
            stage_rows(pass, &blend, offset, columns.count);
        job->loops->blend(&blend);
        done += chunk.count;
    } while (done < pass->band_sources.count);
}

/* Returns the vertically blended pixels as [column][depth][line]. */
static float *blend_rows(const Pass *pass, Range columns) {
    Scratch *scratch = pass->scratch;
    if (columns.count == 0) return scratch->blended;
    for (int64_t plane = 0; plane < pass->channels.count / pass->depth; plane++) blend_plane_rows(pass, plane, columns);
    if (pass->lines == 1) return scratch->blended;
    int64_t width = columns.count * pass->depth;
    move_loops()->load(&(Move){.tensor = scratch->blended,
                               .floats = scratch->turned,
                               .dtype = ACL_FLOAT,
                               .planes = {1, 0, 0},
                               .rows = {width, 1, pass->lines},
                               .columns = {pass->lines, blended_pitch(width), 1}});
    return scratch->turned;
}

static void store_result(const Pass *pass) {
    const View *target = &pass->job->target;
    Box box = {0};
    box_add(&box, pass->channels.count / pass->depth, target->stride[C], pass->rows.count);
    box_add(&box, pass->rows.count, target->stride[H], 1);
    box_add(&box, pass->columns.count, target->stride[W], pass->depth * pass->lines);
    box_add(&box, pass->depth, target->stride[C], pass->lines);
    box_store(&box, target, target_offset(pass), pass->scratch->result);
}

/* Where rows follow each other in memory, a pass's share of a tensor is one run of bytes. */
static int64_t pass_bytes(const Pass *pass, const View *view, int64_t rows) {
    int64_t planes = pass->channels.count / pass->depth;
    bool consecutive =
        pass->columns.count == pass->job->target.shape[W] && view->stride[H] == view->shape[W] * pass->depth;
    return consecutive && (planes == 1 || view->stride[C] == view->shape[H] * view->stride[H])
               ? planes * rows * view->stride[H] * dtype_size(view->dtype)
               : 0;
}

/* About the source rows that a pass is the first to read. None if rows are skipped. */
static Range fresh_rows(const Pass *pass) {
    double ratio = (double)pass->band_sources.count / (double)pass->band.count;
    if (!pass->job->vertical.backward && ratio > 2) return (Range){0, 0};
    int64_t done = pass->rows.first - pass->band.first, first = (int64_t)((double)done * ratio);
    return (Range){pass->band_sources.first + first, (int64_t)((double)(done + pass->rows.count) * ratio) - first};
}

/*
 * The hardware does not follow rows that are read side by side, so the source is asked for as one stream. A small pass
 * spreads its output and the next pass's source over all its work. A large one keeps a lead while it blends the rows.
 */
static void look_ahead(const Pass *pass) {
    const View *source = &pass->job->source, *target = &pass->job->target;
    Lookahead *lookahead = &pass->scratch->lookahead;
    Range rows = fresh_rows(pass);
    int64_t size = dtype_size(source->dtype), bytes = pass_bytes(pass, source, rows.count);
    int64_t width = pass->column_sources.count * pass->depth, turns = pass->lines * ceil_div(width, BLEND_TURN);
    *lookahead = lookahead_in(pass->scratch->line_runs, COUNT_OF(pass->scratch->line_runs));
    if (bytes <= MAX_LEAD) {
        lookahead_add_bytes(lookahead, target->data + target_offset(pass) * dtype_size(target->dtype),
                            pass_bytes(pass, target, pass->rows.count));
        turns += pass->columns.count;
    }
    if (bytes > 0) {
        int64_t start = offset_of(source, pass->image, pass->channels.first, rows.first, 0) * size;
        lookahead_add_bytes(lookahead, source->data + start + min64(bytes + 2 * source->stride[H] * size, MAX_LEAD),
                            bytes);
    }
    lookahead_pace(lookahead, turns);
}

static void run_pass(Pass *pass) {
    const BilinearJob *job = pass->job;
    TapTable *taps = &pass->scratch->column_taps;
    pass->depth = job->channels_last ? pass->channels.count : 1;
    pass->lines = pass->channels.count / pass->depth * pass->rows.count;
    int64_t width = pass->depth * pass->lines, done = 0;
    look_ahead(pass);
    do {
        Range chunk = {pass->column_sources.first + done, min64(job->chunk_columns, pass->column_sources.count - done)};
        taps_cover(taps, &job->horizontal, pass->columns, chunk);
        float *pixels = blend_rows(pass, chunk);
        job->loops->blend(&(Blend){.dtype = ACL_FLOAT,
                                   .source = {pixels, width},
                                   .target = {pass->scratch->result, width},
                                   .runs = taps->runs,
                                   .weights = taps->weights,
                                   .targets = pass->columns.count,
                                   .width = width,
                                   .resume = done > 0,
                                   .lookahead = &pass->scratch->lookahead});
        done += chunk.count;
    } while (done < pass->column_sources.count);
    store_result(pass);
}

static void bilinear_task(void *context, int64_t task, int slot) {
    const BilinearJob *job = context;
    const int64_t *shape = job->target.shape;
    Pass pass = {.job = job, .scratch = (Scratch *)(job->scratch + slot * job->thread_bytes)};
    pass.columns = take_block(&task, shape[W], job->task_columns);
    pass.band = take_block(&task, shape[H], job->task_rows);
    Range channels = take_block(&task, shape[C], job->task_channels);
    pass.image = task;
    pass.band_sources = taps_sources(&job->vertical, pass.band);
    pass.column_sources = taps_sources(&job->horizontal, pass.columns);
    for (int64_t c = 0; c < channels.count; c += job->pass_channels) {
        pass.channels = (Range){channels.first + c, min64(job->pass_channels, channels.count - c)};
        for (int64_t row = 0; row < pass.band.count; row += job->pass_rows) {
            pass.rows = (Range){pass.band.first + row, min64(job->pass_rows, pass.band.count - row)};
            run_pass(&pass);
        }
    }
}

/* The most targets whose sources, as a rule, fit one chunk. Where they do not, the chunks follow each other. */
static int64_t targets_per_chunk(int64_t chunk, int64_t targets, int64_t sources) {
    if (sources <= chunk && targets <= chunk) return targets;
    return clamp64((int64_t)((double)(chunk - 2) * (double)targets / (double)sources) - 2, 1, chunk);
}

static void choose_blocks(BilinearJob *job) {
    const int64_t *from = job->source.shape, *to = job->target.shape, *stride = job->source.stride;
    job->channels_last = from[C] > 1 && from[W] > 1 && stride[C] < stride[W];
    int64_t depth = job->channels_last ? even_block(to[C], MAX_CHANNELS) : 1;
    int64_t lines = depth >= job->loops->lanes ? 1 : MAX_LINES;
    job->pass_rows = min64(lines, to[H]);
    job->pass_channels = job->channels_last ? depth : lines / job->pass_rows;
    job->dense =
        job->channels_last ? depth == from[C] && stride[C] == 1 && stride[W] == depth : stride[W] == 1 || from[W] == 1;

    job->chunk_columns = min64(BUFFER_FLOATS / (depth * lines), MAX_TAP_SOURCES);
    job->task_columns = even_block(to[W], targets_per_chunk(job->chunk_columns, to[W], from[W]));
    job->chunk_rows = job->dense ? MAX_TAP_SOURCES
                                 : min64(STAGED_FLOATS / (depth * min64(job->chunk_columns, from[W])), MAX_TAP_SOURCES);
    job->task_rows = min64(targets_per_chunk(job->chunk_rows, to[H], from[H]), lines == 1 ? BAND_ROWS / 8 : BAND_ROWS);
    int64_t plane_work = min64(job->task_rows * ceil_div(from[H], to[H]), 2 * STREAM_TASK_ELEMENTS) *
                         min64(job->task_columns * ceil_div(from[W], to[W]), 2 * STREAM_TASK_ELEMENTS);
    job->task_channels =
        job->channels_last ? depth : round_up(ceil_div(2 * STREAM_TASK_ELEMENTS, plane_work), job->pass_channels);
}

/* Returns the bytes that one thread needs from `start` on. */
static int64_t lay_out_scratch(const BilinearJob *job, uintptr_t start, Scratch *scratch) {
    int64_t depth = job->channels_last ? job->pass_channels : 1;
    int64_t lines = min64(job->pass_channels, job->target.shape[C]) / depth * job->pass_rows;
    int64_t rows = min64(job->chunk_rows, job->source.shape[H]),
            columns = min64(job->chunk_columns, job->source.shape[W]);
    uintptr_t cursor = start;
    scratch_take(&cursor, 1, sizeof *scratch);
    scratch->staged = scratch_take(&cursor, job->dense ? 0 : rows * columns * depth, sizeof(float));
    scratch->blended = scratch_take(&cursor, lines * blended_pitch(columns * depth), sizeof(float));
    scratch->turned = scratch_take(&cursor, lines > 1 ? lines * columns * depth : 0, sizeof(float));
    scratch->result = scratch_take(&cursor, lines * job->task_columns * depth, sizeof(float));
    scratch->row_taps = taps_take(&cursor, job->task_rows, rows);
    scratch->column_taps = taps_take(&cursor, job->task_columns, columns);
    return (int64_t)(cursor - start);
}

static void run_bilinear(Job *base, Launch *launch) {
    BilinearJob *job = (BilinearJob *)base;
    view_bind(&job->source);
    view_bind(&job->target);
    job->scratch = launch->scratch;
    for (int slot = 0; slot < job->threads; slot++) {
        char *own = job->scratch + slot * job->thread_bytes;
        lay_out_scratch(job, (uintptr_t)own, (Scratch *)own);
    }
    parallel_for(job->threads, job->tasks, bilinear_task, job);
}

Job *bilinear_job(const Planner *planner, const Bilinear *resizing) {
    BilinearJob job = {.job.run = run_bilinear,
                       .loops = ISA_CHOICE(blend_loops),
                       .vertical = resizing->vertical,
                       .horizontal = resizing->horizontal,
                       .source = resizing->source,
                       .target = resizing->target};
    choose_blocks(&job);
    const int64_t *shape = job.target.shape;
    job.tasks = shape[N] * ceil_div(shape[C], job.task_channels) * ceil_div(shape[H], job.task_rows) *
                ceil_div(shape[W], job.task_columns);
    bool is_small = view_count(&job.source) + view_count(&job.target) < STREAM_TASK_ELEMENTS;
    job.threads = is_small ? 1 : (int)min64(planner->threads, job.tasks);
    job.thread_bytes = lay_out_scratch(&job, 0, &(Scratch){0});
    job.job.scratch_bytes = job.threads * job.thread_bytes;
    return job_keep(planner, &job, sizeof job);
}
