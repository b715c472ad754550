/* aclnnRopeWithSinCosCacheV2, which looks its angles up. Images and video have a position for each of several axes. */
#include <string.h>

#include "ops/rotary.generated.h"
#include "ops/shared/indices.h"
#include "ops/shared/rotary.h"

typedef RopeWithSinCosCacheV2Arguments Arguments;

enum { IN_SECTIONS, INTERLEAVED };

static bool has_sections(const Ints *sections) {
    for (int64_t i = 0; i < sections->length; i++)
        if (sections->at[i]) return true;
    return false;
}

static bool check_sections(Call *call, const Arguments *a, int64_t pairs) {
    static const int64_t known[][4] = {{16, 24, 24}, {24, 20, 20}, {8, 12, 12}, {11, 11, 10}, {16, 16, 16, 16}};
    const Ints *sections = &a->mrope_section;
    bool is_known = false;
    for (int i = 0; i < COUNT_OF(known) - (a->cache_mode == INTERLEAVED); i++)
        is_known |= sections->length == 3 + !!known[i][3] &&
                    !memcmp(sections->at, known[i], (size_t)sections->length * sizeof **known);
    REQUIRE(call, is_known, MISFIT,
            "mropeSection is %s; it must be [0, 0, 0] for no sections, [16, 24, 24], [24, 20, 20], [8, 12, 12], "
            "[11, 11, 10], or in cacheMode 0 [16, 16, 16, 16]",
            ints_text(sections).text);
    int64_t sum = 0;
    for (int64_t i = 0; i < sections->length; i++) sum += sections->at[i];
    REQUIRE(call, sum == pairs, MISFIT, "mropeSection is %s; it must add up to half a row of cosSinCache, %" PRId64,
            ints_text(sections).text, pairs);
    return check_shape(call, MISFIT, a->positions, SHAPE(sections->length, a->query_in->view.shape[0]),
                       "[sections, tokens]");
}

static bool check_widths(Call *call, const Arguments *a, int64_t turned) {
    int64_t unit = dtype_size(dtype_of(a->query_in)) == 2 ? 32 : 16; /* 64 bytes, and an exact call counts as FLOAT */
    REQUIRE(call, turned > 0 && turned <= a->head_size && turned % unit == 0 && a->head_size % unit == 0, MISFIT,
            "headSize is %" PRId64 " and a row of cosSinCache has %" PRId64
            " values; both must be positive multiples of %" PRId64 ", and the second no larger",
            a->head_size, turned, unit);
    REQUIRE(call, turned <= MAX_VALUES, INVALID,
            "a row of cosSinCache has %" PRId64 " values; this library computes at most %d", turned, MAX_VALUES);
    REQUIRE(call, a->query_in->view.shape[1] % a->head_size == 0 && a->key_in->view.shape[1] % a->head_size == 0,
            MISFIT, "queryIn has shape %s and keyIn has %s; their rows must be whole heads of headSize, %" PRId64,
            shape_text(&a->query_in->view).text, shape_text(&a->key_in->view).text, a->head_size);
    return true;
}

/* For each value in a row of the cache, whether it comes from this section's position. */
static Source values_of_section(Call *call, const Arguments *a, int64_t section, int64_t pairs) {
    const int64_t *sizes = a->mrope_section.at;
    bool *is_own = arena_allocate(call->planner.arena, 2 * (size_t)pairs);
    if (!is_own) return refuse_for_lack_of_memory(call), NOTHING;
    int64_t first = 0;
    for (int64_t i = 0; i < section; i++) first += sizes[i];
    for (int64_t j = 0; j < pairs; j++)
        is_own[j] = is_own[pairs + j] = a->cache_mode == INTERLEAVED ? j % 3 == section && j < 3 * sizes[section]
                                                                     : j >= first && j < first + sizes[section];
    return kept(call,
                (View){.data = (char *)is_own, .dtype = ACL_BOOL, .rank = 1, .shape = {2 * pairs}, .stride = {1}});
}

/* `positions` is [tokens, sections]. */
static Source looked_up(Call *call, const Arguments *a, Source positions) {
    const View *cache = &a->cos_sin_cache->view;
    int64_t sections = call->status ? 0 : positions.tensor->shape[1];
    Source angles = NOTHING;
    for (int64_t section = 0; section < sections; section++) {
        Source own = rows_at(call, cache, part_of(call, positions, section, sections));
        angles = section ? where(call, values_of_section(call, a, section, cache->shape[1] / 2), own, angles) : own;
    }
    return angles;
}

/* Gives both members of each pair its value, with an axis for the heads. */
static View for_each_element(Call *call, Source per_pair, Pairing pairing) {
    if (call->status) return (View){0};
    const View *values = per_pair.tensor;
    View all = call_temporary(call, SHAPE(values->shape[0], 1, 2 * values->shape[1]), ACL_FLOAT), repeated = *values;
    while (repeated.rank < all.rank + 1) view_insert_axis(&repeated, 1, 1);
    for (int second = 0; second < 2; second++) {
        View members = pair_members(all, pairing, second);
        add_copy(call, &repeated, &members);
    }
    return all;
}

static void add_heads(RowLoop *rows, const Arguments *a, Rotary rotary, const Operand *input, const Operand *output) {
    Source x = rows_of(rows, input), out = rows_of(rows, output);
    if (rows->call->status || is_empty(input)) return;
    const View *heads = SHAPE(x.tensor->shape[0], x.tensor->shape[1] / a->head_size, a->head_size);
    View from = reshaped_input(rows->call, x.tensor, heads), to = reshaped_output(rows->call, out.tensor, heads);
    int64_t turned = rotary.cos.shape[2];
    rotary.x = sliced(from, 2, 0, turned);
    rotary.out = sliced(to, 2, 0, turned);
    add_rotation(rows->call, rotary);
    from = sliced(from, 2, turned, a->head_size - turned);
    to = sliced(to, 2, turned, a->head_size - turned);
    add_copy(rows->call, &from, &to);
}

bool plan_rope_with_sin_cos_cache_v2(Call *call, const Arguments *a) {
    const int64_t *cache = a->cos_sin_cache->view.shape, tokens = a->query_in->view.shape[0];
    bool is_multimodal = has_sections(&a->mrope_section);
    if (!check_range_as(call, MISFIT, "cacheMode", a->cache_mode, IN_SECTIONS, INTERLEAVED) ||
        !check_widths(call, a, cache[1]) ||
        !(is_multimodal ? check_sections(call, a, cache[1] / 2)
                        : check_shape(call, MISFIT, a->positions, SHAPE(tokens), "for the tokens")) ||
        !add_index_check_from(call, &a->positions->view, 0, cache[0], "a row of cosSinCache"))
        return false;
    if (tokens == 0) return true;
    View positions = is_multimodal ? transposed(a->positions->view) : with_new_axis(a->positions->view, 1, 1);
    Pairing pairing = a->is_neox_style ? PAIRS_OF_HALVES : PAIRS_OF_NEIGHBOURS;
    /* Each row is read just once, so the blocks need only keep the angles in the cache. */
    for (RowLoop rows = begin_rows(call, SHAPE(tokens, max64(cache[1], a->query_in->view.shape[1] / 4)), 1);
         next_rows(&rows);) {
        Source angles = looked_up(call, a, rows_of_view(&rows, positions));
        Rotary rotary = {.cos = for_each_element(call, part_of(call, angles, 0, 2), pairing),
                         .sin = for_each_element(call, part_of(call, angles, 1, 2), pairing),
                         .pairing = pairing};
        add_heads(&rows, a, rotary, a->query_in, a->query_out);
        add_heads(&rows, a, rotary, a->key_in, a->key_out);
    }
    return !call->status;
}
