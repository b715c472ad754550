/* Shares attention out as tasks, in ways that never show in the bits. */
#include "kernels/attention/attention.h"

#include "kernels/attention/sequences.h"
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

/* How one key head is worked through. */
typedef struct {
    AttentionMethod method;
    int64_t rows, keys;
} HeadWork;

typedef struct {
    Job job;
    Attention attention;
    HeadWork longest;
    int threads;
    const int64_t *first_tasks; /* of each packed sequence, and then their number; NULL if all have as many */
    int64_t task_keys;          /* for FEW_ROWS_BY_KEYS, */
    int pass;                   /* which is in this one */
} AttentionJob;

static int64_t pitch_of(HeadWork work) {
    return round_up(clamp64(work.rows, 1, TILE_ROWS), TILE_LANES);
}

static uintptr_t lay_out(const Attention *attention, HeadWork work, uintptr_t cursor, TileBuffers *buffers) {
    size_t size = (size_t)dtype_size(working_dtype(attention->query.dtype));
    int64_t keys = min64(work.keys, TILE_KEYS), line = round_up(scored_features(attention), TILE_LANES);
    int64_t pitch = pitch_of(work);
    buffers->results = scratch_take(&cursor, line * pitch, size);
    if (work.method == FEW_ROWS_BY_HEADS || work.method == FEW_ROWS_BY_KEYS) {
        buffers->scores =
            scratch_take(&cursor, work.rows * ceil_div(work.keys, TILE_KEYS), (size_t)key_tile_bytes(attention));
        return cursor;
    }
    buffers->queries = scratch_take(&cursor, line * pitch, size);
    buffers->scores = scratch_take(&cursor, capped_product(work.method == FORWARD ? work.keys : keys, pitch), size);
    buffers->factors = scratch_take(&cursor, keys * pitch, size);
    if (work.method != FORWARD) {
        int64_t task_keys = work.method == BACKWARD_BY_HEADS ? work.keys : keys;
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

static int64_t slot_bytes(const Attention *attention, HeadWork work) {
    TileBuffers unused;
    return (int64_t)lay_out(attention, work, 0, &unused);
}

static bool is_read_in_place(const View *view) {
    return !view->rank || (set_has(FLOAT_DTYPES, view->dtype) && view->stride[FEATURE] == 1);
}

static bool has_few_rows(const Attention *attention, int64_t rows) {
    return rows <= FEW_ROWS && !attention->paging.is_tiled && is_read_in_place(&attention->key) &&
           is_read_in_place(&attention->key_rope) && is_read_in_place(&attention->value);
}

static int64_t rows_per_query(const Attention *attention) {
    return attention->query.shape[HEAD] / attention->key.shape[HEAD];
}

/* A batch may mix sequences that are being decoded with long prompts. */
static HeadWork work_of_sequence(const AttentionJob *job, int64_t index) {
    const Sequence *own = &job->attention.packing.at[index];
    HeadWork work = {job->longest.method, rows_per_query(&job->attention) * own->queries.count, own->keys.count};
    if (work.method == FORWARD && has_few_rows(&job->attention, work.rows)) work.method = FEW_ROWS_BY_HEADS;
    return work;
}

static int64_t tasks_per_head(const AttentionJob *job, HeadWork work) {
    int64_t row_tiles = ceil_div(work.rows, TILE_ROWS);
    if (work.method == FEW_ROWS_BY_KEYS)
        return job->pass == ADDING_UP ? 1 : ceil_div(job->longest.keys, job->task_keys);
    if (work.method == FORWARD || work.method == FEW_ROWS_BY_HEADS) return row_tiles;
    return work.method == BACKWARD_BY_HEADS ? 1 : row_tiles + ceil_div(work.keys, TILE_KEYS);
}

static int64_t all_key_heads(const Attention *attention) {
    return max64(attention->packing.count, attention->query.shape[BATCH]) * attention->key.shape[HEAD];
}

static int64_t task_count(const AttentionJob *job) {
    if (job->first_tasks) return job->first_tasks[job->attention.packing.count];
    return all_key_heads(&job->attention) * tasks_per_head(job, job->longest);
}

static void run_tile(HeadWork work, Tile tile, int64_t own) {
    aclDataType dtype = tile.attention->query.dtype;
    Differentiate *differentiate = REAL_CHOICE(differentiate, dtype);
    int64_t key_tile = own - ceil_div(work.rows, TILE_ROWS);
    if (work.method == BACKWARD_BY_HEADS) {
        differentiate(tile, true, true);
    } else if (key_tile >= 0) {
        tile.keys = tile_from(key_tile * TILE_KEYS, tile.keys, TILE_KEYS);
        differentiate(tile, false, true);
    } else {
        tile.rows = tile_from(own * TILE_ROWS, tile.rows, TILE_ROWS);
        work.method == FORWARD ? REAL_CHOICE(attend, dtype)(tile) : differentiate(tile, true, false);
    }
}

/* Returns the batch or the sequence that a task is in, and leaves its number within that. */
static int64_t take_batch(const AttentionJob *job, int64_t *task) {
    if (!job->first_tasks) {
        int64_t each = job->attention.key.shape[HEAD] * tasks_per_head(job, job->longest), batch = *task / each;
        *task %= each;
        return batch;
    }
    int64_t batch = 0;
    for (int64_t count = job->attention.packing.count, half; (half = count / 2) > 0; count -= half)
        if (job->first_tasks[batch + half] <= *task) batch += half;
    *task -= job->first_tasks[batch];
    return batch;
}

static void attention_task(void *context, int64_t task, int slot) {
    const AttentionJob *job = context;
    const bool is_packed = job->attention.packing.count > 0;
    const int64_t batch = take_batch(job, &task);
    const HeadWork work = is_packed ? work_of_sequence(job, batch) : job->longest;
    Attention sequence;
    if (is_packed) narrow_to_sequence(&job->attention, batch, &sequence);
    int64_t own = task % tasks_per_head(job, work);
    Tile tile = {.attention = is_packed ? &sequence : &job->attention,
                 .pitch = pitch_of(work),
                 .batch = is_packed ? 0 : batch,
                 .key_head = task / tasks_per_head(job, work),
                 .rows = {0, work.rows},
                 .keys = {0, work.keys}};
    if (work.method == FEW_ROWS_BY_KEYS) slot = (int)(batch * job->attention.key.shape[HEAD] + tile.key_head);
    lay_out(tile.attention, work, job_slot(&job->job, slot), &tile.buffers);
    Attend *const *passes = ISA_CHOICE(few_rows_loops)->passes;
    if (work.method == FEW_ROWS_BY_HEADS) {
        for (int pass = 0; pass < FEW_ROWS_PASSES; pass++) passes[pass](tile);
    } else if (work.method == FEW_ROWS_BY_KEYS) {
        tile.keys = take_block(&own, job->longest.keys, job->task_keys);
        if (work.rows > 0) passes[job->pass](tile);
    } else {
        run_tile(work, tile, own);
    }
}

static void run_attention(Job *base, Launch *launch) {
    AttentionJob *job = (AttentionJob *)base;
    Attention *a = &job->attention;
    BIND_VIEWS(&a->query, &a->key, &a->value, &a->out, &a->maxima, &a->sums, &a->shift, &a->hidden, &a->dropout.bits,
               &a->out_gradient, &a->query_gradient, &a->key_gradient, &a->value_gradient, &a->log_sums, &a->query_rope,
               &a->key_rope, &a->sinks, &a->paging.table);
    if (a->paging.table.rank) check_block_table(a, launch);
    int passes = launch->bad_index.indices ? 0 : job->longest.method == FEW_ROWS_BY_KEYS ? FEW_ROWS_PASSES : 1;
    for (job->pass = 0; job->pass < passes; job->pass++)
        parallel_for(job->threads, task_count(job), attention_task, job);
}

/* The batch has no say in this, so that the workspace does not grow with it. */
static AttentionMethod backward_method(int64_t key_heads, int threads) {
    return key_heads % threads == 0 || key_heads >= TASKS_PER_THREAD * threads ? BACKWARD_BY_HEADS : BACKWARD_BY_TILES;
}

static bool has_few_heads(const Attention *attention, int threads) {
    return all_key_heads(attention) < 2 * threads && all_key_heads(attention) % threads;
}

static AttentionMethod forward_method(const Attention *attention, HeadWork work, int threads) {
    enum { MANY_KEYS = 4 * TILE_KEYS };
    if (!has_few_rows(attention, work.rows)) return FORWARD;
    return has_few_heads(attention, threads) && work.keys >= MANY_KEYS ? FEW_ROWS_BY_KEYS : FEW_ROWS_BY_HEADS;
}

/* Numbers the tasks of packed sequences, and returns the most scratch memory that one needs; -1 if memory runs out. */
static int64_t list_tasks(AttentionJob *job, Arena *arena) {
    const Attention *attention = &job->attention;
    int64_t *first_tasks = arena_allocate(arena, (size_t)(attention->packing.count + 1) * sizeof *first_tasks),
            bytes = 0;
    if (!first_tasks) return -1;
    first_tasks[0] = 0;
    for (int64_t i = 0; i < attention->packing.count; i++) {
        HeadWork work = work_of_sequence(job, i);
        first_tasks[i + 1] = first_tasks[i] + attention->key.shape[HEAD] * tasks_per_head(job, work);
        bytes = max64(bytes, slot_bytes(attention, work));
    }
    job->first_tasks = first_tasks;
    return bytes;
}

static Job *make_job(const Planner *planner, const Attention *attention, bool is_forward) {
    HeadWork work = {.rows = rows_per_query(attention) * attention->query.shape[POSITION],
                     .keys = attention->key.shape[POSITION]};
    work.method = is_forward ? forward_method(attention, work, planner->threads)
                             : backward_method(attention->key.shape[HEAD], planner->threads);
    AttentionJob job = {.job.run = run_attention, .attention = *attention, .longest = work};
    job.task_keys = round_up(ceil_div(work.keys, TASKS_PER_THREAD * planner->threads), TILE_KEYS);
    bool is_by_keys = work.method == FEW_ROWS_BY_KEYS;
    int64_t bytes =
        attention->packing.count && !is_by_keys ? list_tasks(&job, planner->arena) : slot_bytes(attention, work);
    if (bytes < 0) return NULL;
    double products = (double)all_key_heads(attention) * (double)work.keys * (double)attention->key.shape[FEATURE] *
                      (double)max64(work.rows, TILE_LANES);
    job.threads = products < SHARED_PRODUCTS ? 1 : (int)clamp64(task_count(&job), 1, planner->threads);
    job_reserve_slots(&job.job, is_by_keys ? (int)all_key_heads(attention) : job.threads, (uintptr_t)bytes);
    return job_keep(planner, &job, sizeof job);
}

int64_t attention_scratch_bound(const Planner *planner, const Attention *attention, int64_t queries, int64_t keys) {
    int64_t rows = rows_per_query(attention) * queries;
    int64_t in_tiles = has_few_rows(attention, rows) ? 0 : slot_bytes(attention, (HeadWork){FORWARD, rows, keys});
    int64_t by_rows = slot_bytes(attention, (HeadWork){FEW_ROWS_BY_HEADS, min64(rows, FEW_ROWS), keys});
    return max64(capped_product(in_tiles, planner->threads), capped_product(by_rows, 2 * planner->threads));
}

Job *attention_job(const Planner *planner, const Attention *attention) {
    return make_job(planner, attention, true);
}

Job *attention_gradient_job(const Planner *planner, const Attention *attention) {
    return make_job(planner, attention, false);
}
