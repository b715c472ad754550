#include "ops/attention/rules.h"

#include "kernels/attention/mask_check.h"

static bool has_joined_heads(HeadLayout layout) {
    return strchr(layout.name, 'H');
}

static int axis_of(HeadLayout layout, const char *letters) {
    return (int)strcspn(layout.name, letters);
}

static const char *const LETTERS[ATTENTION_RANK] = {"B", "NH", "ST", "DH"};

View shape_in_layout(HeadLayout layout, const View *shape) {
    View own = {.rank = (int)strlen(layout.name)};
    for (int axis = is_packed(layout); axis < ATTENTION_RANK; axis++)
        own.shape[axis_of(layout, LETTERS[axis])] = shape->shape[axis];
    if (has_joined_heads(layout))
        own.shape[axis_of(layout, "H")] = capped_product(shape->shape[HEAD], shape->shape[FEATURE]);
    return own;
}

/* `heads` counts only where the layout joins them with the features. */
static View by_heads(HeadLayout layout, const View *tensor, int64_t heads) {
    View view = *tensor;
    view.rank = ATTENTION_RANK;
    view.shape[BATCH] = 1;
    view.stride[BATCH] = 0;
    for (int axis = is_packed(layout); axis < ATTENTION_RANK; axis++) {
        view.shape[axis] = tensor->shape[axis_of(layout, LETTERS[axis])];
        view.stride[axis] = tensor->stride[axis_of(layout, LETTERS[axis])];
    }
    if (!has_joined_heads(layout)) return view;
    view.shape[HEAD] = heads;
    view.shape[FEATURE] /= heads;
    view.stride[HEAD] *= view.shape[FEATURE];
    return view;
}

bool check_heads(Call *call, HeadLayout layout, const Operand *tensor, int64_t heads, const char *whose, View *view) {
    int64_t extent = tensor->view.shape[axis_of(layout, "NH")];
    REQUIRE(call, heads > 0 && (has_joined_heads(layout) ? extent % heads == 0 : extent == heads), layout.misfit,
            "%s has shape %s in layout %s, which does not hold the %" PRId64 " heads of %s", tensor->name,
            shape_text(&tensor->view).text, layout.name, heads, whose);
    *view = by_heads(layout, &tensor->view, heads);
    return true;
}

static bool check_key_heads(Call *call, HeadLayout layout, const Operand *key, Attention *attention) {
    int64_t features = attention->query.shape[FEATURE], heads = key->view.shape[axis_of(layout, "NH")];
    if (has_joined_heads(layout)) heads = features ? heads / features : layout.heads;
    REQUIRE(call, heads > 0 && layout.heads % heads == 0, layout.misfit,
            "%s has shape %s in layout %s, so %" PRId64 " heads; that must divide the query's %" PRId64, key->name,
            shape_text(&key->view).text, layout.name, heads, layout.heads);
    return check_heads(call, layout, key, heads, "the query's size", &attention->key);
}

static bool check_extents(Call *call, aclnnStatus misfit, const Operand *query, const Operand *key,
                          const Operand *value, const Attention *attention) {
    const int64_t *q = attention->query.shape, *k = attention->key.shape, *v = attention->value.shape;
    REQUIRE(call, q[FEATURE] <= MAX_FEATURES, misfit, "%s has heads of size %" PRId64 "; the limit is %d", query->name,
            q[FEATURE], MAX_FEATURES);
    REQUIRE(call, k[BATCH] == q[BATCH] && k[FEATURE] == q[FEATURE], misfit,
            "%s has shape %s; it must have the batch and the head size of %s, %s", key->name,
            shape_text(&key->view).text, query->name, shape_text(&query->view).text);
    REQUIRE(call, v[BATCH] == k[BATCH] && v[POSITION] == k[POSITION] && v[FEATURE] <= k[FEATURE], misfit,
            "%s has shape %s; it must have the batch and the length of %s, %s, and heads that are no larger",
            value->name, shape_text(&value->view).text, key->name, shape_text(&key->view).text);
    double rows = (double)q[BATCH] * (double)q[HEAD] * (double)q[POSITION];
    REQUIRE(call, rows * (double)k[POSITION] <= 0x1p57, misfit,
            "%s has shape %s and %s has %s, which is past the limit of 2^57 scores", query->name,
            shape_text(&query->view).text, key->name, shape_text(&key->view).text);
    return true;
}

bool check_attention_inputs(Call *call, HeadLayout layout, const char *heads_name, const Operand *query,
                            const Operand *key, const Operand *value, Attention *attention) {
    int rank = (int)strlen(layout.name);
    const Operand *inputs[] = {query, key, value};
    if (!check_dtype(call, query) || !check_range(call, heads_name, layout.heads, 1, INT64_MAX)) return false;
    for (int i = 0; i < COUNT_OF(inputs); i++)
        if (!check_same_dtype(call, inputs[i], query) || !check_rank(call, layout.misfit, inputs[i], rank, rank))
            return false;
    return check_public_formats(call) &&
           check_heads(call, layout, query, layout.heads, heads_name, &attention->query) &&
           check_key_heads(call, layout, key, attention) &&
           check_heads(call, layout, value, attention->key.shape[HEAD], key->name, &attention->value) &&
           check_extents(call, layout.misfit, query, key, value, attention);
}

bool check_like_result(Call *call, HeadLayout layout, const Operand *tensor, const Operand *query,
                       const Attention *attention, View *view) {
    View per_query = shape_per_query(attention, attention->value.shape[FEATURE]),
         shape = shape_in_layout(layout, &per_query);
    if (!check_same_dtype(call, tensor, query) ||
        !check_shape(call, layout.misfit, tensor, &shape,
                     "that of the query in the result's layout, with the value's head size"))
        return false;
    *view = by_heads(layout, &tensor->view, layout.heads);
    return true;
}

bool check_like_input(Call *call, HeadLayout layout, const Operand *tensor, const Operand *model,
                      const View *model_view, View *view) {
    if (!check_like(call, tensor, model)) return false;
    *view = by_heads(layout, &tensor->view, model_view->shape[HEAD]);
    return true;
}

View shape_per_query(const Attention *attention, int64_t last) {
    const int64_t *query = attention->query.shape;
    return *SHAPE(query[BATCH], query[HEAD], query[POSITION], last);
}

bool check_per_score(Call *call, const Operand *tensor, const Attention *attention, View *view) {
    View scores = shape_per_query(attention, attention->key.shape[POSITION]);
    int rank = tensor->view.rank;
    bool fits = (rank == 2 || rank == ATTENTION_RANK) && tensor->view.shape[rank - 1] == scores.shape[FEATURE];
    for (int axis = 0; fits && axis < rank; axis++)
        fits = tensor->view.shape[axis] == 1 || tensor->view.shape[axis] == scores.shape[ATTENTION_RANK - rank + axis];
    REQUIRE(call, fits, INVALID,
            "%s has shape %s; it must have rank 2 or 4, broadcast to that of the scores, %s, and end as they do",
            tensor->name, shape_text(&tensor->view).text, shape_text(&scores).text);
    *view = tensor->view;
    view_broadcast(view, &scores);
    return true;
}

bool add_pattern_check(Call *call, const Operand *mask, int64_t mode, const Attention *attention) {
    MaskCheck check = {
        .mask = view_axes(&mask->view, mask->view.rank - 2, mask->view.rank), .name = mask->name, .sparse_mode = mode};
    view_broadcast(&check.mask, SHAPE(1, 1, min64(attention->query.shape[POSITION], PATTERN_SIDE),
                                      min64(attention->key.shape[POSITION], PATTERN_SIDE)));
    return call_add_job(call, mask_check_job(&call->planner, &check));
}

Band whole_band(const Attention *attention) {
    int64_t reach = attention->query.shape[POSITION] + attention->key.shape[POSITION];
    return (Band){.first = -reach, .last = reach};
}

bool check_no_positions(Call *call, const Ints *array, const char *mode) {
    REQUIRE(call, array->length == 0 || (array->length == 1 && array->at[0] == 0), INVALID,
            "%s is %s, but this library does not compute %s", array->name, ints_text(array).text, mode);
    return true;
}

bool check_sequence_ends(Call *call, const Ints *ends, int64_t total) {
    for (int64_t i = 0; i < ends->length; i++)
        REQUIRE(call, ends->at[i] >= (i ? ends->at[i - 1] : 0) && ends->at[i] <= total, MISFIT,
                "%s[%" PRId64 "] is %" PRId64
                "; each value is the position at which a sequence ends, so they must rise "
                "from 0 or more to at most %" PRId64,
                ends->name, i, ends->at[i], total);
    return true;
}

static Range range_before(const Ints *ends, int64_t index) {
    int64_t first = index ? ends->at[index - 1] : 0;
    return (Range){first, ends->at[index] - first};
}

Sequence *pack_sequences(Call *call, const Ints *query_ends, const Ints *keys, Attention *attention) {
    Sequence *sequences = arena_allocate(call->planner.arena, (size_t)keys->length * sizeof *sequences);
    if (!sequences) return refuse_for_lack_of_memory(call), NULL;
    int64_t *most_queries = &attention->query.shape[POSITION], *most_keys = &attention->key.shape[POSITION];
    *most_queries = *most_keys = 0;
    for (int64_t i = 0; i < keys->length; i++) {
        sequences[i] =
            (Sequence){.queries = range_before(query_ends, i),
                       .keys = attention->paging.table.rank ? (Range){0, keys->at[i]} : range_before(keys, i)};
        *most_queries = max64(*most_queries, sequences[i].queries.count);
        *most_keys = max64(*most_keys, sequences[i].keys.count);
    }
    attention->packing = (Packing){.at = sequences, .count = keys->length};
    return sequences;
}
