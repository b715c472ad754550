/* What the forms of attention share: their layouts, and the tensors that have a value for each score. */
#pragma once

#include <string.h>

#include "kernels/attention/problem.h"
#include "ops/shared/optional.h"

/* The values of sparseMode. From the third on, the mask is mostly a square pattern with this side. */
enum { DEFAULT_MASK, WHOLE_MASK, CAUSAL_FROM_TOP, CAUSAL_FROM_BOTTOM, BAND, PREFIX, COMPRESSED_PREFIX };
enum { PATTERN_SIDE = 2048 };

/*
 * A name such as "BSND" has a letter for each axis: batch, position, head and feature. H is the last two in one. T is
 * the positions of packed sequences, which count as one batch.
 */
typedef struct {
    const char *name;
    int64_t heads;      /* of the query */
    aclnnStatus misfit; /* for a shape that does not suit it */
} HeadLayout;

static inline bool is_packed(HeadLayout layout) {
    return strchr(layout.name, 'T');
}

/* The shape that a tensor of [batch, heads, positions, features] has in this layout. */
View shape_in_layout(HeadLayout layout, const View *shape);

/* Gives the view of a tensor whose rank is the layout's. `whose` says where the number of heads comes from. */
bool check_heads(Call *call, HeadLayout layout, const Operand *tensor, int64_t heads, const char *whose, View *view);

/* Fills in the views of query, key and value. `heads_name` is the argument that gave their number. */
bool check_attention_inputs(Call *call, HeadLayout layout, const char *heads_name, const Operand *query,
                            const Operand *key, const Operand *value, Attention *attention);

/* For a tensor of the result's shape and dtype, and one of an input's, whose view is `model_view`. */
bool check_like_result(Call *call, HeadLayout layout, const Operand *tensor, const Operand *query,
                       const Attention *attention, View *view);
bool check_like_input(Call *call, HeadLayout layout, const Operand *tensor, const Operand *model,
                      const View *model_view, View *view);

/* [batch, heads, queries, last] */
View shape_per_query(const Attention *attention, int64_t last);

/* Repeats a tensor to the shape of the scores. It must have an element for each key. */
bool check_per_score(Call *call, const Operand *tensor, const Attention *attention, View *view);

/* Makes the launch fail unless the corner of a square pattern that the call uses is true exactly above its diagonal. */
bool add_pattern_check(Call *call, const Operand *mask, int64_t mode, const Attention *attention);

/* The band that hides nothing. */
Band whole_band(const Attention *attention);

/* Refuses an array that selects a `mode` which this library lacks. Frameworks pass a single 0 for none. */
bool check_no_positions(Call *call, const Ints *array, const char *mode);

/* An array that holds the position at which each packed sequence ends, of which there are `total`. */
bool check_sequence_ends(Call *call, const Ints *ends, int64_t total);

/*
 * Makes the problem a packed one, from two arrays of one length that have been checked. The keys' array holds their
 * ends, or if they are paged their lengths. Returns the sequences, or NULL once the call is refused.
 */
Sequence *pack_sequences(Call *call, const Ints *query_ends, const Ints *keys, Attention *attention);
