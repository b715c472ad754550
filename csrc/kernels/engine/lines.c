#include "kernels/engine/lines.h"

#include "kernels/engine/bundles.h"
#include "kernels/engine/fold.h"
#include "kernels/engine/move.h"

enum { MAX_OPERANDS = MAX_LINE_INPUTS + MAX_LINE_OUTPUTS };

/* A block of this many elements stays in the first cache from its staging to its storing. */
enum { BLOCK_ELEMENTS = 4096 };

/* To use whole cache lines, lines that lie across the memory are staged so many at once, or twice that in bundles. */
enum { LINES_ACROSS = LINE_FLOATS };

typedef struct {
    View view;
    int64_t length, pitch;
    aclDataType dtype;
    bool has_view, shared, direct;
} Placed;

typedef struct {
    Job job;
    LineLoop *loop;
    const void *settings;
    int threads;
    int64_t count, block_lines, task_lines, scratch_values;
    int64_t bundle_lines; /* 1 unless the lines go in bundles */
    bool prefetches;
    Placed operands[MAX_OPERANDS]; /* the inputs, and from MAX_LINE_INPUTS on the outputs */
} LinesJob;

typedef struct {
    void *stages[MAX_OPERANDS], *own;
} LineBuffers;

static uintptr_t lay_out(const LinesJob *job, uintptr_t cursor, LineBuffers *slot) {
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const Placed *operand = &job->operands[i];
        int64_t values = operand->direct ? 0 : operand->length * (operand->shared ? 1 : job->block_lines);
        slot->stages[i] = scratch_take(&cursor, values, (size_t)dtype_size(working_dtype(operand->dtype)));
    }
    slot->own = scratch_take(&cursor, job->scratch_values, sizeof(Value));
    return cursor;
}

static Rows rows_of(const LinesJob *job, const Placed *operand, Range own, void *stage) {
    if (!operand->direct) return (Rows){stage, operand->shared ? 0 : operand->length * job->bundle_lines};
    return (Rows){operand->view.data + own.first * operand->pitch * dtype_size(operand->dtype),
                  operand->shared ? 0 : operand->pitch};
}

static Range output_lines(const Placed *output, Range lines) {
    return output->shared ? (Range){lines.first / SHARING_LINES, 1} : lines;
}

static bool lies_across(const Placed *operand) {
    const View *view = &operand->view;
    return view->rank > 1 && view->stride[view->rank - 2] < view->stride[view->rank - 1];
}

static bool is_bundled(const LinesJob *job, const Placed *operand) {
    return job->bundle_lines > 1 && operand->has_view && !operand->shared;
}

static void load_input(const LinesJob *job, const Placed *input, Range own, void *stage) {
    if (is_bundled(job, input))
        bundles_load(&input->view, input->length, own, stage);
    else if (!input->direct)
        span_load_as(&input->view, own.first * input->length, own.count * input->length, input->dtype, stage);
}

static void store_output(const LinesJob *job, const Placed *output, Range own, void *stage) {
    if (!output->has_view || output->direct) return;
    if (output->dtype != output->view.dtype)
        values_narrow(stage, round_up(own.count, job->bundle_lines) * output->length, output->dtype);
    if (is_bundled(job, output))
        bundles_store(&output->view, output->length, own, stage);
    else
        span_store_from(&output->view, own.first * output->length, own.count * output->length, output->dtype, stage);
}

/* The hardware cannot foresee the many short runs of lines that lie across the memory. */
static void prefetch_next_block(const LinesJob *job, Range lines) {
    Range next = {range_end(lines), min64(job->block_lines, job->count - range_end(lines))};
    for (const Placed *operand = job->operands; operand < job->operands + MAX_OPERANDS; operand++)
        if (is_bundled(job, operand) && lies_across(operand)) bundles_prefetch(&operand->view, operand->length, next);
}

static void run_block(const LinesJob *job, const LineBuffers *slot, Range lines, bool is_first) {
    LineBlock block = {.settings = job->settings,
                       .lines = {lines.first, ceil_div(lines.count, job->bundle_lines)},
                       .length = job->operands->length * job->bundle_lines,
                       .in_bundles = job->bundle_lines > 1,
                       .scratch = slot->own,
                       .is_first = is_first};
    for (int i = 0; i < MAX_LINE_INPUTS && job->operands[i].length; i++) {
        Range own = job->operands[i].shared ? (Range){0, is_first} : lines;
        load_input(job, &job->operands[i], own, slot->stages[i]);
        block.in[i] = rows_of(job, &job->operands[i], own, slot->stages[i]);
    }
    for (int i = MAX_LINE_INPUTS; i < MAX_OPERANDS && job->operands[i].length; i++)
        block.out[i - MAX_LINE_INPUTS] =
            rows_of(job, &job->operands[i], output_lines(&job->operands[i], lines), slot->stages[i]);
    if (job->prefetches) prefetch_next_block(job, lines);
    job->loop(&block);
    for (int i = MAX_LINE_INPUTS; i < MAX_OPERANDS; i++)
        store_output(job, &job->operands[i], output_lines(&job->operands[i], lines), slot->stages[i]);
}

static void lines_task(void *context, int64_t task, int slot_number) {
    const LinesJob *job = context;
    LineBuffers slot;
    lay_out(job, job_slot(&job->job, slot_number), &slot);
    Range lines = take_block(&task, job->count, job->task_lines);
    for (int64_t first = lines.first; first < range_end(lines); first += job->block_lines)
        run_block(job, &slot, (Range){first, min64(job->block_lines, range_end(lines) - first)}, first == lines.first);
}

static void run_lines(Job *base, Launch *launch) {
    (void)launch;
    LinesJob *job = (LinesJob *)base;
    for (int i = 0; i < MAX_OPERANDS; i++) view_bind(&job->operands[i].view);
    parallel_for(job->threads, ceil_div(job->count, job->task_lines), lines_task, job);
}

static Placed place(const LineOperand *operand) {
    Placed placed = {.length = operand->length, .dtype = operand->dtype, .shared = operand->shared};
    if (!operand->view || !operand->length) return placed;
    placed.has_view = true;
    placed.view = *operand->view;
    View *view = &placed.view;
    views_merge_axes(view, 1);
    bool has_rows = view->rank == 2 && view->shape[1] == operand->length;
    placed.pitch = has_rows ? view->stride[0] : operand->length;
    placed.direct = operand->as_it_lies || ((view->rank == 1 || has_rows) && view->stride[view->rank - 1] == 1 &&
                                            view->dtype == operand->dtype && view->dtype == working_dtype(view->dtype));
    return placed;
}

static bool suits_bundles(const Placed *operand, bool is_input) {
    if (!operand->has_view || (operand->shared && is_input)) return true;
    bool needs_rounding = is_input && operand->dtype != ACL_FLOAT && operand->dtype != operand->view.dtype;
    return !operand->shared && !needs_rounding && set_has(FLOAT_DTYPES, operand->dtype) &&
           can_bundle(&operand->view, operand->length);
}

/* A bundle's sums are single chunks of the fold engine, which a loop can finish in FLOAT. */
static void use_bundles_if_quicker(LinesJob *job) {
    int64_t lanes = move_loops()->lanes, length = job->operands->length;
    bool is_quicker = length < 2 * lanes || lies_across(job->operands);
    if (!is_quicker || length > FOLD_CHUNK || job->count < lanes / 2) return;
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (!suits_bundles(&job->operands[i], i < MAX_LINE_INPUTS)) return;
    job->bundle_lines = lanes;
    job->prefetches = job->count * length >= COLD_ELEMENTS;
    for (int i = 0; i < MAX_OPERANDS; i++) job->operands[i].direct &= job->operands[i].shared;
}

static void choose_blocks(LinesJob *job, int64_t lines_at_once) {
    int64_t longest = 1, fewest_lines = clamp64(job->count / job->threads, 1, max64(lines_at_once, 1));
    for (const Placed *operand = job->operands; operand < job->operands + MAX_OPERANDS; operand++) {
        longest = max64(longest, operand->length);
        bool shares_cache_lines =
            lies_across(operand) && operand->length <= operand->view.shape[operand->view.rank - 1];
        if (shares_cache_lines) fewest_lines = LINES_ACROSS * (job->bundle_lines > 1 ? 2 : 1);
    }
    job->block_lines = max64(BLOCK_ELEMENTS / longest, fewest_lines);
    for (int i = MAX_LINE_INPUTS; i < MAX_OPERANDS; i++)
        if (job->operands[i].shared) job->block_lines = SHARING_LINES;
    job->block_lines = round_up(min64(job->block_lines, job->count), job->bundle_lines);
    job->task_lines = job->block_lines * ceil_div(STREAM_TASK_ELEMENTS, job->block_lines * longest);
    job->threads = (int)min64(job->threads, ceil_div(job->count, job->task_lines));
    LineBuffers slot;
    job_reserve_slots(&job->job, job->threads, lay_out(job, 0, &slot));
}

Job *lines_job(const Planner *planner, const Lines *lines) {
    assert(lines->loop && lines->count > 0 && lines->inputs->length > 0);
    LinesJob job = {.job.run = run_lines,
                    .loop = lines->loop,
                    .threads = planner->threads,
                    .count = lines->count,
                    .scratch_values = lines->scratch_values,
                    .bundle_lines = 1};
    if (lines->settings && !(job.settings = arena_copy(planner->arena, lines->settings, lines->settings_size)))
        return NULL;
    for (int i = 0; i < MAX_OPERANDS; i++)
        job.operands[i] = place(i < MAX_LINE_INPUTS ? &lines->inputs[i] : &lines->outputs[i - MAX_LINE_INPUTS]);
    if (lines->takes_bundles) use_bundles_if_quicker(&job);
    choose_blocks(&job, lines->lines_at_once);
    return job_keep(planner, &job, sizeof job);
}
