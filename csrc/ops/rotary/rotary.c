/* The forms of rotary embedding that are given their cosines and sines. */
#include "ops/shared/rotary.h"

#include "ops/rotary.generated.h"
#include "ops/shared/optional.h"

enum { HAS_FEWER_FORMS = ATLAS_A2, ROUNDS_IN_PLACE_FORM = ATLAS_A2 };

enum { PACKED_RANK = 3, RANK = 4, MOST_SHARING_LINES = 999 };

static int64_t head_size(const View *x) {
    return x->shape[x->rank - 1];
}

static bool check_mode(Call *call, const Operand *x, int64_t mode) {
    enum { LONGEST_ON_A2 = 896 };
    bool has_fewer = has_quirk(call, HAS_FEWER_FORMS);
    int last_mode = has_fewer ? PAIRS_OF_NEIGHBOURS : NEIGHBOURS_TO_HALVES, unit = mode == PAIRS_OF_QUARTERS ? 4 : 2;
    int longest = has_fewer ? LONGEST_ON_A2 : MAX_VALUES;
    REQUIRE_ON_CHIP(call, mode >= 0 && mode <= last_mode, MISFIT, "mode is %" PRId64 "; it must be from 0 to %d", mode,
                    last_mode);
    REQUIRE_ON_CHIP(call, head_size(&x->view) % unit == 0 && head_size(&x->view) <= longest, MISFIT,
                    "%s has shape %s; in mode %" PRId64 " its last extent must be a multiple of %d, and at most %d",
                    x->name, shape_text(&x->view).text, mode, unit, longest);
    return true;
}

/* Any axis but the last may be the sequence's, so one that the angles keep is taken for it. */
static bool check_sequence_axis(Call *call, const View *x, const View *angles, int64_t mode) {
    int kept = 0, longer = 0;
    for (int axis = 0; axis < x->rank - 1; axis++) {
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
    int64_t lines = x->shape[0] * x->shape[1], positions = x->shape[2], size = head_size(x);
    bool is_shared = angles->shape[0] == 1 && angles->shape[1] == 1 && angles->shape[2] == positions && lines > 1;
    if (mode != PAIRS_OF_HALVES || x->rank != RANK || !is_shared || call->exact) return true;
    bool is_aligned = size / 2 * dtype_size(x->dtype) % BLOCK_BYTES == 0;
    int64_t most = is_aligned ? LINES_PER_POSITION * positions : ceil_div(positions, call->target->vector_cores) / 2;
    REQUIRE_ON_CHIP(call, lines <= most || (!is_aligned && size >= WIDE_HEAD), MISFIT,
                    "x has shape %s and cos %s; with %" PRId64
                    " positions and heads of this size, batch times heads must be at most %" PRId64,
                    shape_text(x).text, shape_text(angles).text, positions, most);
    return true;
}

static bool check_dtypes(Call *call, const Operand *x, const Operand *cos, const Operand *sin, const Operand *other) {
    return check_dtype(call, x) && check_same_dtype(call, cos, x) && check_same_dtype(call, sin, x) &&
           check_same_dtype(call, other, x) && check_public_formats(call);
}

static bool check_angles(Call *call, const Operand *x, const Operand *cos, const Operand *sin) {
    const int64_t *whole = x->view.shape, *own = cos->view.shape, rank = x->view.rank;
    if (!check_rank(call, MISFIT, cos, x->view.rank, x->view.rank) || !check_same_shape(call, MISFIT, sin, cos))
        return false;
    for (int axis = 0; axis < rank; axis++)
        REQUIRE(call, own[axis] == whole[axis] || (own[axis] == 1 && axis < rank - 1), MISFIT,
                "cos has shape %s; it must broadcast to that of %s, %s, and end as that does",
                shape_text(&cos->view).text, x->name, shape_text(&x->view).text);
    return true;
}

/* The rules of both directions. */
static bool check_rotation(Call *call, const Operand *x, const Operand *cos, const Operand *sin, int64_t mode) {
    return check_mode(call, x, mode) && check_angles(call, x, cos, sin) &&
           (!has_quirk(call, HAS_FEWER_FORMS) || (check_sequence_axis(call, &x->view, &cos->view, mode) &&
                                                  check_heads_per_position(call, &x->view, &cos->view, mode)));
}

bool plan_rotary_position_embedding(Call *call, const RotaryPositionEmbeddingArguments *a) {
    if (!check_dtypes(call, a->x, a->cos, a->sin, a->out) || !check_rank(call, MISFIT, a->x, PACKED_RANK, RANK) ||
        !check_same_shape(call, MISFIT, a->out, a->x))
        return false;
    return is_empty(a->x) || (check_rotation(call, a->x, a->cos, a->sin, a->mode) &&
                              add_rotation(call, (Rotary){a->x->view, a->cos->view, a->sin->view, a->out->view,
                                                          (Pairing)a->mode, TURNS}));
}

/* The axes on which the angles repeat are the batch and the heads. */
static bool check_sharing(Call *call, const RotaryPositionEmbeddingGradArguments *a) {
    enum { MOST_SUMMED_LINES = 1024 };
    const View *dy = &a->dy->view, *cos = &a->cos->view;
    if (!has_quirk(call, HAS_FEWER_FORMS) || a->mode != PAIRS_OF_HALVES) return true;
    for (int axis = 0; axis < dy->rank; axis++)
        REQUIRE_ON_CHIP(call, cos->shape[axis] > 1 || dy->shape[axis] <= MOST_SHARING_LINES, MISFIT,
                        "dy has shape %s and cos has %s; in mode 0, the batch and the heads must each be below 1000",
                        shape_text(dy).text, shape_text(cos).text);
    REQUIRE_ON_CHIP(call, !a->x_optional->given || view_count(dy) / view_count(cos) <= MOST_SUMMED_LINES, MISFIT,
                    "dy has shape %s and cos has %s; with xOptional, batch times heads must be at most %d",
                    shape_text(dy).text, shape_text(cos).text, MOST_SUMMED_LINES);
    return true;
}

static bool add_angle_gradients(Call *call, const RotaryPositionEmbeddingGradArguments *a) {
    bool gathers = a->mode == NEIGHBOURS_TO_HALVES;
    Pairing read = gathers ? PAIRS_OF_NEIGHBOURS : (Pairing)a->mode, written = gathers ? PAIRS_OF_HALVES : read;
    unsigned axes = 0;
    for (int axis = 0; axis < a->dy->view.rank; axis++) axes |= (unsigned)(a->cos->view.shape[axis] == 1) << axis;
    for (int second = 0; second < 2; second++) {
        View dy = pair_members(a->dy->view, written, second), own = pair_members(a->x_optional->view, read, second);
        View partner = pair_members(a->x_optional->view, read, !second);
        View dcos = pair_members(a->dcos_out->view, written, second),
             dsin = pair_members(a->dsin_out->view, written, second);
        add_sum(call, EXPRESSION(FORMULA(mul), ACL_FLOAT, of(&dy), of(&own)), axes, 1, &dcos);
        add_sum(call, EXPRESSION(FORMULA(mul), ACL_FLOAT, of(&dy), of(&partner)), axes, second ? 1 : -1, &dsin);
    }
    return !call->status;
}

bool plan_rotary_position_embedding_grad(Call *call, const RotaryPositionEmbeddingGradArguments *a) {
    const Operand *x = a->x_optional, *outputs[] = {a->dcos_out, a->dsin_out};
    if (!check_dtypes(call, a->dy, a->cos, a->sin, a->dx_out) || (x->given && !check_same_dtype(call, x, a->dy)) ||
        !check_rank(call, MISFIT, a->dy, PACKED_RANK, RANK) || !check_same_shape(call, MISFIT, a->dx_out, a->dy) ||
        (x->given && !check_same_shape(call, MISFIT, x, a->dy)))
        return false;
    for (int i = 0; i < COUNT_OF(outputs); i++)
        if (x->given ? !check_same_dtype(call, outputs[i], a->dy) || !check_same_shape(call, MISFIT, outputs[i], a->cos)
                     : !leave_unused(call, outputs[i], dtype_of(a->dy)))
            return false;
    if (is_empty(a->dy))
        return !x->given || (add_fill_if_given(call, 0, a->dcos_out) && add_fill_if_given(call, 0, a->dsin_out));
    return check_rotation(call, a->dy, a->cos, a->sin, a->mode) && check_sharing(call, a) &&
           add_rotation(call, (Rotary){a->dy->view, a->cos->view, a->sin->view, a->dx_out->view, (Pairing)a->mode,
                                       TURNS_BACK}) &&
           (!x->given || add_angle_gradients(call, a));
}

enum { BSND = 1, SBND, BNSD, TND };

/* A core holds all the heads of a token at once. With many tokens it has two of them in flight. */
static bool check_limits_in_place(Call *call, const ApplyRotaryPosEmbV2Arguments *a, int mode) {
    enum { NARROW_HEAD = 64, WIDE_HEAD = 128, MOST_HEADS = 255, MOST_WIDE_HEADS = 76 };
    const View *query = &a->query_ref->view;
    REQUIRE_ON_CHIP(call, a->layout == BSND || a->layout == TND, MISFIT, "layout is %" PRId64 "; it must be 1 or 4",
                    a->layout);
    REQUIRE_ON_CHIP(call, mode == PAIRS_OF_HALVES, MISFIT, "rotaryMode is \"%s\"; it must be \"half\"", a->rotary_mode);
    REQUIRE_ON_CHIP(call, head_size(query) == NARROW_HEAD || head_size(query) == WIDE_HEAD, MISFIT,
                    "queryRef has shape %s; its last extent must be %d or %d", shape_text(query).text, NARROW_HEAD,
                    WIDE_HEAD);
    int axis = query->rank - 2;
    int64_t heads = query->shape[axis] + a->key_ref->view.shape[axis], most = MOST_HEADS;
    if (head_size(query) == WIDE_HEAD && view_count_axes(query, 0, axis) > call->target->vector_cores && !call->exact)
        most = query->dtype == ACL_FLOAT16 ? 2 * MOST_WIDE_HEADS : MOST_WIDE_HEADS;
    REQUIRE_ON_CHIP(call, heads <= most, MISFIT,
                    "queryRef and keyRef have %" PRId64 " heads together; for this shape the limit is %" PRId64, heads,
                    most);
    return check_not_empty(call, MISFIT, a->query_ref) && check_not_empty(call, MISFIT, a->key_ref);
}

static bool check_shapes_in_place(Call *call, const ApplyRotaryPosEmbV2Arguments *a) {
    int rank = a->layout == TND ? PACKED_RANK : RANK, heads = a->layout == BNSD ? 1 : rank - 2,
        batch = a->layout == SBND;
    if (!check_rank(call, MISFIT, a->query_ref, rank, rank) || !check_rank(call, MISFIT, a->key_ref, rank, rank) ||
        !check_rank(call, MISFIT, a->cos, rank, rank))
        return false;
    View key = a->query_ref->view, angles = key;
    key.shape[heads] = a->key_ref->view.shape[heads];
    angles.shape[heads] = 1;
    bool is_a2 = has_quirk(call, HAS_FEWER_FORMS);
    if (!is_a2 && rank == RANK && a->cos->view.shape[batch] == 1) angles.shape[batch] = 1;
    REQUIRE(call, is_a2 || head_size(&a->cos->view) >= head_size(&key), INVALID,
            "cos has shape %s, but this library does not compute angles that are narrower than a head",
            shape_text(&a->cos->view).text);
    return check_shape(call, MISFIT, a->key_ref, &key, "that of queryRef but for its heads") &&
           check_shape(call, MISFIT, a->cos, &angles, "that of queryRef with one head") &&
           check_same_shape(call, MISFIT, a->sin, a->cos);
}

bool plan_apply_rotary_pos_emb_v2(Call *call, const ApplyRotaryPosEmbV2Arguments *a) {
    int mode;
    if (!check_dtypes(call, a->query_ref, a->cos, a->sin, a->key_ref) ||
        !check_range_as(call, MISFIT, "layout", a->layout, BSND, TND) ||
        !check_choice(call, MISFIT, "rotaryMode", a->rotary_mode, CHOICES("half", "interleave", "quarter"), &mode) ||
        !check_shapes_in_place(call, a) ||
        !(has_quirk(call, HAS_FEWER_FORMS) ? check_limits_in_place(call, a, mode)
                                           : check_mode(call, a->query_ref, mode)))
        return false;
    aclDataType dtype = dtype_of(a->query_ref);
    RotaryForm form = !has_quirk(call, ROUNDS_IN_PLACE_FORM) || dtype_size(dtype) > 2 ? TURNS
                      : dtype == ACL_FLOAT16                                          ? TURNS_ROUNDING_PRODUCTS
                                                                                      : TURNS_ROUNDING_AWAY;
    const View *query = &a->query_ref->view, *key = &a->key_ref->view;
    return add_rotation(call, (Rotary){*query, a->cos->view, a->sin->view, *query, (Pairing)mode, form}) &&
           add_rotation(call, (Rotary){*key, a->cos->view, a->sin->view, *key, (Pairing)mode, form});
}

static bool check_interleaved_limits(Call *call, const InterleaveRopeArguments *a) {
    enum { HEAD_SIZE = 64 };
    const int64_t *x = a->x->view.shape;
    REQUIRE_ON_CHIP(call, x[3] == HEAD_SIZE, MISFIT, "x has shape %s; its last extent must be %d",
                    shape_text(&a->x->view).text, HEAD_SIZE);
    return check_not_empty(call, MISFIT, a->x) && check_angles(call, a->x, a->cos, a->sin) &&
           check_shape(call, MISFIT, a->cos, SHAPE(x[0], 1, a->cos->view.shape[2], HEAD_SIZE),
                       "with the batch of x and one head");
}

bool plan_interleave_rope(Call *call, const InterleaveRopeArguments *a) {
    if (!check_dtypes(call, a->x, a->cos, a->sin, a->out) || !check_rank(call, MISFIT, a->x, RANK, RANK) ||
        !check_same_shape(call, MISFIT, a->out, a->x))
        return false;
    return (has_quirk(call, HAS_FEWER_FORMS)
                ? check_interleaved_limits(call, a)
                : is_empty(a->x) || check_rotation(call, a->x, a->cos, a->sin, NEIGHBOURS_TO_HALVES)) &&
           add_rotation(call,
                        (Rotary){a->x->view, a->cos->view, a->sin->view, a->out->view, NEIGHBOURS_TO_HALVES, TURNS});
}
