/* ThreadSanitizer cannot see the atomics inside libzmq. So it ignores that code, and is told of each frame's journey.
 */
#include <sanitizer/tsan_interface.h>

#include "hccl/net/zeromq.h"

const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libzmq\nrace:libzmq\n";
}

static Zmq real;

static int send_and_tell(ZmqFrame *frame, void *socket, int flags) {
    __tsan_release(real.msg_data(frame));
    return real.msg_send(frame, socket, flags);
}

/* This is asked of each frame as soon as it is received. */
static int ask_and_tell(const ZmqFrame *frame) {
    __tsan_acquire(real.msg_data((ZmqFrame *)frame));
    return real.msg_more(frame);
}

HcclResult __real_zmq_load(const char *function);

HcclResult __wrap_zmq_load(const char *function) {
    HcclResult status = __real_zmq_load(function);
    real = zmq;
    zmq.msg_send = send_and_tell;
    zmq.msg_more = ask_and_tell;
    return status;
}
