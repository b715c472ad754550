#include "kernels/engine/map_routes.h"

#include "kernels/engine/cast.h"

/* Rows shorter than this are better joined in the buffers, unless that could be spared altogether. */
enum { SHORT_ROW = 16 };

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

static bool constants_fit(const Map *map, aclDataType dtype) {
    for (const MapInput *input = map->inputs; input < map->inputs + map->input_count; input++) {
        Value narrowed = input->constant;
        if (!input->tensor) values_narrow(&narrowed, 1, dtype);
        if (!input->tensor && narrowed.i64 != input->constant.i64) return false;
    }
    return true;
}

/* A constant is read as its lowest bytes. BOOL is computed as UINT8, in which most formulas need it to be 0 or 1. */
static bool takes_own_width(MapJob *job, const Map *map) {
    bool is_bool = map->dtype == ACL_BOOL;
    if (!map->narrow_loop || !(((map->takes & TAKES_WRAPPED_CONSTANTS) && !is_bool) || constants_fit(map, map->dtype)))
        return false;
    Route *route = &job->route;
    job->loop = map->narrow_loop;
    route->dtype = is_bool ? ACL_UINT8 : map->dtype;
    route->has_own_width = true;
    for (int i = 0; i < job->operand_count; i++) {
        View *view = &job->views[i];
        Handling *handling = &route->handling[i];
        if (handling->constant) view->dtype = map->dtype;
        bool is_ready =
            view->dtype == map->dtype && (!is_bool || handling->constant || (map->takes & TAKES_ANY_TRUTHS));
        handling->repeats = view->stride[view->rank - 1] == 0 && i >= job->output_count;
        handling->staged = !is_ready || !(handling->repeats || view->stride[view->rank - 1] == 1);
    }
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

static int staged_count(const Route *route) {
    int count = 0;
    for (int i = 0; i < MAX_OPERANDS; i++) count += route->handling[i].staged;
    return count;
}

/* Whether an operand is staged in four bytes or fewer for each element, and with no limit to their number. */
static bool is_staged_in_bulk(const MapJob *job, int operand) {
    aclDataType dtype = job->views[operand].dtype;
    if (job->route.has_own_width) return dtype == job->dtype || has_direct_cast(dtype, job->dtype);
    if (working_dtype(job->dtype) != ACL_FLOAT) return false;
    return working_dtype(dtype) == ACL_FLOAT ||
           (operand < job->output_count ? has_direct_cast(dtype, ACL_FLOAT) : loads_as_float(dtype, job->dtype));
}

static void share_staging_room(Route *route) {
    route->stage_bytes = STAGING_BYTES / CACHE_LINE / max64(staged_count(route), 1) * CACHE_LINE;
}

int64_t choose_staging(MapJob *job, const Map *map, bool in_tiles) {
    Route *route = &job->route;
    use_byte_loop_if_it_fits(job, map);
    bool is_direct = takes_own_width(job, map) ? staged_count(route) == 0
                                               : takes_16_bits(job, map) || widens_16_bits(job, map) ||
                                                     choose_route(job, working_dtype(map->dtype), map->takes, route);
    route->joins_rows = !is_direct && job->views->rank > 1 && job->views->shape[job->views->rank - 1] < SHORT_ROW;
    for (int i = 0; i < job->operand_count && route->joins_rows; i++)
        route->handling[i] = (Handling){.staged = true, .constant = route->handling[i].constant};
    share_staging_room(route);
    share_staging_room(&job->route_of_ends);
    if (is_direct) return in_tiles ? MAX_VALUES : STREAM_TASK_ELEMENTS;
    for (int i = 0; i < job->operand_count; i++)
        if (route->handling[i].staged && !is_staged_in_bulk(job, i))
            return min64(route->stage_bytes / (int64_t)sizeof(Value), MAX_VALUES);
    return in_tiles ? route->stage_bytes / (int64_t)sizeof(float) : MAX_VALUES;
}
