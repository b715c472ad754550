#include "kernels/engine/row_blocks.h"

/* A few FLOAT temporaries of this size fit the second cache of any current CPU. */
enum { BLOCK_ELEMENTS = 1 << 14 };

/* A thread's plan takes about as long to make as a block takes to run. */
enum { FEWEST_BLOCKS_PER_THREAD = 2 };

static int64_t rows_per_block(int64_t row_elements) {
    return max64(BLOCK_ELEMENTS / max64(row_elements, 1), 1);
}

bool needs_row_blocks(int64_t rows, int64_t row_elements) {
    return rows > rows_per_block(row_elements);
}

/* `position` counts the places on the axes up to and with the split one. */
static void run_plan(const RowBlocks *job, BlockPlan *plan, int64_t block, int64_t position) {
    if (block >= plan->failed_block) return;
    for (BlockAddress *address = plan->addresses; address; address = address->next)
        address->data =
            address->starts.data + view_offset(&address->starts, position) * dtype_size(address->starts.dtype);
    plan->first_row = position * view_count_axes(&job->rows, job->split + 1, job->rows.rank);
    Launch launch;
    launch.bad_index.indices = NULL, launch.bad_data.text[0] = 0, launch.skip_past = NULL;
    chain_run(&plan->chain, &launch);
    if (!launch_has_failed(&launch)) return;
    plan->launch = launch;
    plan->failed_block = block;
}

/*
 * The split axis is the slowest in the order of the blocks. So an operand that repeats along the axes before it, as the
 * second set of points does in a table of distances, stays in the cache too.
 */
static void run_block(void *context, int64_t block, int slot) {
    RowBlocks *job = context;
    int64_t outers = view_count_axes(&job->rows, 0, job->split), extent = job->rows.shape[job->split];
    int64_t first = block / outers * job->plans->extent, position = block % outers * extent + first;
    bool is_short = extent - first < job->plans->extent;
    run_plan(job, &job->plans[is_short ? job->threads + slot : slot], block, position);
}

/* These go in the order of their rows, so that the live ones come first. A short one is run row by row. */
static void run_live_block(void *context, int64_t block, int slot) {
    RowBlocks *job = context;
    int64_t outer = block, extent = job->rows.shape[job->split];
    Range rows = take_block(&outer, extent, job->plans->extent);
    rows = range_overlap((Range){outer * extent + rows.first, rows.count}, (Range){0, *(int64_t *)job->live.data});
    bool is_short = rows.count < job->plans->extent;
    for (int64_t row = 0; row < (is_short ? rows.count : 1); row++)
        run_plan(job, &job->plans[is_short ? job->threads + slot : slot], block, rows.first + row);
}

static void run_live_blocks(RowBlocks *job) {
    view_bind(&job->live);
    int64_t live = *(int64_t *)job->live.data, extent = job->rows.shape[job->split], rows = job->plans->extent;
    parallel_for(job->threads, live / extent * ceil_div(extent, rows) + ceil_div(live % extent, rows), run_live_block,
                 job);
}

static void run_row_blocks(Job *base, Launch *launch) {
    RowBlocks *job = (RowBlocks *)base;
    BlockPlan *end = job->plans + job->plan_count, *first_to_fail = job->plans;
    for (BlockPlan *plan = job->plans; plan < end; plan++) {
        plan->chain.temporaries = (char *)job_slot(base, (int)(plan - job->plans) % job->threads);
        plan->failed_block = job->blocks;
        for (BlockAddress *address = plan->addresses; address; address = address->next) view_bind(&address->starts);
    }
    job->live.origin ? run_live_blocks(job) : parallel_for(job->threads, job->blocks, run_block, job);
    for (BlockPlan *plan = job->plans; plan < end; plan++)
        if (plan->failed_block < first_to_fail->failed_block) first_to_fail = plan;
    if (first_to_fail->failed_block == job->blocks) return;
    launch->bad_index = first_to_fail->launch.bad_index;
    launch->bad_data = first_to_fail->launch.bad_data;
}

/* `shape` has all but the job and the plans. There are none for short blocks if `short_extent` is 0. */
static RowBlocks *with_plans(const Planner *planner, const RowBlocks *shape, int64_t extent, int64_t short_extent) {
    int plan_count = short_extent ? 2 * shape->threads : shape->threads;
    RowBlocks *job = arena_allocate(planner->arena, sizeof *job + (size_t)plan_count * sizeof *job->plans);
    if (!job) return NULL;
    *job = *shape;
    job->job.run = run_row_blocks;
    job->blocks = view_count_axes(&job->rows, 0, job->split) * ceil_div(job->rows.shape[job->split], extent);
    job->plan_count = plan_count;
    for (int i = 0; i < plan_count; i++)
        job->plans[i] = (BlockPlan){.extent = i < job->threads ? extent : short_extent};
    return job;
}

static int threads_for(const Planner *planner, int64_t blocks, int64_t row_elements) {
    /* A few very long rows are better shared out within each job. */
    bool shares_jobs = blocks < FEWEST_BLOCKS_PER_THREAD * planner->threads && row_elements > 2 * STREAM_TASK_ELEMENTS;
    return shares_jobs ? 1 : (int)min64(planner->threads, ceil_div(blocks, FEWEST_BLOCKS_PER_THREAD));
}

RowBlocks *row_blocks_begin(const Planner *planner, const View *rows, int64_t row_elements) {
    assert(needs_row_blocks(view_count(rows), row_elements));
    int split = rows->rank - 1;
    int64_t room = rows_per_block(row_elements);
    for (; rows->shape[split] <= room; split--) room /= rows->shape[split];
    int64_t extent = even_block(rows->shape[split], room);
    int64_t blocks = view_count_axes(rows, 0, split) * ceil_div(rows->shape[split], extent);
    RowBlocks shape = {.rows = *rows, .split = split, .threads = threads_for(planner, blocks, row_elements)};
    return with_plans(planner, &shape, extent, rows->shape[split] % extent);
}

RowBlocks *row_blocks_of_live_rows(const Planner *planner, const View *rows, int64_t row_elements, const View *live) {
    int64_t extent = even_block(rows->shape[rows->rank - 1], rows_per_block(row_elements));
    int threads = threads_for(planner, ceil_div(view_count(rows), rows_per_block(row_elements)), row_elements);
    return with_plans(planner, &(RowBlocks){.rows = *rows, .split = rows->rank - 1, .threads = threads, .live = *live},
                      extent, extent > 1);
}

RowBlocks *row_blocks_in_turn(const Planner *planner, int64_t count) {
    return with_plans(planner, &(RowBlocks){.rows = {.rank = 1, .shape = {count}}, .threads = 1}, 1, 0);
}

Job *row_blocks_finish(RowBlocks *blocks) {
    int64_t bytes = 0;
    for (int i = 0; i < blocks->plan_count; i++) bytes = max64(bytes, chain_bytes(&blocks->plans[i].chain));
    /* Loops prefetch past the end of what they read. That must not take cache lines away from the next thread. */
    if (bytes > 0 && blocks->threads > 1) bytes += BLOCK_ELEMENTS * (int64_t)sizeof(float);
    job_reserve_slots(&blocks->job, blocks->threads, (uintptr_t)round_up(bytes, SCRATCH_ALIGNMENT));
    return &blocks->job;
}

bool row_blocks_narrow(const RowBlocks *blocks, BlockPlan *plan, Arena *arena, View *view) {
    assert(view->rank >= blocks->rows.rank);
    BlockAddress *address = arena_allocate(arena, sizeof *address);
    if (!address) return false;
    *address = (BlockAddress){.starts = view_axes(view, 0, blocks->split + 1), .next = plan->addresses};
    plan->addresses = address;
    for (int axis = 0; axis <= blocks->split; axis++) {
        assert(view->shape[axis] == 1 || view->shape[axis] == blocks->rows.shape[axis]);
        address->starts.shape[axis] = blocks->rows.shape[axis];
        if (view->shape[axis] == 1)
            address->starts.stride[axis] = 0;
        else
            view_slice(view, axis, 0, axis < blocks->split ? 1 : plan->extent);
    }
    view->origin = &address->data;
    view->offset = 0;
    return true;
}
