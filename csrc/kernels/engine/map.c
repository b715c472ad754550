#include "kernels/engine/map.h"

#include "kernels/engine/sweep.h"

enum { MAX_OPERANDS = MAX_MAP_OUTPUTS + MAX_MAP_INPUTS };

/* An operand that a loop cannot use where it lies is staged: it passes through a buffer of this size on the stack. */
enum { STAGE_BYTES = MAX_VALUES * sizeof(float) };

/* Rows shorter than this are better joined in the buffers, unless that could be spared altogether. */
enum { SHORT_ROW = 16 };

typedef struct {
    bool staged;
    bool as_it_lies; /* the loop converts it itself */
    bool constant;   /* it has the working dtype, and is never rounded */
    bool repeats;    /* the loop gets one value per row */
} Handling;

/* How the operands reach the loop. */
typedef struct {
    aclDataType dtype;
    bool gives_floats;
    bool joins_rows; /* every operand is staged whole, so a chunk's rows follow each other as one */
    Handling handling[MAX_OPERANDS];
} Route;

/* The operands are the outputs and then the inputs, as equally shaped views with sorted and merged axes. */
typedef struct {
    Job job;
    MapLoop *loop;
    int variant, threads, output_count, operand_count;
    aclDataType dtype;
    Sweep sweep;
    bool has_ends; /* the columns after a row's last whole group take a route of their own */
    Route route, route_of_ends;
    Value constants[MAX_MAP_INPUTS];
    View views[];
} MapJob;

/* The gap keeps the buffers from competing for the same cache sets. */
typedef struct {
    _Alignas(64) char values[STAGE_BYTES], gap[320];
} Stage;

static Rows stage_input(const MapJob *job, const Route *route, int operand, Rectangle part, Stage *stage) {
    aclDataType dtype = job->views[operand].dtype;
    bool repeats_a_row = part.row_stride == 0 && !route->joins_rows;
    if (repeats_a_row) part.rows = 1;
    if (route->handling[operand].repeats) part.columns = 1;
    values_load_as(part, dtype, route->handling[operand].constant ? dtype : job->dtype, stage->values);
    return (Rows){stage->values, repeats_a_row ? 0 : part.columns};
}

static void store_output(const MapJob *job, aclDataType dtype, Rectangle part, Stage *stage) {
    if (dtype != job->dtype) values_narrow(stage->values, part.rows * part.columns, job->dtype);
    values_store_from(part, dtype, job->dtype, stage->values);
}

static void run_chunk(const MapJob *job, const Route *route, Patch patch) {
    Stage stages[MAX_OPERANDS];
    Rectangle parts[MAX_MAP_OUTPUTS] = {{0}};
    Chunk chunk;
    for (int i = 0; i < job->output_count; i++) {
        Rectangle part = parts[i] = patch_in(&job->views[i], patch);
        chunk.out[i] =
            route->handling[i].staged ? (Rows){stages[i].values, part.columns} : (Rows){part.data, part.row_stride};
    }
    for (int i = job->output_count, input = 0; i < job->operand_count; i++, input++) {
        Rectangle part = patch_in(&job->views[i], patch);
        chunk.in[input] = route->handling[i].staged ? stage_input(job, route, i, part, &stages[i])
                                                    : (Rows){part.data, part.row_stride};
        chunk.repeats[input] = route->handling[i].repeats;
    }
    chunk.dtype = route->dtype;
    chunk.gives_floats = route->gives_floats;
    chunk.variant = job->variant;
    chunk.rows = route->joins_rows ? 1 : parts->rows;
    chunk.columns = route->joins_rows ? parts->rows * parts->columns : parts->columns;
    job->loop(&chunk);
    for (int i = 0; i < job->output_count; i++)
        if (route->handling[i].staged) store_output(job, job->views[i].dtype, parts[i], &stages[i]);
}

static void run_patch(const void *context, Patch patch) {
    const MapJob *job = context;
    int64_t rest = job->has_ends ? patch.columns % GROUP_COLUMNS : 0, width = job->views->shape[job->views->rank - 1];
    patch.columns -= rest;
    if (patch.columns > 0) run_chunk(job, &job->route, patch);
    for (int64_t row = 0, most = MAX_VALUES / GROUP_COLUMNS; rest > 0 && row < patch.rows; row += most)
        run_chunk(job, &job->route_of_ends,
                  (Patch){patch.position + row * width + patch.columns, min64(most, patch.rows - row), rest});
}

static void map_task(void *context, int64_t task, int slot) {
    (void)slot;
    const MapJob *job = context;
    sweep_task(&job->sweep, job->views, task, run_patch, job);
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
        job->route.handling[operand].constant = !tensor;
        job->constants[i] = map->inputs[i].constant;
        job->views[operand] =
            tensor ? *tensor : (View){.data = (char *)&job->constants[i], .dtype = working_dtype(map->dtype)};
        view_broadcast(&job->views[operand], map->outputs[0]);
    }
}

/* Decides how a loop over `dtype` gets each operand, and returns whether a chunk may then be a whole task. */
static bool choose_route(const MapJob *job, aclDataType dtype, unsigned takes, Route *route) {
    bool all_direct = true;
    for (int i = 0; i < job->operand_count; i++) {
        const View *view = &job->views[i];
        Handling *handling = &route->handling[i];
        if (handling->as_it_lies) continue;
        int64_t stride = view->stride[view->rank - 1];
        handling->repeats = stride == 0 && (takes & TAKES_REPEATS);
        aclDataType taken = handling->repeats ? working_dtype(dtype) : dtype;
        handling->staged =
            !(stride == 1 || handling->repeats) || view->dtype != taken || (taken != job->dtype && !handling->constant);
        /* Such rows are so few in a chunk that a value for each fits a buffer. */
        bool is_few_values =
            handling->repeats && view->shape[view->rank - 1] >= STREAM_TASK_ELEMENTS / (MAX_VALUES / 2);
        all_direct &= !handling->staged || is_few_values;
    }
    route->dtype = dtype;
    return all_direct;
}

static bool takes_bools(MapJob *job, const Map *map) {
    for (const View *view = job->views; view < job->views + job->operand_count; view++)
        if (!map->bool_loop || view->dtype != ACL_BOOL || view->stride[view->rank - 1] != 1) return false;
    job->loop = map->bool_loop;
    job->route.dtype = ACL_BOOL;
    return true;
}

static bool takes_16_bits(MapJob *job, const Map *map) {
    int64_t width = job->views->shape[job->views->rank - 1];
    bool in_groups = (map->takes & TAKES_16_BIT_GROUPS) && width >= GROUP_COLUMNS;
    if (!(in_groups || (map->takes & TAKES_16_BITS)) || (map->dtype != ACL_FLOAT16 && map->dtype != ACL_BF16) ||
        !choose_route(job, map->dtype, map->takes, &job->route))
        return false;
    job->has_ends = in_groups;
    job->route_of_ends = job->route;
    choose_route(job, ACL_FLOAT, map->takes, &job->route_of_ends);
    return true;
}

/* Like takes_16_bits, but into FLOAT, as the first step of a composed operator often is. */
static bool widens_16_bits(MapJob *job, const Map *map) {
    int last = job->views->rank - 1;
    Route route = {.dtype = job->views[1].dtype, .gives_floats = true};
    if (!(map->takes & TAKES_16_BIT_GROUPS) || map->dtype != ACL_FLOAT || job->views->shape[last] < GROUP_COLUMNS ||
        (route.dtype != ACL_FLOAT16 && route.dtype != ACL_BF16))
        return false;
    for (int i = 0; i < job->operand_count; i++) {
        const View *view = &job->views[i];
        bool repeats = route.handling[i].repeats = i > 0 && view->stride[last] == 0;
        if (view->dtype != (i == 0 || repeats ? ACL_FLOAT : route.dtype) || !(repeats || view->stride[last] == 1))
            return false;
    }
    job->has_ends = true;
    job->route_of_ends = job->route;
    choose_route(job, ACL_FLOAT, map->takes, &job->route_of_ends);
    job->route = route;
    return true;
}

static void use_byte_loop_if_it_fits(MapJob *job, const Map *map) {
    const View *out = job->views, *first = out + 1;
    int last = out->rank - 1;
    if (!map->byte_loop || map->dtype != ACL_FLOAT || (out->dtype != ACL_INT8 && out->dtype != ACL_UINT8) ||
        !set_has(FLOAT_DTYPES, first->dtype) || out->shape[last] < SHORT_ROW || out->stride[last] != 1 ||
        first->stride[last] != 1)
        return;
    job->loop = map->byte_loop;
    job->variant = first->dtype;
    job->route.handling[0].as_it_lies = job->route.handling[1].as_it_lies = true;
}

/* Returns the most elements that a chunk may have. */
static int64_t choose_staging(MapJob *job, const Map *map) {
    Route *route = &job->route;
    use_byte_loop_if_it_fits(job, map);
    if (takes_bools(job, map) || takes_16_bits(job, map) || widens_16_bits(job, map) ||
        choose_route(job, working_dtype(map->dtype), map->takes, route))
        return STREAM_TASK_ELEMENTS;
    bool has_wide_values = route->dtype != ACL_FLOAT;
    route->joins_rows = job->views->rank > 1 && job->views->shape[job->views->rank - 1] < SHORT_ROW;
    for (int i = 0; i < job->operand_count; i++) {
        has_wide_values |= job->views[i].dtype != ACL_BOOL && !route->handling[i].as_it_lies &&
                           working_dtype(job->views[i].dtype) != ACL_FLOAT;
        if (route->joins_rows) route->handling[i] = (Handling){.staged = true, .constant = route->handling[i].constant};
    }
    return has_wide_values ? MAX_VALUES / 2 : MAX_VALUES;
}

Job *map_job(const Planner *planner, const Map *map) {
    assert(map->loop && map->input_count <= MAX_MAP_INPUTS);
    assert(map->output_count >= 1 && map->output_count <= MAX_MAP_OUTPUTS && view_count(map->outputs[0]) > 0);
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
