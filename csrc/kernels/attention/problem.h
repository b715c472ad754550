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
    Philox stream;        /* for that draw, */
    uint64_t first_block; /* which starts here */
} ScoreDropout;

/* No view is empty. A run of query heads shares each head of key and value. */
typedef struct {
    View query, key, value;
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
