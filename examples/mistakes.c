/* One mistake of each kind that the checker finds. Run it as: ACLNN_REF_CHECK=1 ./mistakes missing-sync */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_glu.h"

enum { HALF = 16, BYTES = 2 * HALF * sizeof(float) };

static aclrtStream stream;
static void *input, *output;
static float host[2 * HALF];

/* Reads 2 * count floats, and writes count. */
static void glu(void *from, void *to, int64_t count, aclrtStream on) {
    int64_t twice = 2 * count;
    aclTensor *self = aclCreateTensor(&twice, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &twice, 1, from);
    aclTensor *out = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &count, 1, to);
    uint64_t workspace_size;
    aclOpExecutor *executor;
    void *workspace = NULL;
    if (aclnnGluGetWorkspaceSize(self, 0, out, &workspace_size, &executor) == ACL_SUCCESS) {
        if (workspace_size > 0) aclrtMalloc(&workspace, workspace_size, ACL_MEM_MALLOC_HUGE_FIRST);
        aclnnGlu(workspace, workspace_size, executor, on);
    }
    if (workspace) {
        aclrtSynchronizeStream(on);
        aclrtFree(workspace);
    }
    aclDestroyTensor(self);
    aclDestroyTensor(out);
}

static void missing_sync(void) {
    glu(input, output, HALF, stream);
    aclrtMemcpy(host, BYTES, output, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
}

static void stream_race(void) {
    glu(input, output, HALF, stream);
    glu(output, input, HALF, NULL); /* the default stream does not wait for the others */
}

static void out_of_bounds(void) {
    glu(input, output, HALF + 1, stream);
}

static void *freed_memory(void) {
    void *memory;
    aclrtMalloc(&memory, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtFree(memory);
    return memory;
}

static void use_after_free(void) {
    glu(input, freed_memory(), HALF, stream);
}

static void double_free(void) {
    aclrtFree(freed_memory());
}

static void host_pointer(void) {
    glu(host, output, HALF, stream);
}

static void uninitialized(void) {
    glu(output, input, HALF, stream);
}

static void stale_handle(void) {
    aclrtStream ended;
    aclrtCreateStream(&ended);
    aclrtDestroyStream(ended);
    glu(input, output, HALF, ended);
}

static void *launch_on_thread(void *unused) {
    glu(input, output, HALF, stream);
    return unused;
}

static void no_context(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, launch_on_thread, NULL) == 0) pthread_join(thread, NULL);
}

static void overlap(void) {
    glu(input, (float *)input + 4, HALF, stream);
}

static void wrong_direction(void) {
    aclrtMemcpyAsync(input, BYTES, host, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream);
}

/* The checker cannot see this one. ACLNN_REF_PROTECT=1 does. */
static void host_read(void) {
    printf("%g\n", ((float *)input)[3]);
}

static void leak(void) {
    void *forgotten;
    aclrtMalloc(&forgotten, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
}

static const struct {
    const char *name;
    void (*make)(void);
} mistakes[] = {
    {"missing-sync", missing_sync},
    {"stream-race", stream_race},
    {"out-of-bounds", out_of_bounds},
    {"use-after-free", use_after_free},
    {"double-free", double_free},
    {"host-pointer", host_pointer},
    {"uninitialized", uninitialized},
    {"stale-handle", stale_handle},
    {"no-context", no_context},
    {"overlap", overlap},
    {"wrong-direction", wrong_direction},
    {"host-read", host_read},
    {"leak", leak},
};

/* Everything around the mistake is right. Statuses go unchecked, as they tend to in programs with such bugs. */
static void run(void (*mistake)(void)) {
    aclInit(NULL);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc(&input, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&output, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(input, BYTES, 0, BYTES);

    mistake();

    aclrtSynchronizeDevice();
    aclrtFree(input);
    aclrtFree(output);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
}

int main(int argc, char **argv) {
    size_t count = sizeof mistakes / sizeof *mistakes;
    for (size_t i = 0; i < count && argc == 2; i++) {
        if (strcmp(argv[1], mistakes[i].name) != 0) continue;
        run(mistakes[i].make);
        return 0;
    }
    fprintf(stderr, "Name one of these mistakes:\n");
    for (size_t i = 0; i < count; i++) fprintf(stderr, "  %s\n", mistakes[i].name);
    return 2;
}
