#include "kernels/conv/multiplying.h"

#include "kernels/conv/stencil.h"

/* Positions from the first output to the last, junk included. */
static int64_t line_width(const ConvBlock *block) {
    int64_t width = 1;
    for (int a = 0; a < AXES; a++) width += (block->outputs[a].count - 1) * block->tiling->axes[a].pitch;
    return width;
}

static float *group_sums(const StripWork *strip, int64_t group) {
    const Tiling *tiling = strip->block->tiling;
    return strip->sums +
           group * (tiling->writes_output ? strip->block->problem->output.group_stride : tiling->sums.group);
}

static void set_terms(Multiply *work, const StripWork *strip, const Range *taps) {
    work->term_count = strip->channels;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) work->term_count *= taps[a].count;
    if (work->term_count > 0) work->terms = terms_for(strip->block, taps, &strip->tables->terms);
}

static int64_t pace(const StripWork *strip) {
    const ConvBlock *block = strip->block;
    int64_t terms = max64(strip->channels, 1);
    for (int a = FIRST_SPATIAL_AXIS; a < AXES && strip->lookahead->lines > 0; a++)
        terms *= member_taps(&block->problem->axes[a], block->taps[a].count);
    return pace_multiplying(strip->lookahead, block->tiling->sums.size,
                            block->tiling->in_pairs ? ceil_div(terms, 2) : terms);
}

/* The weights are on the left. */
static void multiply_over_positions(const StripWork *strip, const Team *members, Multiply *work) {
    const Tiling *tiling = strip->block->tiling;
    work->rows = members->rows;
    work->row_count = members->count * strip->rows;
    work->width = line_width(strip->block);
    work->sums_are_cold = tiling->writes_output && !strip->resume;
    set_terms(work, strip, members->taps);
    for (int64_t group = 0; group < strip->block->groups.count; group++) {
        work->left = (const float *)strip->weights + group * tiling->weights.group;
        work->right = strip->band + group * tiling->band.group;
        work->bias = strip->biases ? strip->biases + group * tiling->biases.group : NULL;
        work->sums = group_sums(strip, group);
        multiply_loops()->multiply(work);
    }
}

/* The inputs are on the left. */
static void multiply_over_channels(const StripWork *strip, const Team *members, Multiply *work) {
    const MultiplyLoops *engine = multiply_loops();
    const Teams *positions = &strip->tables->positions;
    bool over_groups = strip->block->tiling->form == OVER_GROUPS;
    const SumRow *end = members->rows + members->count * (over_groups ? strip->rows : 1);
    work->left = strip->band;
    work->left_has_lanes = over_groups;
    work->bias_has_lanes = true;
    work->width = round_up(over_groups ? strip->block->groups.count : strip->rows, engine->lanes);
    for (const Team *team = positions->teams; team < positions->teams + positions->count; team++) {
        Range taps[AXES];
        for (int a = 0; a < AXES; a++)
            taps[a] = strip->skips_padding ? range_overlap(members->taps[a], team->taps[a]) : members->taps[a];
        set_terms(work, strip, taps);
        work->rows = team->rows;
        work->row_count = team->count;
        for (const SumRow *member = members->rows; member < end; member++) {
            work->right = (const float *)strip->weights + member->left;
            work->bias = strip->biases ? strip->biases + member->bias : NULL;
            work->sums = strip->sums + member->sums;
            strip->block->tiling->in_pairs ? multiply_in_pairs(strip->pairing, work) : engine->multiply(work);
        }
    }
}

static void multiply_one_position(const StripWork *strip, const Team *members, Multiply *work) {
    const ConvOperand *weight = &strip->block->problem->weight;
    set_terms(work, strip, members->taps);
    work->left = strip->band;
    work->bias = strip->biases;
    work->sums = strip->sums;
    work->rows = strip->tables->positions.rows;
    work->width = strip->rows;
    MultiplyRow *multiply = ISA_CHOICE(multiply_row);
    multiply(work, (Rows){(void *)strip->weights, weight->row_stride}, weight->view->dtype);
}

/* Where the taps run against the lines, as in a transposed convolution, the lines are taken from the last. */
static void apply_stencil(const StripWork *strip) {
    const ConvBlock *block = strip->block;
    const Tiling *tiling = block->tiling;
    int a = tiling->line_axis;
    const BandAxis *axis = &tiling->axes[a];
    int64_t sum_pitch = tiling->writes_output ? block->problem->axes[a].output_stride : axis->pitch;
    int64_t last = line_width(block) - 1, first_line = axis->shift < 0 ? last / axis->pitch : 0;
    Stencil work = {.terms = terms_for(block, block->taps, &strip->tables->terms),
                    .lookahead = strip->lookahead,
                    .lines = last / axis->pitch + 1,
                    .width = last % axis->pitch + 1,
                    .taps = block->taps[a].count,
                    .term_count = taps_of(&tiling->part) / block->taps[a].count,
                    .band_pitch = axis->shift * axis->pitch,
                    .weight_pitch = tiling->weights.axes[a],
                    .sum_pitch = axis->shift * sum_pitch};
    const MultiplyLoops *engine = multiply_loops();
    int64_t tile_width = (int64_t)engine->lanes * (engine->registers / REGISTERS_PER_STENCIL_VECTOR);
    lookahead_pace(work.lookahead,
                   block->groups.count * ceil_div(work.lines, STENCIL_LINES) * ceil_div(work.width, tile_width));
    StencilLoop *stencil = ISA_CHOICE(stencil_loop);
    for (int64_t group = 0; group < block->groups.count; group++) {
        work.band = strip->band + group * tiling->band.group + first_line * axis->pitch;
        work.weights = (const float *)strip->weights + group * tiling->weights.group;
        work.bias = strip->biases ? strip->biases[group * tiling->biases.group] : -0.0F;
        work.sums = group_sums(strip, group) + first_line * sum_pitch;
        stencil(&work);
    }
}

void add_products(const StripWork *strip) {
    const Tiling *tiling = strip->block->tiling;
    if (tiling->line_axis != NO_LINES && strip->channels > 0) {
        apply_stencil(strip);
        return;
    }
    const Teams *members = &strip->tables->members;
    Multiply work = {.terms = strip->tables->terms.terms,
                     .lookahead = strip->lookahead,
                     .terms_per_turn = pace(strip),
                     .resume = strip->resume};
    for (const Team *team = members->teams; team < members->teams + members->count; team++) {
        if (tiling->form == OVER_POSITIONS)
            multiply_over_positions(strip, team, &work);
        else if (tiling->reads_weights)
            multiply_one_position(strip, team, &work);
        else
            multiply_over_channels(strip, team, &work);
    }
}
