#include "kernels/resize/bilinear_taps.h"

/* In float, as on the device: double would move the weights by 1e-4 at a thousand pixels. */
static inline Place place_of(const BilinearAxis *axis, int64_t position) {
    float ratio = (float)axis->ratio;
    float coordinate = axis->align_corners ? (float)position * ratio : ((float)position + 0.5F) * ratio - 0.5F;
    if (coordinate <= 0) return (Place){0, {1, 0}};
    if (coordinate >= (double)(axis->original - 1)) return (Place){axis->original - 1, {1, 0}};
    int64_t low = (int64_t)coordinate;
    float fraction = coordinate - (float)low;
    return (Place){low, {1 - fraction, fraction}};
}

/* The first resized position at or beyond an original one. Places never decrease. */
static int64_t first_reaching(const BilinearAxis *axis, int64_t original) {
    if (original <= 0 || original >= axis->original) return original <= 0 ? 0 : axis->resized;
    int64_t low = 0, high = axis->resized;
    double shift = axis->align_corners ? 0 : 0.5, guess = ((double)original + shift) / axis->ratio - shift;
    if (guess >= 1 && guess < (double)(axis->resized - 2)) {
        if (place_of(axis, (int64_t)guess - 1).low < original) low = (int64_t)guess;
        if (place_of(axis, (int64_t)guess + 2).low >= original) high = (int64_t)guess + 2;
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (place_of(axis, middle).low < original)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Stretch whole_stretch(const BilinearAxis *axis, Range targets) {
    int64_t last = range_end(targets) - 1;
    int64_t first = axis->backward ? first_reaching(axis, targets.first - 1) : place_of(axis, targets.first).low;
    int64_t end = axis->backward ? first_reaching(axis, last + 1) : min64(place_of(axis, last).low + 2, axis->original);
    return (Stretch){.targets = targets, .sources = {first, end - first}};
}

/* Forward, a part has all the sources of its targets. Backward, it may leave its last two targets to be resumed. */
static void advance(const BilinearAxis *axis, const Stretch *whole, int64_t most, Stretch *part) {
    int64_t begun = range_end(part->targets), end = range_end(whole->targets);
    if (!axis->backward) {
        int64_t too_far = first_reaching(axis, place_of(axis, begun).low + most - 1);
        *part = whole_stretch(axis, (Range){begun, min64(too_far, end) - begun});
        return;
    }
    Range sources = {range_end(part->sources), min64(most, range_end(whole->sources) - range_end(part->sources))};
    int64_t first = clamp64(place_of(axis, sources.first).low, whole->targets.first, begun);
    if (range_end(sources) < range_end(whole->sources))
        end = min64(end, place_of(axis, range_end(sources) - 1).low + 2);
    *part = (Stretch){.targets = {first, end - first}, .sources = sources, .resumed = begun - first};
}

Stretch first_stretch(const BilinearAxis *axis, const Stretch *whole, int64_t most) {
    if (whole->sources.count <= most) return *whole;
    Stretch part = {.targets.first = whole->targets.first, .sources.first = whole->sources.first};
    advance(axis, whole, most, &part);
    return part;
}

bool next_stretch(const BilinearAxis *axis, const Stretch *whole, int64_t most, Stretch *part) {
    if (range_end(part->targets) == range_end(whole->targets) && range_end(part->sources) == range_end(whole->sources))
        return false;
    advance(axis, whole, most, part);
    return true;
}

const Place *places_of(PlaceTable *table, const BilinearAxis *axis, const Stretch *stretch) {
    Range wanted = axis->backward ? stretch->sources : stretch->targets;
    if (wanted.first < table->held.first || range_end(wanted) > range_end(table->held)) {
        table->held = axis->resized <= MAX_PLACES ? (Range){0, axis->resized} : wanted;
        BilinearAxis own = *axis;
        for (int64_t i = 0; i < table->held.count; i++) table->places[i] = place_of(&own, table->held.first + i);
    }
    return table->places + (wanted.first - table->held.first);
}
