/* The paged caches of attention for inference. The rank of a cache says how it is ordered. */
#include "ops/attention/inference.h"

enum { BY_ROWS = 3, BY_HEADS, IN_TILES };

static int64_t features_in(const Inference *i, const View *cache) {
    const int64_t *shape = cache->shape;
    return cache->rank == BY_ROWS    ? shape[2] / key_heads_of(i)
           : cache->rank == BY_HEADS ? shape[3]
                                     : shape[2] * STRIP_FEATURES;
}

static bool check_cache_shape(Call *call, const Inference *i, const Operand *cache, const Paging *paging,
                              int64_t features) {
    int64_t blocks = paging->blocks, size = paging->block_size, heads = key_heads_of(i);
    switch (i->key.at[0]->view.rank) {
    case BY_ROWS:
        return check_shape(call, MISFIT, cache, SHAPE(blocks, size, heads * features),
                           "[blocks, blockSize, key heads * head size]");
    case BY_HEADS:
        return check_shape(call, MISFIT, cache, SHAPE(blocks, heads, size, features),
                           "[blocks, key heads, blockSize, head size]");
    default:
        REQUIRE(call, features % STRIP_FEATURES == 0, MISFIT,
                "%s is tiled, so the size of a head must be a multiple of %d, not %" PRId64, cache->name,
                STRIP_FEATURES, features);
        return check_shape(call, MISFIT, cache, SHAPE(blocks, heads, features / STRIP_FEATURES, size, STRIP_FEATURES),
                           "[blocks, key heads, head size / 16, blockSize, 16]");
    }
}

static bool check_cache(Call *call, const Inference *i, const Operand *cache, int64_t features,
                        const Attention *attention, View *view) {
    const Paging *paging = &attention->paging;
    if (!check_same_dtype(call, cache, i->query) || !check_cache_shape(call, i, cache, paging, features)) return false;
    const int64_t *stride = cache->view.stride;
    *view = cache->view;
    if (view->rank == BY_ROWS) {
        view->stride[HEAD] = features * stride[2];
        view->stride[POSITION] = stride[1];
        view->stride[FEATURE] = stride[2];
    } else if (view->rank == IN_TILES) {
        view->stride[POSITION] = stride[3];
        view->stride[FEATURE] = stride[4];
        view->stride[STRIP] = stride[2];
    }
    view->rank = ATTENTION_RANK;
    view->shape[BATCH] = attention->query.shape[BATCH];
    view->shape[HEAD] = key_heads_of(i);
    view->shape[POSITION] = capped_product(paging->table.shape[1], paging->block_size);
    view->shape[FEATURE] = features;
    return true;
}

static bool check_table(Call *call, const Inference *i, int64_t sequences) {
    enum { BLOCK_UNIT = 16, LARGEST_BLOCK = 1024 };
    REQUIRE(call, i->key_lengths->length > 0, MISFIT, "%s is given, so %s must hold the lengths of the keys",
            i->table->name, i->key_lengths->name);
    REQUIRE(call, i->block_size > 0 && i->block_size % BLOCK_UNIT == 0 && i->block_size <= LARGEST_BLOCK, MISFIT,
            "blockSize is %" PRId64 "; it must be a multiple of %d, up to %d", i->block_size, BLOCK_UNIT,
            LARGEST_BLOCK);
    return check_exact_dtype(call, i->table, ACL_INT32) && check_rank(call, MISFIT, i->table, 2, 2) &&
           check_shape(call, MISFIT, i->table, SHAPE(sequences, i->table->view.shape[1]),
                       "with a row for each sequence");
}

bool check_caches(Call *call, const Inference *i, Attention *attention) {
    enum { WIDEST_ROW = 65535 };
    const Operand *key = i->key.at[0], *value = i->value.at[0];
    int64_t features = attention->query.shape[FEATURE];
    if (!check_table(call, i, is_packed(i->layout) ? i->query_lengths->length : attention->query.shape[BATCH]) ||
        !check_public_formats(call) || !check_rank(call, MISFIT, key, BY_ROWS, IN_TILES) ||
        !check_rank(call, MISFIT, value, key->view.rank, key->view.rank) || !check_not_empty(call, MISFIT, value))
        return false;
    REQUIRE(call, key->view.rank != BY_ROWS || key->view.shape[2] <= WIDEST_ROW, MISFIT,
            "%s has shape %s; at rank 3 its last extent must be at most %d", key->name, shape_text(&key->view).text,
            WIDEST_ROW);
    attention->paging = (Paging){.table = i->table->view,
                                 .blocks = key->view.shape[0],
                                 .block_size = i->block_size,
                                 .is_tiled = key->view.rank == IN_TILES};
    return check_cache(call, i, key, features, attention, &attention->key) &&
           check_cache(call, i, value, clamp64(features_in(i, &value->view), 1, features), attention,
                       &attention->value) &&
           (!attention->query_rope.rank ||
            check_cache(call, i, i->key_rope, attention->query_rope.shape[FEATURE], attention, &attention->key_rope));
}
