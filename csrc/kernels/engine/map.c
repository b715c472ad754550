#include "kernels/engine/map.h"

#include "kernels/engine/sweep.h"

enum { MAX_OPERANDS = MAX_MAP_OUTPUTS + MAX_MAP_INPUTS };

/* An operand that a loop cannot use where it lies is staged: it passes through a buffer of this size on the stack. */
enum { STAGE_BYTES = MAX_VALUES * sizeof(float) };

/* Rows shorter than this are better joined in the buffers, unless that could be spared altogether. */
enum { SHORT_ROW = 16 };

typedef struct {
    bool staged;
    bool constant; /* it has the working dtype, and is never rounded */
    bool repeats;  /* the loop gets one value per row */
} Handling;

/* The operands are the outputs and then the inputs, as equally shaped views with sorted and merged axes. */
typedef struct {
    Job job;
    MapLoop *loop;
    int variant, threads, output_count, operand_count;
    aclDataType dtype, loop_dtype;
    bool joins_rows; /* every operand is staged whole, so a chunk's rows follow each other as one */
    Sweep sweep;
    Handling handling[MAX_OPERANDS];
    Value constants[MAX_MAP_INPUTS];
    View views[];
} MapJob;

/* The gap keeps the buffers from competing for the same cache sets. */
typedef struct {
    _Alignas(64) char values[STAGE_BYTES], gap[320];
} Stage;

static Rows stage_input(const MapJob *job, int operand, Rectangle part, Stage *stage) {
    aclDataType dtype = job->views[operand].dtype;
    bool repeats_a_row = part.row_stride == 0 && !job->joins_rows;
    if (repeats_a_row) part.rows = 1;
    if (job->handling[operand].repeats) part.columns = 1;
    values_load_as(part, dtype, job->handling[operand].constant ? dtype : job->dtype, stage->values);
    return (Rows){stage->values, repeats_a_row ? 0 : part.columns};
}

static void store_output(const MapJob *job, aclDataType dtype, Rectangle part, Stage *stage) {
    if (dtype != job->dtype) values_narrow(stage->values, part.rows * part.columns, job->dtype);
    values_store_from(part, dtype, job->dtype, stage->values);
}

static void run_chunk(const void *context, Patch patch) {
    const MapJob *job = context;
    Stage stages[MAX_OPERANDS];
    Rectangle parts[MAX_MAP_OUTPUTS] = {{0}};
    Chunk chunk;
    for (int i = 0; i < job->output_count; i++) {
        Rectangle part = parts[i] = patch_in(&job->views[i], patch);
        chunk.out[i] =
            job->handling[i].staged ? (Rows){stages[i].values, part.columns} : (Rows){part.data, part.row_stride};
    }
    for (int i = job->output_count, input = 0; i < job->operand_count; i++, input++) {
        Rectangle part = patch_in(&job->views[i], patch);
        chunk.in[input] =
            job->handling[i].staged ? stage_input(job, i, part, &stages[i]) : (Rows){part.data, part.row_stride};
        chunk.repeats[input] = job->handling[i].repeats;
    }
    chunk.dtype = job->loop_dtype;
    chunk.variant = job->variant;
    chunk.rows = job->joins_rows ? 1 : parts->rows;
    chunk.columns = job->joins_rows ? parts->rows * parts->columns : parts->columns;
    job->loop(&chunk);
    for (int i = 0; i < job->output_count; i++)
        if (job->handling[i].staged) store_output(job, job->views[i].dtype, parts[i], &stages[i]);
}

static void map_task(void *context, int64_t task, int slot) {
    (void)slot;
    const MapJob *job = context;
    sweep_task(&job->sweep, job->views, task, run_chunk, job);
}

static void run_map(Job *base, Launch *launch) {
    (void)launch;
    MapJob *job = (MapJob *)base;
    for (int i = 0; i < job->operand_count; i++) view_bind(&job->views[i]);
    parallel_for(job->threads, job->sweep.tasks, map_task, job);
}

static void set_views(MapJob *job, const Map *map) {
    for (int i = 0; i < map->output_count; i++) job->views[i] = *map->outputs[i];
    for (int i = 0, operand = map->output_count; i < map->input_count; i++, operand++) {
        const View *tensor = map->inputs[i].tensor;
        job->handling[operand].constant = !tensor;
        job->constants[i] = map->inputs[i].constant;
        job->views[operand] =
            tensor ? *tensor : (View){.data = (char *)&job->constants[i], .dtype = working_dtype(map->dtype)};
    }
    for (int i = map->output_count; i < job->operand_count; i++) view_broadcast(&job->views[i], map->outputs[0]);
}

/* Decides how a loop over `dtype` gets each operand, and returns whether a chunk may then be a whole task. */
static bool choose_handling(MapJob *job, aclDataType dtype, unsigned takes) {
    bool all_direct = true;
    for (int i = 0; i < job->operand_count; i++) {
        const View *view = &job->views[i];
        Handling *handling = &job->handling[i];
        int64_t step = view->stride[view->rank - 1];
        handling->repeats = step == 0 && (takes & TAKES_REPEATS);
        aclDataType taken = handling->repeats ? working_dtype(dtype) : dtype;
        handling->staged =
            !(step == 1 || handling->repeats) || view->dtype != taken || (taken != job->dtype && !handling->constant);
        /* Such rows are so few in a chunk that a value for each fits a buffer. */
        bool is_few_values =
            handling->repeats && view->shape[view->rank - 1] >= STREAM_TASK_ELEMENTS / (MAX_VALUES / 2);
        all_direct &= !handling->staged || is_few_values;
    }
    job->loop_dtype = dtype;
    return all_direct;
}

/* Returns the most elements that a chunk may have. */
static int64_t choose_staging(MapJob *job, const Map *map) {
    bool has_own_form = (map->takes & TAKES_16_BITS) && set_has(FLOAT_DTYPES, map->dtype);
    if (has_own_form && choose_handling(job, map->dtype, map->takes)) return STREAM_TASK_ELEMENTS;
    if (choose_handling(job, working_dtype(map->dtype), map->takes)) return STREAM_TASK_ELEMENTS;
    bool has_wide_values = job->loop_dtype != ACL_FLOAT;
    job->joins_rows = job->views->rank > 1 && job->views->shape[job->views->rank - 1] < SHORT_ROW;
    for (int i = 0; i < job->operand_count; i++) {
        has_wide_values |= job->views[i].dtype != ACL_BOOL && working_dtype(job->views[i].dtype) != ACL_FLOAT;
        if (job->joins_rows) job->handling[i] = (Handling){.staged = true, .constant = job->handling[i].constant};
    }
    return has_wide_values ? MAX_VALUES / 2 : MAX_VALUES;
}

Job *map_job(const Planner *planner, const Map *map) {
    int operand_count = map->output_count + map->input_count;
    MapJob *job = arena_allocate(planner->arena, sizeof *job + (size_t)operand_count * sizeof(View));
    if (!job) return NULL;
    *job = (MapJob){.job.run = run_map,
                    .loop = map->loop,
                    .variant = map->variant,
                    .threads = planner->threads,
                    .output_count = map->output_count,
                    .operand_count = operand_count,
                    .dtype = map->dtype};
    set_views(job, map);
    bool in_tiles = sweep_order(job->views, operand_count);
    job->sweep = sweep_plan(job->views, in_tiles, choose_staging(job, map));
    return &job->job;
}
