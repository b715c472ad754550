#include "kernels/index/bags.h"

#include <inttypes.h>

#include "kernels/engine/doubles.h"
#include "kernels/engine/values.h"

typedef struct {
    Job job;
    Bags bags;
    int threads;
    int64_t task_bags;
} BagsJob;

static int64_t integer_at(const View *vector, int64_t position) {
    return value_read(vector->data + position * vector->stride[0] * dtype_size(vector->dtype), vector->dtype, ACL_INT64)
        .i64;
}

static void store_if_wanted(const View *out, int64_t position, int64_t count, const int64_t *values) {
    if (out->rank && view_count(out)) span_store_from(out, position, count, ACL_INT64, values);
}

/* The offsets and indices have been checked, but another thread may have changed them since. */
static Range members_of(const Bags *bags, int64_t bag) {
    int64_t all = bags->indices.shape[0], first = clamp64(integer_at(&bags->offsets, bag), 0, all);
    int64_t end = bag + 1 < bags->offsets.shape[0] ? integer_at(&bags->offsets, bag + 1) : all;
    return (Range){first, clamp64(end, first, all) - first};
}

/* Gives some columns of a bag's result, and returns its number of rows. An empty bag gives zeros. */
static int64_t combine_columns(const Bags *bags, int64_t bag, Range members, Range columns) {
    double totals[MAX_VALUES], row[MAX_VALUES];
    int64_t chosen[MAX_VALUES], size = 0, width = bags->table.shape[1];
    for (int64_t x = 0; x < columns.count; x++) totals[x] = (double)(chosen[x] = 0);
    for (int64_t member = members.first; member < range_end(members); member++) {
        int64_t index = integer_at(&bags->indices, member);
        if (index == bags->skipped || (uint64_t)index >= (uint64_t)bags->table.shape[0]) continue;
        double factor = 1;
        if (bags->factors.rank) span_load_as(&bags->factors, member, 1, ACL_DOUBLE, &factor);
        span_load_as(&bags->table, index * width + columns.first, columns.count, ACL_DOUBLE, row);
        if (bags->mode != BAG_MAX) add_scaled(totals, row, factor, columns.count);
        for (int64_t x = 0; x < columns.count && bags->mode == BAG_MAX; x++)
            if (size == 0 || row[x] > totals[x]) totals[x] = row[x], chosen[x] = index;
        size++;
    }
    for (int64_t x = 0; x < columns.count && bags->mode == BAG_MEAN; x++) totals[x] /= (double)max64(size, 1);
    span_store_from(&bags->out, bag * width + columns.first, columns.count, ACL_DOUBLE, totals);
    store_if_wanted(&bags->chosen, bag * width + columns.first, columns.count, chosen);
    return size;
}

static void bags_task(void *context, int64_t task, int slot) {
    (void)slot;
    const BagsJob *job = context;
    const Bags *bags = &job->bags;
    Range share = take_block(&task, bags->count, job->task_bags);
    for (int64_t bag = share.first, width = bags->table.shape[1]; bag < range_end(share); bag++) {
        Range members = members_of(bags, bag);
        int64_t size = 0;
        for (int64_t first = 0; first < max64(width, 1); first += MAX_VALUES)
            size = combine_columns(bags, bag, members, (Range){first, min64(MAX_VALUES, width - first)});
        store_if_wanted(&bags->sizes, bag, 1, &size);
        for (int64_t member = members.first; member < range_end(members); member++)
            store_if_wanted(&bags->bag_of_each, member, 1, &bag);
    }
}

static void run_bags(Job *base, Launch *launch) {
    BagsJob *job = (BagsJob *)base;
    Bags *bags = &job->bags;
    BIND_VIEWS(&bags->table, &bags->indices, &bags->factors, &bags->offsets, &bags->out, &bags->bag_of_each,
               &bags->sizes, &bags->chosen);
    for (int64_t i = 0, before = 0, offset; i < bags->offsets.shape[0]; i++, before = offset) {
        offset = integer_at(&bags->offsets, i);
        if (offset >= before && offset <= (i ? bags->indices.shape[0] : 0)) continue;
        text_append(launch->bad_data.text, sizeof launch->bad_data.text,
                    "offsets[%" PRId64 "] is %" PRId64
                    "; they must start at 0, never fall, and not pass the number of indices, %" PRId64,
                    i, offset, bags->indices.shape[0]);
        return;
    }
    parallel_for(job->threads, ceil_div(bags->count, job->task_bags), bags_task, job);
}

Job *bags_job(const Planner *planner, const Bags *bags) {
    int64_t bag_elements = capped_product(bags->indices.shape[0] / bags->count + 1, max64(bags->table.shape[1], 1));
    BagsJob job = {.job.run = run_bags,
                   .bags = *bags,
                   .threads = planner->threads,
                   .task_bags = ceil_div(STREAM_TASK_ELEMENTS, bag_elements)};
    return job_keep(planner, &job, sizeof job);
}
