#include "kernels/engine/box.h"

#include "core/arith.h"

void box_add(Box *box, int64_t extent, int64_t tensor_step, int64_t float_step) {
    if (extent == 1) return;
    MoveAxis *outer = &box->axes[box->rank ? box->rank - 1 : 0];
    if (box->rank && outer->tensor_step == tensor_step * extent && outer->float_step == float_step * extent)
        *outer = (MoveAxis){outer->extent * extent, tensor_step, float_step};
    else
        box->axes[box->rank++] = (MoveAxis){extent, tensor_step, float_step};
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
        if ((in_tensor ? box->axes[axis].tensor_step : box->axes[axis].float_step) == 1) return axis;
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
        pattern->tensor_offsets[i] = pattern->tensor_offsets[i - pattern->count] + axis.tensor_step;
        pattern->float_offsets[i] = pattern->float_offsets[i - pattern->count] + axis.float_step;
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

/* Gives the kernel the three axes that suit it best, and counts through the others. */
static void box_move(Box box, const View *tensor, int64_t offset, float *floats, void (*kernel)(const Move *)) {
    enum { WORTH_A_CALL = 64 };
    Move move = {.dtype = tensor->dtype};
    move.columns = take_axis(&box, consecutive_axis(&box, false));
    Pattern pattern;
    if (move.columns.extent < 4 && move.columns.tensor_step != 1)
        move.pattern = take_pattern(&box, move.columns, &pattern);
    move.rows =
        take_axis(&box, move.pattern || move.columns.tensor_step == 1 ? box.rank - 1 : consecutive_axis(&box, true));
    bool too_little =
        box.rank > 0 && move.columns.extent * move.rows.extent * box.axes[box.rank - 1].extent < WORTH_A_CALL;
    move.planes = take_axis(&box, too_little ? longest_axis(&box) : box.rank - 1);
    if (move.columns.tensor_step == 1 && move.rows.extent < 4 && move.planes.extent > move.rows.extent) {
        MoveAxis few = move.rows;
        move.rows = move.planes;
        move.planes = few;
    }
    int64_t size = dtype_size(tensor->dtype), index[BOX_RANK] = {0}, float_offset = 0;
    for (int axis = 0; axis >= 0;) {
        move.tensor = tensor->data + offset * size;
        move.floats = floats + float_offset;
        kernel(&move);
        for (axis = box.rank - 1; axis >= 0; axis--) {
            int64_t steps = ++index[axis] < box.axes[axis].extent ? 1 : 1 - index[axis];
            offset += steps * box.axes[axis].tensor_step;
            float_offset += steps * box.axes[axis].float_step;
            if (steps == 1) break;
            index[axis] = 0;
        }
    }
}

void box_load(const Box *box, const View *tensor, int64_t offset, float *floats) {
    box_move(*box, tensor, offset, floats, move_loops()->load);
}

void box_store(const Box *box, const View *tensor, int64_t offset, const float *floats) {
    box_move(*box, tensor, offset, (float *)floats, move_loops()->store);
}
