/*
 * Rows are blended first, straight from the source where it is dense. Columns are then blended by the same kernel,
 * which needs something other than W in the lanes: a block of channels, or else a group of rows ("lines"), brought
 * there by a transposition.
 */
#include "kernels/resize/bilinear.h"

#include "kernels/engine/box.h"

enum { N, C, H, W };

/* The head of one thread's scratch memory, which its arrays follow. */
typedef struct {
    float *staged, *blended, *turned, *result;
    PlaceTable row_places, column_places;
} BilinearScratch;

typedef struct {
    Job job;
    const BlendLoops *loops;
    Bilinear resizing;
    BilinearBlocks blocks;
    int threads;
    int64_t thread_bytes;
    char *scratch;
} BilinearJob;

/* One pass through the buffers. */
typedef struct {
    const BilinearJob *job;
    BilinearScratch *scratch;
    int64_t image;
    Range channels;
    Stretch rows, columns;
    int64_t depth, planes, lines;     /* floats per pixel; and the rows of all planes */
    int64_t next_source, next_target; /* the offsets at which the next pass begins */
} Pass;

static int64_t offset_of(const View *view, const Pass *pass, int64_t row, int64_t column) {
    return pass->image * view->stride[N] + pass->channels.first * view->stride[C] + row * view->stride[H] +
           column * view->stride[W];
}

static BlendSide tensor_side(const View *view, int64_t offset, Range positions, int along, int across) {
    return (BlendSide){.data = view->data + offset * dtype_size(view->dtype),
                       .dtype = view->dtype,
                       .positions = positions,
                       .pitch = view->stride[along],
                       .plane_pitch = view->stride[across]};
}

/* Whole cache lines, so that no vector straddles two; but a short line is not worth the room. */
static int64_t blended_pitch(int64_t width) {
    return width < LINE_FLOATS ? width : round_up(width, LINE_FLOATS);
}

static BlendSide stage_rows(const Pass *pass, int64_t offset, Range rows, int64_t columns) {
    const View *source = &pass->job->resizing.source;
    int64_t width = columns * pass->depth;
    Box box = {0};
    box_add(&box, pass->planes, source->stride[C], rows.count * width);
    box_add(&box, rows.count, source->stride[H], width);
    box_add(&box, columns, source->stride[W], pass->depth);
    box_add(&box, pass->depth, source->stride[C], 1);
    if (rows.count > 0) box_load(&box, source, offset, pass->scratch->staged);
    return (BlendSide){.data = pass->scratch->staged,
                       .dtype = ACL_FLOAT,
                       .positions = rows,
                       .pitch = width,
                       .plane_pitch = rows.count * width};
}

/* What is to be asked for early: as many rows and columns as this pass has, from some offset in a tensor on. */
typedef struct {
    const View *view;
    int64_t offset, rows, columns;
} Wanted;

/* Follows rows that have no gaps, at the pace that ends them with the blend. */
static void run_blend(const Pass *pass, Blend *blend, Wanted wanted) {
    const View *view = wanted.view;
    const BlendLoops *loops = pass->job->loops;
    bool backward = pass->job->resizing.vertical.backward;
    int64_t size = dtype_size(view->dtype), run_bytes = wanted.columns * pass->depth * size;
    Prefetching *stream = &blend->stream;
    *stream = (Prefetching){.next = (uintptr_t)view->data + (uintptr_t)(wanted.offset * size), .run_end = UINTPTR_MAX};
    if (view->stride[view->shape[W] > 1 ? W : H] == pass->depth) {
        int64_t resized = backward ? blend->source.positions.count : blend->target.positions.count;
        int64_t vectors = max64(blend->planes * resized * ceil_div(blend->width, loops->lanes), 1);
        stream->pace = min64(ceil_div(pass->planes * wanted.rows * run_bytes, vectors), 4 * (int64_t)loops->lanes);
        stream->run_bytes = run_bytes;
        stream->pitch = view->stride[H] * size;
        if (wanted.columns < view->shape[W]) stream->run_end = stream->next + (uintptr_t)run_bytes;
    }
    (backward ? loops->backward : loops->forward)(blend);
}

static void blend_row_stretch(const Pass *pass, const Stretch *rows, Range columns) {
    const BilinearJob *job = pass->job;
    const View *source = &job->resizing.source;
    int64_t width = columns.count * pass->depth, pitch = blended_pitch(width);
    int64_t offset = offset_of(source, pass, rows->sources.first, columns.first);
    bool has_gaps = job->blocks.reads_source && job->blocks.deep && source->stride[W] != pass->depth;
    Blend blend = {.source = job->blocks.reads_source ? tensor_side(source, offset, rows->sources, H, has_gaps ? W : C)
                                                      : stage_rows(pass, offset, rows->sources, columns.count),
                   .target = {pass->scratch->blended + (rows->targets.first - pass->rows.targets.first) * pitch,
                              ACL_FLOAT, rows->targets, pitch,
                              has_gaps ? pass->depth : pass->rows.targets.count * pitch},
                   .places = places_of(&pass->scratch->row_places, &job->resizing.vertical, rows),
                   .planes = has_gaps ? columns.count : pass->planes,
                   .width = has_gaps ? pass->depth : width,
                   .resumed = rows->resumed};
    bool is_last = range_end(rows->sources) == range_end(pass->rows.sources);
    bool skips_rows = !job->resizing.vertical.backward && rows->sources.count > 2 * rows->targets.count;
    int64_t next = is_last ? pass->next_source : offset + rows->sources.count * source->stride[H];
    run_blend(pass, &blend, (Wanted){source, next, skips_rows ? 0 : rows->sources.count, columns.count});
}

/* Returns the pixels after blending the rows: as [line][column][depth], or if turned, as [column][depth][line]. */
static BlendSide blend_rows(const Pass *pass, Range columns) {
    const BilinearJob *job = pass->job;
    BilinearScratch *scratch = pass->scratch;
    int64_t width = columns.count * pass->depth;
    if (columns.count == 0)
        return (BlendSide){
            .data = scratch->blended, .dtype = ACL_FLOAT, .positions = columns, .pitch = 0, .plane_pitch = 0};
    Stretch rows = first_stretch(&job->resizing.vertical, &pass->rows, job->blocks.source_rows);
    do blend_row_stretch(pass, &rows, columns);
    while (next_stretch(&job->resizing.vertical, &pass->rows, job->blocks.source_rows, &rows));
    if (!job->blocks.turns)
        return (BlendSide){.data = scratch->blended,
                           .dtype = ACL_FLOAT,
                           .positions = columns,
                           .pitch = pass->depth,
                           .plane_pitch = blended_pitch(width)};
    move_loops()->load(&(Move){.tensor = scratch->blended,
                               .floats = scratch->turned,
                               .dtype = ACL_FLOAT,
                               .planes = {1, 0, 0},
                               .rows = {width, 1, pass->lines},
                               .columns = {pass->lines, blended_pitch(width), 1}});
    return (BlendSide){.data = scratch->turned,
                       .dtype = ACL_FLOAT,
                       .positions = columns,
                       .pitch = pass->depth * pass->lines,
                       .plane_pitch = 0};
}

/* The result is laid out as the blended pixels are. */
static BlendSide result_side(const Pass *pass, Range columns) {
    bool turns = pass->job->blocks.turns;
    int64_t pitch = turns ? pass->depth * pass->lines : pass->depth;
    float *first = pass->scratch->result + (columns.first - pass->columns.targets.first) * pitch;
    return (BlendSide){.data = first,
                       .dtype = ACL_FLOAT,
                       .positions = columns,
                       .pitch = pitch,
                       .plane_pitch = turns ? 1 : pass->columns.targets.count * pitch};
}

static void store_result(const Pass *pass) {
    const View *target = &pass->job->resizing.target;
    Range rows = pass->rows.targets, columns = pass->columns.targets;
    BlendSide result = result_side(pass, columns);
    Box box = {0};
    box_add(&box, pass->planes, target->stride[C], rows.count * result.plane_pitch);
    box_add(&box, rows.count, target->stride[H], result.plane_pitch);
    box_add(&box, columns.count, target->stride[W], result.pitch);
    box_add(&box, pass->depth, target->stride[C], result.pitch / pass->depth);
    box_store(&box, target, offset_of(target, pass, rows.first, columns.first), result.data);
}

static void run_pass(const Pass *pass) {
    const BilinearJob *job = pass->job;
    const BilinearAxis *axis = &job->resizing.horizontal;
    const View *target = &job->resizing.target;
    int64_t most = job->blocks.source_columns;
    /* A sum that is to be resumed must not be rounded, so it waits in the buffer. */
    bool is_direct = job->blocks.writes_target && (!axis->backward || pass->columns.sources.count <= most);
    Stretch columns = first_stretch(axis, &pass->columns, most);
    do {
        int64_t offset = offset_of(target, pass, pass->rows.targets.first, columns.targets.first);
        Blend blend = {.source = blend_rows(pass, columns.sources),
                       .target = is_direct ? tensor_side(target, offset, columns.targets, W, H)
                                           : result_side(pass, columns.targets),
                       .places = places_of(&pass->scratch->column_places, axis, &columns),
                       .planes = job->blocks.turns ? 1 : pass->lines,
                       .width = job->blocks.turns ? pass->depth * pass->lines : pass->depth,
                       .resumed = columns.resumed};
        run_blend(
            pass, &blend,
            (Wanted){target, is_direct ? pass->next_target : offset, pass->rows.targets.count, columns.targets.count});
    } while (next_stretch(axis, &pass->columns, most, &columns));
    if (!is_direct) store_result(pass);
}

/* Passes follow the source's memory. */
static Pass pass_at(const BilinearJob *job, int64_t index, BilinearScratch *scratch) {
    const BilinearBlocks *blocks = &job->blocks;
    const int64_t *shape = job->resizing.target.shape;
    bool channels_are_inner = blocks->deep && blocks->reads_source;
    Pass pass = {.job = job, .scratch = scratch};
    if (channels_are_inner) pass.channels = take_block(&index, shape[C], blocks->channels);
    pass.columns = whole_stretch(&job->resizing.horizontal, take_block(&index, shape[W], blocks->columns));
    pass.rows = whole_stretch(&job->resizing.vertical, take_block(&index, shape[H], blocks->rows));
    if (!channels_are_inner) pass.channels = take_block(&index, shape[C], blocks->channels);
    pass.image = index;
    pass.depth = blocks->deep ? pass.channels.count : 1;
    pass.planes = blocks->deep ? 1 : pass.channels.count;
    pass.lines = pass.planes * pass.rows.targets.count;
    return pass;
}

static void bilinear_task(void *context, int64_t task, int slot) {
    const BilinearJob *job = context;
    BilinearScratch *scratch = (BilinearScratch *)(job->scratch + slot * job->thread_bytes);
    int64_t index = task * job->blocks.task_passes, end = min64(index + job->blocks.task_passes, job->blocks.passes);
    for (Pass next = pass_at(job, index, scratch); index < end;) {
        Pass pass = next;
        if (++index < job->blocks.passes) next = pass_at(job, index, scratch);
        pass.next_source = offset_of(&job->resizing.source, &next, next.rows.sources.first, next.columns.sources.first);
        pass.next_target = offset_of(&job->resizing.target, &next, next.rows.targets.first, next.columns.targets.first);
        run_pass(&pass);
    }
}

/* Returns the bytes that one thread needs from `start` on. */
static int64_t lay_out_scratch(const BilinearJob *job, uintptr_t start, BilinearScratch *scratch) {
    const BilinearBlocks *blocks = &job->blocks;
    int64_t depth = blocks->deep ? blocks->channels : 1, lines = blocks->channels / depth * blocks->rows;
    int64_t width = blocks->source_columns * depth;
    uintptr_t cursor = start;
    scratch_take(&cursor, 1, sizeof *scratch);
    *scratch = (BilinearScratch){0};
    int64_t staged = blocks->reads_source ? 0 : blocks->channels * blocks->source_rows * blocks->source_columns;
    scratch->staged = scratch_take(&cursor, staged, sizeof(float));
    scratch->blended = scratch_take(&cursor, lines * blended_pitch(width), sizeof(float));
    scratch->turned = scratch_take(&cursor, blocks->turns ? lines * width : 0, sizeof(float));
    scratch->result = scratch_take(&cursor, lines * blocks->columns * depth, sizeof(float));
    scratch->row_places.places =
        scratch_take(&cursor, min64(job->resizing.vertical.resized, MAX_PLACES), sizeof(Place));
    scratch->column_places.places =
        scratch_take(&cursor, min64(job->resizing.horizontal.resized, MAX_PLACES), sizeof(Place));
    return (int64_t)(cursor - start);
}

static int64_t task_count(const BilinearJob *job) {
    return ceil_div(job->blocks.passes, job->blocks.task_passes);
}

static void run_bilinear(Job *base, Launch *launch) {
    (void)launch;
    BilinearJob *job = (BilinearJob *)base;
    BIND_VIEWS(&job->resizing.source, &job->resizing.target);
    job->scratch = base->scratch;
    for (int slot = 0; slot < job->threads; slot++) {
        char *own = job->scratch + slot * job->thread_bytes;
        lay_out_scratch(job, (uintptr_t)own, (BilinearScratch *)own);
    }
    parallel_for(job->threads, task_count(job), bilinear_task, job);
}

Job *bilinear_job(const Planner *planner, const Bilinear *resizing) {
    BilinearJob job = {.job.run = run_bilinear, .loops = ISA_CHOICE(blend_loops), .resizing = *resizing};
    job.blocks = choose_bilinear_blocks(resizing, job.loops->lanes);
    job.threads = (int)min64(planner->threads, task_count(&job));
    job.thread_bytes = lay_out_scratch(&job, 0, &(BilinearScratch){0});
    job.job.scratch_bytes = job.threads * job.thread_bytes;
    return job_keep(planner, &job, sizeof job);
}
