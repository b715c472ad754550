/* Plans each group at the launch, so that it gets the method and the bits of a product of its own. */
#include "kernels/matmul/grouped.h"

#include "kernels/matmul/plan.h"

typedef struct {
    Job job;
    GroupedMatmul grouped;
    int threads;
    int64_t *small_groups; /* those of this launch that one thread takes alone */
} GroupedJob;

typedef struct {
    Term terms[MOST_PART_TERMS];
    _Alignas(SCRATCH_ALIGNMENT) SumRow rows[MOST_BLOCK_ROWS];
} Tables;

static void narrow(View *view, int axis, Range range) {
    if (!view->rank) return;
    if (view->data) view->data += range.first * view->stride[axis] * dtype_size(view->dtype);
    view->shape[axis] = range.count;
}

static Matmul product_of(const GroupedMatmul *grouped, int64_t group, Range range) {
    bool has_own_member = grouped->member_count > 1;
    Matmul own = grouped->members[has_own_member ? group : 0];
    View *views[] = {&own.scale, &own.offset, &own.right, &own.left, VIEWS_LIKE_OUTPUT(&own)};
    enum { FIRST_WITH_ROWS = 3 };
    for (int i = 0; i < COUNT_OF(views); i++) {
        if (!views[i]->rank) continue;
        view_bind(views[i]);
        narrow(views[i], 0, (Range){has_own_member ? 0 : group, 1});
        view_drop_axis(views[i], 0);
        if (!grouped->cuts_terms && i >= FIRST_WITH_ROWS) narrow(views[i], 0, range);
    }
    if (!grouped->cuts_terms) return own;
    narrow(&own.left, 1, range);
    narrow(&own.right, 0, range);
    return own;
}

static Range range_of(const GroupedMatmul *grouped, int64_t group) {
    const int64_t *ends = (const int64_t *)grouped->ends.data, first = group ? ends[group - 1] : 0;
    return (Range){first, ends[group] - first};
}

static void store_zeros(View out) {
    static const Values zeros;
    views_merge_axes(&out, 1);
    for (int64_t first = 0, end = view_count(&out); first < end; first += MAX_VALUES)
        span_store(&out, first, min64(MAX_VALUES, end - first), &zeros);
}

/* The threads have the slots from this one on. */
static void run_group(const GroupedJob *job, int64_t group, int threads, int slot) {
    Range range = range_of(&job->grouped, group);
    MatmulJob product = {.matmul = product_of(&job->grouped, group, range), .threads = threads};
    if (range.count == 0) {
        store_zeros(product.matmul.out);
        return;
    }
    Tables *tables = (Tables *)job_slot(&job->job, slot);
    int64_t bytes __attribute__((unused)) = plan_matmul_blocks(&product);
    assert(bytes + (int64_t)sizeof *tables <= job->job.slot_bytes);
    product.job = (Job){.scratch = tables + 1, .slot_bytes = job->job.slot_bytes};
    fill_tables(&product, tables->terms, tables->rows);
    run_matmul_tasks(&product);
}

static void small_group_task(void *context, int64_t task, int slot) {
    const GroupedJob *job = context;
    run_group(job, job->small_groups[task], 1, slot);
}

/* A few rows take as long as several, since the time goes into reading their weights. */
static int64_t effort_of(const GroupedMatmul *grouped, int64_t group) {
    enum { ROWS_PER_READING = 8 };
    int64_t count = range_of(grouped, group).count;
    return count > 0 ? count + ROWS_PER_READING : grouped->cuts_terms;
}

/* The threads share each group that is large enough to keep them waiting, and then take the others one by one. */
static void run_grouped(Job *base, Launch *launch) {
    enum { GROUPS_PER_THREAD = 4 };
    (void)launch;
    GroupedJob *job = (GroupedJob *)base;
    view_bind(&job->grouped.ends);
    int64_t groups = job->grouped.ends.shape[0], total = 0, small = 0;
    for (int64_t group = 0; group < groups; group++) total += effort_of(&job->grouped, group);
    for (int64_t group = 0; group < groups; group++) {
        int64_t effort = effort_of(&job->grouped, group);
        if (effort > total / job->threads / GROUPS_PER_THREAD)
            run_group(job, group, job->threads, 0);
        else if (effort > 0)
            job->small_groups[small++] = group;
    }
    parallel_for(job->threads, small, small_group_task, job);
}

/*
 * Within each method the scratch memory grows with the group, so these are the largest sizes at which matmul.c and
 * integers.c choose one. The assertion in run_group, and a test of every size, hold the three files together.
 */
static int64_t most_slot_bytes(const GroupedMatmul *grouped, int64_t member) {
    static const int64_t sizes[] = {3, 5, 12, 31, MOST_BLOCK_ROWS / 2, MOST_BLOCK_ROWS, INT64_MAX};
    int64_t most = 0, whole = grouped->members[member].left.shape[grouped->cuts_terms ? 2 : 1];
    for (int i = 0; i < COUNT_OF(sizes) && (i == 0 || sizes[i - 1] < whole); i++) {
        MatmulJob product = {.matmul = product_of(grouped, member, (Range){0, min64(sizes[i], whole)}), .threads = 1};
        most = max64(most, plan_matmul_blocks(&product));
    }
    return most;
}

Job *grouped_matmul_job(const Planner *planner, const GroupedMatmul *grouped) {
    GroupedJob job = {.job.run = run_grouped, .grouped = *grouped, .threads = planner->threads};
    int64_t bytes = 0;
    for (int64_t member = 0; member < grouped->member_count; member++)
        bytes = max64(bytes, most_slot_bytes(grouped, member));
    job_reserve_slots(&job.job, job.threads, sizeof(Tables) + (uintptr_t)bytes);
    job.small_groups = arena_allocate(planner->arena, (size_t)grouped->ends.shape[0] * sizeof *job.small_groups);
    return job.small_groups ? job_keep(planner, &job, sizeof job) : NULL;
}
