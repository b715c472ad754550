#include "kernels/sort/sort.h"

#include <string.h>

#include "kernels/engine/lines.h"
#include "kernels/sort/keys.h"

typedef struct {
    aclDataType dtype;
    uint64_t flip; /* all ones for a descending sort */
    int64_t kept;
    int64_t room; /* for candidates, of which the best are kept whenever it is full */
    bool gives_indices, may_count;
} Sorting;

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

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEWEST_FOR_DIGITS = DIGITS / 2 };

static void sort_by_digit(const SortEntry *from, SortEntry *to, int64_t count, int shift) {
    int64_t starts[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++) starts[(from[i].key >> shift & (DIGITS - 1)) + 1]++;
    for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
    for (int64_t i = 0; i < count; i++) to[starts[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

/* A radix sort, from the lowest digit on, of the bits in which the keys differ. */
static void sort_by_digits(SortEntry **entries, SortEntry **spare, int64_t count) {
    uint64_t varying = 0;
    for (int64_t i = 0; i < count; i++) varying |= (*entries)[i].key ^ (*entries)->key;
    while (varying) {
        SortEntry *from = *entries;
        int shift = __builtin_ctzll(varying);
        sort_by_digit(from, *spare, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        *entries = *spare;
        *spare = from;
    }
}

/* Leaves the sorted entries in `*entries`, and the other array in `*spare`. */
static void sort_entries(SortEntry **entries, SortEntry **spare, int64_t count) {
    if (count >= FEWEST_FOR_DIGITS) {
        sort_by_digits(entries, spare, count);
        return;
    }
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

/* Integers that lie close together, and whose indices nobody wants, need only be counted. */
static bool sort_by_counting(const int64_t *line, int64_t length, int64_t *counts, int64_t *values) {
    int64_t low = line[0], high = line[0];
    for (int64_t i = 0; i < length; i++) low = min64(low, line[i]), high = max64(high, line[i]);
    if ((uint64_t)high - (uint64_t)low >= (uint64_t)length) return false;
    memset(counts, 0, (size_t)(high - low + 1) * sizeof *counts);
    for (int64_t i = 0; i < length; i++) counts[line[i] - low]++;
    for (int64_t above = 0; above <= high - low; values += counts[above++])
        for (int64_t i = 0, count = counts[above]; i < count; i++) values[i] = low + above;
    return true;
}

/* The values wait in the place of their keys, since their output may be the input. */
static void sort_loop(const LineBlock *block) {
    const Sorting *sorting = block->settings;
    bool is_wide = sorting->dtype != ACL_FLOAT;
    int64_t size = is_wide ? 8 : 4;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const char *line = (const char *)block->in[0].data + r * block->in[0].pitch * size;
        char *values = (char *)block->out[0].data + r * block->out[0].pitch * size;
        if (sorting->may_count &&
            sort_by_counting((const int64_t *)line, block->length, block->scratch, (int64_t *)values))
            continue;
        SortEntry *sorted = sorted_line(sorting, line, block->length, block->scratch);
        for (SortEntry *entry = sorted; entry < sorted + sorting->kept; entry++)
            is_wide ? memcpy(&entry->key, line + entry->index * 8, 8) : memcpy(&entry->key, line + entry->index * 4, 4);
        for (int64_t i = 0; i < sorting->kept; i++)
            is_wide ? memcpy(values + i * 8, &sorted[i].key, 8) : memcpy(values + i * 4, &sorted[i].key, 4);
        if (!sorting->gives_indices) continue;
        int64_t *indices = integers_of(block->out[1], r);
        for (int64_t i = 0; i < sorting->kept; i++) indices[i] = sorted[i].index;
    }
}

Job *sort_job(const Planner *planner, const View *input, bool descending, const View *values, const View *indices) {
    const View *out = indices ? indices : values;
    assert(view_count(out) > 0 && out->shape[out->rank - 1] <= input->shape[input->rank - 1]);
    enum { FEWEST_CANDIDATES = 16, VALUES_PER_CANDIDATE = 2 * sizeof(SortEntry) / sizeof(Value) };
    int64_t length = input->shape[input->rank - 1], kept = out->shape[out->rank - 1];
    Sorting sorting = {.dtype = key_dtype(input->dtype),
                       .flip = descending ? UINT64_MAX : 0,
                       .kept = kept,
                       .room = min64(length, max64(2 * kept, FEWEST_CANDIDATES)),
                       .gives_indices = indices != NULL,
                       .may_count = !indices && !descending && kept == length && key_dtype(input->dtype) == ACL_INT64};
    return lines_job(planner, &(Lines){.loop = sort_loop,
                                       .settings = &sorting,
                                       .settings_size = sizeof sorting,
                                       .count = view_count(input) / length,
                                       .scratch_values = sorting.room * VALUES_PER_CANDIDATE,
                                       .inputs = {each_line(input, length, input->dtype)},
                                       .outputs = {each_line(values, kept, input->dtype),
                                                   each_line(indices, indices ? kept : 0, ACL_INT64)}});
}
