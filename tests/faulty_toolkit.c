/* A build of some operators that goes wrong in each way that `pyaclnn verify` must survive. It stands before ours. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "aclnn/acl_meta.h"

aclnnStatus aclnnGlu(void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream) {
    (void)workspace, (void)size, (void)stream;
    const char *fault = getenv("FAULT");
    puts("a log line");
    fflush(stdout);
    switch (fault ? *fault : 0) {
    case 'c': return raise(SIGSEGV);
    case 'h': return pause();
    case 'e': _exit(3);
    case 's': return 507015;
    default: return aclDestroyAclOpExecutor(executor); /* it writes nothing */
    }
}
