/* Turns the number of repeats of each slice into indices. */
#include <inttypes.h>

#include "kernels/index/indexing.h"

typedef struct {
    Job job;
    View repeats, sources;
} RepeatsJob;

static void run_repeats(Job *base, Launch *launch) {
    RepeatsJob *job = (RepeatsJob *)base;
    BIND_VIEWS(&job->repeats, &job->sources);
    int64_t *sources = (int64_t *)job->sources.data, total = job->sources.shape[0], done = 0, staged[MAX_VALUES];
    for (int64_t first = 0, slices = job->repeats.shape[0]; first < slices; first += MAX_VALUES) {
        Range positions = {first, min64(MAX_VALUES, slices - first)};
        const int64_t *repeats = indices_at(&job->repeats, positions, staged);
        for (int64_t i = 0; i < positions.count; i++) {
            int64_t count = repeats[i];
            if (count < 0 || count > total - done) {
                text_append(launch->bad_data.text, sizeof launch->bad_data.text,
                            "slice %" PRId64 " has %" PRId64
                            " repeats; none may be negative, and they must add up to %" PRId64,
                            first + i, count, total);
                return;
            }
            while (count-- > 0) sources[done++] = first + i;
        }
    }
    if (done < total)
        text_append(launch->bad_data.text, sizeof launch->bad_data.text,
                    "the repeats add up to %" PRId64 "; they must add up to %" PRId64, done, total);
}

Job *repeats_job(const Planner *planner, const View *repeats, const View *sources) {
    RepeatsJob job = {.job.run = run_repeats, .repeats = *repeats, .sources = *sources};
    return job_keep(planner, &job, sizeof job);
}
