#include "hccl/api/registry.h"

#include "core/require.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Communicator *live;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

HcclComm registry_add(Communicator *comm) {
    static uintptr_t latest = 0x4CC100000000;
    lock();
    latest += sizeof(void *);
    HcclComm handle = comm->handle = (HcclComm)latest;
    comm->next = live;
    live = comm;
    unlock();
    return handle;
}

static HcclResult look_up(const char *function, HcclComm handle, bool removes, Communicator **comm) {
    FAIL_UNLESS(handle, HCCL_E_PTR, function, "comm is NULL");
    lock();
    Communicator **link = &live;
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    *comm = *link;
    if (*comm && removes) *link = (*comm)->next;
    if (*comm && !removes) (*comm)->users++;
    unlock();
    FAIL_UNLESS(*comm, HCCL_E_PARA, function,
                "comm %p is no communicator: it was destroyed, was made before a fork, or never was one", handle);
    return HCCL_SUCCESS;
}

HcclResult registry_find(const char *function, HcclComm handle, Communicator **comm) {
    return look_up(function, handle, false, comm);
}

HcclResult registry_remove(const char *function, HcclComm handle, Communicator **comm) {
    return look_up(function, handle, true, comm);
}

void release_at_end_of_scope(Communicator **comm) {
    if (*comm) communicator_release(*comm);
}

/* They stay the parent's. */
static void forget_communicators(void) {
    for (; live; live = live->next) mesh_close_in_child(&live->mesh);
    unlock();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock, unlock, forget_communicators);
}
