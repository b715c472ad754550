#include "kernels/resize/bilinear_taps.h"

#include <string.h>

/* A resized position lies `fraction` of the way from original position `low` to the next. */
typedef struct {
    int64_t low;
    float fraction;
} Place;

/* In float, as on the device: double would move the weights by 1e-4 at a thousand pixels. */
static Place place_of(const BilinearAxis *axis, int64_t position) {
    float ratio = (float)axis->ratio;
    float coordinate = axis->align_corners ? (float)position * ratio : ((float)position + 0.5F) * ratio - 0.5F;
    if (coordinate <= 0) return (Place){0, 0};
    if (coordinate >= (double)(axis->original - 1)) return (Place){axis->original - 1, 0};
    int64_t low = (int64_t)coordinate;
    return (Place){low, coordinate - (float)low};
}

static float weight_of(Place place, int64_t original) {
    return original == place.low ? 1 - place.fraction : place.fraction;
}

/* The first resized position at or beyond an original one. Places never decrease. */
static int64_t first_reaching(const BilinearAxis *axis, int64_t original) {
    int64_t low = 0, high = axis->resized;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (place_of(axis, middle).low < original)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Forward each target has two taps at most, and backward each source has. */
TapTable taps_take(uintptr_t *cursor, int64_t targets, int64_t sources) {
    TapTable table = {.runs = scratch_take(cursor, targets, sizeof(TapRun))};
    table.weights = scratch_take(cursor, 2 * max64(targets, sources), sizeof(float));
    return table;
}

Range taps_sources(const BilinearAxis *axis, Range targets) {
    int64_t last = targets.first + targets.count - 1;
    int64_t first = axis->backward ? first_reaching(axis, targets.first - 1) : place_of(axis, targets.first).low;
    int64_t end = axis->backward ? first_reaching(axis, last + 1) : min64(place_of(axis, last).low + 2, axis->original);
    return (Range){first, end - first};
}

static void cover_forward(TapTable *table, const BilinearAxis *axis) {
    Range sources = table->sources;
    int32_t used = 0;
    for (int64_t t = 0; t < table->targets.count; t++) {
        Place place = place_of(axis, table->targets.first + t);
        int64_t first = clamp64(place.low - sources.first, 0, sources.count);
        int64_t end = clamp64(place.low + 2 - sources.first, 0, sources.count);
        table->runs[t] = (TapRun){(int32_t)first, (int32_t)(end - first), used};
        for (int64_t s = first; s < end; s++) table->weights[used++] = weight_of(place, sources.first + s);
    }
}

static void cover_backward(TapTable *table, const BilinearAxis *axis) {
    Range sources = table->sources;
    int32_t used = 0, first = 0;
    for (int64_t t = 0; t < table->targets.count; t++) {
        int64_t target = table->targets.first + t;
        while (first < sources.count && place_of(axis, sources.first + first).low < target - 1) first++;
        TapRun run = {first, 0, used};
        for (; first + run.count < sources.count; run.count++) {
            Place place = place_of(axis, sources.first + first + run.count);
            if (place.low > target) break;
            table->weights[used++] = weight_of(place, target);
        }
        table->runs[t] = run;
    }
}

void taps_cover(TapTable *table, const BilinearAxis *axis, Range targets, Range sources) {
    if (!memcmp(&table->targets, &targets, sizeof targets) && !memcmp(&table->sources, &sources, sizeof sources))
        return;
    table->targets = targets;
    table->sources = sources;
    axis->backward ? cover_backward(table, axis) : cover_forward(table, axis);
}
