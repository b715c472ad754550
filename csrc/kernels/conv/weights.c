#include "kernels/conv/weights.h"

#include "kernels/conv/band.h"
#include "kernels/engine/box.h"

/* Appends one row's weights to the box, and returns the offset of the first row's. */
static int64_t add_reduction(Box *box, const Correlation *problem, Range groups, Range rows, Range channels,
                             const Range *taps) {
    const ConvOperand *weight = &problem->weight;
    int64_t offset = weight->offset + groups.first * weight->group_step + rows.first * weight->row_step +
                     channels.first * weight->channel_step;
    int64_t inner = terms_of((Range){0, 1}, taps);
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
    int64_t terms = terms_of(channels, taps), fan = problem->fan.count;
    Box box = {0};
    box_add(&box, groups.count, problem->weight.group_step, rows.count * fan * terms);
    box_add(&box, rows.count, problem->weight.row_step, fan * terms);
    box_add(&box, fan, problem->fan.weight_step, terms);
    int64_t offset = add_reduction(&box, problem, groups, rows, channels, taps);
    box_load(&box, problem->weight.view, offset, floats);
    round_floats(floats, groups.count * rows.count * fan * terms, problem->roundings.weight);
}

/* The elements from a row's first weight to its last, if they are close enough to keep their layout; otherwise 0. */
static int64_t weight_span(const Block *block) {
    const Tiling *tiling = block->tiling;
    int64_t span = 1 + (tiling->channels - 1) * block->problem->weight.channel_step, terms = tiling->channels;
    for (int a = 0; a < AXES; a++) {
        span += (tiling->axes[a].taps - 1) * block->problem->axes[a].weight_step;
        terms *= tiling->axes[a].taps;
    }
    return span <= MAX_SPREAD * terms ? span : 0;
}

bool lay_out_terms(const Block *block, Term *terms) {
    bool kept = weight_span(block) > 0;
    int64_t weight_steps[1 + AXES], dense = 1;
    for (int a = AXES - 1; a >= 0; a--) {
        weight_steps[1 + a] = kept ? block->problem->axes[a].weight_step : dense;
        dense *= block->taps[a].count;
    }
    weight_steps[0] = kept ? block->problem->weight.channel_step : dense;
    band_terms(block, weight_steps, terms);
    for (int64_t k = 0; k < dense * block->channels.count; k++)
        if (terms[k].weight != k) return false;
    return true;
}

bool weights_are_ready(const Block *block) {
    const Correlation *problem = block->problem;
    return problem->weight.view->dtype == ACL_FLOAT && problem->roundings.weight == ROUND_NOTHING &&
           weight_span(block) > 0;
}

int64_t staged_row_floats(const Block *block) {
    if (weights_are_ready(block)) return 0;
    return max64(weight_span(block), block->tiling->channels * taps_per_block(block->tiling));
}

Grouped strip_weights(const Block *block, Range rows, float *scratch) {
    const Correlation *problem = block->problem;
    const ConvOperand *weight = &problem->weight;
    int64_t terms = terms_of(block->channels, block->taps);
    if (terms == 0) return (Grouped){scratch, 0, 0};
    if (weight_span(block) == 0) {
        load_weights(problem, block->groups, rows, block->channels, block->taps, scratch);
        return (Grouped){scratch, terms, rows.count * terms};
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
    round_floats(scratch, block->groups.count * rows.count * span, problem->roundings.weight);
    return (Grouped){scratch, span, rows.count * span};
}

View weight_source(const Block *block, Range rows) {
    const ConvOperand *weight = &block->problem->weight;
    Box row = {0};
    int64_t offset = add_reduction(&row, block->problem, block->groups, rows, block->channels, block->taps);
    View source = {.data = weight->view->data + offset * dtype_size(weight->view->dtype),
                   .dtype = weight->view->dtype,
                   .rank = 2 + row.rank,
                   .shape = {block->groups.count, rows.count},
                   .stride = {weight->group_step, weight->row_step}};
    for (int i = 0; i < row.rank; i++) {
        source.shape[2 + i] = row.axes[i].extent;
        source.stride[2 + i] = row.axes[i].tensor_step;
    }
    return source;
}
