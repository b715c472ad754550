/* Layer and group normalisation, and their gradients. */
#include "kernels/norm/moments.typed.h"

KERNEL_INLINE Numbers standardised_layer(const void *context, int64_t x, int64_t count) {
    const NormLine *line = context;
    prefetch(line->next_x, x, NUMBER_DTYPE);
    return numbers_fma(deviations(line, x, count) * line->rstd, numbers_read(line->weights, x, count),
                       numbers_read(line->biases, x, count));
}

KERNEL_INLINE Numbers standardised_run(const void *context, int64_t x, int64_t count) {
    const NormLine *line = context;
    return numbers_fma(deviations(line, x, count) * line->rstd, line->weight, line->bias);
}

KERNEL_INLINE Numbers standardised_bundle(const void *context, int64_t x, int64_t count) {
    const NormLine *line = context;
    return numbers_fma(deviations(line, x, count) * line->rstd, splat(line->weights[x / NUMBER_LANES]),
                       splat(line->biases[x / NUMBER_LANES]));
}

/* Does what find_moments does for each line of a bundle, and sets rstd too. */
KERNEL_INLINE void find_bundle_moments(NormLine *bundle, int64_t length, double epsilon) {
    const int64_t count = length / NUMBER_LANES;
    bundle->mean = bundle_sum(array_values, bundle->x, length) / (Number)count;
    for (bool is_corrected = false;; is_corrected = true) {
        Number squares[NUMBER_LANES], means[NUMBER_LANES], rstds[NUMBER_LANES], drifts[NUMBER_LANES];
        numbers_write(squares, 0, NUMBER_LANES, bundle_sum(squared_deviations, bundle, length));
        numbers_write(means, 0, NUMBER_LANES, bundle->mean);
        for (int lane = 0; lane < NUMBER_LANES; lane++) {
            double variance = squares[lane] / (double)count;
            rstds[lane] = (Number)(1 / sqrt(variance + epsilon));
            drifts[lane] = mean_needs_correcting(means[lane], variance) ? 1 : 0;
        }
        bundle->rstd = numbers_read(rstds, 0, NUMBER_LANES);
        Mask has_drift = (Mask)(numbers_read(drifts, 0, NUMBER_LANES) != 0);
        if (is_corrected || !bits_any((Bits)has_drift)) return;
        Numbers drift = bundle_sum(plain_deviations, bundle, length) / (Number)count;
        bundle->mean = choose(has_drift, bundle->mean + drift, bundle->mean);
    }
}

static void standardise_bundles(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        Number *out = numbers_row(block->out[0], r);
        NormLine bundle = {.x = numbers_row(block->in[0], r),
                           .weights = block->in[1].data,
                           .biases = block->in[2].data,
                           .next_out = out};
        find_bundle_moments(&bundle, block->length, ((const Standardising *)block->settings)->epsilon);
        line_write(out, standardised_bundle, &bundle, block->length);
        numbers_write(numbers_row(block->out[1], r), 0, NUMBER_LANES, bundle.mean);
        numbers_write(numbers_row(block->out[2], r), 0, NUMBER_LANES, bundle.rstd);
    }
}

void PER_NUMBER(standardise_loop)(const LineBlock *block) {
    if (has_bundles(block)) {
        standardise_bundles(block);
        return;
    }
    const Standardising *settings = block->settings;
    int64_t length = block->length, run = settings->run;
    for (int64_t r = 0; r < block->lines.count; r++) {
        Number *out = numbers_row(block->out[0], r);
        NormLine line = {.x = numbers_row(block->in[0], r),
                         .weights = numbers_row(block->in[1], r),
                         .biases = numbers_row(block->in[2], r),
                         .next_out = out + length};
        line.next_x = line.x + length;
        line.rstd = real(1 / sqrt(find_moments(&line, length) + settings->epsilon));
        if (run == 1) line_write(out, standardised_layer, &line, length);
        for (int64_t i = 0; run > 1 && i * run < length; i++, line.x += run) {
            line.weight = splat(line.weights[i]);
            line.bias = splat(line.biases[i]);
            line_write(out + i * run, standardised_run, &line, run);
        }
        *numbers_row(block->out[1], r) = line.mean[0];
        *numbers_row(block->out[2], r) = line.rstd[0];
    }
}

KERNEL_INLINE NormLine gradient_line(const LineBlock *block, int64_t r) {
    return (NormLine){.grad = numbers_row(block->in[0], r),
                      .x = numbers_row(block->in[1], r),
                      .weights = numbers_row(block->in[2], r),
                      .mean = splat(*numbers_row(block->in[3], r)),
                      .rstd = splat(*numbers_row(block->in[4], r))};
}

KERNEL_INLINE void set_means(NormLine *line, double shift_sum, double slope_sum, int64_t length) {
    line->shift = real(shift_sum / (double)length);
    line->slope = real(slope_sum / (double)length * line->rstd[0] * line->rstd[0]);
}

KERNEL_INLINE Numbers gradient_from(const NormLine *line, Numbers weighted, int64_t x, int64_t count) {
    return (weighted - line->shift - deviations(line, x, count) * line->slope) * line->rstd;
}

KERNEL_INLINE Numbers weighted_grads(const void *context, int64_t x, int64_t count) {
    const NormLine *line = context;
    return numbers_read(line->grad, x, count) * numbers_read(line->weights, x, count);
}

KERNEL_INLINE Numbers weighted_moments(const void *context, int64_t x, int64_t count) {
    prefetch(((const NormLine *)context)->next_out, x, NUMBER_DTYPE);
    return weighted_grads(context, x, count) * deviations(context, x, count);
}

KERNEL_INLINE Numbers layer_gradient(const void *context, int64_t x, int64_t count) {
    const NormLine *line = context;
    Numbers grad = numbers_read(line->grad, x, count), moment = grad * (deviations(line, x, count) * line->rstd);
    prefetch(line->next_x, x, NUMBER_DTYPE);
    prefetch(line->next_grad, x, NUMBER_DTYPE);
    numbers_write(line->weight_sums, x, count, numbers_read(line->weight_sums, x, count) + moment);
    numbers_write(line->bias_sums, x, count, numbers_read(line->bias_sums, x, count) + grad);
    return gradient_from(line, grad * numbers_read(line->weights, x, count), x, count);
}

void PER_NUMBER(layer_norm_gradient_loop)(const LineBlock *block) {
    int64_t length = block->length;
    Number *weight_sums = memset(block->out[1].data, 0, (size_t)length * sizeof(Number));
    Number *bias_sums = memset(block->out[2].data, 0, (size_t)length * sizeof(Number));
    for (int64_t r = 0; r < block->lines.count; r++) {
        Number *out = numbers_row(block->out[0], r);
        NormLine line = gradient_line(block, r);
        line.weight_sums = weight_sums;
        line.bias_sums = bias_sums;
        line.next_x = line.x + length;
        line.next_grad = line.grad + length;
        line.next_out = out + length;
        set_means(&line, line_sum(weighted_grads, &line, length), line_sum(weighted_moments, &line, length), length);
        line_write(out, layer_gradient, &line, length);
    }
}

KERNEL_INLINE Numbers moments(const void *context, int64_t x, int64_t count) {
    return numbers_read(((const NormLine *)context)->grad, x, count) * deviations(context, x, count);
}

KERNEL_INLINE Numbers run_gradient(const void *context, int64_t x, int64_t count) {
    const NormLine *line = context;
    return gradient_from(line, numbers_read(line->grad, x, count) * line->weight, x, count);
}

void PER_NUMBER(group_norm_gradient_loop)(const LineBlock *block) {
    int64_t run = ((const Standardising *)block->settings)->run, runs = block->length / run;
    for (int64_t r = 0; r < block->lines.count; r++) {
        NormLine line = gradient_line(block, r), part = line;
        double shift_sum = 0, slope_sum = 0;
        for (int64_t i = 0; i < runs; i++, part.x += run, part.grad += run) {
            double moment = line_sum(moments, &part, run), sum = line_sum(array_values, part.grad, run);
            numbers_row(block->out[1], r)[i] = (Number)(moment * line.rstd[0]);
            numbers_row(block->out[2], r)[i] = (Number)sum;
            shift_sum += sum * line.weights[i];
            slope_sum += moment * line.weights[i];
        }
        set_means(&line, shift_sum, slope_sum, block->length);
        for (int64_t i = 0; i < runs; i++, line.x += run, line.grad += run) {
            line.weight = splat(line.weights[i]);
            line_write(numbers_row(block->out[0], r) + i * run, run_gradient, &line, run);
        }
    }
}
