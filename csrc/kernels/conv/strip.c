#include "kernels/conv/strip.h"

/* Starts a box with the groups and the rows, and returns their offset. */
static int64_t start_box(const ConvBlock *block, Range rows, const ConvOperand *operand, const Layout *layout,
                         Box *box) {
    box->rank = 0;
    box_add(box, block->groups.count, operand->group_stride, layout->group);
    box_add(box, rows.count, operand->row_stride, layout->row);
    return operand->offset + block->groups.first * operand->group_stride + rows.first * operand->row_stride;
}

int64_t weight_box(const ConvBlock *block, Range rows, Box *box) {
    const ConvOperand *weight = &block->problem->weight;
    const Layout *layout = &block->tiling->weights;
    int64_t offset = start_box(block, rows, weight, layout, box) + block->channels.first * weight->channel_stride;
    box_add(box, block->channels.count, weight->channel_stride, layout->channel);
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) {
        const ConvAxis *axis = &block->problem->axes[a];
        Range weights = weights_of(axis, block->taps[a]);
        box_add(box, weights.count, axis->weight_stride, layout->members[a]);
        offset += weights.first * axis->weight_stride;
    }
    return offset;
}

const void *load_weights(const ConvBlock *block, Range rows, float *weights) {
    if (block->channels.count == 0) return weights;
    const View *tensor = block->problem->weight.view;
    Box box;
    int64_t offset = weight_box(block, rows, &box);
    if (block->tiling->reads_weights) return tensor->data + offset * dtype_size(tensor->dtype);
    box_load(&box, tensor, offset, weights);
    round_floats(weights, block->tiling->weights.size, block->problem->roundings.weight);
    return weights;
}

void load_biases(const ConvBlock *block, Range rows, float *biases) {
    const Correlation *problem = block->problem;
    int64_t stride = problem->bias->stride[0];
    ConvOperand bias = {.group_stride = problem->groups_share_bias ? 0 : problem->rows * stride, .row_stride = stride};
    Box box;
    int64_t offset = start_box(block, rows, &bias, &block->tiling->biases, &box);
    box_load(&box, problem->bias, offset, biases);
    round_floats(biases, block->tiling->biases.size, problem->roundings.bias);
}

/* The block's outputs along an axis that have all their members. */
static int64_t whole_outputs(const ConvBlock *block, int a) {
    const ConvAxis *axis = &block->problem->axes[a];
    Range outputs = block->outputs[a];
    return outputs.count - (axis->fan.past_the_end > 0 && range_end(outputs) == axis->outputs);
}

/* Adds some outputs with some of their members, and returns the offset of output `first`. */
static int64_t add_outputs(Box *box, const ConvBlock *block, int a, Range outputs, int64_t members) {
    const ConvAxis *axis = &block->problem->axes[a];
    const Layout *layout = &block->tiling->sums;
    if (outputs.count > 1) box_add(box, outputs.count, axis->fan.members * axis->output_stride, layout->axes[a]);
    box_add(box, members, axis->output_stride, layout->members[a]);
    return outputs.first * axis->fan.members * axis->output_stride;
}

int64_t output_box(const ConvBlock *block, Range rows, Box *box) {
    int64_t offset = start_box(block, rows, &block->problem->output, &block->tiling->sums, box);
    for (int a = 0; a < AXES; a++) {
        int64_t whole = whole_outputs(block, a);
        offset += add_outputs(box, block, a, (Range){block->outputs[a].first, whole},
                              whole > 0 ? block->problem->axes[a].fan.members : 1);
    }
    return offset;
}

/* NOLINTNEXTLINE(misc-no-recursion): one level per axis */
static void store_axis(const ConvBlock *block, int a, const Box *outer, int64_t offset, const float *sums) {
    if (a == AXES) {
        box_store(outer, block->problem->output.view, offset, sums);
        return;
    }
    Fan fan = block->problem->axes[a].fan;
    int64_t first = block->outputs[a].first, whole = whole_outputs(block, a);
    if (whole > 0) {
        Box box = *outer;
        int64_t start = add_outputs(&box, block, a, (Range){first, whole}, fan.members);
        store_axis(block, a + 1, &box, offset + start, sums);
    }
    if (whole < block->outputs[a].count) {
        Box box = *outer;
        int64_t start = add_outputs(&box, block, a, (Range){first + whole, 1}, fan.members - fan.past_the_end);
        store_axis(block, a + 1, &box, offset + start, sums + whole * block->tiling->sums.axes[a]);
    }
}

void store_sums(const ConvBlock *block, Range rows, const float *sums) {
    Box box;
    int64_t offset = start_box(block, rows, &block->problem->output, &block->tiling->sums, &box);
    store_axis(block, 0, &box, offset, sums);
}
