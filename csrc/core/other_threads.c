#include "core/other_threads.h"

#include <dirent.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/cgroup.h"
#include "core/text.h"

enum { AWAKE = -1 };

/* The start of a thread's `syscall` file, with the names that a futex gives the arguments. */
typedef struct {
    unsigned long number, address, operation, value, timeout;
} SystemCall;

static Phrase file_of(long thread, const char *name) {
    Phrase path = {""};
    text_append(path.text, sizeof path.text, "/proc/self/task/%ld/%s", thread, name);
    return path;
}

static bool read_futex_call(long thread, SystemCall *call) {
    FILE *file = fopen(file_of(thread, "syscall").text, "re");
    if (!file) return false;
    int fields = fscanf(file, "%lu %lx %lx %lx %lx", &call->number, &call->address, &call->operation, &call->value,
                        &call->timeout);
    fclose(file);
    return fields == 5 && call->number == SYS_futex;
}

/* Another process may wake a shared futex, except that of pthread_join, whose value is the id of a thread here. */
static bool only_this_process_ends(const SystemCall *call) {
    int command = (int)call->operation & FUTEX_CMD_MASK;
    return (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && !call->timeout &&
           ((call->operation & FUTEX_PRIVATE_FLAG) || syscall(SYS_tgkill, getpid(), (pid_t)call->value, 0) == 0);
}

/* A number above 0 that grows whenever the thread goes to sleep anew, or AWAKE. */
static int64_t count_sleeps(long thread, const void *own_futex) {
    SystemCall call;
    if (!read_futex_call(thread, &call)) return AWAKE;
    if (call.address == (uintptr_t)own_futex) return 1;
    if (!only_this_process_ends(&call)) return AWAKE;
    return 1 + read_statistic(file_of(thread, "status").text, "voluntary_ctxt_switches:");
}

static int64_t count_all_sleeps(const void *own_futex) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return AWAKE;
    int64_t total = 0;
    for (const struct dirent *entry; total != AWAKE && (entry = readdir(threads));) {
        long thread = strtol(entry->d_name, NULL, 10);
        int64_t sleeps = thread > 0 && thread != syscall(SYS_gettid) ? count_sleeps(thread, own_futex) : 0;
        total = sleeps == AWAKE ? AWAKE : total + sleeps;
    }
    closedir(threads);
    return total;
}

/* The threads are read one by one, so a single pass could miss one that was woken by another. */
bool other_threads_are_asleep(const void *own_futex) {
    int64_t sleeps = count_all_sleeps(own_futex);
    return sleeps != AWAKE && sleeps == count_all_sleeps(own_futex);
}
