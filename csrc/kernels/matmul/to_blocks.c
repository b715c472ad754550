/*
 * A cell is one row of a block. Once a matrix is padded, its blocks are the transpose of its cells. That takes two
 * passes, which keep the caches useful: each band of 16 rows becomes tiles, and then the tiles change places.
 */
#include "kernels/matmul/to_blocks.h"

#include <string.h>

#include "kernels/matmul/problem.h"

typedef struct {
    Job job;
    View blocks;
    int threads;
    int64_t matrices, rows, row_bytes; /* before padding */
    int64_t bands, row_cells, cell_bytes;
} ToBlocksJob;

typedef struct {
    char *data;
    int64_t rows, columns;
    size_t bytes; /* of each entry */
} Grid;

/* Where the entry that belongs at this place of the transpose lies now. */
static int64_t source_of(const Grid *grid, int64_t place) {
    return place % grid->rows * grid->columns + place / grid->rows;
}

static bool leads_its_cycle(const Grid *grid, int64_t first) {
    int64_t place = source_of(grid, first);
    while (place > first) place = source_of(grid, place);
    return place == first;
}

/* Returns how many entries the cycle has. */
static int64_t turn_cycle(const Grid *grid, int64_t first) {
    double held[NZ_BLOCK * NZ_BLOCK];
    int64_t place = first, length = 1;
    memcpy(held, grid->data + (size_t)first * grid->bytes, grid->bytes);
    for (int64_t source; (source = source_of(grid, place)) != first; place = source, length++)
        memcpy(grid->data + (size_t)place * grid->bytes, grid->data + (size_t)source * grid->bytes, grid->bytes);
    memcpy(grid->data + (size_t)place * grid->bytes, held, grid->bytes);
    return length;
}

/* The last entry stays. Leaving it out ends the search for cycles long before it gets there. */
static void transpose(Grid grid) {
    for (int64_t first = 0, left = grid.rows * grid.columns - 1; left > 0; first++)
        if (leads_its_cycle(&grid, first)) left -= turn_cycle(&grid, first);
}

/* Rows only move up in memory, so going from the last one overwrites none that is still to move. */
static void pad(const ToBlocksJob *job) {
    int64_t padded_rows = job->bands * NZ_BLOCK, pitch = job->row_cells * job->cell_bytes;
    if (padded_rows == job->rows && pitch == job->row_bytes) return;
    for (int64_t target = job->matrices * padded_rows - 1; target >= 0; target--) {
        int64_t row = target % padded_rows, bytes = row < job->rows ? job->row_bytes : 0;
        char *to = job->blocks.data + target * pitch;
        if (bytes) memmove(to, job->blocks.data + (target / padded_rows * job->rows + row) * bytes, (size_t)bytes);
        memset(to + bytes, 0, (size_t)(pitch - bytes));
    }
}

static void band_task(void *context, int64_t band, int slot) {
    (void)slot;
    const ToBlocksJob *job = context;
    char *cells = job->blocks.data + band * NZ_BLOCK * job->row_cells * job->cell_bytes;
    transpose((Grid){cells, NZ_BLOCK, job->row_cells, (size_t)job->cell_bytes});
}

static void matrix_task(void *context, int64_t matrix, int slot) {
    (void)slot;
    const ToBlocksJob *job = context;
    int64_t tile_bytes = NZ_BLOCK * job->cell_bytes;
    char *tiles = job->blocks.data + matrix * job->bands * job->row_cells * tile_bytes;
    transpose((Grid){tiles, job->bands, job->row_cells, (size_t)tile_bytes});
}

static void run_to_blocks(Job *base, Launch *launch) {
    (void)launch;
    ToBlocksJob *job = (ToBlocksJob *)base;
    view_bind(&job->blocks);
    pad(job);
    parallel_for(job->threads, job->matrices * job->bands, band_task, job);
    parallel_for(job->threads, job->matrices, matrix_task, job);
}

Job *to_blocks_job(const Planner *planner, const View *blocks, int64_t rows, int64_t columns) {
    const int64_t *last = blocks->shape + blocks->rank - 3, size = dtype_size(blocks->dtype);
    ToBlocksJob job = {.job.run = run_to_blocks,
                       .blocks = *blocks,
                       .threads = view_count(blocks) > STREAM_TASK_ELEMENTS ? planner->threads : 1,
                       .matrices = view_count_axes(blocks, 0, blocks->rank - 3),
                       .rows = rows,
                       .row_bytes = columns * size,
                       .bands = last[1] / NZ_BLOCK,
                       .row_cells = last[0],
                       .cell_bytes = last[2] * size};
    return job_keep(planner, &job, sizeof job);
}
