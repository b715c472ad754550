#include "kernels/conv/blocking.h"

#include "kernels/conv/layout.h"
#include "kernels/conv/stencil.h"

void block_outputs(const Correlation *problem, Tiling *tiling, int64_t wanted) {
    enum { LONG_LINE = 128, LEAST_LINES = 4 };
    const ConvAxis *axes = problem->axes;
    bool grows = true;
    for (int a = AXES - 1; a >= 0; a--) {
        int64_t outputs = axes[a].outputs, block = grows ? even_block(outputs, wanted) : 1;
        /* A block of one long line would copy the lines around it too, for nothing. */
        bool shortens = a == AXES - 1 && tiling->form != OVER_POSITIONS && axes[a - 1].taps > 1 &&
                        axes[a - 1].outputs >= LEAST_LINES;
        if (shortens) block = even_block(outputs, clamp64(wanted / LEAST_LINES, 1, LONG_LINE));
        if (a == AXES - 1 && tiling->form == OVER_POSITIONS && block < outputs)
            block = min64(round_up(block, 4 * multiply_loops()->lanes), outputs);
        tiling->axes[a].outputs = block;
        grows &= block == outputs || shortens;
        wanted /= block;
    }
}

/* A part keeps the order of the terms: outer axes shrink to one tap before an inner one shrinks at all. */
static bool block_taps(const Correlation *problem, Tiling *tiling, int unrolled_from, int64_t most_terms) {
    TermCounts *part = &tiling->part;
    part->channels = 1;
    for (int64_t a = AXES - 1, room = most_terms; a >= 0; room /= problem->axes[a--].taps)
        part->taps[a] = even_block(problem->chain.taps[a], room);
    for (int a = 0; !lay_out_factors(problem, tiling, unrolled_from);) {
        while (a < AXES && part->taps[a] == 1) a++;
        if (a == AXES) return false;
        part->taps[a] = ceil_div(part->taps[a], 2);
    }
    tiling->parks = false;
    for (int a = 0; a < AXES; a++) tiling->parks |= part->taps[a] < problem->axes[a].taps;
    return true;
}

/* Channels that are neighbours in a tensor are best taken by whole vectors. */
static int64_t channel_block(const Correlation *problem, int64_t most) {
    int64_t total = problem->chain.channels, lanes = multiply_loops()->lanes;
    bool are_neighbours = problem->input.channel_stride == 1 || problem->weight.channel_stride < lanes * 4;
    if (!are_neighbours || most < lanes || most >= total) return even_block(total, most);
    return lanes * even_block(ceil_div(total, lanes), most / lanes);
}

/*
 * Tiles that follow each other share their right factors, which must stay in L1. With lanes over rows those are a
 * strip's weights. The lines of the band that a tile reads come on top, and are more if its terms do not share them.
 */
static int64_t terms_per_part(const Correlation *problem, const Tiling *tiling) {
    enum { PART_OF_L1 = 21 << 10, MOST_OF_L1 = 27 << 10, SHARED_LINE_BYTES = 30, OWN_LINE_BYTES = 140, FEW = 64 };
    const ConvAxis *last = &problem->axes[AXES - 1];
    if (tiling->form == OVER_POSITIONS) return tiling->strip_rows > WIDE_TILE_ROWS ? MAX_TERMS / 2 : MAX_TERMS;
    bool may_read_weights = positions_of(tiling) == 1 && problem->weight.row_stride > problem->weight.channel_stride;
    if (tiling->form == OVER_GROUPS || may_read_weights) return MAX_TERMS;
    bool shares_lines = member_taps(last, last->taps) > 1 || problem->input.channel_stride == 1;
    bool is_spread = last->stride > 1 && last->taps < multiply_loops()->lanes;
    int64_t band_bytes = shares_lines ? SHARED_LINE_BYTES * (is_spread ? 2 : 1) : OWN_LINE_BYTES;
    int64_t weight_bytes = max64(tiling->strip_rows, 2 * multiply_loops()->lanes) * (int64_t)sizeof(float);
    /* A part must be long enough to earn its overhead, which takes more with few positions or with wide vectors. */
    bool needs_room = (shares_lines && positions_of(tiling) <= FEW) || weight_bytes > CACHE_LINE;
    return (needs_room ? MOST_OF_L1 : PART_OF_L1) / (weight_bytes + band_bytes);
}

bool block_terms(const Correlation *problem, Tiling *tiling, int unrolled_from) {
    int64_t most_terms = terms_per_part(problem, tiling), taps = 1;
    if (!block_taps(problem, tiling, unrolled_from, most_terms)) return false;
    if (tiling->parks || problem->channels <= 1) return true;
    for (int a = 0; a < AXES; a++) taps *= member_taps(&problem->axes[a], problem->axes[a].taps);
    int64_t most = min64(most_terms / taps, MAX_TERMS / taps_of(&tiling->part));
    most = min64(most, min64(MAX_BAND / tiling->band.size, MAX_WEIGHTS / max64(tiling->weights.size, 1)));
    do {
        tiling->part.channels = channel_block(problem, most);
        most = tiling->part.channels * 7 / 8;
    } while (!lay_out_factors(problem, tiling, unrolled_from));
    tiling->parks = tiling->part.channels < problem->channels;
    return true;
}

int find_line_axis(const Correlation *problem, const Tiling *tiling) {
    if (problem->rows * members_of(problem) != 1 || problem->channels != 1 || tiling->parks) return NO_LINES;
    int a = 0;
    while (a < AXES - 1 && tiling->part.taps[a] == 1) a++;
    const BandAxis *band = &tiling->axes[a];
    return tiling->part.taps[a] >= MIN_STENCIL_TAPS && band->planes == 1 && abs64(band->shift) == 1 ? a : NO_LINES;
}

bool sums_can_be_output(const Correlation *problem, const Tiling *tiling) {
    if (problem->output.view->dtype != ACL_FLOAT || members_of(problem) > 1 || problem->is_long) return false;
    if (problem->roundings.late_bias || problem->roundings.sum != ROUND_NOTHING) return false;
    if (tiling->strip_rows > 1 && problem->output.row_stride > INT32_MAX / tiling->strip_rows) return false;
    if (tiling->reads_input) return problem->output.group_stride == 1;
    int64_t outputs = 1;
    for (int a = AXES - 1; a >= 0; a--) {
        const BandAxis *band = &tiling->axes[a];
        if (a < tiling->line_axis && band->outputs > 1) return false;
        if (a <= tiling->line_axis || band->outputs == 1) continue;
        if (band->pitch != outputs || problem->axes[a].output_stride != outputs) return false;
        if (a + 1 < AXES && tiling->axes[a + 1].outputs < problem->axes[a + 1].outputs) return false;
        outputs *= band->outputs;
    }
    return true;
}
