#include "kernels/attention/mask_check.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/attention/problem.h"

typedef struct {
    Job job;
    MaskCheck check;
} MaskCheckJob;

/* A pattern has megabytes, so dense rows are read in ways that the compiler and libc do with vectors. */
static bool is_dense_row_right(const char *row, int64_t seen, int64_t keys) {
    char hides = 0;
    for (int64_t key = 0; key < seen; key++) hides = (char)(hides | row[key]);
    return !hides && !memchr(row + seen, 0, (size_t)(keys - seen));
}

/* Returns `keys` if there is none. */
static int64_t first_wrong_key(const char *row, int64_t stride, int64_t seen, int64_t keys) {
    if (stride == 1 && is_dense_row_right(row, seen, keys)) return keys;
    int64_t key = 0;
    while (key < keys && (row[key * stride] != 0) == (key >= seen)) key++;
    return key;
}

static void run_mask_check(Job *base, Launch *launch) {
    MaskCheck *check = &((MaskCheckJob *)base)->check;
    view_bind(&check->mask);
    const int64_t *shape = check->mask.shape, keys = shape[FEATURE];
    View rows = view_axes(&check->mask, BATCH, FEATURE);
    for (int64_t row = 0, count = view_count(&rows); row < count; row++) {
        int64_t query = row % shape[POSITION], batch = row / shape[POSITION] / shape[HEAD];
        int64_t seen = clamp64(max64(query + check->last + 1, check->prefix ? check->prefix[batch] : 0), 0, keys);
        int64_t key = first_wrong_key(rows.data + view_offset(&rows, row), check->mask.stride[FEATURE], seen, keys);
        if (key == keys) continue;
        text_append(launch->bad_data.text, sizeof launch->bad_data.text,
                    "%s is %s in row %" PRId64 ", column %" PRId64 "; for sparseMode %" PRId64
                    " it must be true exactly %s",
                    check->name, key < seen ? "true" : "false", query, key, check->sparse_mode,
                    check->prefix || check->last ? "at the keys that the mode hides" : "above the diagonal");
        return;
    }
}

Job *mask_check_job(const Planner *planner, const MaskCheck *check) {
    MaskCheckJob job = {.job.run = run_mask_check, .check = *check};
    return job_keep(planner, &job, sizeof job);
}
