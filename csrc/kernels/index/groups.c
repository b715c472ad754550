#include "kernels/index/groups.h"

#include <inttypes.h>

#include "kernels/engine/values.h"

typedef struct {
    Job job;
    GroupList groups;
} GroupListJob;

/* Returns -1 if the value is wrong. */
static int64_t end_of_group(const GroupList *groups, int64_t group, int64_t start, int64_t value) {
    if (value < 0 || value > groups->rows) return -1;
    int64_t end = groups->are_counts ? start + value : value;
    bool is_short = groups->must_fill && group == groups->list.shape[0] - 1 && end < groups->rows;
    bool is_unexpected = groups->expected && end != groups->expected[group];
    return end < start || end > groups->rows || is_short || is_unexpected ? -1 : end;
}

static void run_group_list(Job *base, Launch *launch) {
    GroupList *groups = &((GroupListJob *)base)->groups;
    BIND_VIEWS(&groups->list, &groups->ends);
    int64_t values[MAX_VALUES];
    for (int64_t group = 0, count = groups->list.shape[0], end = 0; group < count; group++) {
        if (group % MAX_VALUES == 0)
            span_load_as(&groups->list, group, min64(MAX_VALUES, count - group), ACL_INT64, values);
        end = end_of_group(groups, group, end, values[group % MAX_VALUES]);
        if (end < 0) {
            text_append(launch->bad_data.text, sizeof launch->bad_data.text,
                        "%s[%" PRId64 "] is %" PRId64 "; %s %" PRId64, groups->name, group, values[group % MAX_VALUES],
                        groups->rule, groups->rows);
            return;
        }
        if (groups->ends.rank) ((int64_t *)groups->ends.data)[group] = end;
    }
}

Job *group_list_job(const Planner *planner, const GroupList *groups) {
    assert(groups->list.rank == 1);
    GroupListJob job = {.job.run = run_group_list, .groups = *groups};
    return job_keep(planner, &job, sizeof job);
}
