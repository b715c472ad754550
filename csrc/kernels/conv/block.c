#include "kernels/conv/block.h"

/* Ends the range that begins at `first`, along the channels or along one axis's taps. */
static void end_part(ConvBlock *block, Range *range, int64_t part, int64_t chain, int64_t total) {
    int64_t into_chain = chain >= total ? range->first : range->first % chain;
    int64_t left = min64(chain - into_chain, total - range->first);
    range->count = min64(part, left);
    block->starts_chain &= into_chain == 0;
    block->ends_chain &= range->count == left;
    block->is_last &= range->first + range->count == total;
}

static void end_parts(ConvBlock *block) {
    const Correlation *problem = block->problem;
    const TermCounts *part = &block->tiling->part;
    block->starts_chain = block->ends_chain = block->is_last = true;
    end_part(block, &block->channels, part->channels, problem->chain.channels, problem->channels);
    for (int a = 0; a < AXES; a++)
        end_part(block, &block->taps[a], part->taps[a], problem->chain.taps[a], problem->axes[a].taps);
}

/* Neighbouring tasks are neighbours in the input's memory. */
ConvBlock first_block(const Correlation *problem, const Tiling *tiling, int64_t task) {
    ConvBlock block = {.problem = problem, .tiling = tiling, .rows = take_block(&task, problem->rows, tiling->rows)};
    bool groups_are_inner = problem->input.group_stride < problem->axes[AXES - 1].input_stride;
    if (groups_are_inner) block.groups = take_block(&task, problem->groups, tiling->groups);
    for (int a = AXES - 1; a > 0; a--)
        block.outputs[a] = take_block(&task, problem->axes[a].outputs, tiling->axes[a].outputs);
    if (!groups_are_inner) block.groups = take_block(&task, problem->groups, tiling->groups);
    block.outputs[0] = take_block(&task, problem->axes[0].outputs, tiling->axes[0].outputs);
    end_parts(&block);
    return block;
}

void advance_block(ConvBlock *block) {
    int a = AXES - 1;
    for (; a >= 0; a--) {
        block->taps[a].first += block->taps[a].count;
        if (block->taps[a].first < block->problem->axes[a].taps) break;
        block->taps[a].first = 0;
    }
    if (a < 0) block->channels.first += block->channels.count;
    end_parts(block);
}
