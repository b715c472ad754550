#include "kernels/conv/sums.h"

#include "kernels/conv/band.h"
#include "kernels/engine/box.h"

const float *strip_biases(const Block *block, Range rows, float *biases) {
    const Correlation *problem = block->problem;
    if (!problem->bias) return NULL;
    int64_t fan = problem->fan.count, count = block->groups.count * rows.count, stride = problem->bias->stride[0];
    Box box = {0};
    box_add(&box, count, stride, fan); /* a strip of several groups has all their rows */
    box_add(&box, fan, 0, 1);
    box_load(&box, problem->bias, (block->groups.first * problem->rows + rows.first) * stride, biases);
    round_floats(biases, count * fan, problem->roundings.bias);
    return biases;
}

void round_sums(const Block *block, Grouped sums, int64_t rows, const float *biases) {
    const ConvRoundings *roundings = &block->problem->roundings;
    bool adding = biases && roundings->late_bias;
    if (!adding && roundings->sum == ROUND_NOTHING && roundings->output == ROUND_NOTHING) return;
    int64_t width = band_width(block);
    for (int64_t row = 0; row < rows; row++) {
        float *values = sums.data + row * sums.pitch;
        round_floats(values, width, roundings->sum);
        if (adding) {
            for (int64_t x = 0; x < width; x++) values[x] += biases[row];
            round_floats(values, width, roundings->biased_sum);
        }
        round_floats(values, width, roundings->output);
    }
}

int64_t output_offset(const Block *block, Range rows) {
    const ConvOperand *output = &block->problem->output;
    int64_t offset = output->offset + block->groups.first * output->group_step + rows.first * output->row_step;
    for (int a = 0; a < AXES; a++) offset += block->outputs[a].first * block->problem->axes[a].output_step;
    return offset;
}

/* Stores some members of the fan at some of the block's positions along the last axis. */
static void store_part(const Block *block, Range rows, Grouped sums, Range along, Range members) {
    const Correlation *problem = block->problem;
    if (along.count <= 0 || members.count <= 0) return;
    Box box = {0};
    box_add(&box, block->groups.count, problem->output.group_step, sums.group_pitch);
    box_add(&box, rows.count, problem->output.row_step, sums.pitch * problem->fan.count);
    for (int a = 0; a < AXES; a++)
        box_add(&box, a < AXES - 1 ? block->outputs[a].count : along.count, problem->axes[a].output_step,
                block->tiling->axes[a].pitch);
    box_add(&box, members.count, problem->fan.output_step, sums.pitch);
    int64_t offset = along.first * problem->axes[AXES - 1].output_step + members.first * problem->fan.output_step;
    box_store(&box, problem->output.view, output_offset(block, rows) + offset,
              sums.data + members.first * sums.pitch + along.first);
}

void store_sums(const Block *block, Range rows, Grouped sums) {
    Fan fan = block->problem->fan;
    Range along = block->outputs[AXES - 1];
    int64_t first = along.first == 0 ? fan.first : 0;
    int64_t end = along.first + along.count == block->problem->axes[AXES - 1].outputs ? fan.end : fan.count;
    if (along.count == 1) {
        store_part(block, rows, sums, (Range){0, 1}, (Range){first, end - first});
        return;
    }
    int64_t cut_head = first > 0, cut_tail = end < fan.count;
    store_part(block, rows, sums, (Range){cut_head, along.count - cut_head - cut_tail}, (Range){0, fan.count});
    store_part(block, rows, sums, (Range){0, cut_head}, (Range){first, fan.count - first});
    store_part(block, rows, sums, (Range){along.count - 1, cut_tail}, (Range){0, end});
}

View output_target(const Block *block, Range rows) {
    const Correlation *problem = block->problem;
    const ConvOperand *output = &problem->output;
    int64_t offset = output_offset(block, rows) + problem->fan.first * problem->fan.output_step;
    View target = {.data = output->view->data + offset * dtype_size(output->view->dtype),
                   .dtype = output->view->dtype,
                   .rank = 3 + AXES,
                   .shape = {block->groups.count, rows.count, problem->fan.count},
                   .stride = {output->group_step, output->row_step, problem->fan.output_step}};
    for (int a = 0; a < AXES; a++) {
        target.shape[3 + a] = block->outputs[a].count;
        target.stride[3 + a] = problem->axes[a].output_step;
    }
    return target;
}
