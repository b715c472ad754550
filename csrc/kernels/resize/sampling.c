#include "kernels/resize/sampling.h"

#include <math.h>
#include <string.h>

#include "kernels/engine/doubles.h"
#include "kernels/resize/filters.h"

enum { MOST_ALONG_AXIS = 4, MOST_TAPS = MOST_ALONG_AXIS * MOST_ALONG_AXIS };

/* A place on one axis, and how fast it moves with the grid's coordinate. */
typedef struct {
    double at, pace;
} Place;

static Place unnormalised(const Sampling *sampling, double coordinate, double extent) {
    double pace = (sampling->aligns_corners ? extent - 1 : extent) / 2, shift = sampling->aligns_corners ? 0 : 0.5;
    if (!sampling->has_float_places) return (Place){(coordinate + 1) * pace - shift, pace};
    return (Place){((float)coordinate + 1) * (float)pace - (float)shift, pace};
}

static Place reflected(Place place, double low, double span) {
    if (span == 0) return (Place){0, 0};
    double turn = fmod(fabs(place.at - low), 2 * span);
    bool runs_back = (place.at < low) != (turn >= span);
    return (Place){low + (turn < span ? turn : 2 * span - turn), runs_back ? -place.pace : place.pace};
}

/* Brings a place within the axis, unless it is padded with zeros. */
static Place padded(const Sampling *sampling, Place place, double extent) {
    if (sampling->padding == PAD_WITH_ZEROS) return place;
    if (sampling->padding == PAD_BY_REFLECTION)
        place = sampling->aligns_corners ? reflected(place, 0, extent - 1) : reflected(place, -0.5, extent);
    return !(place.at > 0) ? (Place){0, 0} : place.at >= extent - 1 ? (Place){extent - 1, 0} : place;
}

static double cubic_slope(double distance, double a) {
    return distance <= 1 ? (3 * (a + 2) * distance - 2 * (a + 3)) * distance : ((3 * distance - 10) * distance + 8) * a;
}

/* A pixel that a point takes, with its weight, and the slopes of that by the point's coordinates. */
typedef struct {
    int64_t pixel;
    double weight, slopes[SAMPLED_AXES];
} Tap;

/* The taps along one axis, which have only one slope. Those outside the image are left out. */
static int find_axis_taps(const Sampling *sampling, double coordinate, double extent, Tap *taps) {
    const double a = -0.75;
    bool is_cubic = sampling->mode == SAMPLE_CUBIC, is_nearest = sampling->mode == SAMPLE_NEAREST;
    Place place = unnormalised(sampling, coordinate, extent);
    if (!is_cubic) place = padded(sampling, place, extent);
    if (!(fabs(place.at) < 0x1p52)) return 0;
    double below =
        is_nearest ? nearbyint(place.at) : (double)((int64_t)place.at - (place.at < (double)(int64_t)place.at));
    int count = 0;
    for (int step = -is_cubic; step <= !is_nearest + is_cubic; step++) {
        double at = is_cubic ? padded(sampling, (Place){below + step, 0}, extent).at : below + step;
        double distance = fabs(place.at - below - step), pace = step > 0 ? -place.pace : place.pace;
        if (at < 0 || at >= extent) continue;
        taps[count].pixel = (int64_t)at;
        taps[count].weight = is_nearest ? 1 : is_cubic ? cubic_weight(distance, a) : 1 - distance;
        taps[count++].slopes[0] = is_nearest ? 0 : is_cubic ? cubic_slope(distance, a) * pace : -pace;
    }
    return count;
}

/* Each axis multiplies the taps so far. They are filled from the end, so that those which are still needed stay. */
static int find_taps(const Sampling *sampling, const double *point, Tap *taps) {
    int count = 1;
    int64_t stride = 1;
    taps[0] = (Tap){.weight = 1};
    for (int axis = 0; axis < sampling->axis_count; stride *= sampling->extents[axis++]) {
        Tap along[MOST_ALONG_AXIS];
        int more = find_axis_taps(sampling, point[axis], (double)sampling->extents[axis], along);
        for (int i = more - 1; i >= 0; i--) {
            for (int j = 0; j < count; j++) {
                Tap tap = taps[j], *next = &taps[i * count + j];
                next->pixel = tap.pixel + along[i].pixel * stride;
                next->weight = tap.weight * along[i].weight;
                for (int other = 0; other < axis; other++) next->slopes[other] = tap.slopes[other] * along[i].weight;
                next->slopes[axis] = tap.weight * along[i].slopes[0];
            }
        }
        count *= more;
    }
    return count;
}

void sampling_loop(const LineBlock *block) {
    const Sampling *sampling = block->settings;
    int64_t channels = sampling->channels;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const double *image = doubles_of(block->in[0], r), *point = doubles_of(block->in[1], r);
        double *out = doubles_of(block->out[0], r);
        for (int64_t p = 0; p < sampling->points; p++, point += sampling->axis_count, out += channels) {
            Tap taps[MOST_TAPS];
            memset(out, 0, (size_t)channels * sizeof *out);
            for (int i = 0, count = find_taps(sampling, point, taps); i < count; i++)
                add_scaled(out, image + taps[i].pixel * channels, taps[i].weight, channels);
        }
    }
}

void sampling_gradient_loop(const LineBlock *block) {
    const Sampling *sampling = block->settings;
    int64_t channels = sampling->channels;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const double *image = doubles_of(block->in[0], r), *point = doubles_of(block->in[1], r),
                     *grad = doubles_of(block->in[2], r);
        double *grad_image = memset(doubles_of(block->out[0], r), 0, (size_t)block->length * sizeof(double));
        double *grad_point =
            memset(doubles_of(block->out[1], r), 0, (size_t)(sampling->points * sampling->axis_count) * sizeof(double));
        for (int64_t p = 0; p < sampling->points;
             p++, point += sampling->axis_count, grad_point += sampling->axis_count, grad += channels) {
            Tap taps[MOST_TAPS];
            for (int i = 0, count = find_taps(sampling, point, taps); i < count; i++) {
                add_scaled(grad_image + taps[i].pixel * channels, grad, taps[i].weight, channels);
                if (sampling->mode != SAMPLE_NEAREST)
                    add_scaled(grad_point, taps[i].slopes,
                               dot_product(grad, image + taps[i].pixel * channels, channels), sampling->axis_count);
            }
        }
    }
}
