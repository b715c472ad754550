/*
 * The tiles that attention works in. A row is one query of one head, and the rows that share a key head are numbered
 * head by head. Most tiles lie "across": a line per key or feature, with the rows in its lanes. So no sum runs across
 * lanes, and neither keys nor values are ever transposed.
 */
#pragma once

#include "kernels/attention/problem.h"
#include "kernels/engine/job.h"

/*
 * A sum over rows or keys is one fused chain per tile, and the tiles are added in turn. This is in the results' bits.
 */
enum { TILE_ROWS = 64, TILE_KEYS = 128 };

/* Every line of a tile is padded to a multiple of this. */
enum { TILE_LANES = 16 };

/* A thread's buffers, in the working dtype. */
typedef struct {
    void *queries, *scores, *factors, *results; /* across; the forward pass keeps the scores of all the keys */
    void *keys, *values;                        /* a line per key */
    /* The rest is for the backward pass. */
    void *out_gradients, *score_gradients;  /* across */
    void *query_lines, *out_gradient_lines; /* a line per row */
    void *key_gradients, *value_gradients;  /* a line for each of the task's keys */
} TileBuffers;

/* Where a task is. */
typedef struct {
    const Attention *attention;
    TileBuffers buffers;
    int64_t pitch; /* of a tile that lies across */
    int64_t batch, key_head;
    Range rows, keys;
} Tile;

static inline int64_t line_pitch(const View *view) {
    return round_up(view->shape[FEATURE], TILE_LANES);
}

/* The part of `whole` from `first` to the next multiple of `size`. */
static inline Range tile_from(int64_t first, Range whole, int64_t size) {
    return (Range){first, min64(size - first % size, range_end(whole) - first)};
}

/* One of the tile's rows. `number` counts the rows of the whole batch. */
typedef struct {
    int64_t head, position, number;
} QueryRow;

QueryRow tile_row(const Tile *tile, int64_t lane);

/* The keys that the band lets this row see, and those that it lets any of the tile's rows see. */
Range keys_of_row(const Tile *tile, int64_t position);
Range keys_of_tile(const Tile *tile);

/* The row's mask from the tile's first key on, and whether that may hide any of its keys. There must be a mask. */
const char *mask_of_row(const Tile *tile, QueryRow row);
bool mask_hides_any(const Tile *tile, QueryRow row);

/* Whether there is a mask, and it hides all the tile's keys from all its rows. */
bool is_wholly_masked(const Tile *tile);

/* Whether this row is within the length of its batch. */
bool is_live(const Tile *tile, QueryRow row);

static inline int64_t block_number(const Paging *paging, int64_t batch, int64_t entry) {
    return ((const int32_t *)paging->table.data)[batch * paging->table.stride[0] + entry * paging->table.stride[1]];
}

/* The tile's keys or values where they lie, from the `done`-th on: all the rest, or those in one block of a cache. */
Rectangle key_lines(const Tile *tile, const View *view, int64_t done);

/* These move some features of the tile's rows, or all of its keys'. A load clears the lanes that it does not fill. */
void load_across(const Tile *tile, const View *view, Range features, void *values);
void store_across(const Tile *tile, const View *view, Rows values);
void load_row_lines(const Tile *tile, const View *view, void *values);
void load_key_lines(const Tile *tile, const View *view, void *values);
void store_key_lines(const Tile *tile, const View *view, void *values);

/* These load the queries and the keys into their buffers, each with its rope after its own features. */
void load_queries(const Tile *tile);
void load_keys(const Tile *tile);

/* Says for each of the tile's keys whether dropout keeps its score in this row. */
void draw_kept(const Tile *tile, QueryRow row, bool kept[TILE_KEYS]);

/* sums[r][x] = the chain of left[r * row_stride + k * term_stride] * right[k][x], plus what was there if it `adds`. */
typedef struct {
    const void *left, *right;
    void *sums;
    int64_t rows, terms, width;
    int64_t row_stride, term_stride, pitch; /* the last is that of both `right` and `sums` */
    bool adds;
} TileProduct;

void multiply_tiles(const TileProduct *product, aclDataType working);

/* Computes the results of one tile's rows. */
typedef void Attend(Tile tile);
Attend EACH_REAL(attend);

/* Divides the rows' results by their sums, and stores all three. `maxima` and `sums` have room for TILE_ROWS. */
typedef void FinishRows(const Tile *tile, void *maxima, void *sums);
FinishRows EACH_REAL(finish_rows);

/* It needs all the keys to give the queries' gradients, and all the rows to give those of the keys and values. */
typedef void Differentiate(Tile task, bool gives_queries, bool gives_keys);
Differentiate EACH_REAL(differentiate);

/*
 * So few rows, as in decoding, would leave most lanes empty. They go one by one instead, with the keys in the lanes,
 * and read keys and values where they lie. The first two passes take whole tiles of keys, which threads may share out.
 */
enum { FEW_ROWS = 6 };
enum { FINDING_SCORES, WEIGHING_VALUES, ADDING_UP, FEW_ROWS_PASSES };
typedef struct {
    Attend *passes[FEW_ROWS_PASSES];
} FewRowsLoops;
extern const FewRowsLoops EACH_ISA(few_rows_loops);

/* Those passes keep this for each row and tile of keys, in the place of the scores. */
typedef struct {
    _Alignas(CACHE_LINE) float scores[TILE_KEYS];
    float maximum, sum;
    _Alignas(CACHE_LINE) float results[]; /* a line of the values' size */
} KeyTile;

static inline int64_t key_tile_bytes(const Attention *attention) {
    return (int64_t)sizeof(KeyTile) + line_pitch(&attention->value) * (int64_t)sizeof(float);
}
