#include "kernels/conv/pieces.h"

static bool fans_out(const Cutter *cutter) {
    const ConvAxis *whole = &cutter->whole;
    return cutter->may_fan && whole->dilation == 1 && whole->stride > 1 && whole->stride <= MAX_FAN &&
           whole->taps % whole->stride == 0;
}

/* A step that is taken at most once may be too large to scale. */
static int64_t scaled_step(int64_t step, int64_t factor, int64_t extent) {
    return extent > 1 ? step * factor : step;
}

/* Output base + q * stride gets input q - j * shift through the phase's tap j. */
static bool transposed_phase(const Cutter *cutter, Piece *phase) {
    const ConvAxis *whole = &cutter->whole;
    int64_t common = gcd64(whole->stride, whole->dilation), period = whole->stride / common;
    bool fan = fans_out(cutter);
    if (cutter->phase >= (fan ? 1 : min64(period, whole->taps))) return false;
    int64_t base = whole->origin + cutter->phase * whole->dilation;
    int64_t first = fan ? floor_div(-base, whole->stride) : ceil_div(-base, whole->stride);
    int64_t outputs = floor_div(whole->outputs - 1 - base, whole->stride) + 1 - first;
    int64_t start = base + first * whole->stride, taps = ceil_div(whole->taps - cutter->phase, period);
    *phase = (Piece){.axis = {.inputs = whole->inputs,
                              .outputs = outputs,
                              .taps = taps,
                              .origin = first,
                              .stride = 1,
                              .dilation = -whole->dilation / common,
                              .input_step = whole->input_step,
                              .output_step = scaled_step(whole->output_step, whole->stride, outputs),
                              .weight_step = scaled_step(whole->weight_step, period, taps)},
                     .fan = NO_FAN,
                     .output_offset = outputs > 0 ? start * whole->output_step : 0,
                     .weight_offset = cutter->phase * whole->weight_step};
    if (fan)
        phase->fan = (Fan){.count = whole->stride,
                           .first = -start,
                           .end = whole->outputs - start - (outputs - 1) * whole->stride,
                           .output_step = whole->output_step,
                           .weight_step = whole->weight_step};
    return true;
}

static bool current_phase(const Cutter *cutter, Piece *phase) {
    if (cutter->transposed) return transposed_phase(cutter, phase);
    *phase = (Piece){.axis = cutter->whole, .fan = NO_FAN};
    return cutter->phase == 0;
}

/* Taps are counted here from the one that reads the lowest input. */
typedef struct {
    const ConvAxis *axis;
    int64_t lowest, spacing;
} Taps;

/* The first output at which a tap reads `input` or beyond. */
static int64_t arrival(Taps taps, int64_t tap, int64_t input) {
    return ceil_div(input - taps.lowest - tap * taps.spacing, taps.axis->stride);
}

/* The first tap that reads `input` or beyond at an output. */
static int64_t first_tap(Taps taps, int64_t output, int64_t input) {
    return clamp64(ceil_div(input - taps.lowest - output * taps.axis->stride, taps.spacing), 0, taps.axis->taps);
}

/* A few widely dilated taps leave broad borders in which some read only padding. */
static bool has_broad_borders(Taps taps, int64_t least_percent) {
    enum { FEW_TAPS = 7, BROAD = 4 };
    const ConvAxis *axis = taps.axis;
    if (least_percent == 0 || axis->taps > FEW_TAPS || taps.spacing / axis->stride < BROAD) return false;
    int64_t idle = 0;
    for (int64_t tap = 0; tap < axis->taps; tap++)
        idle += axis->outputs - clamp64(arrival(taps, tap, axis->inputs), 0, axis->outputs) +
                clamp64(arrival(taps, tap, 0), 0, axis->outputs);
    return (double)idle * 100 > (double)(axis->taps * axis->outputs) * (double)least_percent;
}

/* Finds the first run of outputs from `from` on that taps reach, and those taps. */
static bool next_run(const Cutter *cutter, const ConvAxis *axis, Range *outputs, Range *live) {
    Taps taps = {.axis = axis,
                 .lowest = axis->origin + min64(0, (axis->taps - 1) * axis->dilation),
                 .spacing = abs64(axis->dilation)};
    /* A tap reaches the input from this many outputs at most, so it is in two runs at most. */
    int64_t reach = ceil_div(axis->inputs, axis->stride), length = axis->outputs <= 2 * reach ? axis->outputs : reach;
    bool exact = has_broad_borders(taps, cutter->idle_percent);
    for (int64_t from = cutter->next_output; from < axis->outputs;) {
        int64_t until = min64(from + length, axis->outputs), end = first_tap(taps, from, axis->inputs);
        int64_t first = first_tap(taps, exact ? from : until - 1, 0);
        if (first < end) {
            if (exact)
                until = min64(until,
                              min64(arrival(taps, end - 1, axis->inputs), first ? arrival(taps, first - 1, 0) : until));
            *outputs = (Range){from, until - from};
            *live = (Range){axis->dilation > 0 ? first : axis->taps - end, end - first};
            return true;
        }
        if (first == 0) break;
        from = arrival(taps, first - 1, 0);
    }
    return false;
}

static void narrow_piece(Piece *piece, Range outputs, Range taps) {
    ConvAxis *axis = &piece->axis;
    if (outputs.first > 0) piece->fan.first = 0;
    if (outputs.first + outputs.count < axis->outputs) piece->fan.end = piece->fan.count;
    piece->covered = (outputs.count - 1) * piece->fan.count + piece->fan.end - piece->fan.first;
    piece->output_offset += outputs.first * axis->output_step;
    piece->weight_offset += taps.first * axis->weight_step;
    axis->origin += outputs.first * axis->stride + taps.first * axis->dilation;
    axis->outputs = outputs.count;
    axis->taps = taps.count;
}

bool next_piece(Cutter *cutter, Piece *piece) {
    for (; current_phase(cutter, piece); cutter->phase++, cutter->next_output = 0) {
        Range outputs, taps;
        if (!next_run(cutter, &piece->axis, &outputs, &taps)) continue;
        cutter->next_output = outputs.first + outputs.count;
        narrow_piece(piece, outputs, taps);
        return true;
    }
    return false;
}
