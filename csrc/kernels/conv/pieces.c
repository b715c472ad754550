#include "kernels/conv/pieces.h"

/* The last axis gains most from a fan, which spares it scattered stores. The others join while the fan is small. */
enum { SMALL_FAN = 64 };

/* One axis of a piece. */
typedef struct {
    ConvAxis axis;
    int64_t output_offset, weight_offset;
} Cut;

/* A walk along one axis. */
typedef struct {
    ConvAxis whole;
    int64_t residue, next_output; /* how far it has come */
    bool transposed, fans_out, keeps_padding;
    bool is_widened, left_out_terms;
} Cutter;

/* A stride that is taken at most once may be too large to scale. */
static int64_t scaled_stride(int64_t stride, int64_t factor, int64_t extent) {
    return extent > 1 ? stride * factor : stride;
}

/* Output base + q * stride gets input q - j * shift through the residue's tap j. */
static bool transposed_residue(const ConvAxis *whole, int64_t residue, Cut *cut) {
    int64_t common = gcd64(whole->stride, whole->dilation), period = whole->stride / common;
    if (residue >= min64(period, whole->taps)) return false;
    int64_t base = whole->origin + residue * whole->dilation, first = ceil_div(-base, whole->stride);
    int64_t outputs = floor_div(whole->outputs - 1 - base, whole->stride) + 1 - first;
    int64_t taps = ceil_div(whole->taps - residue, period);
    *cut = (Cut){.axis = {.inputs = whole->inputs,
                          .outputs = outputs,
                          .taps = taps,
                          .origin = first,
                          .stride = 1,
                          .dilation = -whole->dilation / common,
                          .input_stride = whole->input_stride,
                          .output_stride = scaled_stride(whole->output_stride, whole->stride, outputs),
                          .weight_stride = scaled_stride(whole->weight_stride, period, taps),
                          .fan.members = 1},
                 .output_offset = outputs > 0 ? (base + first * whole->stride) * whole->output_stride : 0,
                 .weight_offset = residue * whole->weight_stride};
    return true;
}

/* All the residues at once. */
static Cut fan_out(const ConvAxis *whole) {
    ConvAxis axis = *whole;
    int64_t members = whole->stride;
    axis.origin = ceil_div(-whole->origin, members);
    int64_t lead = axis.origin * members + whole->origin;
    axis.outputs = ceil_div(whole->outputs, members);
    axis.taps = ceil_div(lead + whole->taps, members);
    axis.stride = 1;
    axis.dilation = -1;
    axis.fan = (Fan){.members = members,
                     .without_first_tap = lead,
                     .without_last_tap = axis.taps * members - lead - whole->taps,
                     .past_the_end = axis.outputs * members - whole->outputs};
    return (Cut){.axis = axis, .weight_offset = -lead * whole->weight_stride};
}

static bool current_residue(const Cutter *cutter, Cut *cut) {
    if (cutter->transposed && !cutter->fans_out) return transposed_residue(&cutter->whole, cutter->residue, cut);
    *cut = cutter->fans_out ? fan_out(&cutter->whole) : (Cut){.axis = cutter->whole};
    return cutter->residue == 0;
}

/* Finds the first run of outputs from `from` on that taps reach, and those taps. */
static bool next_run(const ConvAxis *axis, int64_t from, Range *outputs, Range *taps) {
    /* A tap reaches the input from this many outputs at most, so it is in two runs at most. */
    int64_t reach = ceil_div(axis->inputs, axis->stride), length = axis->outputs <= 2 * reach ? axis->outputs : reach;
    while (from < axis->outputs) {
        *outputs = (Range){from, min64(length, axis->outputs - from)};
        *taps = reaching_taps(axis, *outputs);
        if (taps->count > 0) return true;
        int64_t next = axis->dilation > 0 ? taps->first - 1 : taps->first; /* the nearest that reads before the input */
        if (next < 0 || next >= axis->taps) break;
        from = ceil_div(-axis->origin - next * axis->dilation, axis->stride);
    }
    return false;
}

static void narrow_cut(Cut *cut, Range outputs, Range taps) {
    ConvAxis *axis = &cut->axis;
    if (taps.first > 0) axis->fan.without_first_tap = 0;
    if (range_end(taps) < axis->taps) axis->fan.without_last_tap = 0;
    if (range_end(outputs) < axis->outputs) axis->fan.past_the_end = 0;
    cut->output_offset += outputs.first * axis->fan.members * axis->output_stride;
    cut->weight_offset += taps.first * axis->fan.members * axis->weight_stride;
    axis->origin += outputs.first * axis->stride + taps.first * axis->dilation;
    axis->outputs = outputs.count;
    axis->taps = taps.count;
}

static bool next_cut(Cutter *cutter, Cut *cut) {
    for (; current_residue(cutter, cut); cutter->residue++, cutter->next_output = 0) {
        if (cutter->next_output >= cut->axis.outputs) continue;
        Range outputs = {0, cut->axis.outputs}, taps = {0, cut->axis.taps};
        bool found = cutter->keeps_padding || next_run(&cut->axis, cutter->next_output, &outputs, &taps);
        cutter->left_out_terms |= !found || outputs.count < cut->axis.outputs || taps.count < cut->axis.taps;
        if (!found) continue;
        cutter->next_output = range_end(outputs);
        narrow_cut(cut, outputs, taps);
        return true;
    }
    return false;
}

/* The taps of a lone input never overlap, so they may as well be a stride's members, where most would read padding. */
static void widen_lone_input(Cutter *cutter) {
    ConvAxis *axis = &cutter->whole;
    bool is_lone = axis->inputs == 1 && axis->dilation == 1 && axis->outputs - axis->origin <= axis->taps;
    if (!is_lone || axis->origin > 0 || axis->outputs / 2 < axis->stride || axis->outputs == 2 * axis->stride) return;
    axis->stride = axis->taps;
    cutter->is_widened = true;
    cutter->left_out_terms = axis->outputs < axis->taps;
}

static void start_cutters(const WholeProblem *convolution, bool keeps_padding, Cutter *cutters) {
    bool may_fan = convolution->transposed && !keeps_padding && !is_in_doubles(&convolution->whole);
    int64_t terms = convolution->whole.channels, members = 1;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) {
        cutters[a] = (Cutter){
            .whole = convolution->whole.axes[a], .transposed = convolution->transposed, .keeps_padding = keeps_padding};
        if (!may_fan) continue;
        widen_lone_input(&cutters[a]);
        const ConvAxis *axis = &cutters[a].whole;
        terms *= ceil_div(axis->taps, axis->stride / gcd64(axis->stride, axis->dilation));
    }
    for (int a = AXES - 1; a >= FIRST_SPATIAL_AXIS && may_fan; a--) {
        const ConvAxis *axis = &cutters[a].whole;
        /* A fan's members are all cut into chains or none is, so a long sum must not take a shorter one with it. */
        bool cut_alike = terms <= LONGEST_CHAIN || axis->taps % axis->stride == 0;
        bool fits = axis->stride <= (members == 1 ? MAX_FAN : SMALL_FAN / members);
        cutters[a].fans_out = axis->dilation == 1 && axis->stride > 1 && cut_alike && fits;
        if (cutters[a].fans_out) members *= axis->stride;
    }
}

Survey survey_pieces(const WholeProblem *convolution, int64_t most_pieces) {
    enum { STEPS_PER_PIECE = 256 };
    Survey survey = {.is_complete = true, .covers_output = true};
    Cutter cutters[AXES];
    start_cutters(convolution, false, cutters);
    for (int64_t a = FIRST_SPATIAL_AXIS, pieces = 1; a < AXES; a++) {
        const ConvAxis *axis = &cutters[a].whole;
        if (min64(axis->taps, convolution->transposed ? axis->stride : axis->outputs) / STEPS_PER_PIECE > most_pieces)
            return (Survey){.is_complete = false};
        int64_t cuts = 0, covered = 0;
        for (Cut cut; next_cut(&cutters[a], &cut);) {
            covered += cut.axis.outputs * cut.axis.fan.members - cut.axis.fan.past_the_end;
            if (++cuts * pieces > most_pieces) return (Survey){.is_complete = false};
        }
        pieces *= max64(cuts, 1);
        survey.covers_output &= covered >= axis->outputs;
        survey.leaves_out_padding |= cutters[a].left_out_terms || cutters[a].is_widened;
        survey.may_leave_out_weights |= cutters[a].left_out_terms;
    }
    return survey;
}

typedef struct {
    Cutter cutters[AXES];
    Correlation piece;
    VisitPiece *visit;
    void *context;
} Walk;

/* NOLINTNEXTLINE(misc-no-recursion): one level per axis */
static bool walk_axis(Walk *walk, int a) {
    if (a == AXES) return walk->visit(walk->context, &walk->piece);
    Cutter cutter = walk->cutters[a];
    for (Cut cut; next_cut(&cutter, &cut);) {
        walk->piece.axes[a] = cut.axis;
        walk->piece.output.offset += cut.output_offset;
        walk->piece.weight.offset += cut.weight_offset;
        if (!walk_axis(walk, a + 1)) return false;
        walk->piece.output.offset -= cut.output_offset;
        walk->piece.weight.offset -= cut.weight_offset;
    }
    return true;
}

static bool walk_axes(const WholeProblem *convolution, bool keeps_padding, VisitPiece *visit, void *context) {
    Walk walk = {.piece = convolution->whole, .visit = visit, .context = context};
    start_cutters(convolution, keeps_padding, walk.cutters);
    return walk_axis(&walk, FIRST_SPATIAL_AXIS);
}

bool visit_pieces(const WholeProblem *convolution, VisitPiece *visit, void *context) {
    return walk_axes(convolution, false, visit, context);
}

bool visit_residues(const WholeProblem *convolution, VisitPiece *visit, void *context) {
    return walk_axes(convolution, true, visit, context);
}
