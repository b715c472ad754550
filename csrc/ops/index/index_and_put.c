/* aclnnIndex and aclnnIndexPutImpl, whose lists of indices take the axes of self in turn. */
#include "kernels/index/select.h"
#include "ops/index/rules.h"

/* A mask becomes indices at the launch. Those that it does not fill have this value, and pick nothing. */
#define UNFILLED INT64_MIN

typedef struct {
    const Operand *self, *dense; /* the second is out, or values */
    const Operands *entries;
    Picks picks;
    const Operand *masks[MAX_RANK]; /* of the picks that are a mask's first axis */
    bool has_mask;
} IndexList;

static bool take_mask(Call *call, IndexList *list, const Operand *mask, int axis) {
    const View *self = &list->self->view;
    View covered = view_axes(self, axis, (int)min64(axis + mask->view.rank, self->rank));
    if (!check_rank(call, INVALID, mask, 1, MAX_RANK) ||
        !check_shape(call, INVALID, mask, &covered, "that of the axes of self that it covers"))
        return false;
    list->masks[list->picks.count] = mask;
    list->has_mask = true;
    for (int i = 0; i < mask->view.rank; i++) {
        list->picks.indices[list->picks.count] = index_into(self, axis + i, NO_AXES);
        list->picks.axes[list->picks.count++] = axis + i;
    }
    return true;
}

static bool take_indices(Call *call, IndexList *list, const Operand *entry, int axis) {
    Index *index = &list->picks.indices[list->picks.count];
    *index = index_into(&list->self->view, axis, &entry->view);
    index->wraps = true;
    list->picks.axes[list->picks.count++] = axis;
    return check_dtype_among(call, entry, BIT(ACL_INT32) | BIT(ACL_INT64) | BIT(ACL_BOOL)) &&
           check_broadcast(call, entry, &list->picks.shape) &&
           (is_empty(list->self) || add_index_check(call, index, "within the axis that it indexes"));
}

static bool has_only_empty_indices(const Operands *entries) {
    for (int64_t i = 0; i < entries->length; i++)
        if (!is_empty(entries->at[i]) || !dtype_is_integer(dtype_of(entries->at[i]))) return false;
    return true;
}

/*
 * An entry without elements stands for a whole axis, and a caller who means an empty index shows that by an empty
 * `out`. One who leaves `out` to be inferred shows it by a list of nothing but empty integers.
 */
static bool check_entries(Call *call, IndexList *list) {
    bool picks_nothing = list->dense->inferred && has_only_empty_indices(list->entries);
    if (!check_dtype(call, list->self) || !check_same_dtype(call, list->dense, list->self)) return false;
    int axis = 0;
    for (int64_t i = 0; i < list->entries->length; i++) {
        const Operand *entry = list->entries->at[i];
        bool is_mask = dtype_of(entry) == ACL_BOOL && !is_empty(entry);
        REQUIRE(call, axis < list->self->view.rank, INVALID, "%s has no axis left to index in %s, of shape %s",
                entry->name, list->self->name, shape_text(&list->self->view).text);
        if ((!is_empty(entry) || picks_nothing) && !(is_mask ? take_mask : take_indices)(call, list, entry, axis))
            return false;
        axis += is_mask ? entry->view.rank : 1;
    }
    return true;
}

/* The axis of the dense tensor that counts the picks. It is negative if that tensor broadcasts along it. */
static int axis_of_picks(const IndexList *list) {
    int axes_after_picks = list->self->view.rank - list->picks.count - place_of_picks(&list->picks);
    return list->dense->view.rank - 1 - axes_after_picks;
}

/*
 * How many places a mask must pick. Only the launch can count them, but the shapes say what fits: that of the other
 * indices, or else that of the dense tensor. A scatter can broadcast one value to any number, and then this is 0.
 */
static int64_t count_for_masks(const IndexList *list, bool gathers) {
    const View *indices = &list->picks.shape;
    int64_t count = indices->rank ? indices->shape[indices->rank - 1] : 1;
    if (count <= 1 && axis_of_picks(list) >= 0) count = list->dense->view.shape[axis_of_picks(list)];
    return count > 1 || gathers ? count : 0;
}

static bool add_mask_indices(Call *call, IndexList *list, bool gathers) {
    int64_t count = count_for_masks(list, gathers), room = count;
    for (int i = 0; i < list->picks.count && count == 0; i++)
        if (list->masks[i]) room = max64(room, view_count(&list->masks[i]->view));
    if (list->picks.shape.rank == 0) view_insert_axis(&list->picks.shape, 0, 1);
    list->picks.shape.shape[list->picks.shape.rank - 1] = room;
    for (int i = 0; i < list->picks.count; i++) {
        const Operand *mask = list->masks[i];
        if (!mask) continue;
        View places = call_temporary(call, SHAPE(mask->view.rank, room), ACL_INT64);
        Selection selection = {.selected = SELECT_INDICES,
                               .mask = mask->view,
                               .out = places,
                               .room = room,
                               .must_fill = count > 0,
                               .mask_name = mask->name,
                               .room_name = list->dense->name};
        if (!add_fill(call, of_integer(UNFILLED), &places) ||
            !call_add_job(call, select_job(&call->planner, &selection)))
            return false;
        for (int axis = 0; axis < mask->view.rank; axis++) {
            View *row = &list->picks.indices[i + axis].view;
            *row = places;
            view_slice(row, 0, axis, 1);
            view_drop_axis(row, 0);
        }
    }
    return true;
}

bool plan_index(Call *call, const IndexArguments *a) {
    IndexList list = {.self = a->self, .dense = a->out, .entries = &a->indices};
    Indexing indexing = {.table = a->self->view};
    if (!check_entries(call, &list)) return false;
    if (is_empty(a->out) && !a->out->inferred) return true;
    REQUIRE(
        call, !list.has_mask || !a->out->inferred, INVALID,
        "the shape of out depends on a mask's values, so it cannot be inferred; give out, or indices from aclnnNonzeroV2");
    if ((list.has_mask && !add_mask_indices(call, &list, true)) ||
        (list.picks.count && !pick_slices(call, &a->self->view, &list.picks, &indexing)) ||
        !check_shape(call, INVALID, a->out, &indexing.table, "that of the slices that are picked"))
        return false;
    for (int i = 0; i < list.picks.count && is_empty(a->self) && !list.has_mask; i++)
        add_index_check(call, &list.picks.indices[i], "within the axis that it indexes");
    return list.picks.count ? add_indexing(call, &indexing, GATHER, &a->out->view)
                            : add_copy(call, &a->self->view, &a->out->view);
}

bool plan_index_put_impl(Call *call, const IndexPutImplArguments *a) {
    IndexList list = {.self = a->self_ref, .dense = a->values, .entries = &a->indices};
    Indexing indexing;
    if (!check_entries(call, &list)) return false;
    if (list.picks.count == 0 || is_empty(a->values) || is_empty(a->self_ref)) return true;
    if ((list.has_mask && !add_mask_indices(call, &list, false)) ||
        !pick_slices(call, &a->self_ref->view, &list.picks, &indexing))
        return false;
    Operand values = *a->values;
    while (values.view.rank > indexing.table.rank && values.view.shape[0] == 1) view_drop_axis(&values.view, 0);
    return check_broadcast_to(call, &values, &indexing.table, "the slices that are picked") &&
           add_indexing(call, &indexing, a->accumulate ? SCATTER_ADD : SCATTER_REPLACE, &values.view);
}
