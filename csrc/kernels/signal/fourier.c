#include "kernels/signal/fourier.h"

typedef struct {
    double *re, *im;
} Parts;

static int64_t smallest_factor(int64_t number) {
    for (int64_t factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0) return factor;
    return number;
}

/* `sums` gains `terms` times a root, or is set to that. */
static inline void add_turned(Parts sums, Parts terms, double re, double im, int64_t count, bool starts) {
    double *restrict to_re = sums.re, *restrict to_im = sums.im;
    for (int64_t q = 0; q < count; q++) {
        double next_re = terms.re[q] * re - terms.im[q] * im, next_im = terms.re[q] * im + terms.im[q] * re;
        to_re[q] = starts ? next_re : to_re[q] + next_re;
        to_im[q] = starts ? next_im : to_im[q] + next_im;
    }
}

static inline void butterflies(Parts sums, Parts differences, Parts a, Parts b, double re, double im, int64_t count) {
    double *restrict sum_re = sums.re, *restrict sum_im = sums.im;
    double *restrict turned_re = differences.re, *restrict turned_im = differences.im;
    for (int64_t q = 0; q < count; q++) {
        double gap_re = a.re[q] - b.re[q], gap_im = a.im[q] - b.im[q];
        sum_re[q] = a.re[q] + b.re[q];
        sum_im[q] = a.im[q] + b.im[q];
        turned_re[q] = gap_re * re - gap_im * im;
        turned_im[q] = gap_re * im + gap_im * re;
    }
}

/* Several lines are transformed together, with the elements of one place side by side. */
typedef struct {
    Parts roots;
    int64_t length, lines;
} Group;

static Parts at_place(const Group *group, Parts parts, int64_t place) {
    return (Parts){parts.re + place * group->lines, parts.im + place * group->lines};
}

/* One pass of Stockham's method. It splits each of `stride` interleaved transforms into `radix` shorter ones. */
static void split_transforms(const Group *group, Parts from, Parts to, int64_t stride, int64_t radix) {
    int64_t length = group->length, part = length / radix, count = stride * group->lines;
    const double *re = group->roots.re, *im = group->roots.im;
    for (int64_t first = 0; first < part; first += stride) {
        if (radix == 2) {
            butterflies(at_place(group, to, 2 * first), at_place(group, to, 2 * first + stride),
                        at_place(group, from, first), at_place(group, from, first + part), re[first], im[first], count);
            continue;
        }
        for (int64_t k = 0; k < radix; k++) {
            Parts sums = at_place(group, to, first * radix + k * stride);
            add_turned(sums, at_place(group, from, first), re[first * k], im[first * k], count, true);
            for (int64_t at = first + part, turn = first * k; at < length; at += part) {
                turn += k * part;
                turn -= turn >= length ? length : 0;
                add_turned(sums, at_place(group, from, at), re[turn], im[turn], count, false);
            }
        }
    }
}

static void transform_group(const LineBlock *block, int64_t first, int64_t lines) {
    const Fourier *fourier = block->settings;
    Group group = {{doubles_of(block->in[2], 0), doubles_of(block->in[3], 0)}, block->length, lines};
    double *scratch = block->scratch;
    int64_t size = group.length * lines, pass = 0;
    Parts buffers[] = {{scratch, scratch + size}, {scratch + 2 * size, scratch + 3 * size}};
    for (int64_t r = 0; r < lines; r++) {
        const double *re = doubles_of(block->in[0], first + r), *im = doubles_of(block->in[1], first + r);
        for (int64_t i = 0; i < group.length; i++)
            buffers->re[i * lines + r] = re[i], buffers->im[i * lines + r] = im[i];
    }
    for (int64_t stride = 1, radix; stride < group.length; stride *= radix, pass++)
        split_transforms(&group, buffers[pass % 2], buffers[1 - pass % 2], stride,
                         radix = smallest_factor(group.length / stride));
    for (int64_t r = 0; r < lines; r++) {
        double *re = doubles_of(block->out[0], first + r), *im = doubles_of(block->out[1], first + r);
        for (int64_t bin = 0; bin < fourier->bins; bin++) {
            re[bin] = buffers[pass % 2].re[bin * lines + r] * fourier->scale;
            im[bin] = buffers[pass % 2].im[bin * lines + r] * fourier->scale;
        }
    }
}

void fourier_loop(const LineBlock *block) {
    int64_t together = fourier_lines_at_once(block->length);
    for (int64_t first = 0; first < block->lines.count; first += together)
        transform_group(block, first, min64(together, block->lines.count - first));
}
