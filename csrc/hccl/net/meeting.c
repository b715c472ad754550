#include "hccl/net/meeting.h"

#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/require.h"
#include "core/threads.h"
#include "hccl/net/environment.h"

/* The number rises with any change to this file's structs or to wire.h. */
static const char FORMAT[] = "libaclnn_ref root info 1";

#define BETWEEN_LOOKS (250 * MILLISECOND)

_Static_assert(sizeof(Invitation) <= sizeof(HcclRootInfo), "an invitation must fit");
_Static_assert(sizeof(uint32_t) + MAX_RANKS * sizeof(Member) <= MAX_FRAME_BYTES, "the table must fit");

#define IS_TERMINATED(text) memchr(text, 0, sizeof(text))

HcclResult invitation_decode(const char *function, const HcclRootInfo *root_info, Invitation *invitation) {
    memcpy(invitation, root_info, sizeof *invitation);
    const Secrets *secrets = &invitation->secrets;
    FAIL_UNLESS(!memcmp(invitation->format, FORMAT, sizeof FORMAT) && IS_TERMINATED(invitation->name) &&
                    IS_TERMINATED(invitation->address.text) && IS_TERMINATED(secrets->password) &&
                    IS_TERMINATED(secrets->public_key) && IS_TERMINATED(secrets->secret_key) &&
                    !strncmp(invitation->address.text, "tcp://", strlen("tcp://")),
                HCCL_E_PARA, function,
                "rootInfo is not what HcclGetRootInfo of this release writes; pass on all its %u bytes",
                HCCL_ROOT_INFO_BYTES);
    return HCCL_SUCCESS;
}

static bool is_valid_member(const Member *member) {
    return IS_TERMINATED(member->in_process.text) && IS_TERMINATED(member->on_network.text);
}

bool application_decode(const void *frame, size_t bytes, Application *application) {
    if (bytes != sizeof *application) return false;
    memcpy(application, frame, bytes);
    return application->rank < application->size && application->size <= MAX_RANKS && application->timeout > 0 &&
           application->timeout <= INT32_MAX * SECOND && is_valid_member(&application->member);
}

bool answer_decode(const void *frame, size_t bytes, uint32_t size, Member *members, Fault *fault) {
    uint32_t status;
    if (bytes < sizeof status) return false;
    memcpy(&status, frame, sizeof status);
    const char *rest = (const char *)frame + sizeof status;
    bytes -= sizeof status;
    if (status) return fault_decode(status, rest, bytes, fault);
    if (bytes != size * sizeof *members) return false;
    memcpy(members, rest, bytes);
    for (uint32_t rank = 0; rank < size; rank++)
        if (!is_valid_member(&members[rank])) return false;
    return true;
}

/* libzmq's name for a connection. */
typedef struct {
    char id[15];
    uint8_t length; /* 0 for a rank that has not come */
} Caller;

typedef struct {
    void *socket;
    int64_t timeout, deadline;
    uint32_t size, present, first_rank;
    Fault fault;
    Caller callers[MAX_RANKS];
    Member members[MAX_RANKS];
    char answer[sizeof(uint32_t) + MAX_RANKS * sizeof(Member)];
} Meeting;

/* Returns its length. */
static size_t write_answer(Meeting *meeting) {
    const Fault *fault = &meeting->fault;
    uint32_t status = fault->status;
    size_t bytes = status ? strlen(fault->cause) : meeting->size * sizeof(Member);
    memcpy(meeting->answer, &status, sizeof status);
    memcpy(meeting->answer + sizeof status, status ? (const void *)fault->cause : meeting->members, bytes);
    return sizeof status + bytes;
}

/* Sends that many bytes of the answer. Returns false if the caller has gone, which a message of none finds out too. */
static bool tell(Meeting *meeting, const Caller *caller, size_t bytes) {
    bool is_there = socket_send(meeting->socket, caller->id, caller->length, ZMQ_SNDMORE);
    if (is_there) socket_send(meeting->socket, meeting->answer, bytes, 0);
    return is_there;
}

static void admit(Meeting *meeting, const Caller *caller, const Application *application) {
    uint32_t rank = application->rank;
    if (meeting->present == 0) {
        meeting->size = application->size;
        meeting->first_rank = rank;
        meeting->timeout = application->timeout;
        meeting->deadline = now_nanoseconds() + application->timeout;
    }
    if (application->size != meeting->size)
        fault_set(&meeting->fault, HCCL_E_PARA,
                  "the ranks disagree: nRanks is %" PRIu32 " on rank %" PRIu32 ", but %" PRIu32 " on rank %" PRIu32,
                  meeting->size, meeting->first_rank, application->size, rank);
    else if (meeting->callers[rank].length)
        fault_set(&meeting->fault, HCCL_E_PARA, "two callers have joined as rank %" PRIu32, rank);
    if (meeting->fault.status) {
        tell(meeting, caller, write_answer(meeting));
        return;
    }
    meeting->callers[rank] = *caller;
    meeting->members[rank] = application->member;
    meeting->present++;
}

static bool is_over(const Meeting *meeting) {
    return meeting->fault.status || (meeting->present > 0 && meeting->present == meeting->size);
}

static void take_applications(Meeting *meeting) {
    for (ZmqFrame frames[2]; !is_over(meeting) && socket_receive(meeting->socket, frames, 2);) {
        Caller caller = {.length = (uint8_t)zmq.msg_size(&frames[0])};
        Application application;
        if (caller.length <= sizeof caller.id &&
            application_decode(zmq.msg_data(&frames[1]), zmq.msg_size(&frames[1]), &application)) {
            memcpy(caller.id, zmq.msg_data(&frames[0]), caller.length);
            admit(meeting, &caller, &application);
        }
        zmq.msg_close(&frames[0]);
        zmq.msg_close(&frames[1]);
    }
}

static void look_for_faults(Meeting *meeting) {
    RankList absent = {0}, gone = {0};
    for (uint32_t rank = 0; rank < meeting->size; rank++) {
        if (!meeting->callers[rank].length)
            rank_list_add(&absent, rank);
        else if (!tell(meeting, &meeting->callers[rank], 0))
            rank_list_add(&gone, rank);
    }
    if (gone.count)
        fault_set(&meeting->fault, HCCL_E_REMOTE, "%s joined, but has ended or given up before the others came",
                  rank_list_text(&gone).text);
    else if (!is_over(meeting) && now_nanoseconds() >= meeting->deadline)
        fault_set(&meeting->fault, HCCL_E_TIMEOUT,
                  "%s of %" PRIu32 " never came within %g seconds; HCCL_CONNECT_TIMEOUT sets that limit",
                  rank_list_text(&absent).text, meeting->size, (double)meeting->timeout / SECOND);
}

static void *hold_meeting(void *argument) {
    Meeting *meeting = argument;
    for (int64_t next_look = 0; !is_over(meeting);) {
        if (now_nanoseconds() >= next_look) {
            look_for_faults(meeting);
            next_look = now_nanoseconds() + BETWEEN_LOOKS;
        } else {
            ZmqPollItem item = {.socket = meeting->socket, .events = ZMQ_POLLIN};
            sockets_wait(&item, 1, next_look - now_nanoseconds());
            take_applications(meeting);
        }
    }
    if (!meeting->fault.status) look_for_faults(meeting);
    size_t answer_bytes = write_answer(meeting);
    /* Rank 0 mostly lives in this process, and may end it on a refusal. So it hears last. */
    for (uint32_t rank = meeting->size; rank-- > 0;)
        if (meeting->callers[rank].length) tell(meeting, &meeting->callers[rank], answer_bytes);
    zmq.close(meeting->socket);
    free(meeting);
    return NULL;
}

static HcclResult start_meeting(const char *function, Meeting *meeting, Invitation *invitation) {
    Host host;
    TRY(read_connect_timeout(function, &meeting->timeout));
    TRY(choose_host(function, job_spans_machines(), &host));
    TRY(sockets_start(function));
    TRY(draw_text(function, invitation->name, sizeof invitation->name));
    TRY(secrets_create(function, !host_is_loopback(&host), &invitation->secrets));
    TRY(socket_open(function, ZMQ_ROUTER, &meeting->socket));
    socket_set(meeting->socket, ZMQ_LINGER, 10000); /* the answers leave after it has been closed */
    TRY(socket_listen(function, meeting->socket, &invitation->secrets, host.text, &invitation->address));
    meeting->deadline = now_nanoseconds() + meeting->timeout;
    FAIL_UNLESS(thread_start_detached(hold_meeting, meeting), HCCL_E_SYSCALL, function,
                "cannot start the thread that the ranks meet at");
    return HCCL_SUCCESS;
}

HcclResult meeting_open(const char *function, HcclRootInfo *root_info) {
    Meeting *meeting = calloc(1, sizeof *meeting);
    if (!meeting) return refuse_for_memory(function);
    Invitation invitation = {0};
    memcpy(invitation.format, FORMAT, sizeof FORMAT);
    HcclResult status = start_meeting(function, meeting, &invitation);
    if (status) {
        if (meeting->socket) zmq.close(meeting->socket);
        free(meeting);
        return status;
    }
    *root_info = (HcclRootInfo){0};
    memcpy(root_info, &invitation, sizeof invitation);
    return HCCL_SUCCESS;
}
