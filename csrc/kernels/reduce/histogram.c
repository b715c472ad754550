#include "kernels/reduce/histogram.h"

#include <string.h>

#include "kernels/engine/values.h"

/* Each thread counts into bins of its own, with one more for the values that lie in none. */
typedef struct {
    Job job;
    Histogram histogram;
    int threads;
    int64_t bins;
} HistogramJob;

/* As in ATen, equal bounds move apart by 1, and the last bin has its upper end. */
static void find_float_bins(const float *bounds, int64_t bins, const float *values, int64_t count, int32_t *places) {
    float margin = (float)(bounds[0] == bounds[1]), low = bounds[0] - margin, high = bounds[1] + margin;
    float total = (float)bins, last = (float)(bins - 1);
    for (int64_t i = 0; i < count; i++) {
        float place = (values[i] - low) * total / (high - low);
        place = place < last ? place : last;
        bool is_inside = (values[i] >= low) & (values[i] <= high);
        places[i] = (int32_t)(is_inside ? place : total);
    }
}

static int64_t double_bin(const double *bounds, int64_t bins, double value) {
    double margin = bounds[0] == bounds[1], low = bounds[0] - margin, high = bounds[1] + margin;
    double place = (value - low) * (double)bins / (high - low);
    return value >= low && value <= high ? (place < (double)(bins - 1) ? (int64_t)place : bins - 1) : bins;
}

static void count_task(void *context, int64_t task, int slot) {
    const HistogramJob *job = context;
    const View *bounds = &job->histogram.bounds;
    int64_t *counts = (int64_t *)job_slot(&job->job, slot), bins = job->bins;
    Range share = take_block(&task, view_count(&job->histogram.values), STREAM_TASK_ELEMENTS);
    for (int64_t first = share.first; first < range_end(share); first += MAX_VALUES) {
        int64_t count = min64(MAX_VALUES, range_end(share) - first);
        Values values;
        const View *all = &job->histogram.values;
        bool is_direct = bounds->rank == 0 && all->dtype == ACL_INT64 && all->rank == 1 && all->stride[0] == 1;
        if (!is_direct) span_load_as(all, first, count, bounds->rank ? bounds->dtype : ACL_INT64, &values);
        if (bounds->rank == 0) {
            const int64_t *places = is_direct ? (const int64_t *)all->data + first : values.i64;
            for (int64_t i = 0; i < count; i++) counts[(uint64_t)places[i] < (uint64_t)bins ? places[i] : bins]++;
        } else if (bounds->dtype == ACL_DOUBLE) {
            for (int64_t i = 0; i < count; i++) counts[double_bin((const double *)bounds->data, bins, values.f64[i])]++;
        } else {
            int32_t places[MAX_VALUES];
            find_float_bins((const float *)bounds->data, bins, values.f32, count, places);
            for (int64_t i = 0; i < count; i++) counts[places[i]]++;
        }
    }
}

static void run_histogram(Job *base, Launch *launch) {
    (void)launch;
    HistogramJob *job = (HistogramJob *)base;
    Histogram *histogram = &job->histogram;
    BIND_VIEWS(&histogram->values, &histogram->counts, &histogram->bounds);
    int64_t *totals = memset(base->scratch, 0, (size_t)base->scratch_bytes);
    parallel_for(job->threads, ceil_div(view_count(&histogram->values), STREAM_TASK_ELEMENTS), count_task, job);
    for (int slot = 1; slot < job->threads; slot++)
        for (int64_t bin = 0; bin < job->bins; bin++) totals[bin] += ((const int64_t *)job_slot(base, slot))[bin];
    span_store_from(&histogram->counts, 0, job->bins, ACL_INT64, totals);
}

Job *histogram_job(const Planner *planner, const Histogram *histogram) {
    HistogramJob job = {.job.run = run_histogram, .histogram = *histogram, .bins = view_count(&histogram->counts)};
    assert(histogram->bounds.rank == 0 || histogram->bounds.dtype == ACL_DOUBLE || job.bins <= MOST_FLOAT_BINS);
    views_merge_axes(&job.histogram.values, 1);
    views_merge_axes(&job.histogram.counts, 1);
    job.threads =
        (int)clamp64(view_count(&histogram->values) / max64(job.bins, STREAM_TASK_ELEMENTS), 1, planner->threads);
    uintptr_t bytes = 0;
    scratch_take(&bytes, job.bins + 1, sizeof(int64_t));
    job_reserve_slots(&job.job, job.threads, bytes);
    return job_keep(planner, &job, sizeof job);
}
