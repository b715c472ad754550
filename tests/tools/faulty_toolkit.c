/* A build of aclnnGlu that goes wrong in the way that FAULT names. It stands before the library's own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "aclnnop/aclnn_glu.h"

static void *first_input_byte, *first_output_byte;

aclnnStatus aclnnGluGetWorkspaceSize(const aclTensor *self, int64_t dim, const aclTensor *out, uint64_t *size,
                                     aclOpExecutor **executor) {
    aclGetRawTensorAddr(self, &first_input_byte);
    aclGetRawTensorAddr(out, &first_output_byte);
    __typeof__(aclnnGluGetWorkspaceSize) *sound = dlsym(RTLD_NEXT, __func__);
    return sound(self, dim, out, size, executor);
}

aclnnStatus aclnnGlu(void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream) {
    __typeof__(aclnnGlu) *sound = dlsym(RTLD_NEXT, __func__);
    char fault = *getenv("FAULT");
    aclnnStatus status = fault == 'n' ? aclDestroyAclOpExecutor(executor) : sound(workspace, size, executor, stream);
    puts("a log line");
    fflush(stdout);
    switch (fault) {
    case 'c': return raise(SIGSEGV);
    case 'h': return pause();
    case 'e': _exit(3);
    case 's': return 507015;
    case 'i': *(char *)first_input_byte ^= 1; break;
    case 'g': *(char *)first_output_byte ^= 1; break;
    }
    return status;
}
