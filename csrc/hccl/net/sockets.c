#include "hccl/net/sockets.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/require.h"
#include "core/threads.h"
#include "hccl/net/doorman.h"

/* The context lasts as long as the process. */
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static void *context;
static bool has_doorman;
static uint64_t process_id;

/* The parent's context has no threads here. */
static void forget_context(void) {
    starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    context = NULL;
    has_doorman = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_context);
}

HcclResult socket_failure(const char *function, const char *deed, const char *object) {
    return fail(HCCL_E_SYSCALL, function, "cannot %s %s: %s", deed, object, zmq.strerror(errno));
}

static HcclResult draw_bytes(const char *function, void *bytes, size_t size) {
    FAIL_UNLESS(getentropy(bytes, size) == 0, HCCL_E_SYSCALL, function, "cannot draw random bytes: %s",
                strerror(errno));
    return HCCL_SUCCESS;
}

/*
 * libzmq allocates every frame anew, and glibc would give their pages back between calls, which can nearly double a
 * large call's time. It stops that once it has seen a large block freed, as in most programs it has.
 */
static void let_malloc_keep_pages(void) {
    void *volatile block = malloc(16 << 20);
    free(block);
}

static HcclResult start_context(const char *function) {
    TRY(zmq_load(function));
    let_malloc_keep_pages();
    TRY(draw_bytes(function, &process_id, sizeof process_id));
    context = zmq.ctx_new();
    if (!context) return socket_failure(function, "start", "ZeroMQ");
    zmq.ctx_set(context, ZMQ_MAX_SOCKETS, 8192);
    return HCCL_SUCCESS;
}

static HcclResult start_doorman(const char *function) {
    void *socket;
    TRY(socket_open(function, ZMQ_REP, &socket));
    has_doorman = zmq.bind(socket, DOORMAN_ADDRESS) == 0 && thread_start_detached(doorman_serve, socket);
    if (has_doorman) return HCCL_SUCCESS;
    zmq.close(socket);
    return fail(HCCL_E_SYSCALL, function, "cannot start the thread that lets peers in");
}

HcclResult sockets_start(const char *function) {
    pthread_mutex_lock(&starting);
    HcclResult status = context ? HCCL_SUCCESS : start_context(function);
    if (!status && !has_doorman) status = start_doorman(function);
    pthread_mutex_unlock(&starting);
    return status;
}

uint64_t sockets_process_id(void) {
    return process_id;
}

Address address_in_process(void) {
    static _Atomic uint64_t count;
    Address address = {""};
    text_append(address.text, sizeof address.text, "inproc://%" PRIu64, ++count);
    return address;
}

HcclResult draw_text(const char *function, char *text, size_t capacity) {
    TRY(draw_bytes(function, text, capacity));
    for (size_t i = 0; i < capacity; i++) text[i] = "0123456789abcdefghijklmnopqrstuv"[text[i] & 31];
    text[capacity - 1] = 0;
    return HCCL_SUCCESS;
}

HcclResult secrets_create(const char *function, bool encrypts, Secrets *secrets) {
    *secrets = (Secrets){0};
    if (!encrypts) return draw_text(function, secrets->password, sizeof secrets->password);
    FAIL_UNLESS(zmq.curve_keypair(secrets->public_key, secrets->secret_key) == 0, HCCL_E_UNAVAIL, function,
                "this ZeroMQ was built without CURVE, which any address but loopback needs; use pyzmq's");
    return HCCL_SUCCESS;
}

void socket_set(void *socket, ZmqOption option, int value) {
    zmq.setsockopt(socket, (int)option, &value, sizeof value);
}

static bool set_text(void *socket, ZmqOption option, const char *text) {
    return zmq.setsockopt(socket, (int)option, text, strlen(text)) == 0;
}

HcclResult socket_open(const char *function, int type, void **socket) {
    *socket = zmq.socket(context, type);
    if (!*socket) return socket_failure(function, "open", "a socket");
    zmq.setsockopt(*socket, ZMQ_MAXMSGSIZE, &(int64_t){MAX_FRAME_BYTES}, sizeof(int64_t));
    socket_set(*socket, ZMQ_SNDHWM, 0);
    socket_set(*socket, ZMQ_RCVHWM, 0);
    socket_set(*socket, ZMQ_LINGER, 0);
    socket_set(*socket, ZMQ_BACKLOG, 1024);
    if (type == ZMQ_ROUTER) socket_set(*socket, ZMQ_ROUTER_MANDATORY, 1);
    return HCCL_SUCCESS;
}

/* A cut link closes no connection. Loopback cannot be cut, and there a peer may be stopped in a debugger for long. */
static void limit_silence(void *socket, const Secrets *secrets) {
    enum { MILLISECONDS = 10000 };
    if (secrets_encrypt(secrets)) socket_set(socket, ZMQ_TCP_MAXRT, MILLISECONDS);
}

/* A listener and a connection each keep the options that they began with, so one socket can play both parts. */
static bool secure_listener(void *socket, const Secrets *secrets) {
    bool encrypts = secrets_encrypt(secrets);
    limit_silence(socket, secrets);
    if (encrypts && !set_text(socket, ZMQ_CURVE_SECRETKEY, secrets->secret_key)) return false;
    return zmq.setsockopt(socket, encrypts ? ZMQ_CURVE_SERVER : ZMQ_PLAIN_SERVER, &(int){1}, sizeof(int)) == 0 &&
           set_text(socket, ZMQ_ZAP_DOMAIN, encrypts ? secrets->public_key : secrets->password);
}

static bool secure_connection(void *socket, const Secrets *secrets) {
    limit_silence(socket, secrets);
    if (!secrets_encrypt(secrets))
        return set_text(socket, ZMQ_PLAIN_USERNAME, "rank") && set_text(socket, ZMQ_PLAIN_PASSWORD, secrets->password);
    return set_text(socket, ZMQ_CURVE_PUBLICKEY, secrets->public_key) &&
           set_text(socket, ZMQ_CURVE_SECRETKEY, secrets->secret_key) &&
           set_text(socket, ZMQ_CURVE_SERVERKEY, secrets->public_key);
}

HcclResult socket_listen(const char *function, void *socket, const Secrets *secrets, const char *host,
                         Address *address) {
    *address = (Address){""};
    text_append(address->text, sizeof address->text, "tcp://%s:*", host);
    bool listens = secure_listener(socket, secrets) && zmq.bind(socket, address->text) == 0 &&
                   zmq.getsockopt(socket, ZMQ_LAST_ENDPOINT, address->text, &(size_t){sizeof address->text}) == 0;
    return listens ? HCCL_SUCCESS : socket_failure(function, "listen on", host);
}

HcclResult socket_connect(const char *function, void *socket, const Secrets *secrets, const Address *address) {
    bool connects = (!secrets || secure_connection(socket, secrets)) && zmq.connect(socket, address->text) == 0;
    return connects ? HCCL_SUCCESS : socket_failure(function, "connect to", address->text);
}

bool socket_send(void *socket, const void *data, size_t size, int flags) {
    while (zmq.send(socket, data, size, flags | ZMQ_DONTWAIT) < 0)
        if (errno != EINTR) return false;
    return true;
}

/* The frames of a message arrive together. Returns how many it has, and keeps the first `count` of them. */
static int64_t receive_frames(void *socket, ZmqFrame *frames, int count) {
    int64_t taken = 0;
    for (bool has_more = true; has_more; taken++) {
        ZmqFrame surplus, *frame = taken < count ? &frames[taken] : &surplus;
        zmq.msg_init(frame);
        while (zmq.msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
            if (errno != EINTR) return taken;
        has_more = zmq.msg_more(frame);
        if (taken >= count) zmq.msg_close(frame);
    }
    return taken;
}

bool socket_receive(void *socket, ZmqFrame *frames, int count) {
    for (int64_t taken; (taken = receive_frames(socket, frames, count)) > 0;) {
        if (taken == count) return true;
        for (int64_t i = 0; i < min64(taken, count); i++) zmq.msg_close(&frames[i]);
    }
    return false;
}

bool sockets_wait(ZmqPollItem *items, int count, int64_t time) {
    sigset_t saved = hold_back_all_but_sigint();
    bool was_interrupted = zmq.poll(items, count, ceil_div(max64(time, 0), MILLISECOND)) < 0 && errno == EINTR;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return !was_interrupted;
}

HcclResult wait_in_joining(const char *function, ZmqPollItem *items, int count) {
    FAIL_UNLESS(sockets_wait(items, count, 100 * MILLISECOND), HCCL_E_AGAIN, function,
                "SIGINT interrupted the wait for the other ranks");
    return HCCL_SUCCESS;
}
