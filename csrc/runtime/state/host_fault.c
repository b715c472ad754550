#include "runtime/state/host_fault.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "runtime/state/blocks.h"
#include "runtime/state/lock.h"

static struct sigaction earlier;

/* Returns whether the address is device memory. The faulting thread may hold stderr's lock, so this uses no stream. */
static bool explain(uintptr_t address) {
    char line[400] = "";
    bool locked = runtime_lock_unless_stuck();
    const Block *block = block_containing(address);
    if (block && block_is_protected(block))
        text_append(line, sizeof line,
                    "aclnn_ref: the host touched device memory, at byte %" PRIuPTR
                    " of %s%s%s%s; copy to or from it with aclrtMemcpy\n",
                    address - block_start(block), block_text(block).text, block->freed ? ", which " : "",
                    block->freed ? block_freer(block) : "", block->freed ? " has freed" : "");
    if (locked) runtime_unlock(NULL);
    if (!line[0]) return false;
    while (write(STDERR_FILENO, line, strlen(line)) < 0 && errno == EINTR) continue;
    return true;
}

static void on_segmentation_fault(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    bool sent = info->si_code <= 0; /* by kill or raise, so it has no address and does not repeat on return */
    bool on_device = !sent && explain((uintptr_t)info->si_addr);
    errno = saved_errno;
    bool has_handler = earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN;
    if (has_handler && (earlier.sa_flags & SA_SIGINFO))
        earlier.sa_sigaction(number, info, context);
    else if (has_handler)
        earlier.sa_handler(number);
    /* A handler cannot cure a device address, and returning to it would only fault again, for ever. */
    if ((has_handler && !on_device) || (sent && earlier.sa_handler == SIG_IGN)) return;
    signal(number, SIG_DFL);
    if (sent) raise(number);
}

void explain_host_faults(void) {
    static bool installed;
    if (installed) return;
    installed = true;
    /* With the earlier handler's mask and flags, the kernel prepares for ours just what that one expects. */
    sigaction(SIGSEGV, NULL, &earlier);
    struct sigaction ours = earlier;
    ours.sa_sigaction = on_segmentation_fault;
    ours.sa_flags |= SA_SIGINFO;
    sigaction(SIGSEGV, &ours, NULL);
}
