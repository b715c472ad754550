/* Usage: protect HANDLER DEED. It installs a SIGSEGV handler, allocates, and does the deed; see test_protect.py. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.h"

enum { BYTES = 64, HANDLED = 42 };

static float *device;
static volatile char *closed_page;

static void leave(int number) {
    (void)number;
    _exit(HANDLED);
}

/* As a garbage collector does with its own pages. It knows nothing of other faults, and returns from them too. */
static void open_the_page(int number, siginfo_t *info, void *context) {
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    EXPECT(number == SIGSEGV && context && sigismember(&blocked, SIGUSR1));
    if (info->si_addr == closed_page) mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
}

static void install(const char *handler) {
    static char stack[1 << 16];
    struct sigaction action = {.sa_handler = SIG_DFL, .sa_flags = SA_ONSTACK};
    if (!strcmp(handler, "ignore")) action.sa_handler = SIG_IGN;
    if (!strcmp(handler, "exit")) action.sa_handler = leave;
    if (!strcmp(handler, "open the page"))
        action = (struct sigaction){.sa_sigaction = open_the_page, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGUSR1);
    EXPECT(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) &&
           !sigaction(SIGSEGV, &action, NULL));
}

static float downloaded(int index) {
    float value;
    EXPECT(!aclrtMemcpy(&value, sizeof value, device + index, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST));
    return value;
}

static void copy(void) {
    float *pinned;
    EXPECT(!aclrtMallocHost((void **)&pinned, BYTES) && !aclrtMemset(device, BYTES, 0, BYTES));
    pinned[0] = 3;
    pinned[1] = 5;
    EXPECT(!aclrtMemcpy2dAsync(device + 1, 12, pinned, 4, 4, 2, ACL_MEMCPY_HOST_TO_DEVICE, NULL));
    EXPECT(!aclrtSynchronizeDevice() && downloaded(1) == 3 && downloaded(2) == 0 && downloaded(4) == 5);
}

static int status_of_child(void (*deed)(void)) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        deed();
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child);
    return status;
}

static void overwrite(void) {
    EXPECT(downloaded(1) == 3 && !aclrtMemset(device, BYTES, 0, BYTES) && downloaded(1) == 0);
}

static void keep_memory_apart_from_a_child(void) {
    copy();
    EXPECT(status_of_child(overwrite) == 0 && downloaded(1) == 3);
}

static void read_device(void) {
    (void)((volatile float *)device)[2];
}

static void write_device(void) {
    ((volatile float *)device)[2] = 1;
}

static void *read_as_thread(void *unused) {
    read_device();
    return unused;
}

static void read_on_a_thread(void) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, read_as_thread, NULL) && !pthread_join(thread, NULL));
}

static void read_in_a_child(void) {
    if (WTERMSIG(status_of_child(read_device)) == SIGSEGV) _exit(HANDLED);
}

static void read_after_free(void) {
    EXPECT(!aclrtFree(device));
    read_device();
}

/* This faults while the library holds its lock. */
static void have_the_library_read(void) {
    aclCreateScalar(device + 2, ACL_UINT8);
}

static void touch_a_closed_page(void) {
    closed_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *closed_page = 1;
}

static void touch_then_read(void) {
    touch_a_closed_page();
    read_device();
}

static void raise_fault(void) {
    raise(SIGSEGV);
}

static void overflow_the_stack(void) {
    for (;;) *(volatile char *)alloca(1024) = 1;
}

static void expect_no_handler(void) {
    EXPECT(signal(SIGSEGV, SIG_DFL) == SIG_DFL);
}

static const struct {
    const char *name;
    void (*run)(void);
} deeds[] = {
    {"copy", copy},
    {"fork", keep_memory_apart_from_a_child},
    {"read", read_device},
    {"write", write_device},
    {"read on a thread", read_on_a_thread},
    {"read in a child", read_in_a_child},
    {"read after free", read_after_free},
    {"have the library read", have_the_library_read},
    {"touch a closed page", touch_a_closed_page},
    {"touch a closed page, then read", touch_then_read},
    {"raise", raise_fault},
    {"overflow the stack", overflow_the_stack},
    {"expect no handler", expect_no_handler},
};

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    alarm(20);
    install(argv[1]);
    EXPECT(!aclrtSetDevice(0) && !aclrtMalloc((void **)&device, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int i = 0; i < COUNT(deeds); i++) {
        if (strcmp(argv[2], deeds[i].name) != 0) continue;
        deeds[i].run();
        _exit(0); /* before the checker looks for leaks */
    }
    return 2;
}
