/* Writing tokens into the slots of a cache. Slot s is row s % size of block s / size. */
#include <string.h>

#include "ops/cache.generated.h"
#include "ops/shared/indices.h"
#include "ops/shared/norms.h"
#include "ops/shared/optional.h"
#include "ops/shared/rotary.h"

enum { FIXES_LATENT_WIDTHS = ATLAS_A2 };

typedef struct {
    Source blocks, rows;
} Places;

/* A negative slot gets a negative block, and so is dropped. */
static Places places_of_slots(Call *call, const Operand *slots, int64_t lowest, int64_t blocks, int64_t size) {
    add_index_check_from(call, &slots->view, lowest, blocks * size,
                         lowest == -1 ? "a slot of the cache, or -1 to skip a token"
                                      : "a slot of the cache, or negative to skip a token");
    return (Places){COMPUTE(call, FORMULA(floor_div), of_operand(slots), of_integer(size)),
                    COMPUTE(call, FORMULA(remainder), of_operand(slots), of_integer(size))};
}

/* The cache is [blocks, size, ...], and `tokens` has an element for each of those that the places pick. */
static bool add_cache_write(Call *call, View cache, Places places, const View *tokens) {
    if (call->status) return false;
    Picks picks = {.count = 2, .axes = {0, 1}, .shape = *shape_of(places.rows)};
    picks.indices[0] = index_into(&cache, 0, source_view(call, places.blocks));
    picks.indices[1] = index_into(&cache, 1, source_view(call, places.rows));
    Indexing indexing;
    if (!pick_slices(call, &cache, &picks, &indexing)) return false;
    View values = reshaped_input(call, tokens, &indexing.table);
    return add_indexing(call, &indexing, SCATTER_REPLACE, &values);
}

static View with_rows_second(View tiled) {
    view_move_axis(&tiled, tiled.rank - 2, 1);
    return tiled;
}

static bool check_paged_cache(Call *call, const Operand *cache, const Operand *tokens, bool is_tiled, int64_t blocks,
                              int64_t size) {
    enum { STRIP_BYTES = 32 };
    int64_t heads = tokens->view.shape[1], features = tokens->view.shape[2];
    if (!is_tiled)
        return check_shape(call, MISFIT, cache, SHAPE(blocks, size, heads, features),
                           "[blocks, size, heads, head size]");
    if (!check_rank(call, MISFIT, cache, 4, 5) || !check_not_empty(call, MISFIT, cache)) return false;
    int64_t strip =
        call->exact ? cache->view.shape[cache->view.rank - 1] : STRIP_BYTES / max64(dtype_size(dtype_of(cache)), 1);
    REQUIRE(call, features % strip == 0, MISFIT,
            "%s has shape %s; in PA_NZ the size of a head must be a multiple of %" PRId64, tokens->name,
            shape_text(&tokens->view).text, strip);
    return check_shape(call, MISFIT, cache,
                       cache->view.rank == 4 ? SHAPE(blocks, heads * features / strip, size, strip)
                                             : SHAPE(blocks, heads, features / strip, size, strip),
                       "[blocks, strips, size, 32 bytes] in PA_NZ");
}

static bool check_plain_scatter(Call *call, const ScatterPaKvCacheArguments *a) {
    const char *mode = a->scatter_mode_optional;
    REQUIRE(call, !mode || !*mode || !strcmp(mode, "None"), INVALID,
            "scatterModeOptional is \"%s\", but this library computes only \"None\"", mode);
    REQUIRE(call, !is_empty(a->value) || is_empty(a->key), INVALID,
            "value is empty, but this library does not compute a cache of keys alone");
    return check_left_out(call, "compressed caches",
                          TENSORS(a->compress_lens_optional, a->compress_seq_offset_optional, a->seq_lens_optional));
}

bool plan_scatter_pa_kv_cache(Call *call, const ScatterPaKvCacheArguments *a) {
    const View *key = &a->key->view, *keys = &a->key_cache_ref->view, *values = &a->value_cache_ref->view;
    int is_tiled;
    if (!check_plain_scatter(call, a) ||
        !check_choice(call, INVALID, "cacheModeOptional", a->cache_mode_optional, CHOICES("Norm", "PA_NZ"),
                      &is_tiled) ||
        !check_not_empty(call, MISFIT, a->key) || !check_not_empty(call, MISFIT, a->key_cache_ref) ||
        !check_rank(call, MISFIT, a->key_cache_ref, 4, 4 + is_tiled) || !check_rank(call, MISFIT, a->value, 3, 3) ||
        !check_shape(call, MISFIT, a->value, SHAPE(key->shape[0], key->shape[1], a->value->view.shape[2]),
                     "with the tokens and heads of key"))
        return false;
    int64_t blocks = keys->shape[0], size = keys->shape[is_tiled ? keys->rank - 2 : 1];
    if (!check_paged_cache(call, a->key_cache_ref, a->key, is_tiled, blocks, size) ||
        !check_paged_cache(call, a->value_cache_ref, a->value, is_tiled, blocks, size))
        return false;
    Places places = places_of_slots(call, a->slot_mapping, INT64_MIN, blocks, size);
    return add_cache_write(call, is_tiled ? with_rows_second(*keys) : *keys, places, key) &&
           add_cache_write(call, is_tiled ? with_rows_second(*values) : *values, places, &a->value->view);
}

typedef KvRmsNormRopeCacheArguments LatentArguments;

enum { BY_BATCH, PAGED, PAGED_BY_HEADS, TILED, FIRST_UNCOMPUTED_MODE };
enum { STRIP_FEATURES = 16 };

static bool check_latent_mode(Call *call, const LatentArguments *a, int *mode) {
    if (!check_choice(call, MISFIT, "cacheModeOptional", a->cache_mode_optional,
                      CHOICES("Norm", "PA", "PA_BNSD", "PA_NZ", "PA_BLK_BNSD", "PA_BLK_NZ"), mode))
        return false;
    REQUIRE(call, *mode < FIRST_UNCOMPUTED_MODE, INVALID,
            "cacheModeOptional is \"%s\", which this library does not compute", a->cache_mode_optional);
    return check_epsilon(call, MISFIT, a->epsilon) &&
           check_left_out(call, "a quantised cache",
                          TENSORS(a->k_rope_scale_optional, a->c_kv_scale_optional, a->k_rope_offset_optional,
                                  a->c_kv_offset_optional));
}

static bool check_latent_tokens(Call *call, const LatentArguments *a, int mode, int64_t normed, int64_t turned) {
    enum { NORMED_ON_A2 = 512, TURNED_ON_A2 = 64 };
    const int64_t *kv = a->kv->view.shape;
    REQUIRE(call, normed > 0 && turned > 0 && turned % 2 == 0 && turned <= MAX_VALUES, MISFIT,
            "kv has shape %s and gamma %s; they must leave an even number of features to turn, from 2 to %d",
            shape_text(&a->kv->view).text, shape_text(&a->gamma->view).text, MAX_VALUES);
    REQUIRE_ON_CHIP(call, !has_quirk(call, FIXES_LATENT_WIDTHS) || (normed == NORMED_ON_A2 && turned == TURNED_ON_A2),
                    MISFIT, "kv has shape %s and gamma %s; those must end in %d and %d", shape_text(&a->kv->view).text,
                    shape_text(&a->gamma->view).text, NORMED_ON_A2 + TURNED_ON_A2, NORMED_ON_A2);
    return check_rank(call, MISFIT, a->cos, 4, 4) &&
           check_shape(call, MISFIT, a->cos, SHAPE(kv[0], 1, a->cos->view.shape[2] == 1 ? 1 : kv[2], turned),
                       "for the part of kv that turns") &&
           check_same_shape(call, MISFIT, a->sin, a->cos) &&
           check_shape(call, MISFIT, a->index, mode == BY_BATCH ? SHAPE(kv[0], kv[2]) : SHAPE(kv[0] * kv[2]),
                       "for the tokens of kv");
}

/* Gives the cache as [blocks, size, ...]. Without paging, each batch is a block. */
static bool check_latent_cache(Call *call, const LatentArguments *a, int mode, const Operand *cache, int64_t features,
                               View *view) {
    const int64_t *first = a->k_cache_ref->view.shape, blocks = first[0], size = first[1];
    if (!check_rank(call, MISFIT, cache, 4, 4)) return false;
    *view = cache->view;
    if (mode == BY_BATCH) {
        view_drop_axis(view, 1);
        return check_shape(call, MISFIT, cache, SHAPE(a->kv->view.shape[0], 1, first[2], features),
                           "[batch, 1, length, features]");
    }
    if (!check_shape(call, MISFIT, cache, SHAPE(blocks, size, 1, features), "[blocks, size, 1, features]") ||
        !check_not_empty(call, MISFIT, cache))
        return false;
    REQUIRE(call, size % STRIP_FEATURES == 0, MISFIT, "%s has shape %s; the size of a block must be a multiple of %d",
            cache->name, shape_text(&cache->view).text, STRIP_FEATURES);
    if (mode != TILED) return true;
    REQUIRE(call,
            features % STRIP_FEATURES == 0 &&
                view_reshape(view, SHAPE(blocks, features / STRIP_FEATURES, size, STRIP_FEATURES)),
            MISFIT, "%s has shape %s; in PA_NZ each block must be contiguous, and its last extent a multiple of %d",
            cache->name, shape_text(&cache->view).text, STRIP_FEATURES);
    *view = with_rows_second(*view);
    return true;
}

/* Only the paged modes give their results to the caller too. */
static bool check_latent_result(Call *call, const LatentArguments *a, int mode, const Operand *out, int64_t features,
                                View *view) {
    const View *shape = SHAPE(a->kv->view.shape[0], 1, a->kv->view.shape[2], features);
    bool is_wanted = out->given && mode != BY_BATCH;
    if (is_wanted ? !check_shape(call, MISFIT, out, shape, "that of its part of kv")
                  : !leave_unused(call, out, dtype_of(a->kv)))
        return false;
    *view = is_wanted ? out->view : call_temporary(call, shape, dtype_of(a->kv));
    return !call->status;
}

static Places places_in_batches(Call *call, const Operand *index, int64_t length) {
    add_index_check_from(call, &index->view, -1, length, "a position in the cache, or -1 to skip a token");
    View batches = with_new_axis(counting_to(call, index->view.shape[0], ACL_INT64), 1, index->view.shape[1]);
    return (Places){kept(call, batches), of_operand(index)};
}

bool plan_kv_rms_norm_rope_cache(Call *call, const LatentArguments *a) {
    const View *kv = &a->kv->view;
    int64_t normed = a->gamma->view.shape[0], turned = kv->shape[3] - normed;
    View rope_cache, latent_cache, ropes, latents;
    int mode;
    if (!check_latent_mode(call, a, &mode) || !check_latent_tokens(call, a, mode, normed, turned) ||
        !check_latent_cache(call, a, mode, a->k_cache_ref, turned, &rope_cache) ||
        !check_latent_cache(call, a, mode, a->ckv_cache_ref, normed, &latent_cache) ||
        !check_latent_result(call, a, mode, a->k_rope_out, turned, &ropes) ||
        !check_latent_result(call, a, mode, a->c_kv_out, normed, &latents))
        return false;
    if (is_empty(a->kv)) return true;
    Places places = mode == BY_BATCH ? places_in_batches(call, a->index, rope_cache.shape[1])
                                     : places_of_slots(call, a->index, -1, rope_cache.shape[0], rope_cache.shape[1]);
    Source gamma = as_float(call, a->gamma);
    for (RowLoop rows = begin_rows(call, &latents, 1); next_rows(&rows);) {
        Source x = as_dtype(call, rows_of_view(&rows, sliced(*kv, 3, 0, normed)), ACL_FLOAT);
        store(call, rms_norm(call, x, gamma, a->epsilon), rows_of_view(&rows, latents));
    }
    return add_rotation(call, (Rotary){sliced(*kv, 3, normed, turned), a->cos->view, a->sin->view, ropes,
                                       NEIGHBOURS_TO_HALVES, TURNS}) &&
           add_cache_write(call, rope_cache, places, &ropes) && add_cache_write(call, latent_cache, places, &latents);
}
