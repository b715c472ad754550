#include "kernels/conv/weights.h"

#include "kernels/box.h"
#include "kernels/conv/band.h"

/* Appends one row's weights to the box, and returns the offset of the first row's. */
static int64_t add_reduction(Box *box, const Correlation *problem, Range groups, Range rows, Range channels,
                             const Range *taps) {
    const ConvOperand *weight = &problem->weight;
    int64_t offset = weight->offset + groups.first * weight->group_step + rows.first * weight->row_step +
                     channels.first * weight->channel_step;
    int64_t inner = steps_of((Range){0, 1}, taps);
    box_add(box, channels.count, weight->channel_step, inner);
    for (int a = 0; a < AXES; a++) {
        inner /= taps[a].count;
        box_add(box, taps[a].count, problem->axes[a].weight_step, inner);
        offset += taps[a].first * problem->axes[a].weight_step;
    }
    return offset;
}

void load_weights(const Correlation *problem, Range groups, Range rows, Range channels, const Range *taps,
                  float *floats) {
    int64_t steps = steps_of(channels, taps), fan = problem->fan.count;
    Box box = {0};
    box_add(&box, groups.count, problem->weight.group_step, rows.count * fan * steps);
    box_add(&box, rows.count, problem->weight.row_step, fan * steps);
    box_add(&box, fan, problem->fan.weight_step, steps);
    int64_t offset = add_reduction(&box, problem, groups, rows, channels, taps);
    box_load(&box, problem->weight.view, offset, floats);
    kernels()->round(floats, groups.count * rows.count * fan * steps, problem->roundings.weight);
}

/* The elements from a row's first weight to its last, if they are close enough to keep their layout; otherwise 0. */
static int64_t weight_span(const Block *block) {
    const Tiling *tiling = block->tiling;
    int64_t span = 1 + (tiling->channels - 1) * block->problem->weight.channel_step, steps = tiling->channels;
    for (int a = 0; a < AXES; a++) {
        span += (tiling->axes[a].taps - 1) * block->problem->axes[a].weight_step;
        steps *= tiling->axes[a].taps;
    }
    return span <= MAX_SPREAD * steps ? span : 0;
}

bool lay_out_steps(const Block *block, Term *steps) {
    bool kept = weight_span(block) > 0;
    int64_t weight_steps[1 + AXES], dense = 1;
    for (int a = AXES - 1; a >= 0; a--) {
        weight_steps[1 + a] = kept ? block->problem->axes[a].weight_step : dense;
        dense *= block->taps[a].count;
    }
    weight_steps[0] = kept ? block->problem->weight.channel_step : dense;
    band_steps(block, weight_steps, steps);
    for (int64_t k = 0; k < dense * block->channels.count; k++)
        if (steps[k].weight != k) return false;
    return true;
}

bool weights_are_ready(const Block *block) {
    const Correlation *problem = block->problem;
    return problem->weight.view->dtype == ACL_FLOAT && problem->roundings.weight == ROUND_NOTHING &&
           weight_span(block) > 0;
}

Grouped strip_weights(const Block *block, Range rows, float *scratch) {
    const Correlation *problem = block->problem;
    const ConvOperand *weight = &problem->weight;
    int64_t steps = steps_of(block->channels, block->taps);
    if (steps == 0) return (Grouped){scratch, 0, 0};
    if (weight_span(block) == 0) {
        load_weights(problem, block->groups, rows, block->channels, block->taps, scratch);
        return (Grouped){scratch, steps, rows.count * steps};
    }
    Box row = {0}, box = {0};
    int64_t offset = add_reduction(&row, problem, block->groups, rows, block->channels, block->taps), span = 1;
    if (weights_are_ready(block))
        return (Grouped){(float *)weight->view->data + offset, weight->row_step / problem->fan.count,
                         weight->group_step};
    for (int i = 0; i < row.rank; i++) span += (row.axes[i].extent - 1) * row.axes[i].tensor_step;
    box_add(&box, block->groups.count, weight->group_step, rows.count * span);
    box_add(&box, rows.count, weight->row_step, span);
    box_add(&box, span, 1, 1);
    box_load(&box, weight->view, offset, scratch);
    kernels()->round(scratch, block->groups.count * rows.count * span, problem->roundings.weight);
    return (Grouped){scratch, span, rows.count * span};
}

View weight_source(const Block *block, Range rows) {
    const ConvOperand *weight = &block->problem->weight;
    Box row = {0};
    int64_t offset = add_reduction(&row, block->problem, block->groups, rows, block->channels, block->taps);
    View source = {weight->view->data + offset * dtype_size(weight->view->dtype),
                   weight->view->dtype,
                   2 + row.rank,
                   {block->groups.count, rows.count},
                   {weight->group_step, weight->row_step}};
    for (int i = 0; i < row.rank; i++) {
        source.shape[2 + i] = row.axes[i].extent;
        source.stride[2 + i] = row.axes[i].tensor_step;
    }
    return source;
}
