/* Batches of small matrices, where moving each by itself would take longer than its arithmetic. */
#include <string.h>

#include "kernels/engine/box.h"
#include "kernels/matmul/plan.h"

/* In floats. The three buffers of a group stay in L1. */
enum { SMALL_MATRIX = 1024, GROUP_BUFFER = 2048 };

/* A group lies along the last axis of the batch, so that should be as long as can be. */
static void merge_batch_axes(Matmul *matmul) {
    View *views[] = {&matmul->out, &matmul->left, &matmul->right, &matmul->finish.addend}, batches[COUNT_OF(views)];
    int count = COUNT_OF(views) - !matmul->finish.addend.rank, rank = matmul->out.rank;
    for (int i = 0; i < count; i++) batches[i] = view_axes(views[i], 0, rank - 2);
    views_merge_axes(batches, count);
    for (int i = 0; i < count; i++) {
        for (int axis = rank - 2; axis < rank; axis++) {
            batches[i].shape[batches[i].rank] = views[i]->shape[axis];
            batches[i].stride[batches[i].rank++] = views[i]->stride[axis];
        }
        *views[i] = batches[i];
    }
}

bool plan_groups(MatmulJob *job) {
    enum { FEWEST_MATRICES = 4 };
    int64_t longest = max64(job->rows, max64(job->columns, job->terms));
    if (job->matrices < FEWEST_MATRICES || longest > SMALL_MATRIX || job->matmul.right_form != PLAIN_MATRIX ||
        job->matmul.out.dtype == ACL_DOUBLE || job->matmul.left.dtype == ACL_INT8)
        return false;
    int64_t largest = max64(job->rows * job->columns, job->terms * max64(job->rows, job->columns));
    if (largest > SMALL_MATRIX) return false;
    merge_batch_axes(&job->matmul);
    job->method = IN_GROUPS;
    job->group_matrices = min64(GROUP_BUFFER / largest, job->matrices);
    job->task_matrices = job->group_matrices * (STREAM_TASK_ELEMENTS / GROUP_BUFFER / 2);
    job->block_rows = job->rows;
    job->block_columns = job->panel_columns = job->sums_pitch = job->columns;
    job->chain_terms = job->part_terms = job->left_pitch = job->terms;
    return true;
}

/* The buffer holds the matrices one after the other, without gaps. */
static void move_group(const View *view, Range matrices, float *values, bool storing) {
    const int64_t *shape = view->shape + view->rank - 2, *stride = view->stride + view->rank - 2;
    View first = {.data = matrix_part(view, matrices.first, (Range){0}, (Range){0}).data, .dtype = view->dtype};
    Box box = {0};
    box_add(&box, matrices.count, stride[-1], shape[0] * shape[1]);
    box_add(&box, shape[0], stride[0], shape[1]);
    box_add(&box, shape[1], stride[1], 1);
    storing ? box_store(&box, &first, 0, values) : box_load(&box, &first, 0, values);
}

static void multiply_group(const MatmulBlock *block, Range matrices) {
    const MatmulJob *job = block->job;
    const Matmul *matmul = &job->matmul;
    const int64_t left_size = job->rows * job->terms, right_size = job->terms * job->columns;
    float *right = block->buffers.panel;
    move_group(&matmul->left, matrices, block->buffers.left, false);
    move_group(&matmul->right, matrices, right, false);
    round_floats(block->buffers.left, matrices.count * left_size, matmul->left_rounding);
    round_floats(right, matrices.count * right_size, matmul->right_rounding);
    memset(right + matrices.count * right_size, 0, CACHE_LINE); /* the spare lanes of the last vector read this */
    Multiply product = product_of_buffers(block, job->terms);
    product.sums = block->buffers.sums;
    product.width = job->columns;
    product.lookahead = &(Lookahead){0};
    product.terms_per_turn = LONGEST_CHAIN;
    const MultiplyLoops *engine = multiply_loops();
    for (int64_t i = 0; i < matrices.count; i++, product.left += left_size, product.right += right_size) {
        engine->multiply(&product);
        product.sums += job->rows * job->columns;
    }
}

static void finish_group(MatmulBlock block, Range matrices) {
    const MatmulJob *job = block.job;
    if (only_stores(&job->matmul.finish)) {
        move_group(&job->matmul.out, matrices, block.buffers.sums, true);
        return;
    }
    for (block.matrix = matrices.first; block.matrix < range_end(matrices); block.matrix++) {
        finish_sums(&block);
        block.buffers.sums = (float *)block.buffers.sums + job->rows * job->columns;
    }
}

void multiply_groups(MatmulBlock block, Range matrices) {
    const View *out = &block.job->matmul.out;
    int64_t along = out->shape[out->rank - 3];
    for (Range group = {matrices.first, 0}; (group.first += group.count) < range_end(matrices);) {
        group.count =
            min64(min64(block.job->group_matrices, along - group.first % along), range_end(matrices) - group.first);
        multiply_group(&block, group);
        finish_group(block, group);
    }
}
