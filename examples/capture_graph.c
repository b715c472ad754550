/* Captures x *= x as a graph, and replays it three times. Build it with: cc capture_graph.c $(pyaclnn --cflags --libs)
 */
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_mul.h"

static void check(int status) {
    if (status == 0) return;
    fprintf(stderr, "status %d: %s\n", status, aclGetRecentErrMsg());
    exit(1);
}

/* An ordinary call. Its descriptor may end right after the launch, in a capture too. */
static void square(float *data, aclrtStream stream) {
    const int64_t count = 1;
    aclTensor *x = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &count, 1, data);
    uint64_t workspace_size;
    aclOpExecutor *executor;
    check(aclnnInplaceMulGetWorkspaceSize(x, x, &workspace_size, &executor));
    check(aclnnInplaceMul(NULL, workspace_size, executor, stream));
    check(aclDestroyTensor(x));
}

int main(void) {
    aclrtStream stream;
    float *device, *host;
    check(aclInit(NULL));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));
    check(aclrtMalloc((void **)&device, sizeof *device, ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMallocHost((void **)&host, sizeof *host)); /* a graph can copy only pinned host memory */

    aclmdlRI graph;
    check(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    check(aclrtMemcpyAsync(device, sizeof *device, host, sizeof *host, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    square(device, stream);
    check(aclrtMemcpyAsync(host, sizeof *host, device, sizeof *device, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    check(aclmdlRICaptureEnd(stream, &graph));

    *host = 2;
    for (int replay = 0; replay < 3; replay++) {
        check(aclmdlRIExecuteAsync(graph, stream));
        check(aclrtSynchronizeStream(stream));
        printf("%g\n", *host);
    }

    check(aclmdlRIDestroy(graph));
    check(aclrtFreeHost(host));
    check(aclrtFree(device));
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
    return 0;
}
