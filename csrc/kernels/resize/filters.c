#include "kernels/resize/filters.h"

#include <math.h>
#include <string.h>

#include "kernels/engine/doubles.h"

/* The inputs of each resized position of one axis, and a row of weights for those. */
typedef struct {
    const FilterAxis *axis;
    int64_t pitch;
    Range *inputs;
    double *weights;
} Taps;

/* How far a smoothed filter reaches to either side. */
static double reach_of(Filter filter, const FilterAxis *axis) {
    return (filter == SMOOTHED_CUBIC ? 2 : 1) * fmax(axis->step, 1);
}

static int64_t most_taps(Filter filter, const FilterAxis *axis) {
    double taps = filter >= SMOOTHED_LINEAR ? 2 * ceil(reach_of(filter, axis)) + 1
                  : filter == CUBIC         ? 4
                  : filter == LINEAR        ? 2
                                            : 1;
    return (int64_t)fmin(taps, (double)axis->original);
}

static int64_t whole_within(double place, int64_t lowest, int64_t highest) {
    return clamp64((int64_t)floor(fmin(place, 0x1p62)), lowest, highest);
}

/* Taps beyond an end of the axis fall on that end. */
static Range interpolating_taps(const Filtering *filtering, const FilterAxis *axis, int64_t position, double *weights) {
    bool is_cubic = filtering->filter == CUBIC;
    double place =
        filtering->aligns_corners ? axis->step * (double)position : axis->step * ((double)position + 0.5) - 0.5;
    int64_t last = axis->original - 1, below = whole_within(place, is_cubic ? -1 : 0, last);
    int64_t first = max64(below - is_cubic, 0), count = min64(below + 1 + is_cubic, last) - first + 1;
    double fraction = fmin(fmax(place - (double)below, 0), 1);
    memset(weights, 0, (size_t)count * sizeof *weights);
    for (int tap = -is_cubic; tap <= 1 + is_cubic; tap++) {
        double distance = fabs(tap - fraction);
        weights[clamp64(below + tap, 0, last) - first] += is_cubic ? cubic_weight(distance, -0.75) : 1 - distance;
    }
    return (Range){first, count};
}

/* Taps beyond an end are dropped, and the others scaled to add up to 1. */
static Range smoothing_taps(Filter filter, const FilterAxis *axis, int64_t position, int64_t most, double *weights) {
    double centre = axis->step * ((double)position + 0.5), reach = reach_of(filter, axis), total = 0;
    int64_t first = whole_within(fmax(centre - reach + 0.5, 0), 0, axis->original - 1);
    int64_t count = clamp64(whole_within(centre + reach + 0.5, 0, axis->original) - first, 1, most);
    for (int64_t i = 0; i < count; i++) {
        double distance = fabs((double)(first + i) - centre + 0.5) / fmax(axis->step, 1);
        total += weights[i] = filter == SMOOTHED_CUBIC ? cubic_weight(distance, -0.5) : fmax(1 - distance, 0);
    }
    for (int64_t i = 0; i < count && total != 0; i++) weights[i] /= total;
    return (Range){first, count};
}

static void find_taps(const Filtering *filtering, const Taps *taps) {
    const FilterAxis *axis = taps->axis;
    for (int64_t position = 0; position < axis->resized; position++) {
        double *weights = taps->weights + position * taps->pitch;
        if (filtering->filter >= SMOOTHED_LINEAR) {
            taps->inputs[position] = smoothing_taps(filtering->filter, axis, position, taps->pitch, weights);
        } else if (filtering->filter >= LINEAR) {
            taps->inputs[position] = interpolating_taps(filtering, axis, position, weights);
        } else {
            float place = ((float)position + (filtering->filter == NEAREST_CENTRE ? 0.5F : 0)) * (float)axis->step;
            taps->inputs[position] = (Range){whole_within(place, 0, axis->original - 1), 1};
            *weights = 1;
        }
    }
}

/* `in` is [original][width], and `out` [resized][width]. */
static void filter_rows(const Taps *taps, const double *in, double *out, int64_t width) {
    for (int64_t position = 0; position < taps->axis->resized; position++, out += width) {
        const double *weights = taps->weights + position * taps->pitch,
                     *row = in + taps->inputs[position].first * width;
        int64_t count = taps->inputs[position].count;
        if (width == 1) {
            double sum = *weights * *row;
            for (int64_t i = 1; i < count; i++) sum += weights[i] * row[i];
            *out = sum;
            continue;
        }
        for (int64_t x = 0; x < width; x++) out[x] = *weights * row[x];
        for (int64_t i = 1; i < count; i++) add_scaled(out, row + i * width, weights[i], width);
    }
}

static void spread_rows(const Taps *taps, const double *in, double *out, int64_t width) {
    memset(out, 0, (size_t)(taps->axis->original * width) * sizeof *out);
    for (int64_t position = 0; position < taps->axis->resized; position++, in += width) {
        const double *weights = taps->weights + position * taps->pitch;
        double *row = out + taps->inputs[position].first * width;
        int64_t count = taps->inputs[position].count;
        for (int64_t i = 0; i < count && width == 1; i++) row[i] += weights[i] * *in;
        for (int64_t i = 0; i < count && width > 1; i++) add_scaled(row + i * width, in, weights[i], width);
    }
}

/* One axis of a volume [outer][the axis][width]. */
typedef struct {
    Taps taps;
    int64_t outer, width;
    double *result; /* NULL for the last pass */
} Pass;

/*
 * The axes that shrink go first, so that no volume on the way is larger than both ends. Of those the first goes first,
 * and of the others the last, which leaves the fewest elements for the slow pass along the last axis.
 */
static uintptr_t lay_out(const Filtering *filtering, uintptr_t cursor, Pass *passes) {
    int count = filtering->axis_count, done = 0;
    View volume = {.rank = count};
    for (int axis = 0; axis < count; axis++)
        volume.shape[axis] = filtering->is_gradient ? filtering->axes[axis].resized : filtering->axes[axis].original;
    for (int turn = 0; turn < 2 * count; turn++) {
        int axis = turn < count ? turn : 2 * count - 1 - turn;
        const FilterAxis *own = &filtering->axes[axis];
        bool shrinks = filtering->is_gradient ? own->original < own->resized : own->resized < own->original;
        if (shrinks != (turn < count)) continue;
        volume.shape[axis] = filtering->is_gradient ? own->original : own->resized;
        Pass *pass = &passes[done++];
        *pass = (Pass){.taps = {.axis = own, .pitch = most_taps(filtering->filter, own)},
                       .outer = view_count_axes(&volume, 0, axis),
                       .width = view_count_axes(&volume, axis + 1, count)};
        pass->taps.inputs = scratch_take(&cursor, own->resized, sizeof(Range));
        pass->taps.weights = scratch_take(&cursor, capped_product(own->resized, pass->taps.pitch), sizeof(double));
        if (done < count) pass->result = scratch_take(&cursor, view_count(&volume), sizeof(double));
    }
    return cursor;
}

int64_t filter_scratch_values(const Filtering *filtering) {
    Pass passes[FILTERED_AXES];
    return (int64_t)(lay_out(filtering, 0, passes) / sizeof(Value));
}

void filter_loop(const LineBlock *block) {
    const Filtering *filtering = block->settings;
    Pass passes[FILTERED_AXES] = {{.outer = 0}}, *end = passes + filtering->axis_count;
    lay_out(filtering, (uintptr_t)block->scratch, passes);
    for (const Pass *pass = passes; pass < end && block->is_first; pass++) find_taps(filtering, &pass->taps);
    for (int64_t r = 0; r < block->lines.count; r++) {
        const double *in = doubles_of(block->in[0], r);
        for (const Pass *pass = passes; pass < end; in = pass++->result) {
            double *out = pass + 1 < end ? pass->result : doubles_of(block->out[0], r);
            int64_t original = pass->taps.axis->original * pass->width,
                    resized = pass->taps.axis->resized * pass->width;
            for (int64_t i = 0; i < pass->outer; i++)
                filtering->is_gradient ? spread_rows(&pass->taps, in + i * resized, out + i * original, pass->width)
                                       : filter_rows(&pass->taps, in + i * original, out + i * resized, pass->width);
        }
    }
}
