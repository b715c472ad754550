/* Shares attention out as tasks, in ways that never show in the bits. */
#include "kernels/attention/attention.h"

#include "kernels/attention/tiles.h"

/* Fewer multiplications than this are not worth a second thread. */
enum { SHARED_PRODUCTS = 1 << 16 };

typedef enum {
    FORWARD,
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

} AttentionJob;

static uintptr_t lay_out(const AttentionJob *job, uintptr_t cursor, TileBuffers *buffers) {
    const Attention *attention = &job->attention;
    size_t size = (size_t)dtype_size(working_dtype(attention->query.dtype));
    int64_t keys = min64(job->keys, TILE_KEYS), line = line_pitch(&attention->key), pitch = job->pitch;
    buffers->queries = scratch_take(&cursor, line * pitch, size);
    buffers->scores = scratch_take(&cursor, capped_product(job->method == FORWARD ? job->keys : keys, pitch), size);
    buffers->factors = scratch_take(&cursor, keys * pitch, size);
    buffers->results = scratch_take(&cursor, line * pitch, size);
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
    if (job->method == FORWARD) return row_tiles;
    return job->method == BACKWARD_BY_HEADS ? 1 : row_tiles + ceil_div(job->keys, TILE_KEYS);
}

static int64_t task_count(const AttentionJob *job) {
    return view_count_axes(&job->attention.key, BATCH, POSITION) * tasks_per_head(job);
}

static void attention_task(void *context, int64_t task, int slot) {
    const AttentionJob *job = context;
    const AttentionLoops *loops = REAL_CHOICE(attention_loops, job->attention.query.dtype);
    int64_t own = task % tasks_per_head(job), head = task / tasks_per_head(job), heads = job->attention.key.shape[HEAD];
    Tile tile = {.attention = &job->attention,
                 .pitch = job->pitch,
                 .batch = head / heads,
                 .key_head = head % heads,
                 .rows = {0, job->rows},
                 .keys = {0, job->keys}};
    lay_out(job, job_slot(&job->job, slot), &tile.buffers);
    int64_t key_tile = own - ceil_div(job->rows, TILE_ROWS);
    if (job->method == BACKWARD_BY_HEADS) {
        loops->differentiate(tile, true, true);
    } else if (key_tile >= 0) {
        tile.keys = tile_from(key_tile * TILE_KEYS, tile.keys, TILE_KEYS);
        loops->differentiate(tile, false, true);
    } else {
        tile.rows = tile_from(own * TILE_ROWS, tile.rows, TILE_ROWS);
        job->method == FORWARD ? loops->attend(tile) : loops->differentiate(tile, true, false);
    }
}

static void run_attention(Job *base, Launch *launch) {
    (void)launch;
    AttentionJob *job = (AttentionJob *)base;
    Attention *a = &job->attention;
    BIND_VIEWS(&a->query, &a->key, &a->value, &a->out, &a->maxima, &a->sums, &a->shift, &a->hidden, &a->dropout.bits,
               &a->out_gradient, &a->query_gradient, &a->key_gradient, &a->value_gradient, &a->log_sums);
    parallel_for(job->threads, task_count(job), attention_task, job);
}

/* The batch has no say in this, so that the workspace does not grow with it. */
static AttentionMethod backward_method(int64_t key_heads, int threads) {
    enum { TASKS_PER_THREAD = 4 };
    return key_heads % threads == 0 || key_heads >= TASKS_PER_THREAD * threads ? BACKWARD_BY_HEADS : BACKWARD_BY_TILES;
}

static Job *make_job(const Planner *planner, const Attention *attention, bool is_forward) {
    const int64_t *query = attention->query.shape, *key = attention->key.shape;
    AttentionJob job = {.job.run = run_attention,
                        .attention = *attention,
                        .method = is_forward ? FORWARD : backward_method(key[HEAD], planner->threads),
                        .rows = query[HEAD] / key[HEAD] * query[POSITION],
                        .keys = key[POSITION]};
    job.pitch = round_up(min64(job.rows, TILE_ROWS), TILE_LANES);
    double products = (double)view_count(&attention->key) * (double)max64(job.rows, TILE_LANES);
    job.threads = products < SHARED_PRODUCTS ? 1 : (int)min64(planner->threads, task_count(&job));
    TileBuffers unused;
    job_reserve_slots(&job.job, job.threads, lay_out(&job, 0, &unused));
    return job_keep(planner, &job, sizeof job);
}

Job *attention_job(const Planner *planner, const Attention *attention) {
    return make_job(planner, attention, true);
}

Job *attention_gradient_job(const Planner *planner, const Attention *attention) {
    return make_job(planner, attention, false);
}
