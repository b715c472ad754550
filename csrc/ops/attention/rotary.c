/* RotaryPositionEmbedding. */
#include "kernels/attention/rotary.h"
#include "ops/attention.generated.h"

enum { HAS_FEWER_FORMS = ATLAS_A2 };

enum { MISFIT = ACLNN_ERR_INNER_TILING_ERROR, RANK = 4, LAST = RANK - 1 };

static bool check_mode(Call *call, const Operand *x, int64_t mode) {
    enum { LONGEST_ON_A2 = 896 };
    bool has_fewer = has_quirk(call, HAS_FEWER_FORMS);
    int last_mode = has_fewer ? PAIRS_OF_NEIGHBOURS : NEIGHBOURS_TO_HALVES, unit = mode == PAIRS_OF_QUARTERS ? 4 : 2;
    int longest = has_fewer ? LONGEST_ON_A2 : MAX_VALUES;
    REQUIRE_ON_CHIP(call, mode >= 0 && mode <= last_mode, MISFIT, "mode is %" PRId64 "; it must be from 0 to %d", mode,
                    last_mode);
    REQUIRE_ON_CHIP(call, x->view.shape[LAST] % unit == 0 && x->view.shape[LAST] <= longest, MISFIT,
                    "x has shape %s; in mode %" PRId64 " its last extent must be a multiple of %d, and at most %d",
                    shape_text(&x->view).text, mode, unit, longest);
    return true;
}

/* Any axis but the last may be the sequence's, so one that the angles keep is taken for it. */
static bool check_sequence_axis(Call *call, const View *x, const View *angles, int64_t mode) {
    enum { MOST_SHARING_LINES = 999 };
    int kept = 0, longer = 0;
    for (int axis = 0; axis < LAST; axis++) {
        kept += angles->shape[axis] == x->shape[axis];
        longer += angles->shape[axis] > 1;
    }
    REQUIRE_ON_CHIP(call, kept > 0, MISFIT, "cos has shape %s; it must keep the sequence axis of x, %s,",
                    shape_text(angles).text, shape_text(x).text);
    bool is_simple = longer <= 1 && view_count(x) / view_count(angles) <= MOST_SHARING_LINES;
    REQUIRE_ON_CHIP(call, mode != PAIRS_OF_NEIGHBOURS || is_simple, MISFIT,
                    "cos has shape %s and x has %s; in mode 1, cos must keep only the sequence axis, and batch "
                    "times heads must be below 1000",
                    shape_text(angles).text, shape_text(x).text);
    return true;
}

/* These limits are those of the kernel for [B, N, S, D] with angles of [1, 1, S, D], in mode 0. */
static bool check_heads_per_position(Call *call, const View *x, const View *angles, int64_t mode) {
    enum { BLOCK_BYTES = 32, LINES_PER_POSITION = 8, WIDE_HEAD = 80 };
    int64_t lines = x->shape[0] * x->shape[1], positions = x->shape[2], size = x->shape[LAST];
    bool is_shared = angles->shape[0] == 1 && angles->shape[1] == 1 && angles->shape[2] == positions && lines > 1;
    if (mode != PAIRS_OF_HALVES || !is_shared || call->exact) return true;
    bool is_aligned = size / 2 * dtype_size(x->dtype) % BLOCK_BYTES == 0;
    int64_t most = is_aligned ? LINES_PER_POSITION * positions : ceil_div(positions, call->target->vector_cores) / 2;
    REQUIRE_ON_CHIP(call, lines <= most || (!is_aligned && size >= WIDE_HEAD), MISFIT,
                    "x has shape %s and cos %s; with %" PRId64
                    " positions and heads of this size, batch times heads must be at most %" PRId64,
                    shape_text(x).text, shape_text(angles).text, positions, most);
    return true;
}

static bool check_angles(Call *call, const RotaryPositionEmbeddingArguments *a) {
    const View *x = &a->x->view, *cos = &a->cos->view;
    if (!check_rank(call, MISFIT, a->cos, RANK, RANK) || !check_same_shape(call, MISFIT, a->sin, a->cos)) return false;
    for (int axis = 0; axis < RANK; axis++)
        REQUIRE(call, cos->shape[axis] == x->shape[axis] || (cos->shape[axis] == 1 && axis < LAST), MISFIT,
                "cos has shape %s; it must broadcast to that of x, %s, and end as that does", shape_text(cos).text,
                shape_text(x).text);
    return !has_quirk(call, HAS_FEWER_FORMS) ||
           (check_sequence_axis(call, x, cos, a->mode) && check_heads_per_position(call, x, cos, a->mode));
}

bool plan_rotary_position_embedding(Call *call, const RotaryPositionEmbeddingArguments *a) {
    if (!check_dtype(call, a->x) || !check_same_dtype(call, a->cos, a->x) || !check_same_dtype(call, a->sin, a->x) ||
        !check_same_dtype(call, a->out, a->x) || !check_public_formats(call) ||
        !check_rank(call, MISFIT, a->x, RANK, RANK) || !check_same_shape(call, MISFIT, a->out, a->x))
        return false;
    if (is_empty(a->x)) return true;
    if (!check_mode(call, a->x, a->mode) || !check_angles(call, a)) return false;
    Rotary rotary = {
        .x = a->x->view, .cos = a->cos->view, .sin = a->sin->view, .out = a->out->view, .pairing = (Pairing)a->mode};
    view_broadcast(&rotary.cos, &rotary.x);
    view_broadcast(&rotary.sin, &rotary.x);
    return call_add_job(call, rotary_job(&call->planner, &rotary));
}
