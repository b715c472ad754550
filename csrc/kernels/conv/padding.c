#include "kernels/conv/padding.h"

#include <math.h>
#include <stdatomic.h>

#include "kernels/engine/box.h"
#include "kernels/engine/values.h"

/* Returns how many it loaded. Of a DOUBLE it keeps only whether it is finite, as 0 or NaN. */
static int64_t load_rounded(const View *view, int64_t position, int64_t end, Rounding rounding, Values *values) {
    int64_t count = min64(MAX_VALUES, end - position);
    span_load(view, position, count, values);
    for (int64_t i = 0; view->dtype == ACL_DOUBLE && i < count; i++)
        values->f32[i] = isfinite(values->f64[i]) ? 0 : NAN;
    round_floats(values->f32, count, rounding);
    return count;
}

/* A search for a value that is not finite. */
typedef struct {
    View view;
    Rounding rounding;
    atomic_bool found;
} Scan;

static void scan_task(void *context, int64_t task, int slot) {
    (void)slot;
    Scan *scan = context;
    Values values;
    int64_t end = min64((task + 1) * STREAM_TASK_ELEMENTS, view_count(&scan->view));
    for (int64_t position = task * STREAM_TASK_ELEMENTS, count; position < end; position += count) {
        count = load_rounded(&scan->view, position, end, scan->rounding, &values);
        if (multiply_loops()->are_plain(values.f32, count)) continue;
        for (int64_t i = 0; i < count; i++)
            if (!isfinite(values.f32[i])) scan->found = true;
    }
}

/* Narrows each axis's outputs to those at which one tap, given by its row-major position, reads the input. */
static void keep_clear_of_padding(const Correlation *piece, int64_t position, Range *outputs) {
    for (int a = AXES - 1; a >= 0; a--) {
        const ConvAxis *axis = &piece->axes[a];
        outputs[a] = range_overlap(outputs[a], reached_outputs(axis, take_block(&position, axis->taps, 1).first));
    }
}

/* The box of a row's outputs in which no Inf or NaN weight meets padding. */
static void find_clear_outputs(const Correlation *piece, int64_t group, int64_t row, Range *outputs) {
    const ConvOperand *weight = &piece->weight;
    int64_t offset = weight->offset + group * weight->group_stride + row * weight->row_stride;
    View weights = {.data = weight->view->data + offset * dtype_size(weight->view->dtype),
                    .dtype = weight->view->dtype,
                    .rank = 1 + AXES,
                    .shape = {piece->channels},
                    .stride = {weight->channel_stride}};
    for (int a = 0; a < AXES; a++) {
        weights.shape[1 + a] = piece->axes[a].taps;
        weights.stride[1 + a] = piece->axes[a].weight_stride;
        outputs[a] = (Range){0, piece->axes[a].outputs};
    }
    views_merge_axes(&weights, 1);
    Values values;
    for (int64_t position = 0, end = view_count(&weights), count; position < end; position += count) {
        count = load_rounded(&weights, position, end, piece->roundings.weight, &values);
        for (int64_t i = 0; i < count; i++)
            if (!isfinite(values.f32[i])) keep_clear_of_padding(piece, position + i, outputs);
    }
}

/* What becomes of a sum that is NaN, since a rounding may saturate it. */
static float finished_nan(const Correlation *piece, int64_t channel) {
    float result = NAN, bias;
    round_floats(&result, 1, piece->roundings.sum);
    if (piece->bias && piece->roundings.late_bias && !is_in_doubles(piece)) {
        box_load(&(Box){0}, piece->bias, channel * piece->bias->stride[0], &bias);
        round_floats(&bias, 1, piece->roundings.bias);
        result += bias;
        round_floats(&result, 1, piece->roundings.biased_sum);
    }
    round_floats(&result, 1, piece->roundings.output);
    return result;
}

/* Fills those outputs of a row that lie in a range along one axis. */
static void fill_slab(const Correlation *piece, int64_t group, int64_t row, int along, Range range) {
    if (range.count == 0) return;
    const ConvOperand *output = &piece->output;
    int64_t offset = output->offset + group * output->group_stride + row * output->row_stride +
                     range.first * piece->axes[along].output_stride;
    aclDataType dtype = output->view->dtype;
    View slab = {.data = output->view->data + offset * dtype_size(dtype), .dtype = dtype, .rank = AXES};
    for (int a = 0; a < AXES; a++) {
        slab.shape[a] = a == along ? range.count : piece->axes[a].outputs;
        slab.stride[a] = piece->axes[a].output_stride;
    }
    int64_t total = view_count(&slab), at_once = min64(total, MAX_VALUES);
    float value = finished_nan(piece, group * piece->rows + row);
    Values values;
    for (int64_t i = 0; i < at_once; i++) values.f32[i] = value;
    values_retype(&values, at_once, ACL_FLOAT, dtype);
    for (int64_t done = 0; done < total; done += at_once)
        span_store(&slab, done, min64(at_once, total - done), &values);
}

static bool spread_over_piece(void *context, const Correlation *piece) {
    (void)context;
    for (int64_t group = 0; group < piece->groups; group++) {
        for (int64_t row = 0; row < piece->rows; row++) {
            Range clear[AXES];
            find_clear_outputs(piece, group, row, clear);
            for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) {
                int64_t end = range_end(clear[a]);
                fill_slab(piece, group, row, a, (Range){0, clear[a].first});
                fill_slab(piece, group, row, a, (Range){end, piece->axes[a].outputs - end});
            }
        }
    }
    return true;
}

static bool keeps_infinities(Rounding rounding) {
    return rounding == ROUND_NOTHING || rounding == ROUND_FLOAT16 || rounding == ROUND_BF16;
}

/* Whether a sum that is not finite gives an output that is not. */
static bool output_shows_sums(const Correlation *whole) {
    const ConvRoundings *roundings = &whole->roundings;
    return !set_has(FLOAT8_DTYPES, whole->output.view->dtype) && keeps_infinities(roundings->sum) &&
           keeps_infinities(roundings->biased_sum) && keeps_infinities(roundings->output);
}

/* As a rule all weights are finite. If each is in some sum, a smaller output can show that sooner. */
void spread_nans_over_padding(const WholeProblem *convolution, Survey survey, int threads) {
    const Correlation *whole = &convolution->whole;
    Scan scan = {.view = *whole->weight.view, .rounding = whole->roundings.weight};
    if (!survey.may_leave_out_weights && output_shows_sums(whole) &&
        view_count(whole->output.view) < view_count(&scan.view))
        scan = (Scan){.view = *whole->output.view};
    views_sort_axes(&scan.view, 1);
    views_merge_axes(&scan.view, 1);
    parallel_for(threads, ceil_div(view_count(&scan.view), STREAM_TASK_ELEMENTS), scan_task, &scan);
    if (scan.found) visit_residues(convolution, spread_over_piece, NULL);
}
