/* Shares attention out as tasks, in ways that never show in the bits. */
#include "kernels/attention/attention.h"

#include "kernels/attention/tiles.h"

/* Fewer multiplications than this are not worth a second thread. */
enum { SHARED_PRODUCTS = 1 << 16, TASKS_PER_THREAD = 4 };

typedef enum {
    FORWARD,
    FEW_ROWS_BY_HEADS, /* a task has all of one key head */
    FEW_ROWS_BY_KEYS,  /* the heads are too few for the threads, so each pass shares out their keys */
    BACKWARD_BY_HEADS, /* a task has all of one key head */
    BACKWARD_BY_TILES, /* a task has a tile of rows or one of keys, so each score is found twice */
} AttentionMethod;

typedef struct {
    Job job;
    Attention attention;
    AttentionMethod method;
    int threads;
    int64_t rows, keys; /* of one key head */
    int64_t pitch;
    int64_t task_keys; /* for FEW_ROWS_BY_KEYS, */
    int pass;          /* which is in this one */
} AttentionJob;

static uintptr_t lay_out(const AttentionJob *job, uintptr_t cursor, TileBuffers *buffers) {
    const Attention *attention = &job->attention;
    size_t size = (size_t)dtype_size(working_dtype(attention->query.dtype));
    int64_t keys = min64(job->keys, TILE_KEYS), line = line_pitch(&attention->key), pitch = job->pitch;
    buffers->results = scratch_take(&cursor, line * pitch, size);
    if (job->method == FEW_ROWS_BY_HEADS || job->method == FEW_ROWS_BY_KEYS) {
        buffers->scores =
            scratch_take(&cursor, job->rows * ceil_div(job->keys, TILE_KEYS), (size_t)key_tile_bytes(attention));
        return cursor;
    }
    buffers->queries = scratch_take(&cursor, line * pitch, size);
    buffers->scores = scratch_take(&cursor, capped_product(job->method == FORWARD ? job->keys : keys, pitch), size);
    buffers->factors = scratch_take(&cursor, keys * pitch, size);
    if (job->method != FORWARD) {
        int64_t task_keys = job->method == BACKWARD_BY_HEADS ? job->keys : keys;
        buffers->out_gradients = scratch_take(&cursor, line * pitch, size);
        buffers->score_gradients = scratch_take(&cursor, keys * pitch, size);
        buffers->query_lines = scratch_take(&cursor, line * pitch, size);
        buffers->out_gradient_lines = scratch_take(&cursor, line * pitch, size);
        buffers->key_gradients = scratch_take(&cursor, capped_product(task_keys, line), size);
        buffers->value_gradients =
            scratch_take(&cursor, capped_product(task_keys, line_pitch(&attention->value)), size);
    }
    /* These come last, since the multiply engine reads a little past the others. */
    buffers->keys = scratch_take(&cursor, keys * line, size);
    buffers->values = scratch_take(&cursor, keys * line, size);
    return cursor;
}

static int64_t tasks_per_head(const AttentionJob *job) {
    int64_t row_tiles = ceil_div(job->rows, TILE_ROWS);
    if (job->method == FEW_ROWS_BY_KEYS) return job->pass == ADDING_UP ? 1 : ceil_div(job->keys, job->task_keys);
    if (job->method == FORWARD || job->method == FEW_ROWS_BY_HEADS) return row_tiles;
    return job->method == BACKWARD_BY_HEADS ? 1 : row_tiles + ceil_div(job->keys, TILE_KEYS);
}

static int64_t task_count(const AttentionJob *job) {
    return view_count_axes(&job->attention.key, BATCH, POSITION) * tasks_per_head(job);
}

static void run_tile(const AttentionJob *job, Tile tile, int64_t own) {
    aclDataType dtype = job->attention.query.dtype;
    Differentiate *differentiate = REAL_CHOICE(differentiate, dtype);
    int64_t key_tile = own - ceil_div(job->rows, TILE_ROWS);
    if (job->method == BACKWARD_BY_HEADS) {
        differentiate(tile, true, true);
    } else if (key_tile >= 0) {
        tile.keys = tile_from(key_tile * TILE_KEYS, tile.keys, TILE_KEYS);
        differentiate(tile, false, true);
    } else {
        tile.rows = tile_from(own * TILE_ROWS, tile.rows, TILE_ROWS);
        job->method == FORWARD ? REAL_CHOICE(attend, dtype)(tile) : differentiate(tile, true, false);
    }
}

static void attention_task(void *context, int64_t task, int slot) {
    const AttentionJob *job = context;
    int64_t own = task % tasks_per_head(job), head = task / tasks_per_head(job), heads = job->attention.key.shape[HEAD];
    Tile tile = {.attention = &job->attention,
                 .pitch = job->pitch,
                 .batch = head / heads,
                 .key_head = head % heads,
                 .rows = {0, job->rows},
                 .keys = {0, job->keys}};
    lay_out(job, job_slot(&job->job, job->method == FEW_ROWS_BY_KEYS ? (int)head : slot), &tile.buffers);
    Attend *const *passes = ISA_CHOICE(few_rows_loops)->passes;
    if (job->method == FEW_ROWS_BY_HEADS) {
        for (int pass = 0; pass < FEW_ROWS_PASSES; pass++) passes[pass](tile);
    } else if (job->method == FEW_ROWS_BY_KEYS) {
        tile.keys = take_block(&own, job->keys, job->task_keys);
        passes[job->pass](tile);
    } else {
        run_tile(job, tile, own);
    }
}

static void run_attention(Job *base, Launch *launch) {
    (void)launch;
    AttentionJob *job = (AttentionJob *)base;
    Attention *a = &job->attention;
    BIND_VIEWS(&a->query, &a->key, &a->value, &a->out, &a->maxima, &a->sums, &a->shift, &a->hidden, &a->dropout.bits,
               &a->out_gradient, &a->query_gradient, &a->key_gradient, &a->value_gradient, &a->log_sums);
    for (job->pass = 0; job->pass < (job->method == FEW_ROWS_BY_KEYS ? FEW_ROWS_PASSES : 1); job->pass++)
        parallel_for(job->threads, task_count(job), attention_task, job);
}

/* The batch has no say in this, so that the workspace does not grow with it. */
static AttentionMethod backward_method(int64_t key_heads, int threads) {

    return key_heads % threads == 0 || key_heads >= TASKS_PER_THREAD * threads ? BACKWARD_BY_HEADS : BACKWARD_BY_TILES;
}

static bool is_read_in_place(const View *view) {
    return set_has(FLOAT_DTYPES, view->dtype) && view->stride[FEATURE] == 1;
}

static AttentionMethod forward_method(const AttentionJob *job, int threads) {
    enum { MANY_KEYS = 4 * TILE_KEYS };
    const Attention *attention = &job->attention;
    if (job->rows > FEW_ROWS || !is_read_in_place(&attention->key) || !is_read_in_place(&attention->value))
        return FORWARD;
    int64_t heads = view_count_axes(&attention->key, BATCH, POSITION);
    return heads < 2 * threads && heads % threads && job->keys >= MANY_KEYS ? FEW_ROWS_BY_KEYS : FEW_ROWS_BY_HEADS;
}

static Job *make_job(const Planner *planner, const Attention *attention, bool is_forward) {
    const int64_t *query = attention->query.shape, *key = attention->key.shape;
    AttentionJob job = {.job.run = run_attention,
                        .attention = *attention,
                        .rows = query[HEAD] / key[HEAD] * query[POSITION],
                        .keys = key[POSITION]};
    job.method = is_forward ? forward_method(&job, planner->threads) : backward_method(key[HEAD], planner->threads);
    job.pitch = round_up(min64(job.rows, TILE_ROWS), TILE_LANES);
    job.task_keys = round_up(ceil_div(job.keys, TASKS_PER_THREAD * planner->threads), TILE_KEYS);
    double products = (double)view_count(&attention->key) * (double)max64(job.rows, TILE_LANES);
    job.threads = products < SHARED_PRODUCTS ? 1 : (int)min64(planner->threads, task_count(&job));
    TileBuffers unused;
    int slots = job.method == FEW_ROWS_BY_KEYS ? (int)(key[BATCH] * key[HEAD]) : job.threads;
    job_reserve_slots(&job.job, slots, lay_out(&job, 0, &unused));
    return job_keep(planner, &job, sizeof job);
}

Job *attention_job(const Planner *planner, const Attention *attention) {
    return make_job(planner, attention, true);
}

Job *attention_gradient_job(const Planner *planner, const Attention *attention) {
    return make_job(planner, attention, false);
}
