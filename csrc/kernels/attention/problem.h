/* What scaled dot-product attention is: its tensors, which keys each query sees, and its dropout. */
#pragma once

#include "core/view.h"
#include "kernels/random/philox.h"

enum { MAX_FEATURES = 768 };

/* Each row's largest score and sum are repeated this often. */
enum { STATISTIC_COPIES = 8 };

/* The axes of every view, whatever the tensor's layout. Those of the scores' shape have the keys as their features. */
enum { BATCH, HEAD, POSITION, FEATURE, ATTENTION_RANK };

/* How many of each batch's queries or keys count: values[batch * stride]. Without values, all do. */
typedef struct {
    const int64_t *values;
    int64_t stride;
} Lengths;

/* Query i sees key j if i + first <= j <= i + last, or if j is below its batch's prefix. */
typedef struct {
    int64_t first, last;
    const int64_t *prefix; /* or NULL; with one, the band has no lower edge */
    Lengths queries, keys;
    bool starts_at_bottom; /* i then counts so that the batch's last query has the number of its last key */
} Band;

/* Whether the exponentials go to the tensors' 16-bit dtype, and which way they and the result take ties. */
typedef enum { KEEPS_WEIGHTS, ROUNDS_TO_EVEN, ROUNDS_AWAY } WeightRounding;

typedef struct {
    double keep;          /* the chance; 1 for no dropout */
    View bits;            /* a vector of bytes with a bit per score; rank 0 to draw a byte per score instead */
    int64_t first_bit;    /* of the first score */
    Philox stream;        /* for that draw, */
    uint64_t first_block; /* which starts here */
} ScoreDropout;

/* Where one of several packed sequences lies among the positions. Dropout counts on from those before it. */
typedef struct {
    Range queries, keys;
    int64_t first_bit, first_block;
    bool zeroes_hidden_rows;
} Sequence;

/* The views then have a batch of 1, and the extents of the longest queries and keys. See sequences.h. */
typedef struct {
    const Sequence *at;
    int64_t count;
    bool groups_statistics; /* maxima and sums are vectors, in which each sequence has its [heads, queries, 8] */
} Packing;

/* A tiled cache keeps this many features together. Its views have the distance between those as stride[STRIP]. */
enum { STRIP_FEATURES = 16, STRIP = ATTENTION_RANK };

/* Key j of batch b is row j % block_size of block table[b][j / block_size]. A block's stride is that of BATCH. */
typedef struct {
    View table; /* INT32; rank 0 if the keys are not paged */
    int64_t blocks, block_size;
    bool is_tiled;
} Paging;

/* No view is empty. A run of query heads shares each head of key and value. */
typedef struct {
    View query, key, value;
    View query_rope, key_rope; /* more features of the first two, in the forward pass; rank 0 for none */
    View sinks;                /* [heads]: one more score for each row, whose value is 0; rank 0 for none */
    Packing packing;
    Paging paging;
    View out, maxima, sums;   /* the backward pass reads these; the forward pass can do without the last two */
    View log_sums;            /* of each row's exponentials, or rank 0 */
    float log_sum_of_nothing; /* for a query that sees no key */
    View out_gradient, query_gradient, key_gradient, value_gradient;
    View shift, hidden; /* of the scores' shape; rank 0 for none */
    double scale;
    bool shifts_after_scaling;
    Band band;
    bool zeroes_hidden_rows; /* or else a query that sees nothing averages the values, and the band must be whole */
    WeightRounding rounding;
    ScoreDropout dropout;
} Attention;

/* The features whose products make a score. */
static inline int64_t scored_features(const Attention *attention) {
    return attention->key.shape[FEATURE] + (attention->key_rope.rank ? attention->key_rope.shape[FEATURE] : 0);
}
