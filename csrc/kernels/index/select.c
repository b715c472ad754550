#include "kernels/index/select.h"

#include <inttypes.h>

#include "kernels/engine/values.h"

/* A first pass counts each part, which tells the second where to put it. */
enum { MAX_PARTS = 64 };

typedef struct {
    Job job;
    Selection selection;
    View shape; /* the mask's, whose own axes are merged */
    int threads;
    int64_t part_elements, starts[MAX_PARTS + 1], found;
} SelectJob;

/* Lists which of these positions are set, counted from the first. */
static int64_t pick(const View *mask, Range positions, int16_t *picked) {
    Values truths;
    int64_t count = 0;
    bool is_wide = mask->dtype == ACL_DOUBLE;
    span_load_as(mask, positions.first, positions.count, is_wide ? ACL_DOUBLE : ACL_FLOAT, &truths);
    for (int64_t i = 0; i < positions.count; i++) {
        picked[count] = (int16_t)i;
        count += is_wide ? truths.f64[i] != 0 : truths.f32[i] != 0;
    }
    return count;
}

static void count_task(void *context, int64_t part, int slot) {
    (void)slot;
    SelectJob *job = context;
    int16_t picked[MAX_VALUES] = {0};
    int64_t count = 0, end = min64((part + 1) * job->part_elements, view_count(&job->shape));
    for (int64_t first = part * job->part_elements; first < end; first += MAX_VALUES)
        count += pick(&job->selection.mask, (Range){first, min64(MAX_VALUES, end - first)}, picked);
    job->starts[part + 1] = count;
}

static void write_values(const Selection *selection, Range positions, const int16_t *picked, Range places) {
    Values values;
    aclDataType dtype = selection->values.dtype;
    span_load(&selection->values, positions.first, positions.count, &values);
    if (working_dtype(dtype) == ACL_FLOAT)
        for (int64_t i = 0; i < places.count; i++) values.f32[i] = values.f32[picked[i]];
    else
        for (int64_t i = 0; i < places.count; i++) values.i64[i] = values.i64[picked[i]];
    span_store_from(&selection->out, places.first, places.count, dtype, &values);
}

static void spread_values(const Selection *selection, Range positions, const int16_t *picked, Range places) {
    Values values, packed;
    aclDataType dtype = selection->values.dtype;
    if (places.count == 0) return;
    span_load(&selection->values, positions.first, positions.count, &values);
    span_load(&selection->out, places.first, places.count, &packed);
    if (working_dtype(dtype) == ACL_FLOAT)
        for (int64_t i = 0; i < places.count; i++) values.f32[picked[i]] = packed.f32[i];
    else
        for (int64_t i = 0; i < places.count; i++) values.i64[picked[i]] = packed.i64[i];
    span_store(&selection->values, positions.first, positions.count, &values);
}

static void write_coordinates(const SelectJob *job, Range positions, const int16_t *picked, Range places) {
    const Selection *selection = &job->selection;
    int rank = job->shape.rank;
    int64_t place_stride = selection->selected == SELECT_PLACES ? rank : 1;
    int64_t axis_stride = selection->selected == SELECT_PLACES ? 1
                          : selection->selected == SELECT_AXES ? job->found
                                                               : selection->room;
    int64_t coordinates[MAX_RANK] = {0}, position = 0, *out = (int64_t *)selection->out.data;
    for (int64_t i = 0; i < places.count; i++) {
        int64_t carry = positions.first + picked[i] - position;
        position += carry;
        for (int axis = rank - 1; axis >= 0; axis--) {
            int64_t sum = coordinates[axis] + carry, extent = job->shape.shape[axis];
            carry = sum < extent ? 0 : sum / extent;
            out[(places.first + i) * place_stride + axis * axis_stride] = coordinates[axis] = sum - carry * extent;
        }
    }
}

/* An output that overlaps the mask may change it, so a part never writes more than it counted. */
static void write_task(void *context, int64_t part, int slot) {
    (void)slot;
    const SelectJob *job = context;
    int16_t picked[MAX_VALUES] = {0};
    Range places = {job->starts[part], 0};
    int64_t end = min64((part + 1) * job->part_elements, view_count(&job->shape));
    for (int64_t first = part * job->part_elements; first < end; first += MAX_VALUES) {
        Range positions = {first, min64(MAX_VALUES, end - first)};
        places.first += places.count;
        places.count = min64(pick(&job->selection.mask, positions, picked), job->starts[part + 1] - places.first);
        if (job->selection.selected == SELECT_VALUES)
            write_values(&job->selection, positions, picked, places);
        else if (job->selection.selected == SPREAD_VALUES)
            spread_values(&job->selection, positions, picked, places);
        else
            write_coordinates(job, positions, picked, places);
    }
}

static void run_select(Job *base, Launch *launch) {
    SelectJob *job = (SelectJob *)base;
    Selection *selection = &job->selection;
    BIND_VIEWS(&selection->mask, &selection->values, &selection->out);
    int64_t parts = ceil_div(view_count(&job->shape), job->part_elements);
    parallel_for(job->threads, parts, count_task, job);
    for (int64_t part = 0; part < parts; part++) job->starts[part + 1] += job->starts[part];
    launch->found = job->found = job->starts[parts];
    if (job->found > selection->room || (selection->must_fill && job->found < selection->room))
        text_append(launch->bad_data.text, sizeof launch->bad_data.text,
                    "%s has %" PRId64 " elements that are not zero, but %s is shaped for %" PRId64,
                    selection->mask_name, job->found, selection->room_name, selection->room);
    else
        parallel_for(job->threads, parts, write_task, job);
}

Job *select_job(const Planner *planner, const Selection *selection) {
    SelectJob job = {
        .job.run = run_select, .selection = *selection, .shape = selection->mask, .threads = planner->threads};
    views_merge_axes(&job.selection.mask, 1);
    views_merge_axes(&job.selection.values, 1);
    views_merge_axes(&job.selection.out, 1);
    job.part_elements = round_up(ceil_div(view_count(&job.shape), MAX_PARTS), STREAM_TASK_ELEMENTS);
    return job_keep(planner, &job, sizeof job);
}
