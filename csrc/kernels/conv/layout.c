#include "kernels/conv/layout.h"

enum { MAX_DIMENSIONS = 2 + 2 * AXES };

/* The dimensions of a buffer, in the order of their strides in the tensor. */
typedef struct {
    int count;
    struct Dimension {
        double tensor_stride;
        int64_t extent, *pitch;
    } inner_first[MAX_DIMENSIONS];
} Order;

/* The tensor's stride is given as two factors, whose product may overflow. */
static void add_dimension(Order *order, int64_t extent, int64_t factor, int64_t stride, int64_t *pitch) {
    *pitch = 0;
    if (extent == 1) return;
    struct Dimension added = {(double)abs64(factor) * (double)stride, extent, pitch};
    int place = order->count++;
    for (; place > 0 && order->inner_first[place - 1].tensor_stride >= added.tensor_stride; place--)
        order->inner_first[place] = order->inner_first[place - 1];
    order->inner_first[place] = added;
}

/* Returns the size. Pitches that are multiples of `shunned` would compete for a few cache sets, and get a gap. */
static int64_t assign_pitches(const Order *order, int64_t size, int64_t shunned, int64_t gap) {
    for (const struct Dimension *next = order->inner_first; next < order->inner_first + order->count; next++) {
        if (shunned > 0 && size % shunned == 0 && next->extent > 4) size += gap;
        *next->pitch = size;
        if (size <= INT32_MAX) size *= next->extent;
    }
    return size;
}

/* Starts a buffer with its groups and rows, and returns the floats that the lanes take. */
static int64_t start_order(const Tiling *tiling, const ConvOperand *operand, Layout *layout, Order *order) {
    order->count = 0;
    if (tiling->form != OVER_GROUPS) add_dimension(order, tiling->groups, 1, operand->group_stride, &layout->group);
    if (tiling->form != OVER_ROWS && layout != &tiling->band)
        add_dimension(order, tiling->strip_rows, 1, operand->row_stride, &layout->row);
    if (tiling->form == OVER_POSITIONS || (tiling->form == OVER_ROWS && layout == &tiling->band)) return 1;
    *(tiling->form == OVER_ROWS ? &layout->row : &layout->group) = 1;
    return round_up(tiling->form == OVER_ROWS ? tiling->strip_rows : tiling->groups, multiply_loops()->lanes);
}

static void lay_out_planes(BandAxis *band, const ConvAxis *axis, int64_t taps, Form form, bool unrolled) {
    *band = (BandAxis){.outputs = band->outputs, .planes = taps, .spacing = axis->stride, .advance = 1};
    if (unrolled || taps == 1) return;
    int64_t common = gcd64(axis->stride, abs64(axis->dilation));
    BandAxis shared = {.outputs = band->outputs,
                       .spacing = form == OVER_POSITIONS ? axis->stride : common,
                       .shift = axis->dilation / common};
    shared.planes = shared.spacing / common;
    shared.advance = axis->stride / shared.spacing;
    shared.halo = (taps - 1) / shared.planes * abs64(shared.shift);
    if (shared.planes >= taps || shared.halo > MAX_BAND || shared.advance > MAX_BAND) return;
    if (shared.planes * plane_length(&shared, band->outputs) <= taps * band->outputs) *band = shared;
}

/* The zeros that end each line along an axis, and can also begin the next. */
static int64_t shared_padding(const BandAxis *band, const ConvAxis *axis, int64_t taps) {
    if (band->halo == 0 || band->planes > 1 || band->outputs < axis->outputs || taps < axis->taps) return 0;
    int64_t origin = axis->origin - (axis->dilation < 0 ? band->halo * axis->stride : 0);
    int64_t before = ceil_div(-origin, axis->stride);
    int64_t after = band->outputs + band->halo - ceil_div(axis->inputs - origin, axis->stride);
    return clamp64(min64(before, after), 0, band->halo);
}

static int64_t lay_out_lines(const Correlation *problem, Tiling *tiling) {
    int64_t size = 1, last_padding = 0, lanes = multiply_loops()->lanes;
    for (int a = AXES - 1; a >= 0; a--) {
        BandAxis *band = &tiling->axes[a];
        int64_t shared = shared_padding(band, &problem->axes[a], tiling->part.taps[a]);
        band->pitch = size;
        last_padding += shared * size;
        size *= band->outputs + band->halo - shared;
        if (size > MAX_BAND) return size;
    }
    size += last_padding;
    if (size > lanes) size = round_up(size, lanes);
    for (int a = AXES - 1; a >= 0; a--) {
        tiling->axes[a].plane_pitch = size;
        size *= tiling->axes[a].planes;
    }
    tiling->band.channel = size % (4 * LINE_FLOATS) ? size : size + LINE_FLOATS;
    tiling->band.group = tiling->part.channels * tiling->band.channel;
    return tiling->groups * tiling->band.group;
}

static int64_t lay_out_like_input(const Correlation *problem, Tiling *tiling) {
    Order order;
    int64_t lanes = start_order(tiling, &problem->input, &tiling->band, &order);
    add_dimension(&order, tiling->part.channels, 1, problem->input.channel_stride, &tiling->band.channel);
    for (int a = 0; a < AXES; a++) {
        const ConvAxis *axis = &problem->axes[a];
        BandAxis *band = &tiling->axes[a];
        add_dimension(&order, plane_length(band, band->outputs), band->spacing, axis->input_stride, &band->pitch);
        add_dimension(&order, band->planes, axis->dilation, axis->input_stride, &band->plane_pitch);
    }
    return assign_pitches(&order, lanes, 4 * LINE_FLOATS, LINE_FLOATS);
}

static bool lay_out_band(const Correlation *problem, Tiling *tiling, int unrolled_from) {
    for (int a = 0; a < AXES; a++)
        lay_out_planes(&tiling->axes[a], &problem->axes[a], tiling->part.taps[a], tiling->form, a >= unrolled_from);
    if (tiling->reads_input) return true;
    tiling->band.size = (tiling->form == OVER_POSITIONS ? lay_out_lines : lay_out_like_input)(problem, tiling);
    return tiling->band.size <= MAX_BAND;
}

/* Whether a row's weights in a part are consecutive, in the order of their terms. */
static bool weights_are_dense(const Correlation *problem, const Tiling *tiling) {
    int64_t count = 1;
    for (int a = AXES - 1; a >= 0; count *= tiling->part.taps[a--])
        if (tiling->part.taps[a] > 1 && problem->axes[a].weight_stride != count) return false;
    return tiling->part.channels == 1 || problem->weight.channel_stride == count;
}

/* Dense weights need no copy to be broadcast, nor to serve one position, which uses each just once. */
static bool can_read_weights(const Correlation *problem, const Tiling *tiling) {
    aclDataType dtype = problem->weight.view->dtype;
    if (problem->roundings.weight != ROUND_NOTHING || problem->channels == 0 || members_of(problem) > 1) return false;
    if (!weights_are_dense(problem, tiling)) return false;
    if (problem->weight.row_stride > INT32_MAX / 2 / tiling->strip_rows) return false;
    if (tiling->form == OVER_POSITIONS) return dtype == ACL_FLOAT;
    return tiling->form == OVER_ROWS && positions_of(tiling) == 1 && set_has(FLOAT_DTYPES, dtype);
}

static void lay_out_as_they_lie(const Correlation *problem, Tiling *tiling) {
    Layout *layout = &tiling->weights;
    *layout = (Layout){.group = problem->weight.group_stride, .row = problem->weight.row_stride, .channel = 1};
    for (int a = AXES - 1; a >= 0; a--) {
        layout->axes[a] = layout->channel;
        layout->channel *= tiling->part.taps[a];
    }
}

static bool lay_out_weights(const Correlation *problem, Tiling *tiling) {
    tiling->reads_weights = can_read_weights(problem, tiling);
    if (tiling->reads_weights) {
        lay_out_as_they_lie(problem, tiling);
        return true;
    }
    Layout *layout = &tiling->weights;
    Order order;
    int64_t lanes = start_order(tiling, &problem->weight, layout, &order);
    add_dimension(&order, tiling->part.channels, 1, problem->weight.channel_stride, &layout->channel);
    for (int a = 0; a < AXES; a++) {
        const ConvAxis *axis = &problem->axes[a];
        int64_t all = weights_of(axis, (Range){0, axis->taps}).count;
        add_dimension(&order, min64(tiling->part.taps[a] * axis->fan.members, all), 1, axis->weight_stride,
                      &layout->members[a]);
    }
    /* A member reads only some of each channel's weights. */
    layout->size = assign_pitches(&order, lanes, lanes > 1 && members_of(problem) > 1 ? 2 * lanes : 0, lanes);
    for (int a = 0; a < AXES; a++) layout->axes[a] = layout->members[a] * problem->axes[a].fan.members;
    return layout->size <= MAX_WEIGHTS;
}

bool lay_out_factors(const Correlation *problem, Tiling *tiling, int unrolled_from) {
    return lay_out_band(problem, tiling, unrolled_from) && lay_out_weights(problem, tiling);
}

/* The sums of a line follow the band, junk included. */
static void lay_out_sum_lines(const Correlation *problem, Tiling *tiling) {
    Layout *layout = &tiling->sums;
    int64_t width = 1;
    for (int a = 0; a < AXES; a++) {
        layout->axes[a] = tiling->axes[a].pitch;
        width += (tiling->axes[a].outputs - 1) * tiling->axes[a].pitch;
    }
    layout->row = round_up(width, multiply_loops()->lanes);
    for (int a = AXES - 1; a >= 0; a--) {
        layout->members[a] = layout->row;
        layout->row *= problem->axes[a].fan.members;
    }
    layout->group = tiling->strip_rows * layout->row;
    layout->size = tiling->groups * layout->group;
}

static void lay_out_like_output(const Correlation *problem, Tiling *tiling) {
    Layout *layout = &tiling->sums;
    Order order;
    int64_t lanes = start_order(tiling, &problem->output, layout, &order);
    for (int a = 0; a < AXES; a++) {
        const ConvAxis *axis = &problem->axes[a];
        add_dimension(&order, tiling->axes[a].outputs * axis->fan.members, 1, axis->output_stride, &layout->members[a]);
    }
    layout->size = assign_pitches(&order, lanes, 0, 0);
    for (int a = 0; a < AXES; a++) layout->axes[a] = layout->members[a] * problem->axes[a].fan.members;
}

bool lay_out_sums(const Correlation *problem, Tiling *tiling) {
    (tiling->form == OVER_POSITIONS ? lay_out_sum_lines : lay_out_like_output)(problem, tiling);
    Order order;
    ConvOperand bias = {.group_stride = problem->rows, .row_stride = 1};
    int64_t lanes = start_order(tiling, &bias, &tiling->biases, &order);
    tiling->biases.size = assign_pitches(&order, lanes, 0, 0);
    return tiling->sums.size <= MAX_SUMS && tiling->biases.size <= MAX_BIASES;
}
