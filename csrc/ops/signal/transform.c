#include "ops/signal/transform.h"

#include <math.h>

#include "kernels/signal/fourier.h"

/* The kernel's time grows with each prime factor of the length. Beyond this one, Bluestein's method is quicker. */
enum { LARGEST_FACTOR = 100 };

static bool has_large_factor(int64_t length) {
    for (int64_t factor = 2; factor <= LARGEST_FACTOR; factor++)
        while (length % factor == 0) length /= factor;
    return length > 1;
}

static int64_t length_of(Source rows) {
    return rows.given ? shape_of(rows)->shape[shape_of(rows)->rank - 1] : 0;
}

/* exp(-2 pi i turns / period) */
static Complex rotations(Call *call, Source turns, int64_t period) {
    Source angles = times(call, as_dtype(call, turns, ACL_DOUBLE), of_real(-2 * M_PI / (double)period));
    Source re = computed(call, COMPUTE(call, FORMULA(cos), angles));
    return (Complex){re, computed(call, COMPUTE(call, FORMULA(sin), angles))};
}

static Complex new_rows(Call *call, Source model, int64_t length) {
    if (call->status) return (Complex){NOTHING, NOTHING};
    View shape = *shape_of(model);
    shape.shape[shape.rank - 1] = length;
    Source re = new_tensor(call, &shape, ACL_DOUBLE);
    return (Complex){re, new_tensor(call, &shape, ACL_DOUBLE)};
}

static Complex first_columns(Call *call, Complex rows, int64_t count) {
    if (call->status || !rows.re.tensor) return rows;
    int last = rows.re.tensor->rank - 1;
    return (Complex){kept(call, sliced(*rows.re.tensor, last, 0, count)),
                     kept(call, sliced(*rows.im.tensor, last, 0, count))};
}

static Complex transformed(Call *call, Complex rows, Complex roots, double scale, Complex out) {
    Source re = computed(call, rows.re), im = computed(call, rows.im);
    View zeros = constant_view(call, of_real(0), ACL_DOUBLE);
    int64_t length = length_of(re);
    if (call->status || length == 0) return out;
    Fourier fourier = {.bins = length_of(out.re), .scale = scale};
    view_broadcast(&zeros, re.tensor);
    add_lines(call, (Lines){.loop = fourier_loop,
                            .settings = &fourier,
                            .settings_size = sizeof fourier,
                            .count = view_count(re.tensor) / length,
                            .lines_at_once = fourier_lines_at_once(length),
                            .scratch_values = fourier_scratch_values(length),
                            .inputs = {each_line(re.tensor, length, ACL_DOUBLE),
                                       each_line(im.given ? im.tensor : &zeros, length, ACL_DOUBLE),
                                       shared_line(roots.re.tensor, length, ACL_DOUBLE),
                                       shared_line(roots.im.tensor, length, ACL_DOUBLE)},
                            .outputs = {each_line(out.re.tensor, fourier.bins, ACL_DOUBLE),
                                        each_line(out.im.tensor, fourier.bins, ACL_DOUBLE)}});
    return out;
}

/*
 * Bluestein's method writes j k as (j^2 + k^2 - (j - k)^2) / 2. The transform is then a convolution with a chirp,
 * which transforms of any sufficient length can do, and so of a power of 2.
 */
Transform plan_transform(Call *call, int64_t length, Complex window) {
    bool is_direct = !has_large_factor(length);
    int64_t padded = is_direct ? length : INT64_C(1) << (64 - __builtin_clzll(2 * (uint64_t)length));
    Source places = kept(call, counting_to(call, padded, ACL_INT64));
    Transform transform = {.window = window, .roots = rotations(call, places, padded)};
    if (is_direct) return transform;
    Source distances = COMPUTE(call, FORMULA(minimum), places, minus(call, of_integer(padded), places));
    Source turns = COMPUTE(call, FORMULA(fmod), times(call, distances, distances), of_integer(2 * length));
    Complex chirp = rotations(call, turns, 2 * length), conjugate = {chirp.re, negated(call, chirp.im)};
    transform.chirp = chirp;
    transform.filter =
        transformed(call, conjugate, transform.roots, 1 / (double)padded, new_rows(call, places, padded));
    transform.window = new_rows(call, places, length);
    store_complex(call, complex_times(call, window, first_columns(call, chirp, length)), transform.window);
    return transform;
}

/* Exchanging the two parts before and after a transform inverts it. */
static Complex exchanged(Complex z) {
    return (Complex){z.im, z.re};
}

void add_transform(Call *call, const Transform *transform, Complex rows, double scale, Complex out) {
    Complex windowed = complex_times(call, rows, transform->window), roots = transform->roots;
    if (!transform->chirp.re.given) {
        transformed(call, windowed, roots, scale, out);
        return;
    }
    int64_t padded = length_of(roots.re), bins = length_of(out.re);
    Complex filled = new_rows(call, rows.re, padded), spectra = new_rows(call, rows.re, padded);
    store(call, of_real(0), filled.re);
    store(call, of_real(0), filled.im);
    store_complex(call, windowed, first_columns(call, filled, length_of(rows.re)));
    Complex products = complex_times(call, transformed(call, filled, roots, 1, spectra), transform->filter);
    Complex convolved = exchanged(transformed(call, exchanged(products), roots, scale, new_rows(call, rows.re, bins)));
    store_complex(call, complex_times(call, convolved, first_columns(call, transform->chirp, bins)), out);
}
