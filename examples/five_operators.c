/* The five core operators from C. Build it with: cc five_operators.c $(pyaclnn --cflags --libs) */
#include <stdio.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_convolution.h"
#include "aclnnop/aclnn_glu_backward.h"
#include "aclnnop/aclnn_inplace_add_rms_norm.h"
#include "aclnnop/aclnn_max_unpool3d_backward.h"
#include "aclnnop/aclnn_upsample_bilinear_2d_backward_v2.h"

#define DIMS(...) (const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)

typedef struct {
    aclTensor *tensor;
    void *memory;
    size_t bytes;
} Buffer;

static aclrtStream stream;
static uint64_t workspace_size;
static aclOpExecutor *executor;

/* All that was made, to be given back at the end. */
static Buffer buffers[16];
static aclIntArray *arrays[16];
static int buffer_count, array_count;

static void check(int status) {
    if (status == ACL_SUCCESS) return;
    fprintf(stderr, "status %d: %s\n", status, aclGetRecentErrMsg());
    exit(1);
}

/* A dense tensor on the device; an output has no values to upload. */
static Buffer buffer(aclDataType dtype, aclFormat format, const int64_t *shape, size_t rank, const void *values) {
    Buffer made = {.bytes = aclDataTypeSize(dtype)};
    for (size_t axis = 0; axis < rank; axis++) made.bytes *= (size_t)shape[axis];
    check(aclrtMalloc(&made.memory, made.bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    if (values) check(aclrtMemcpy(made.memory, made.bytes, values, made.bytes, ACL_MEMCPY_HOST_TO_DEVICE));
    made.tensor = aclCreateTensor(shape, rank, dtype, NULL, 0, format, shape, rank, made.memory);
    return buffers[buffer_count++] = made;
}

static Buffer floats(aclFormat format, const int64_t *shape, size_t rank, const float *values) {
    return buffer(ACL_FLOAT, format, shape, rank, values);
}

static aclIntArray *ints(const int64_t *values, size_t count) {
    return arrays[array_count++] = aclCreateIntArray(values, count);
}

/* Phase two of the call that was just planned, and its result. */
static void launch(const char *title, aclnnStatus (*phase_two)(void *, uint64_t, aclOpExecutor *, aclrtStream),
                   Buffer result) {
    void *workspace = NULL;
    if (workspace_size) check(aclrtMalloc(&workspace, workspace_size, ACL_MEM_MALLOC_HUGE_FIRST));
    check(phase_two(workspace, workspace_size, executor, stream));
    check(aclrtSynchronizeStream(stream));
    if (workspace) check(aclrtFree(workspace));

    float values[16];
    check(aclrtMemcpy(values, sizeof values, result.memory, result.bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    printf("%s:", title);
    for (size_t i = 0; i < result.bytes / sizeof *values; i++) printf(" %.4g", values[i]);
    printf("\n");
}

static const float counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, ones[] = {1, 1, 1, 1};

static void convolution(void) {
    Buffer image = floats(ACL_FORMAT_NCHW, DIMS(1, 1, 3, 3), counting),
           weight = floats(ACL_FORMAT_NCHW, DIMS(1, 1, 2, 2), ones);
    Buffer out = floats(ACL_FORMAT_NCHW, DIMS(1, 1, 2, 2), NULL);
    aclIntArray *unit = ints(DIMS(1, 1)), *none = ints(DIMS(0, 0));
    check(aclnnConvolutionGetWorkspaceSize(image.tensor, weight.tensor, NULL, unit, none, unit, false, none, 1,
                                           out.tensor, 0, &workspace_size, &executor));
    launch("convolution", aclnnConvolution, out);
}

static void glu_backward(void) {
    Buffer grad = floats(ACL_FORMAT_ND, DIMS(2), ones), self = floats(ACL_FORMAT_ND, DIMS(4), (float[]){2, 4, 0, 0});
    check(aclnnGluBackwardGetWorkspaceSize(grad.tensor, self.tensor, -1, self.tensor, &workspace_size, &executor));
    launch("glu backward", aclnnGluBackward, self);
}

static void add_rms_norm(void) {
    Buffer x1 = floats(ACL_FORMAT_ND, DIMS(1, 2), (float[]){1, 3}),
           x2 = floats(ACL_FORMAT_ND, DIMS(1, 2), (float[]){2, 1});
    Buffer gamma = floats(ACL_FORMAT_ND, DIMS(2), ones), rstd = floats(ACL_FORMAT_ND, DIMS(1, 1), NULL);
    check(aclnnInplaceAddRmsNormGetWorkspaceSize(x1.tensor, x2.tensor, gamma.tensor, 1e-6, rstd.tensor, &workspace_size,
                                                 &executor));
    launch("add + RMSNorm", aclnnInplaceAddRmsNorm, x1);
}

static void unpool_backward(void) {
    Buffer grad = floats(ACL_FORMAT_ND, DIMS(1, 2, 2, 2), counting),
           out = floats(ACL_FORMAT_ND, DIMS(1, 1, 1, 2), NULL);
    Buffer indices = buffer(ACL_INT64, ACL_FORMAT_ND, DIMS(1, 1, 1, 2), (int64_t[]){7, 2});
    aclIntArray *twos = ints(DIMS(2, 2, 2)), *none = ints(DIMS(0, 0, 0));
    check(aclnnMaxUnpool3dBackwardGetWorkspaceSize(grad.tensor, out.tensor, indices.tensor, twos, twos, none,
                                                   out.tensor, &workspace_size, &executor));
    launch("unpool backward", aclnnMaxUnpool3dBackward, out);
}

static void bilinear_backward(void) {
    Buffer grad = floats(ACL_FORMAT_NCHW, DIMS(1, 1, 3, 3), counting),
           out = floats(ACL_FORMAT_NCHW, DIMS(1, 1, 2, 2), NULL);
    check(aclnnUpsampleBilinear2dBackwardV2GetWorkspaceSize(grad.tensor, ints(DIMS(3, 3)), ints(DIMS(1, 1, 2, 2)), true,
                                                            0, 0, out.tensor, &workspace_size, &executor));
    launch("bilinear backward", aclnnUpsampleBilinear2dBackwardV2, out);
}

int main(void) {
    check(aclInit(NULL));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));

    convolution();
    glu_backward();
    add_rms_norm();
    unpool_backward();
    bilinear_backward();

    for (int i = 0; i < array_count; i++) check(aclDestroyIntArray(arrays[i]));
    for (int i = 0; i < buffer_count; i++) {
        check(aclDestroyTensor(buffers[i].tensor));
        check(aclrtFree(buffers[i].memory));
    }
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    return aclFinalize();
}
