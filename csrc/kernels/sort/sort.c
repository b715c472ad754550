#include "kernels/sort/sort.h"

#include <string.h>

#include "kernels/engine/lines.h"

typedef struct {
    aclDataType dtype;
    uint64_t flip; /* all ones for a descending sort */
    int64_t kept;
    int64_t room; /* for candidates, of which the best are kept whenever it is full */
} Sorting;

typedef struct {
    uint64_t key;
    int64_t index;
} SortEntry;

/* Keys are in the order of their values. */
static inline __attribute__((always_inline)) uint64_t key_of(const void *line, int64_t index, aclDataType dtype) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (dtype == ACL_UINT64 || dtype == ACL_INT64)
        return ((const uint64_t *)line)[index] ^ (dtype == ACL_INT64 ? sign : 0);
    double value = (dtype == ACL_FLOAT ? ((const float *)line)[index] : ((const double *)line)[index]) + 0.0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? UINT64_MAX : bits ^ (-(bits >> 63) | sign);
}

/* Merges two runs from both ends at once. That gives two chains of work, without a branch that depends on the data. */
static void merge_halves(const SortEntry *from, SortEntry *to, int64_t half) {
    int64_t a = 0, b = half, last_a = half - 1, last_b = 2 * half - 1;
    for (int64_t i = 0; i < half; i++) {
        bool takes_b = from[b].key < from[a].key, takes_last_a = from[last_b].key < from[last_a].key;
        to[i] = from[takes_b ? b : a];
        to[2 * half - 1 - i] = from[takes_last_a ? last_a : last_b];
        b += takes_b;
        a += !takes_b;
        last_a -= takes_last_a;
        last_b -= !takes_last_a;
    }
}

static void merge_rest(const SortEntry *from, SortEntry *to, int64_t middle, int64_t count) {
    int64_t a = 0, b = middle;
    while (a < middle && b < count) {
        bool takes_b = from[b].key < from[a].key;
        *to++ = from[takes_b ? b : a];
        b += takes_b;
        a += !takes_b;
    }
    memcpy(to, a < middle ? from + a : from + b, (size_t)(middle - a + count - b) * sizeof *to);
}

/* Leaves the sorted entries in `*entries`, and the other array in `*spare`. */
static void sort_entries(SortEntry **entries, SortEntry **spare, int64_t count) {
    for (int64_t run = 1; run < count; run *= 2) {
        SortEntry *from = *entries, *to = *spare;
        int64_t first = 0;
        for (; first + 2 * run <= count; first += 2 * run) merge_halves(from + first, to + first, run);
        merge_rest(from + first, to + first, min64(run, count - first), count - first);
        *entries = to;
        *spare = from;
    }
}

enum { GROUP = 16 };

/* Passes over whole groups of floats that are all on the wrong side of the worst value kept, in a vector loop. */
static int64_t skip_losers(const float *line, int64_t index, int64_t length, float worst, bool descending) {
    float sign = descending ? -1 : 1;
    for (; index + GROUP <= length; index += GROUP) {
        int losers = 0;
        for (int i = 0; i < GROUP; i++) losers += line[index + i] * sign >= worst * sign;
        if (losers < GROUP) break;
    }
    return index;
}

/* Once there are enough candidates, only a value that beats the last one kept can become another. */
static inline __attribute__((always_inline)) SortEntry *
best_entries(const Sorting *sorting, const void *line, int64_t length, SortEntry *entries, aclDataType dtype) {
    SortEntry *spare = entries + sorting->room;
    int64_t index = 0, count = 0;
    for (; count < sorting->room; index++)
        entries[count++] = (SortEntry){key_of(line, index, dtype) ^ sorting->flip, index};
    sort_entries(&entries, &spare, count);
    while (index < length) {
        count = sorting->kept;
        for (uint64_t worst = entries[count - 1].key; index < length && count < sorting->room; index++) {
            if (dtype == ACL_FLOAT && index % GROUP == 0)
                index = skip_losers(line, index, length - 1, ((const float *)line)[entries[sorting->kept - 1].index],
                                    sorting->flip);
            uint64_t key = key_of(line, index, dtype) ^ sorting->flip;
            if (key < worst) entries[count++] = (SortEntry){key, index};
        }
        sort_entries(&entries, &spare, count);
    }
    return entries;
}

static SortEntry *sorted_line(const Sorting *sorting, const void *line, int64_t length, SortEntry *entries) {
    switch (sorting->dtype) {
    case ACL_FLOAT: return best_entries(sorting, line, length, entries, ACL_FLOAT);
    case ACL_DOUBLE: return best_entries(sorting, line, length, entries, ACL_DOUBLE);
    case ACL_UINT64: return best_entries(sorting, line, length, entries, ACL_UINT64);
    default: return best_entries(sorting, line, length, entries, ACL_INT64);
    }
}

/* The values wait in the place of their keys, since their output may be the input. */
static void sort_loop(const LineBlock *block) {
    const Sorting *sorting = block->settings;
    bool is_wide = sorting->dtype != ACL_FLOAT;
    int64_t size = is_wide ? 8 : 4;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const char *line = (const char *)block->in[0].data + r * block->in[0].pitch * size;
        char *values = (char *)block->out[0].data + r * block->out[0].pitch * size;
        int64_t *indices = (int64_t *)block->out[1].data + r * block->out[1].pitch;
        SortEntry *sorted = sorted_line(sorting, line, block->length, block->scratch);
        for (SortEntry *entry = sorted; entry < sorted + sorting->kept; entry++)
            is_wide ? memcpy(&entry->key, line + entry->index * 8, 8) : memcpy(&entry->key, line + entry->index * 4, 4);
        for (int64_t i = 0; i < sorting->kept; i++) {
            is_wide ? memcpy(values + i * 8, &sorted[i].key, 8) : memcpy(values + i * 4, &sorted[i].key, 4);
            indices[i] = sorted[i].index;
        }
    }
}

Job *sort_job(const Planner *planner, const View *input, bool descending, const View *values, const View *indices) {
    assert(view_count(indices) > 0 && indices->shape[indices->rank - 1] <= input->shape[input->rank - 1]);
    enum { FEWEST_CANDIDATES = 16, VALUES_PER_CANDIDATE = 2 * sizeof(SortEntry) / sizeof(Value) };
    int64_t length = input->shape[input->rank - 1], kept = indices->shape[indices->rank - 1];
    Sorting sorting = {.dtype = input->dtype == ACL_UINT64 ? ACL_UINT64 : working_dtype(input->dtype),
                       .flip = descending ? UINT64_MAX : 0,
                       .kept = kept,
                       .room = min64(length, max64(2 * kept, FEWEST_CANDIDATES))};
    return lines_job(planner,
                     &(Lines){.loop = sort_loop,
                              .settings = &sorting,
                              .settings_size = sizeof sorting,
                              .count = view_count(input) / length,
                              .scratch_values = sorting.room * VALUES_PER_CANDIDATE,
                              .inputs = {each_line(input, length, input->dtype)},
                              .outputs = {each_line(values, kept, input->dtype), each_line(indices, kept, ACL_INT64)}});
}
