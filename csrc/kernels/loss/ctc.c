#include "kernels/loss/ctc.h"

#include <math.h>
#include <string.h>

#include "kernels/elementwise/formulas.h"

/* One sample, and the scratch memory in which its paths are followed. */
typedef struct {
    const Ctc *ctc;
    const double *chances;
    int64_t steps, states;
    int64_t *classes; /* of each state */
    double *terms;    /* three for each state, and then the largest of those three */
    double *beta[2];  /* the log chances of the paths from each state on, at two steps */
} Paths;

/* The labels have been checked, but another thread may have changed them since. */
static Paths paths_of(const LineBlock *block, int64_t line) {
    const Ctc *ctc = block->settings;
    const CtcSample *sample = &ctc->samples[block->lines.first + line];
    double *scratch = block->scratch;
    Paths paths = {.ctc = ctc,
                   .chances = doubles_of(block->in[0], line),
                   .steps = sample->steps,
                   .states = 2 * sample->labels + 1,
                   .classes = (int64_t *)(scratch + 6 * ctc->states),
                   .terms = scratch,
                   .beta = {scratch + 4 * ctc->states, scratch + 5 * ctc->states}};
    const int64_t *labels = integers_of(block->in[1], 0) + sample->first_label;
    for (int64_t s = 0; s < paths.states; s++)
        paths.classes[s] = s % 2 ? clamp64(labels[s / 2], 0, ctc->classes - 1) : ctc->blank;
    return paths;
}

/* Takes the logarithm of each sum of three exponentials, whose arguments are the terms. */
static void add_in_logs(double *terms, int64_t count, double *sums) {
    double *tops = terms + 3 * count;
    for (int64_t s = 0; s < count; s++) {
        double *own = terms + 3 * s, top = own[0] > own[1] ? own[0] : own[1];
        top = own[2] > top ? own[2] : top;
        tops[s] = top == -INFINITY ? 0 : top;
        for (int i = 0; i < 3; i++) own[i] -= tops[s];
    }
    formula_apply(FORMULA(exp), ACL_DOUBLE, terms, terms, 3 * count);
    for (int64_t s = 0; s < count; s++) sums[s] = terms[3 * s] + terms[3 * s + 1] + terms[3 * s + 2];
    formula_apply(FORMULA(log), ACL_DOUBLE, sums, sums, count);
    for (int64_t s = 0; s < count; s++) sums[s] += tops[s];
}

/*
 * Extends the paths to a step, forwards in time (way 1) or backwards (-1). A path may stay in its state, go to the
 * next, or skip a blank between different labels. Without `before`, the paths start in the two states at their end.
 */
static void extend(const Paths *paths, int64_t step, int way, const double *before, double *now) {
    int64_t count = paths->states;
    for (int64_t s = 0; s < count; s++) {
        int64_t behind = way > 0 ? s : count - 1 - s;
        bool skips = behind > 1 && paths->classes[s - 2 * way] != paths->classes[s];
        double *own = paths->terms + 3 * s;
        own[0] = before ? before[s] : behind < 2 ? 0 : -INFINITY;
        own[1] = before && behind > 0 ? before[s - way] : -INFINITY;
        own[2] = before && skips ? before[s - 2 * way] : -INFINITY;
    }
    add_in_logs(paths->terms, count, now);
    for (int64_t s = 0; s < count; s++) now[s] += paths->chances[step * paths->ctc->classes + paths->classes[s]];
}

static double sample_loss(const Paths *paths, double *alpha) {
    int64_t pitch = paths->ctc->states;
    for (int64_t i = 0; i < paths->ctc->steps * pitch; i++) alpha[i] = -INFINITY;
    if (paths->steps == 0) return paths->states == 1 ? 0 : INFINITY;
    for (int64_t step = 0; step < paths->steps; step++)
        extend(paths, step, 1, step ? alpha + (step - 1) * pitch : NULL, alpha + step * pitch);
    const double *end = alpha + (paths->steps - 1) * pitch + paths->states - 1;
    double terms[] = {*end, paths->states > 1 ? end[-1] : -INFINITY, -INFINITY, 0}, sum;
    add_in_logs(terms, 1, &sum);
    return -sum;
}

void ctc_loop(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        Paths paths = paths_of(block, r);
        *doubles_of(block->out[0], r) = sample_loss(&paths, doubles_of(block->out[1], r));
    }
}

/* At each step, a class has its chance less the share of the paths that pass through its states. */
static void sample_gradient(const Paths *paths, const double *alpha, double loss, double grad, double *out) {
    int64_t classes = paths->ctc->classes;
    for (int64_t step = paths->steps - 1; step >= 0; step--) {
        const double *chances = paths->chances + step * classes;
        double *beta = paths->beta[step % 2], *own = out + step * classes, *shares = paths->terms;
        extend(paths, step, -1, step < paths->steps - 1 ? paths->beta[1 - step % 2] : NULL, beta);
        for (int64_t s = 0; s < paths->states; s++)
            shares[s] = alpha[step * paths->ctc->states + s] + beta[s] + loss - chances[paths->classes[s]];
        formula_apply(FORMULA(exp), ACL_DOUBLE, shares, shares, paths->states);
        formula_apply(FORMULA(exp), ACL_DOUBLE, chances, own, classes);
        for (int64_t s = 0; s < paths->states; s++) own[paths->classes[s]] -= shares[s];
        /* As in ATen, a sample that no path fits has no gradient in any class. */
        for (int64_t i = 0; i < classes; i++) own[i] *= isfinite(loss) ? grad : NAN;
    }
}

void ctc_gradient_loop(const LineBlock *block) {
    const Ctc *ctc = block->settings;
    for (int64_t r = 0; r < block->lines.count; r++) {
        double loss = *doubles_of(block->in[2], r), *out = doubles_of(block->out[0], r);
        Paths paths = paths_of(block, r);
        memset(out, 0, (size_t)block->length * sizeof *out);
        if (loss != INFINITY || !ctc->zeroes_infinity)
            sample_gradient(&paths, doubles_of(block->in[3], r), loss, *doubles_of(block->in[4], r), out);
    }
}
