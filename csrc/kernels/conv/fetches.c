#include "kernels/conv/fetches.h"

#include "kernels/conv/band.h"
#include "kernels/conv/strip.h"

static bool is_cold(const ConvOperand *operand) {
    return view_count(operand->view) >= COLD_ELEMENTS;
}

/* Asking early only holds the core up where there is little arithmetic to hide it behind. */
Fetches fetches_for(const Correlation *problem, const Tiling *tiling) {
    enum { FEW_POSITIONS = 16 };
    if (tiling->form == OVER_GROUPS) return (Fetches){0};
    bool kernel_asks = tiling->writes_output && tiling->line_axis == NO_LINES;
    return (Fetches){.input = problem->channels > 0 && is_cold(&problem->input),
                     .weights =
                         problem->channels > 0 && is_cold(&problem->weight) && positions_of(tiling) > FEW_POSITIONS,
                     .output = is_cold(&problem->output) && !kernel_asks};
}

void look_ahead(Fetches fetches, const ConvBlock *block, int64_t strip, const ConvBlock *next, Lookahead *lookahead) {
    const Correlation *problem = block->problem;
    const Tiling *tiling = block->tiling;
    int64_t strips = ceil_div(block->rows.count, tiling->strip_rows);
    const ConvBlock *owner = strip + 1 < strips ? block : next;
    Box box;
    if (owner && fetches.weights) {
        int64_t offset = weight_box(owner, strip_at(owner, owner == block ? strip + 1 : 0), &box);
        box_look_ahead(&box, problem->weight.view, offset, 0, 1, lookahead);
    }
    if (block->is_last && fetches.output) {
        int64_t offset = output_box(block, strip_at(block, strip), &box);
        box_look_ahead(&box, problem->output.view, offset, 0, 1, lookahead);
    }
    if (!next || !fetches.input) return;
    /* With a large stride or dilation, most of the source is never read, and is not worth fetching. */
    int64_t offset = band_source(next, &box);
    if (box_count(&box) <= 4 * tiling->band.size)
        box_look_ahead(&box, problem->input.view, offset, strip, strips, lookahead);
}
