#include "kernels/sort/search.h"

#include "kernels/engine/generate.h"

/* Each halving waits for a load, so several searches go together. */
enum { GROUP = 8 };

/* The comparisons are those of ATen, by which NaN goes to the end. */
static inline __attribute__((always_inline)) bool lies_before(Value element, Value sought, bool is_real,
                                                              bool goes_right) {
    if (is_real) return goes_right ? !(element.f64 > sought.f64) : !(element.f64 >= sought.f64);
    return goes_right ? element.i64 <= sought.i64 : element.i64 < sought.i64;
}

/* Each value is replaced by its place. */
static inline __attribute__((always_inline)) void search_group(const Value *sequence, int64_t length, Value *values,
                                                               bool is_real, bool goes_right) {
    int64_t places[GROUP] = {0};
    for (int64_t half; (half = length / 2) > 0; length -= half)
        for (int i = 0; i < GROUP; i++)
            places[i] += half & -(int64_t)lies_before(sequence[places[i] + half - 1], values[i], is_real, goes_right);
    for (int i = 0; i < GROUP; i++)
        values[i].i64 = places[i] + lies_before(sequence[places[i]], values[i], is_real, goes_right);
}

static void generate_places(const void *settings, Range positions, Values *values) {
    Search search = *(const Search *)settings;
    BIND_VIEWS(&search.values, &search.sequences);
    span_load_as(&search.values, positions.first, positions.count, search.dtype, values);
    values_retype(values, positions.count, search.dtype, search.sequences.dtype);
    for (int64_t done = 0, count; done < positions.count; done += count) {
        int64_t row = (positions.first + done) / search.values_each;
        count = min64(min64(GROUP, positions.count - done), (row + 1) * search.values_each - positions.first - done);
        const Value *sequence = (const Value *)search.sequences.data + row * search.length;
        Value group[GROUP];
        for (int64_t i = 0; i < GROUP; i++) group[i].i64 = values->i64[done + min64(i, count - 1)];
        if (search.sequences.dtype != ACL_DOUBLE)
            search_group(sequence, search.length, group, false, search.goes_right);
        else if (search.goes_right)
            search_group(sequence, search.length, group, true, true);
        else
            search_group(sequence, search.length, group, true, false);
        for (int64_t i = 0; i < count; i++) values->i64[done + i] = group[i].i64;
    }
}

Job *search_job(const Planner *planner, const Search *search, const View *out) {
    Search own = *search;
    views_merge_axes(&own.values, 1);
    return generate_job(planner, &(Generation){.generator = generate_places,
                                               .settings = &own,
                                               .settings_size = sizeof own,
                                               .dtype = ACL_INT64,
                                               .count = view_count(out),
                                               .out = out});
}
