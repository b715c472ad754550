/* Attention for inference, on the forward pass of training. */
#include "ops/attention/inference.h"

#include "kernels/attention/attention.h"

/* What one member of the lists serves: all the batches, or one. */
typedef struct {
    const Inference *i;
    int64_t all_batches;
    Range batches;
    Attention attention;
} Part;

static bool check_dtypes(Call *call, const Inference *i) {
    const EnumSet quantised = BIT(ACL_INT8) | FLOAT8_DTYPES;
    return check_dtype_is_computed(call, i->query, quantised) && check_dtype_is_computed(call, i->out, quantised) &&
           (!i->key.length ||
            check_dtype_is_computed(call, i->key.at[0], quantised | BIT(ACL_INT4) | BIT(ACL_INT32))) &&
           check_dtype(call, i->query);
}

/* "X_Y" has the inputs in X, and the result in Y. */
static bool check_layouts(Call *call, Inference *i) {
    if (!check_choice(call, MISFIT, "inputLayout", i->layout_name, i->layouts, &(int){0})) return false;
    size_t rank = strcspn(i->layout_name, "_");
    char *inputs = arena_copy(call->planner.arena, i->layout_name, rank + 1);
    if (!inputs) return refuse_for_lack_of_memory(call);
    inputs[rank] = 0;
    i->layout = (HeadLayout){inputs, i->heads, MISFIT};
    i->result_layout = (HeadLayout){i->layout_name[rank] ? i->layout_name + rank + 1 : inputs, i->heads, MISFIT};
    return check_rank(call, MISFIT, i->query, (int)rank, (int)rank);
}

static bool check_query(Call *call, const Inference *i, Attention *attention) {
    enum { MOST_HEADS = 256, LAST_PRECISION = 3, LARGEST_BATCH = 65536, LARGEST_HEAD = 512, COMPRESSED_TREE = 9 };
    const int64_t *query = attention->query.shape;
    if (!check_range_as(call, MISFIT, "numHeads", i->heads, 1, MOST_HEADS) ||
        !check_range_as(call, MISFIT, "innerPrecise", i->inner_precise, 0, LAST_PRECISION) ||
        !check_heads(call, i->layout, i->query, i->heads, "numHeads", &attention->query))
        return false;
    REQUIRE(call, strcmp(i->layout_name, "BNSD_BSND") != 0 || query[POSITION] != 1, MISFIT,
            "inputLayout is \"BNSD_BSND\", which needs more than one query, but query has shape %s",
            shape_text(&i->query->view).text);
    if (is_empty(i->query)) return true;
    REQUIRE(call, query[BATCH] <= LARGEST_BATCH && query[FEATURE] <= LARGEST_HEAD, MISFIT,
            "query has shape %s; the limits are %d for the batch, and %d for the size of a head",
            shape_text(&i->query->view).text, LARGEST_BATCH, LARGEST_HEAD);
    REQUIRE(call, i->key_heads >= 0 && i->heads % key_heads_of(i) == 0, MISFIT,
            "numKeyValueHeads is %" PRId64 "; it must divide numHeads, %" PRId64 ", or be 0 for as many", i->key_heads,
            i->heads);
    return check_mode_is_computed(call, i->is_early_form || i->sparse_mode != COMPRESSED_TREE, "sparseMode",
                                  i->sparse_mode, "the masks of trees");
}

/* For the whole batch. `value` stands for that of any part. */
static bool check_results(Call *call, const Inference *i, const View *value, Attention *attention) {
    attention->value = *value;
    if (!check_like_result(call, i->result_layout, i->out, i->query, attention, &attention->out)) return false;
    if (!i->log_sums->given) return true;
    HeadLayout layout = {is_packed(i->layout) ? "TND" : "BNSD", i->heads, MISFIT};
    View per_query = shape_per_query(attention, 1), shape = shape_in_layout(layout, &per_query);
    return check_exact_dtype(call, i->log_sums, ACL_FLOAT) &&
           check_shape(call, MISFIT, i->log_sums, &shape,
                       is_packed(layout) ? "[tokens, heads, 1]" : "[batch, heads, queries, 1] in every layout") &&
           check_heads(call, layout, i->log_sums, i->heads, "numHeads", &attention->log_sums);
}

/* A rope is shaped like the tensor that it belongs to, but for the size of a head. */
static bool check_rope(Call *call, const Inference *i, const Operand *rope, const View *model, View *view) {
    enum { ROPE_FEATURES = 64 };
    View shape = shape_in_layout(i->layout,
                                 SHAPE(model->shape[BATCH], model->shape[HEAD], model->shape[POSITION], ROPE_FEATURES));
    return check_same_dtype(call, rope, i->query) &&
           check_shape(call, MISFIT, rope, &shape, "that of its tensor with heads of size 64") &&
           check_heads(call, i->layout, rope, model->shape[HEAD], "its tensor", view);
}

static bool check_ropes_and_sinks(Call *call, const Inference *i, Attention *attention) {
    REQUIRE(call, has_elements(i->query_rope) == has_elements(i->key_rope), MISFIT, "only one of %s and %s is given",
            i->query_rope->name, i->key_rope->name);
    if (has_elements(i->query_rope) && !check_rope(call, i, i->query_rope, &attention->query, &attention->query_rope))
        return false;
    if (!has_elements(i->sinks)) return true;
    attention->sinks = i->sinks->view;
    return check_dtype(call, i->sinks) && check_shape(call, MISFIT, i->sinks, SHAPE(i->heads), "for numHeads");
}

static bool check_lists(Call *call, const Inference *i, int64_t batches) {
    enum { LONGEST_LIST = 256 };
    int64_t length = i->key.length;
    REQUIRE(call, i->value.length == length && (length == 1 || (length == batches && length <= LONGEST_LIST)), MISFIT,
            "key has %" PRId64 " tensors and value has %" PRId64 "; both must have one, or one for each of the %" PRId64
            " batches, up to %d",
            length, i->value.length, batches, LONGEST_LIST);
    REQUIRE(call, length == 1 || !(has_elements(i->table) || has_elements(i->key_rope)), MISFIT,
            "key has %" PRId64 " tensors; with a paged cache or with ropes it must have one", length);
    return true;
}

static bool check_keys(Call *call, int64_t member, Part *part) {
    const Inference *i = part->i;
    const Operand *key = i->key.at[member], *value = i->value.at[member];
    Attention *attention = &part->attention;
    if (i->is_early_form && !(check_same_dtype(call, key, i->query) && check_same_dtype(call, value, i->query) &&
                              check_same_shape(call, MISFIT, value, key)))
        return false;
    if (has_elements(i->table)) return check_caches(call, i, attention);
    Operand query = *i->query;
    if (i->key.length > 1) view_slice(&query.view, BATCH, part->batches.first, part->batches.count);
    if (!check_attention_inputs(call, i->layout, "numHeads", &query, key, value, attention)) return false;
    REQUIRE(call, attention->key.shape[HEAD] == key_heads_of(i), MISFIT,
            "%s has shape %s, so %" PRId64 " heads, but numKeyValueHeads is %" PRId64 ", where 0 means numHeads",
            key->name, shape_text(&key->view).text, attention->key.shape[HEAD], i->key_heads);
    return !attention->query_rope.rank || check_rope(call, i, i->key_rope, &attention->key, &attention->key_rope);
}

static bool check_lengths(Call *call, const Ints *given, Range batches, int64_t all_batches, int64_t room,
                          Lengths *lengths) {
    if (given->length == 0) return true;
    REQUIRE(call, given->length == 1 || given->length >= all_batches, MISFIT,
            "%s has %" PRId64 " values; it must have 1, or one for each of the %" PRId64 " batches", given->name,
            given->length, all_batches);
    int64_t step = given->length > 1;
    for (int64_t batch = batches.first; batch < range_end(batches); batch++)
        REQUIRE(call, given->at[batch * step] >= 0 && given->at[batch * step] <= room, MISFIT,
                "%s[%" PRId64 "] is %" PRId64
                "; it must be from 0 to the length that the tensors have room for, %" PRId64,
                given->name, batch * step, given->at[batch * step], room);
    *lengths = (Lengths){given->at + batches.first * step, step};
    return true;
}

static bool check_packed_lengths(Call *call, const Inference *i, Attention *attention) {
    const Ints *queries = i->query_lengths, *keys = i->key_lengths;
    int64_t count = queries->length, tokens = attention->query.shape[POSITION], room = attention->key.shape[POSITION];
    REQUIRE(call, count > 0 && keys->length == count, MISFIT,
            "%s has %" PRId64 " values and %s has %" PRId64 "; both must have one for each packed sequence",
            queries->name, count, keys->name, keys->length);
    if (!check_sequence_ends(call, queries, tokens)) return false;
    REQUIRE(call, queries->at[count - 1] == tokens, MISFIT,
            "%s ends with %" PRId64
            "; it holds the position at which each sequence ends, so the last must be the number of tokens, %" PRId64,
            queries->name, queries->at[count - 1], tokens);
    return (attention->paging.table.rank ? check_lengths(call, keys, (Range){0, count}, count, room, &(Lengths){0})
                                         : check_sequence_ends(call, keys, room)) &&
           pack_sequences(call, queries, keys, attention);
}

/* A paged cache counts only as far as its longest sequence, so that its size costs nothing. */
static bool check_batch_lengths(Call *call, Part *part) {
    const Inference *i = part->i;
    Attention *attention = &part->attention;
    Band *band = &attention->band;
    int64_t queries = attention->query.shape[POSITION], *keys = &attention->key.shape[POSITION];
    if (*keys == 0) return true;
    if (!(queries == 1 ||
          check_lengths(call, i->query_lengths, part->batches, part->all_batches, queries, &band->queries)) ||
        !check_lengths(call, i->key_lengths, part->batches, part->all_batches, *keys, &band->keys))
        return false;
    if (!attention->paging.table.rank) return true;
    *keys = 0;
    for (int64_t batch = 0; batch < part->all_batches; batch++)
        *keys = max64(*keys, band->keys.values[batch * band->keys.stride]);
    return true;
}

/* `view` has rank 4, and may have more queries and keys than are used. */
static bool take_per_score(Call *call, const Part *part, const Operand *tensor, int64_t heads, View *view) {
    View scores = shape_per_query(&part->attention, part->attention.key.shape[POSITION]);
    const int64_t *shape = view->shape;
    REQUIRE(call,
            (shape[BATCH] == 1 || shape[BATCH] == part->all_batches) && shape[HEAD] == heads &&
                shape[POSITION] >= scores.shape[POSITION] && shape[FEATURE] >= scores.shape[FEATURE],
            MISFIT,
            "%s has shape %s; as [batch, heads, queries, keys] it must be %s, or have batch 1, or more of the last two",
            tensor->name, shape_text(&tensor->view).text,
            shape_text(SHAPE(part->all_batches, heads, scores.shape[POSITION], scores.shape[FEATURE])).text);
    if (shape[BATCH] > 1) view_slice(view, BATCH, part->batches.first, part->batches.count);
    for (int axis = POSITION; axis <= FEATURE; axis++) view_slice(view, axis, 0, scores.shape[axis]);
    view_broadcast(view, &scores);
    return true;
}

static bool check_shift(Call *call, Part *part) {
    const Operand *shift = part->i->shift;
    if (!has_elements(shift)) return true;
    part->attention.shift = shift->view;
    return check_same_dtype(call, shift, part->i->query) &&
           check_rank(call, MISFIT, shift, ATTENTION_RANK, ATTENTION_RANK) &&
           take_per_score(call, part, shift, part->i->heads, &part->attention.shift);
}

/* A mask of rank 2 has a row for each query, or if there is only one, for each batch. */
static bool take_mask(Call *call, Part *part, const Operand *mask) {
    View *hidden = &part->attention.hidden;
    *hidden = mask->view;
    if (hidden->rank == 2) view_insert_axis(hidden, part->attention.query.shape[POSITION] == 1, 1);
    if (hidden->rank == 3) view_insert_axis(hidden, HEAD, 1);
    int64_t block = part->attention.paging.block_size, keys = part->attention.key.shape[POSITION];
    REQUIRE(call, !block || hidden->shape[FEATURE] >= round_up(keys, block), MISFIT,
            "%s has shape %s; it must span the whole blocks of the longest sequence, %" PRId64 " keys", mask->name,
            shape_text(&mask->view).text, round_up(keys, block));
    return take_per_score(call, part, mask, 1, hidden);
}

static bool check_pattern(Call *call, const Operand *mask, int64_t mode, const Attention *attention) {
    const View *view = &mask->view;
    REQUIRE(call,
            has_elements(mask) && view->shape[view->rank - 1] == PATTERN_SIDE &&
                view->shape[view->rank - 2] == PATTERN_SIDE && view_count(view) == PATTERN_SIDE * PATTERN_SIDE,
            MISFIT, "sparseMode is %" PRId64 ", which needs an %s of shape [2048, 2048], not %s", mode, mask->name,
            mask->given ? shape_text(view).text : "NULL");
    return add_pattern_check(call, mask, mode, attention);
}

static bool check_mask(Call *call, Part *part) {
    const Inference *i = part->i;
    const Operand *mask = i->mask;
    Band *band = &part->attention.band;
    int64_t queries = part->attention.query.shape[POSITION], reach = queries + part->attention.key.shape[POSITION];
    int64_t mode = queries == 1 && !is_packed(i->layout) ? WHOLE_MASK : i->sparse_mode;
    if (!check_range_as(call, MISFIT, "sparseMode", mode, DEFAULT_MASK, BAND)) return false;
    if (has_elements(mask) && !(check_dtype_among(call, mask, BIT(ACL_BOOL) | BIT(ACL_INT8) | BIT(ACL_UINT8)) &&
                                check_rank(call, MISFIT, mask, 2, ATTENTION_RANK)))
        return false;
    if (mode <= WHOLE_MASK && !has_elements(mask)) return true;
    bool takes_tokens = mode == DEFAULT_MASK || mode == BAND;
    if (mode != WHOLE_MASK) {
        band->first = takes_tokens ? -clamp64(i->before, -reach, reach) : -reach;
        band->last = takes_tokens ? clamp64(i->after, -reach, reach) : 0;
        band->starts_at_bottom = mode >= CAUSAL_FROM_BOTTOM;
    }
    return mode > WHOLE_MASK ? check_pattern(call, mask, mode, &part->attention) : take_mask(call, part, mask);
}

/* Without keys, a sink is all that a row's sum has. */
static bool add_no_data(Call *call, const Attention *attention) {
    View sinks = along_axis(&attention->sinks, HEAD, ATTENTION_RANK);
    Source log_sums = attention->sinks.rank ? of(&sinks) : of_real(attention->log_sum_of_nothing);
    return add_fill(call, of_real(0), &attention->out) &&
           (!attention->log_sums.rank || store(call, log_sums, of(&attention->log_sums)));
}

static bool add_part(Call *call, Part *part) {
    const Inference *i = part->i;
    Attention *attention = &part->attention;
    int64_t queries = attention->query.shape[POSITION], keys = attention->key.shape[POSITION];
    if (call->for_any_lengths && (is_packed(i->layout) || attention->paging.table.rank))
        call_reserve_scratch(call, attention_scratch_bound(&call->planner, attention, queries, keys));
    attention->band = whole_band(attention);
    if (!(is_packed(i->layout) ? check_packed_lengths(call, i, attention) : check_batch_lengths(call, part)) ||
        !check_inference_limits(call, i, attention))
        return false;
    if (attention->key.shape[POSITION] == 0 || attention->value.shape[FEATURE] == 0)
        return add_no_data(call, attention);
    return check_shift(call, part) && check_mask(call, part) &&
           call_add_job(call, attention_job(&call->planner, attention));
}

static bool take_results(Call *call, const Attention *whole, Part *part) {
    Attention *own = &part->attention;
    REQUIRE(call, own->value.shape[FEATURE] == whole->value.shape[FEATURE], MISFIT,
            "the members of value have heads of sizes %" PRId64 " and %" PRId64 "; those must be equal",
            whole->value.shape[FEATURE], own->value.shape[FEATURE]);
    own->out = sliced(whole->out, BATCH, part->batches.first, part->batches.count);
    if (whole->log_sums.rank) own->log_sums = sliced(whole->log_sums, BATCH, part->batches.first, part->batches.count);
    return true;
}

/* An empty query computes nothing, so its result may have any size of head. */
static bool check_empty_results(Call *call, const Inference *i, Attention *whole) {
    bool is_own = !i->is_early_form && !i->out->inferred && i->out->view.rank == (int)strlen(i->result_layout.name);
    View value = whole->query;
    return (!is_own || check_heads(call, i->result_layout, i->out, i->heads, "numHeads", &value)) &&
           check_results(call, i, &value, whole);
}

bool plan_inference(Call *call, Inference *i) {
    Attention whole = {.scale = i->scale,
                       .shifts_after_scaling = true,
                       .zeroes_hidden_rows = true,
                       .rounding = call->exact ? KEEPS_WEIGHTS : ROUNDS_TO_EVEN,
                       .dropout.keep = 1};
    if (!check_dtypes(call, i) || !check_layouts(call, i) || !check_query(call, i, &whole)) return false;
    if (is_empty(i->query)) return check_empty_results(call, i, &whole);
    int64_t batches = whole.query.shape[BATCH];
    if (!check_lists(call, i, batches) || !check_ropes_and_sinks(call, i, &whole)) return false;
    /* These are the vendor's marks for "no data", in its kernel for one query and in that for several. */
    whole.log_sum_of_nothing = whole.query.shape[POSITION] == 1 && !is_packed(i->layout) ? -3.4e38F : __builtin_inff();
    for (int64_t member = 0, share = batches / i->key.length; member < i->key.length; member++) {
        Part part = {i, batches, {member * share, share}, whole};
        if (!check_keys(call, member, &part) ||
            !(member > 0 || check_results(call, i, &part.attention.value, &whole)) ||
            !take_results(call, &whole, &part) || !add_part(call, &part))
            return false;
    }
    return true;
}
