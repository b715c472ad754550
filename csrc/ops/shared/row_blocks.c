#include "ops/shared/row_blocks.h"

static RowLoop loop_over(Call *call, View rows) {
    return (RowLoop){.call = call,
                     .rows = rows,
                     .outer_chain = call->chain,
                     .outer_threads = call->planner.threads,
                     .mark = call_mark_temporaries(call)};
}

RowLoop begin_turns(Call *call, int64_t count) {
    assert(count > 0);
    RowLoop loop = loop_over(call, (View){.rank = 1, .shape = {count}});
    if (!call->status && !(loop.blocks = row_blocks_in_turn(&call->planner, count))) refuse_for_lack_of_memory(call);
    return loop;
}

RowLoop begin_rows(Call *call, const View *shape, int row_axes) {
    assert(row_axes <= shape->rank);
    RowLoop loop = loop_over(call, view_axes(shape, 0, shape->rank - row_axes));
    int64_t row_elements = view_count_axes(shape, loop.rows.rank, shape->rank);
    if (call->status || reduced_count(shape, ~0U) == 0 || !needs_row_blocks(view_count(&loop.rows), row_elements))
        return loop;
    loop.blocks = row_blocks_begin(&call->planner, &loop.rows, row_elements);
    if (!loop.blocks) refuse_for_lack_of_memory(call);
    return loop;
}

RowLoop begin_live_rows(Call *call, const View *shape, const View *live) {
    if (!live || call->status || view_count(shape) == 0) return begin_rows(call, shape, 1);
    assert(shape->rank > 1);
    RowLoop loop = loop_over(call, view_axes(shape, 0, shape->rank - 1));
    loop.blocks = row_blocks_of_live_rows(&call->planner, &loop.rows, shape->shape[shape->rank - 1], live);
    if (!loop.blocks) refuse_for_lack_of_memory(call);
    return loop;
}

bool next_rows(RowLoop *loop) {
    Call *call = loop->call;
    RowBlocks *blocks = loop->blocks;
    if (!call->status && loop->plans_begun < (blocks ? blocks->plan_count : 1)) {
        if (blocks) call->chain = &blocks->plans[loop->plans_begun].chain;
        if (blocks && blocks->threads > 1) call->planner.threads = 1;
        loop->plans_begun++;
        return true;
    }
    call->chain = loop->outer_chain;
    call->planner.threads = loop->outer_threads;
    call_release_temporaries(call, loop->mark);
    if (blocks && !call->status) call_add_job(call, row_blocks_finish(blocks));
    return false;
}

static BlockPlan *current_plan(const RowLoop *loop) {
    return &loop->blocks->plans[loop->plans_begun - 1];
}

Source rows_of_view(RowLoop *loop, View view) {
    if (loop->blocks && !row_blocks_narrow(loop->blocks, current_plan(loop), loop->call->planner.arena, &view))
        refuse_for_lack_of_memory(loop->call);
    return kept(loop->call, view);
}

Source rows_of(RowLoop *loop, const Operand *tensor) {
    return tensor->given ? rows_of_view(loop, tensor->view) : NOTHING;
}

Source turn_of(RowLoop *loop, View view) {
    Source own = rows_of_view(loop, view);
    return own.given ? kept(loop->call, slice_at(*own.tensor, 0, 0)) : NOTHING;
}

Source row_numbers(RowLoop *loop) {
    Call *call = loop->call;
    View shape = loop->rows;
    for (int axis = 0; loop->blocks && axis <= loop->blocks->split; axis++)
        shape.shape[axis] = axis < loop->blocks->split ? 1 : current_plan(loop)->extent;
    view_insert_axis(&shape, shape.rank, 1);
    Source numbers = new_tensor(call, &shape, ACL_INT64);
    int64_t count = view_count(&shape);
    if (call->status || count == 0) return numbers;
    Ramp ramp = {.dtype = ACL_INT64, .step.i64 = 1, .count = count, .turn = count};
    add_ramp(call, &ramp, numbers.tensor);
    if (!loop->blocks) return numbers;
    return plus(call, numbers, kept(call, (View){.data = (char *)&current_plan(loop)->first_row, .dtype = ACL_INT64}));
}
