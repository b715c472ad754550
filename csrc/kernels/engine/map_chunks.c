/* Runs a map: stages the operands of each chunk as its route says, and calls the loop. */
#include "kernels/engine/map.h"

#include "kernels/engine/map_routes.h"
#include "kernels/engine/rectangles.h"

/* What a narrow loop's buffer holds. BOOL goes to and from UINT8 where it can, which turns every truth into 1. */
static aclDataType buffer_dtype(const MapJob *job, aclDataType operand) {
    return operand == ACL_BOOL && job->dtype == ACL_BOOL ? ACL_UINT8 : job->dtype;
}

static Rows stage_input(const MapJob *job, const Route *route, int operand, Rectangle part, void *stage) {
    aclDataType dtype = job->views[operand].dtype;
    bool repeats_a_row = part.row_stride == 0 && !route->joins_rows;
    if (repeats_a_row) part.rows = 1;
    if (route->handling[operand].repeats) part.columns = 1;
    if (route->has_own_width)
        rectangle_copy(rectangle_dense(stage, part), buffer_dtype(job, dtype), part, dtype);
    else
        values_load_as(part, dtype, route->handling[operand].constant ? dtype : job->dtype, stage);
    return (Rows){stage, repeats_a_row ? 0 : part.columns};
}

static void store_output(const MapJob *job, aclDataType dtype, Rectangle part, void *stage) {
    if (job->route.has_own_width) {
        rectangle_copy(part, dtype, rectangle_dense(stage, part), buffer_dtype(job, dtype));
        return;
    }
    if (dtype != job->dtype) values_narrow(stage, part.rows * part.columns, job->dtype);
    values_store_from(part, dtype, job->dtype, stage);
}

static void run_chunk(const MapJob *job, const Route *route, Patch patch) {
    _Alignas(CACHE_LINE) char room[STAGING_BYTES];
    char *stage = room;
    Rectangle parts[MAX_MAP_OUTPUTS] = {{0}};
    Chunk chunk;
    for (int i = 0; i < job->output_count; i++) {
        Rectangle part = parts[i] = patch_in(&job->views[i], patch);
        chunk.out[i] = route->handling[i].staged ? (Rows){stage, part.columns} : (Rows){part.data, part.row_stride};
        stage += route->handling[i].staged * route->stage_bytes;
    }
    for (int i = job->output_count, input = 0; i < job->operand_count; i++, input++) {
        Rectangle part = patch_in(&job->views[i], patch);
        chunk.in[input] =
            route->handling[i].staged ? stage_input(job, route, i, part, stage) : (Rows){part.data, part.row_stride};
        chunk.repeats[input] = route->handling[i].repeats;
        stage += route->handling[i].staged * route->stage_bytes;
    }
    chunk.dtype = route->dtype;
    chunk.gives_floats = route->gives_floats;
    chunk.variant = job->variant;
    chunk.rows = route->joins_rows ? 1 : parts->rows;
    chunk.columns = route->joins_rows ? parts->rows * parts->columns : parts->columns;
    job->loop(&chunk);
    for (int i = 0; i < job->output_count; i++)
        if (route->handling[i].staged) store_output(job, job->views[i].dtype, parts[i], chunk.out[i].data);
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
    sweep_task(&job->sweep, job->views, job->operand_count, task, run_patch, job);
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
    job->sweep = sweep_plan(job->views, in_tiles, choose_staging(job, map, in_tiles));
    return &job->job;
}
