#include "hccl/net/joining.h"

#include "core/clock.h"
#include "core/require.h"

/* The meeting has the same time-out, and knows who is missing. So a rank waits a little longer for its word. */
#define GRACE (2 * SECOND)

/* The news that the connection has ended may overtake the answer. */
#define AFTER_THE_END (200 * MILLISECOND)

typedef struct {
    void *socket;
    void *monitor; /* it gets a message when the connection ends or is refused */
} Line;

static HcclResult dial(const char *function, const Invitation *invitation, Line *line) {
    Address events = address_in_process();
    TRY(socket_open(function, ZMQ_DEALER, &line->socket));
    TRY(socket_open(function, ZMQ_PAIR, &line->monitor));
    if (zmq.socket_monitor(line->socket, events.text, ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED) != 0)
        return socket_failure(function, "watch", "a socket");
    TRY(socket_connect(function, line->monitor, NULL, &events));
    /* Without any reconnecting, libzmq would drop an answer that is unread when the connection ends. */
    socket_set(line->socket, ZMQ_RECONNECT_IVL, 60000);
    return socket_connect(function, line->socket, &invitation->secrets, &invitation->address);
}

static void hang_up(Line *line) {
    if (line->socket) {
        zmq.socket_monitor(line->socket, NULL, 0); /* libzmq blocks on an event that has no reader */
        zmq.close(line->socket);
    }
    if (line->monitor) zmq.close(line->monitor);
}

static bool take_answer(const Line *line, uint32_t size, Member *members, Fault *fault) {
    bool has_answer = false;
    for (ZmqFrame frame; !has_answer && socket_receive(line->socket, &frame, 1); zmq.msg_close(&frame))
        has_answer = answer_decode(zmq.msg_data(&frame), zmq.msg_size(&frame), size, members, fault);
    return has_answer;
}

static HcclResult await_answer(const char *function, const Line *line, const Address *address,
                               const Application *application, Member *members) {
    ZmqPollItem items[] = {{.socket = line->socket, .events = ZMQ_POLLIN},
                           {.socket = line->monitor, .events = ZMQ_POLLIN}};
    int64_t deadline = now_nanoseconds() + application->timeout + GRACE;
    bool has_ended = false;
    Fault fault = {0};
    while (!take_answer(line, application->size, members, &fault)) {
        bool is_late = now_nanoseconds() >= deadline;
        FAIL_UNLESS(
            !is_late || !has_ended, HCCL_E_TCP_CONNECT, function,
            "nobody at %s takes this rootInfo: it has served its one communicator, is older than "
            "HCCL_CONNECT_TIMEOUT, or its process has ended. If that is on another machine, HCCL_IF_IP there must "
            "be an address that this one can reach",
            address->text);
        FAIL_UNLESS(!is_late, HCCL_E_TIMEOUT, function,
                    "the process that made rootInfo, at %s, has not answered within %g seconds; HCCL_CONNECT_TIMEOUT "
                    "sets that limit",
                    address->text, (double)application->timeout / SECOND);
        TRY(wait_in_joining(function, items, has_ended ? 1 : 2));
        if (has_ended || !items[1].ready) continue;
        has_ended = true;
        deadline = now_nanoseconds() + AFTER_THE_END;
    }
    return fault.status ? fail(fault.status, function, "%s", fault.cause) : HCCL_SUCCESS;
}

HcclResult join_meeting(const char *function, const Invitation *invitation, const Application *application,
                        Member *members) {
    Line line = {0};
    HcclResult status = dial(function, invitation, &line);
    if (!status) {
        socket_send(line.socket, application, sizeof *application, 0);
        status = await_answer(function, &line, &invitation->address, application, members);
    }
    hang_up(&line);
    return status;
}
