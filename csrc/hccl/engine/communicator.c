#include "hccl/engine/communicator.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/float_mode.h"
#include "core/require.h"
#include "core/threads.h"

#define BETWEEN_LOOKS (100 * MILLISECOND)

/* A call that is withdrawn while its peers are at work still gets the time to end. */
#define PATIENCE_IF_WITHDRAWN SECOND

Communicator *communicator_create(const char *function, uint32_t rank, uint32_t size) {
    Communicator *comm = malloc(sizeof *comm);
    void *tickets = calloc(size, sizeof *comm->transfer_tickets);
    if (!comm || !tickets) {
        free(comm);
        free(tickets);
        refuse_for_memory(function);
        return NULL;
    }
    *comm = (Communicator){.rank = rank,
                           .size = size,
                           .process = getpid(),
                           .transfer_tickets = tickets,
                           .users = 1,
                           .doorbell = -1,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    return comm;
}

void communicator_release(Communicator *comm) {
    if (--comm->users > 0) return;
    if (comm->doorbell >= 0) close(comm->doorbell);
    free(comm->transfer_tickets);
    free(comm);
}

static void break_with(Communicator *comm, const Fault *fault, const Signature *call) {
    if (comm->fault.status || !fault->status) return;
    comm->fault = *fault;
    comm->failed_call = call ? signature_text(call) : (Phrase){"a call"};
}

static void end_exchange(Exchange **link, bool has_failed) {
    Exchange *exchange = *link;
    *link = exchange->next;
    exchange->has_failed = has_failed;
    sem_post(&exchange->ended);
}

static bool advance_all(Communicator *comm) {
    bool has_moved = false;
    for (Exchange **link = &comm->running; *link && !comm->fault.status;) {
        Fault fault;
        fault.status = HCCL_SUCCESS;
        const Flow *failed = NULL;
        has_moved |= exchange_advance(*link, &comm->mesh, &fault, &failed);
        if (comm->mesh.lacks_memory)
            fault_set(&fault, HCCL_E_MEMORY, "rank %" PRIu32 " has run out of host memory", comm->rank);
        break_with(comm, &fault, failed ? failed->signature : NULL);
        if (!fault.status && exchange_is_complete(*link))
            end_exchange(link, false);
        else
            link = &(*link)->next;
    }
    if (has_moved) comm->moved_at = now_nanoseconds();
    return has_moved;
}

static void look_after(Communicator *comm, const Exchange *exchange) {
    int64_t quiet = now_nanoseconds() - exchange->moved_at;
    if (quiet < BETWEEN_LOOKS || !exchange->open) return;
    Fault fault = {0};
    const Flow *failed = exchange->open;
    if (comm->timeout && quiet >= comm->timeout)
        failed = exchange_explain_timeout(exchange, &comm->mesh, comm->timeout, &fault);
    else if (*exchange->is_withdrawn && quiet >= PATIENCE_IF_WITHDRAWN)
        fault_set(&fault, HCCL_E_REMOTE,
                  "rank %" PRIu32 " freed the memory or destroyed the stream of %s before that could end", comm->rank,
                  signature_text(failed->signature).text);
    break_with(comm, &fault, failed->signature);
    for (const Flow *flow = exchange->open; flow; flow = flow->next_open) mesh_probe(&comm->mesh, flow->peer);
}

static void wait_for_news(Communicator *comm) {
    struct pollfd sources[] = {{.fd = comm->mesh.signal, .events = POLLIN}, {.fd = comm->doorbell, .events = POLLIN}};
    int milliseconds = comm->running ? (int)(BETWEEN_LOOKS / MILLISECOND) : -1;
    pthread_mutex_unlock(&comm->lock);
    poll(sources, 2, milliseconds);
    if (sources[1].revents) eventfd_read(comm->doorbell, &(eventfd_t){0});
    pthread_mutex_lock(&comm->lock);
}

static void *serve(void *argument) {
    Communicator *comm = argument;
    float_mode_enter();
    pthread_mutex_lock(&comm->lock);
    for (int64_t next_look = 0; !comm->fault.status;) {
        mesh_receive(&comm->mesh);
        if (advance_all(comm) || comm->fault.status) continue;
        if (comm->running && now_nanoseconds() >= next_look) {
            for (const Exchange *each = comm->running; each; each = each->next) look_after(comm, each);
            next_look = now_nanoseconds() + BETWEEN_LOOKS;
        } else {
            wait_for_news(comm);
        }
    }
    /* The peers hear of the fault before this rank's program does, since that may exit at once. */
    mesh_leave(&comm->mesh, &comm->fault);
    comm->has_left = true;
    while (comm->running) end_exchange(&comm->running, true);
    pthread_mutex_unlock(&comm->lock);
    return NULL;
}

HcclResult communicator_start(const char *function, Communicator *comm) {
    comm->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    comm->has_thread = comm->doorbell >= 0 && thread_start(&comm->thread, serve, comm);
    FAIL_UNLESS(comm->has_thread, HCCL_E_SYSCALL, function, "out of threads or open files for the communicator");
    return HCCL_SUCCESS;
}

static void unlock_and_ring(Communicator *comm) {
    pthread_mutex_unlock(&comm->lock);
    eventfd_write(comm->doorbell, 1);
}

void communicator_close(Communicator *comm) {
    if (comm->has_thread) {
        Fault farewell;
        fault_set(&farewell, HCCL_E_REMOTE, "rank %" PRIu32 " has ended its part with HcclCommDestroy", comm->rank);
        pthread_mutex_lock(&comm->lock);
        break_with(comm, &farewell, NULL);
        unlock_and_ring(comm);
        pthread_join(comm->thread, NULL);
    }
    mesh_close(&comm->mesh);
}

void communicator_post(Communicator *comm, Exchange *exchange) {
    exchange->moved_at = now_nanoseconds();
    pthread_mutex_lock(&comm->lock);
    exchange->next = comm->running;
    comm->running = exchange;
    if (comm->has_left) end_exchange(&comm->running, true);
    unlock_and_ring(comm);
}

bool exchange_await(Exchange *exchange) {
    while (sem_wait(&exchange->ended) != 0) continue;
    return !exchange->has_failed;
}

void communicator_drop_call(Communicator *comm, const Signature *call, const char *reason) {
    if (comm->process != getpid()) return; /* a forked child empties its queues, but the parent goes on */
    Fault fault;
    fault_set(&fault, HCCL_E_REMOTE, "rank %" PRIu32 " has dropped %s, since %s", comm->rank, signature_text(call).text,
              reason);
    pthread_mutex_lock(&comm->lock);
    break_with(comm, &fault, call);
    unlock_and_ring(comm);
}

HcclResult communicator_fault(const char *function, Communicator *comm, const Signature *call) {
    pthread_mutex_lock(&comm->lock);
    HcclResult status = comm->fault.status;
    pthread_mutex_unlock(&comm->lock);
    FAIL_UNLESS(!status, status, function, "%s failed on rank %" PRIu32 " of %" PRIu32 ": %s",
                (call ? signature_text(call) : comm->failed_call).text, comm->rank, comm->size, comm->fault.cause);
    return HCCL_SUCCESS;
}
