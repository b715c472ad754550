#include "kernels/conv/pixels.h"

enum { LAST = AXES - 1 };

bool can_read_input(const Correlation *problem) {
    return problem->channels == 1 && problem->rows == 1 && members_of(problem) == 1 &&
           problem->input.group_stride == 1 && set_has(FLOAT_DTYPES, problem->input.view->dtype) &&
           problem->roundings.input == ROUND_NOTHING;
}

/* Follows each of the taps so far with the block's taps along one more axis, and returns their new number. */
static int64_t add_axis(const ConvBlock *block, int a, int64_t output, const Tap *outer, int64_t count, Tap *taps) {
    const ConvAxis *axis = &block->problem->axes[a];
    const Range own = block->taps[a];
    for (int64_t i = count - 1; i >= 0; i--) {
        const Tap before = outer[i];
        for (int64_t t = 0; t < own.count; t++) {
            int64_t at = axis->origin + output * axis->stride + (own.first + t) * axis->dilation;
            bool is_inside = before.input != OVER_PADDING && at >= 0 && at < axis->inputs;
            taps[i * own.count + t] = (Tap){is_inside ? before.input + at * axis->input_stride : OVER_PADDING,
                                            before.weight + t * block->tiling->weights.axes[a]};
        }
    }
    return count * own.count;
}

static int64_t sum_stride(const ConvBlock *block, int a) {
    return block->tiling->writes_output ? block->problem->axes[a].output_stride : block->tiling->sums.axes[a];
}

/* The outputs whose taps along the line all read the input are one run, and each of the others is a run by itself. */
static void add_line(const ConvBlock *block, PixelRun run, const Tap *outer, int64_t outer_count, Range inside) {
    const ConvAxis *axis = &block->problem->axes[LAST];
    const Range outputs = block->outputs[LAST];
    PixelLoop *loop = ISA_CHOICE(pixel_loop);
    Tap taps[MAX_TERMS];
    run.taps = taps;
    run.input_stride = inside.count > 1 ? axis->stride * axis->input_stride : 0;
    for (int64_t output = outputs.first; output < range_end(outputs); output += run.pixels) {
        run.pixels = output == inside.first ? max64(inside.count, 1) : 1;
        run.tap_count = add_axis(block, LAST, output, outer, outer_count, taps);
        loop(&run);
        run.sums += run.pixels * run.sum_stride;
    }
}

/* Each line of outputs moves on by a stride. Pixels that are mostly skipped are not worth asking for. */
static int64_t fresh_lines(const ConvBlock *block) {
    enum { LARGEST_GAP = 4 };
    const ConvAxis *last = &block->problem->axes[LAST];
    bool is_dense = (double)last->stride * (double)last->input_stride <= (double)(LARGEST_GAP * block->groups.count);
    bool is_cold = view_count(block->problem->input.view) >= COLD_ELEMENTS;
    return is_dense && is_cold ? min64(last[-1].stride, block->taps[LAST - 1].count) : 0;
}

void add_pixel_products(const StripWork *strip) {
    const ConvBlock *block = strip->block;
    const ConvOperand *input = &block->problem->input;
    const ConvAxis *last = &block->problem->axes[LAST];
    Range inside = range_overlap(block->outputs[LAST], reached_outputs(last, block->taps[LAST].first));
    inside = range_overlap(inside, reached_outputs(last, range_end(block->taps[LAST]) - 1));
    PixelRun run = {.input = input->view->data + (input->offset + block->groups.first) * dtype_size(input->view->dtype),
                    .dtype = input->view->dtype,
                    .weights = strip->weights,
                    .biases = strip->biases,
                    .groups = block->groups.count,
                    .sum_stride = sum_stride(block, LAST),
                    .line_taps = block->taps[LAST].count,
                    .fresh_lines = strip->channels * fresh_lines(block),
                    .resume = strip->resume};
    int64_t lines = 1;
    for (int a = 0; a < LAST; a++) lines *= block->outputs[a].count;
    for (int64_t line = 0; line < lines; line++) {
        Tap outer[MAX_TERMS];
        int64_t count = strip->channels, later = lines;
        outer[0] = (Tap){0, 0};
        run.sums = strip->sums;
        for (int a = 0; a < LAST; a++) {
            later /= block->outputs[a].count;
            int64_t place = line / later % block->outputs[a].count;
            count = add_axis(block, a, block->outputs[a].first + place, outer, count, outer);
            run.sums += place * sum_stride(block, a);
        }
        add_line(block, run, outer, count, inside);
    }
}
