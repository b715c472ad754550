/* The shared steps on blocks of rows, through the operators in probe/, against the same operators on whole tensors. */
#include <string.h>

#include "aclnnop/aclnn_ops_math.h"
#include "aclnnop/aclnn_ops_nn.h"
#include "aclnnop/aclnn_probe.h"
#include "expect.h"

/* The rows make many blocks and a short one. */
enum { ROWS = 1201, DEPTH = 24, WIDTH = 100, TABLE_ROWS = 7 };

static float x[ROWS][DEPTH], weight[DEPTH][WIDTH], gamma_values[WIDTH], table[TABLE_ROWS][WIDTH];
static float values[ROWS][WIDTH], expected[ROWS][WIDTH], spare[ROWS][WIDTH];
static int64_t picks[ROWS], places[ROWS][WIDTH], expected_places[ROWS][WIDTH];

static uint64_t size;
static aclOpExecutor *executor;

/* A vector has no rows. */
static aclTensor *tensor(void *data, aclDataType dtype, int64_t rows, int64_t columns) {
    const int64_t shape[] = {rows, columns};
    return aclCreateTensor(shape + !rows, rows ? 2 : 1, dtype, NULL, 0, ACL_FORMAT_ND, NULL, 0, data);
}

static aclnnStatus run(aclnnStatus planned, aclnnStatus (*launch)(void *, uint64_t, aclOpExecutor *, aclrtStream)) {
    EXPECT(planned == 0 && aclrefMarkHostExecutor(executor) == 0);
    void *workspace = size ? malloc(size) : NULL;
    aclnnStatus status = launch(workspace, size, executor, NULL);
    free(workspace);
    return status;
}

static void fill(void *array, size_t bytes) {
    static uint32_t state = 1;
    for (float *value = array; value < (float *)array + bytes / sizeof *value; value++)
        *value = (float)((state = state * 1664525 + 1013904223) >> 16) / 32768 - 1;
}

static aclnnStatus run_steps(int64_t rows, int64_t shift) {
    return run(aclnnProbeStepsGetWorkspaceSize(
                   tensor(x, ACL_FLOAT, rows, DEPTH), tensor(weight, ACL_FLOAT, DEPTH, WIDTH),
                   tensor(gamma_values, ACL_FLOAT, 0, WIDTH), tensor(table, ACL_FLOAT, TABLE_ROWS, WIDTH),
                   tensor(picks, ACL_INT64, rows, 1), shift, tensor(values, ACL_FLOAT, rows, WIDTH),
                   tensor(places, ACL_INT64, rows, WIDTH), &size, &executor),
               aclnnProbeSteps);
}

static void run_whole_operators(void) {
    aclTensor *a = tensor(expected, ACL_FLOAT, ROWS, WIDTH), *b = tensor(spare, ACL_FLOAT, ROWS, WIDTH);
    aclTensor *gamma = tensor(gamma_values, ACL_FLOAT, 0, WIDTH);
    aclIntArray *width = aclCreateIntArray(&(int64_t){WIDTH}, 1);
    EXPECT(!run(aclnnMmGetWorkspaceSize(tensor(x, ACL_FLOAT, ROWS, DEPTH), tensor(weight, ACL_FLOAT, DEPTH, WIDTH), b,
                                        0, &size, &executor),
                aclnnMm));
    EXPECT(!run(aclnnLayerNormGetWorkspaceSize(b, width, gamma, gamma, 0.5, a, NULL, NULL, &size, &executor),
                aclnnLayerNorm));
    EXPECT(!run(aclnnSoftmaxGetWorkspaceSize(a, 1, b, &size, &executor), aclnnSoftmax));
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < WIDTH; column++) spare[row][column] += table[picks[row]][column];
    EXPECT(!run(aclnnSortGetWorkspaceSize(b, true, 1, true, a, tensor(expected_places, ACL_INT64, ROWS, WIDTH), &size,
                                          &executor),
                aclnnSort));
}

static void test_blocks_change_no_bit(void) {
    run_whole_operators();
    for (int threads = 1; threads <= 3; threads += 2) {
        memset(values, 0, sizeof values);
        EXPECT(aclrefSetThreads(threads) == 0 && !run_steps(ROWS, 0));
        EXPECT(!memcmp(values, expected, sizeof values) && !memcmp(places, expected_places, sizeof places));
    }
}

/* Rows 400 and 1200 fail in different blocks, and the first is the one that is reported. */
static void test_a_failure_within_a_block(void) {
    picks[400] = TABLE_ROWS - 2;
    picks[ROWS - 1] = TABLE_ROWS - 1;
    EXPECT(run_steps(ROWS, 2) == 161002 && strstr(aclGetRecentErrMsg(), "an index is 7; it must be from 0 to 6, once"));
    picks[9] = TABLE_ROWS;
    EXPECT(run_steps(ROWS, 0) == 161002 && strstr(aclGetRecentErrMsg(), "picks[9, 0] is 7"));
}

static void test_two_outputs_that_the_launch_resizes(void) {
    float sparse[] = {0, 5, 0, 6, 0};
    aclTensor *outputs[] = {tensor(values, ACL_FLOAT, 0, 5), tensor(places, ACL_INT64, 5, 1)};
    EXPECT(!run(
        aclnnProbeSelectGetWorkspaceSize(tensor(sparse, ACL_FLOAT, 0, 5), outputs[0], outputs[1], &size, &executor),
        aclnnProbeSelect));
    for (uint64_t i = 0, rank; i < 2; i++) {
        int64_t *shape;
        EXPECT(!aclGetViewShape(outputs[i], &shape, &rank) && rank == i + 1 && shape[0] == 2);
        free(shape);
    }
    EXPECT(values[0][0] == 5 && values[0][1] == 6 && places[0][0] == 1 && places[0][1] == 3);
}

int main(void) {
    fill(x, sizeof x), fill(weight, sizeof weight), fill(gamma_values, sizeof gamma_values), fill(table, sizeof table);
    for (int row = 0; row < ROWS; row++) picks[row] = row % (TABLE_ROWS - 2);
    test_blocks_change_no_bit();
    test_a_failure_within_a_block();
    test_two_outputs_that_the_launch_resizes();
    return 0;
}
