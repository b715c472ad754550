#include "kernels/engine/box.h"

#include "core/arith.h"

void box_add(Box *box, int64_t extent, int64_t tensor_stride, int64_t float_stride) {
    if (extent == 1) return;
    int place = box->rank++;
    for (; place > 0 && abs64(box->axes[place - 1].tensor_stride) < abs64(tensor_stride); place--)
        box->axes[place] = box->axes[place - 1];
    box->axes[place] = (MoveAxis){extent, tensor_stride, float_stride};
}

int64_t box_count(const Box *box) {
    int64_t count = 1;
    for (int axis = 0; axis < box->rank; axis++) count *= box->axes[axis].extent;
    return count;
}

/* Joins the axes that continue each other in the tensor, and if `in_floats`, there too. */
static void merge_axes(const Box *box, bool in_floats, Box *merged) {
    merged->rank = 0;
    for (const MoveAxis *axis = box->axes; axis < box->axes + box->rank; axis++) {
        MoveAxis *outer = &merged->axes[merged->rank ? merged->rank - 1 : 0];
        if (merged->rank && outer->tensor_stride == axis->tensor_stride * axis->extent &&
            (!in_floats || outer->float_stride == axis->float_stride * axis->extent))
            *outer = (MoveAxis){outer->extent * axis->extent, axis->tensor_stride, axis->float_stride};
        else
            merged->axes[merged->rank++] = *axis;
    }
}

static MoveAxis take_axis(Box *box, int axis) {
    if (axis < 0) return (MoveAxis){1, 1, 1};
    MoveAxis taken = box->axes[axis];
    for (box->rank--; axis < box->rank; axis++) box->axes[axis] = box->axes[axis + 1];
    return taken;
}

/* The axis that is consecutive on the given side, or else the innermost. */
static int consecutive_axis(const Box *box, bool in_tensor) {
    for (int axis = box->rank - 1; axis >= 0; axis--)
        if ((in_tensor ? box->axes[axis].tensor_stride : box->axes[axis].float_stride) == 1) return axis;
    return box->rank - 1;
}

static int longest_axis(const Box *box) {
    int longest = box->rank - 1;
    for (int axis = longest - 1; axis >= 0; axis--)
        if (box->axes[axis].extent > box->axes[longest].extent) longest = axis;
    return longest;
}

static void repeat_pattern(Pattern *pattern, MoveAxis axis) {
    for (int64_t i = pattern->count; i < pattern->count * axis.extent; i++) {
        pattern->tensor_offsets[i] = pattern->tensor_offsets[i - pattern->count] + axis.tensor_stride;
        pattern->float_offsets[i] = pattern->float_offsets[i - pattern->count] + axis.float_stride;
    }
    pattern->count *= axis.extent;
}

/* Folds the columns and the other short axes into a pattern. */
static const Pattern *take_pattern(Box *box, MoveAxis columns, Pattern *pattern) {
    enum { SHORT = 8 };
    pattern->count = 1;
    pattern->tensor_offsets[0] = pattern->float_offsets[0] = 0;
    repeat_pattern(pattern, columns);
    for (int axis = box->rank - 1; axis >= 0; axis--)
        if (box->axes[axis].extent <= SHORT && pattern->count * box->axes[axis].extent <= MAX_PATTERN)
            repeat_pattern(pattern, take_axis(box, axis));
    return pattern;
}

/* Gives a move the three axes that suit it best, and leaves the others in `rest`. */
static void plan_move(const Box *box, Move *move, Pattern *pattern, Box *rest) {
    enum { WORTH_A_CALL = 64 };
    merge_axes(box, true, rest);
    move->columns = take_axis(rest, consecutive_axis(rest, false));
    if (move->columns.extent < 3 && move->columns.tensor_stride != 1)
        move->pattern = take_pattern(rest, move->columns, pattern);
    bool by_rows = move->pattern || move->columns.tensor_stride == 1;
    move->rows = take_axis(rest, by_rows ? rest->rank - 1 : consecutive_axis(rest, true));
    bool too_little =
        rest->rank > 0 && move->columns.extent * move->rows.extent * rest->axes[rest->rank - 1].extent < WORTH_A_CALL;
    move->planes = take_axis(rest, too_little ? longest_axis(rest) : rest->rank - 1);
    if (move->columns.tensor_stride == 1 && move->rows.extent < 4 && move->planes.extent > move->rows.extent) {
        MoveAxis few = move->rows;
        move->rows = move->planes;
        move->planes = few;
    }
}

/* Counts through a box in row-major order. */
typedef struct {
    int64_t index[BOX_RANK], tensor_offset, float_offset;
} Counter;

static bool count_on(const Box *box, Counter *counter) {
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        int64_t moves = ++counter->index[axis] < box->axes[axis].extent ? 1 : 1 - counter->index[axis];
        counter->tensor_offset += moves * box->axes[axis].tensor_stride;
        counter->float_offset += moves * box->axes[axis].float_stride;
        if (moves == 1) return true;
        counter->index[axis] = 0;
    }
    return false;
}

static void box_move(const Box *box, const View *tensor, int64_t offset, float *floats, void (*kernel)(const Move *)) {
    Move move = {.dtype = tensor->dtype};
    Pattern pattern;
    Box rest;
    plan_move(box, &move, &pattern, &rest);
    Counter counter = {.tensor_offset = offset};
    do {
        move.tensor = tensor->data + counter.tensor_offset * dtype_size(tensor->dtype);
        move.floats = floats + counter.float_offset;
        kernel(&move);
    } while (count_on(&rest, &counter));
}

void box_load(const Box *box, const View *tensor, int64_t offset, float *floats) {
    box_move(box, tensor, offset, floats, move_loops()->load);
}

void box_store(const Box *box, const View *tensor, int64_t offset, const float *floats) {
    box_move(box, tensor, offset, (float *)floats, move_loops()->store);
}

/* Leaves the starts of the tensor's runs in `rest`, and returns the elements that each spans, small gaps included. */
static int64_t take_runs(const Box *box, Box *rest) {
    enum { SMALL_GAP = 8 };
    merge_axes(box, false, rest);
    int64_t span = 1;
    while (rest->rank > 0) {
        const MoveAxis *inner = &rest->axes[rest->rank - 1];
        if (inner->tensor_stride < 0 || inner->tensor_stride > span + SMALL_GAP) break;
        span += (inner->extent - 1) * inner->tensor_stride;
        rest->rank--;
    }
    return span;
}

void box_look_ahead(const Box *box, const View *tensor, int64_t offset, int64_t part, int64_t parts,
                    Lookahead *lookahead) {
    Box rest;
    int64_t size = dtype_size(tensor->dtype), span = take_runs(box, &rest);
    if (span * size < CACHE_LINE / 2) return;
    /* The parts divide the outermost axis, or else the one run. */
    bool is_one_run = rest.rank == 0;
    int64_t *extent = is_one_run ? &span : &rest.axes[0].extent, first = *extent * part / parts;
    *extent = *extent * (part + 1) / parts - first;
    if (*extent == 0) return;
    Counter counter = {.tensor_offset = offset + first * (is_one_run ? 1 : rest.axes[0].tensor_stride)};
    MoveAxis runs = take_axis(&rest, rest.rank - 1);
    do {
        lookahead_add_runs(lookahead, tensor->data + counter.tensor_offset * size, span * size, runs.extent,
                           runs.tensor_stride * size);
    } while (count_on(&rest, &counter));
}

static double plane_cycles(const Move *move, bool storing) {
    int64_t lanes = move_loops()->lanes;
    double rows = (double)move->rows.extent, vectors = (double)ceil_div(move->columns.extent, lanes);
    switch (move_method(move, storing)) {
    case BY_RUNS:
    case BY_REPEATS: return rows * (move->columns.extent < lanes ? 7 : 3 + 1.2 * vectors);
    case BY_PAIRS: return rows * (storing ? 2 + 2 * vectors : 6 + 3 * vectors);
    case BY_TRANSPOSING: {
        int64_t from = storing ? move->columns.extent : move->rows.extent;
        int64_t to = storing ? move->rows.extent : move->columns.extent;
        return (double)(round_up(from, 4) * ceil_div(to, lanes)) * (to >= lanes ? 1 + (double)lanes / 8 : 4);
    }
    default: return rows * (3 + 1.5 * (double)(move->pattern ? move->pattern->count : move->columns.extent));
    }
}

double box_cycles(const Box *box, bool storing) {
    enum { PLANE_CYCLES = 6, CALL_CYCLES = 40, LINE_CYCLES = 2, RUN_CYCLES = 8, LINE_ELEMENTS = 16 };
    Move move = {.dtype = ACL_FLOAT};
    Pattern pattern;
    Box rest;
    plan_move(box, &move, &pattern, &rest);
    double calls = (double)box_count(&rest), planes = (double)move.planes.extent;
    double moving = calls * (CALL_CYCLES + planes * (PLANE_CYCLES + plane_cycles(&move, storing)));
    double span = (double)take_runs(box, &rest);
    return moving + (double)box_count(&rest) * (RUN_CYCLES + span / LINE_ELEMENTS * LINE_CYCLES);
}
