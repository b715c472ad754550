#include "kernels/conv/packing.h"

#include "kernels/conv/weights.h"

static void pack_task(void *context, int64_t task, int slot) {
    (void)slot;
    const Packing *packing = context;
    const Correlation *problem = &packing->scattered;
    Range rows = take_block(&task, problem->rows, packing->task_rows);
    Range groups = take_block(&task, problem->groups, packing->task_groups), taps[AXES];
    for (int a = 0; a < AXES; a++) taps[a] = (Range){0, problem->axes[a].taps};
    float *first = (float *)packing->packed.data + (groups.first * problem->rows + rows.first) * packing->row_floats;
    load_weights(problem, groups, rows, (Range){0, problem->channels}, taps, first);
}

void pack_weights(Packing *packing, int threads, void *floats) {
    const Correlation *problem = &packing->scattered;
    packing->packed.data = floats;
    parallel_for(threads, ceil_div(problem->rows, packing->task_rows) * ceil_div(problem->groups, packing->task_groups),
                 pack_task, packing);
}

void plan_packing(Packing *packing, Correlation *problem) {
    int64_t taps = 1;
    for (int a = 0; a < AXES; a++) taps *= problem->axes[a].taps;
    int64_t row_floats = problem->fan.count * problem->channels * taps;
    packing->scattered = *problem;
    packing->packed =
        (View){.dtype = ACL_FLOAT, .rank = 1, .shape = {problem->groups * problem->rows * row_floats}, .stride = {1}};
    packing->row_floats = row_floats;
    packing->task_rows = round_up(ceil_div(STREAM_TASK_ELEMENTS / 2, row_floats), multiply_loops()->lanes);
    packing->task_groups = ceil_div(packing->task_rows, problem->rows);

    problem->weight = (ConvOperand){.view = &packing->packed,
                                    .group_step = problem->rows * row_floats,
                                    .channel_step = taps,
                                    .row_step = row_floats};
    problem->roundings.weight = ROUND_NOTHING;
    for (int a = 0; a < AXES; a++) problem->axes[a].weight_step = taps /= problem->axes[a].taps;
}
