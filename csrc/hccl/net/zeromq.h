/* The part of libzmq that we use. It is opened at first use, so that libhccl builds and loads without it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "hccl/hccl_types.h"

enum { ZMQ_PAIR = 0, ZMQ_REP = 4, ZMQ_DEALER = 5, ZMQ_ROUTER = 6 };
enum { ZMQ_DONTWAIT = 1, ZMQ_SNDMORE = 2 };
enum { ZMQ_POLLIN = 1 };
enum { ZMQ_MAX_SOCKETS = 2 };
enum { ZMQ_SRCFD = 2 };
enum { ZMQ_EVENT_CONNECT_RETRIED = 0x4, ZMQ_EVENT_DISCONNECTED = 0x200 };

typedef enum {
    ZMQ_ROUTING_ID = 5,
    ZMQ_FD = 14,
    ZMQ_LINGER = 17,
    ZMQ_RECONNECT_IVL = 18,
    ZMQ_BACKLOG = 19,
    ZMQ_MAXMSGSIZE = 22,
    ZMQ_SNDHWM = 23,
    ZMQ_RCVHWM = 24,
    ZMQ_LAST_ENDPOINT = 32,
    ZMQ_ROUTER_MANDATORY = 33,
    ZMQ_PLAIN_SERVER = 44,
    ZMQ_PLAIN_USERNAME = 45,
    ZMQ_PLAIN_PASSWORD = 46,
    ZMQ_CURVE_SERVER = 47,
    ZMQ_CURVE_PUBLICKEY = 48,
    ZMQ_CURVE_SECRETKEY = 49,
    ZMQ_CURVE_SERVERKEY = 50,
    ZMQ_ZAP_DOMAIN = 55,
    ZMQ_CONNECT_ROUTING_ID = 61,
    ZMQ_TCP_MAXRT = 80,
} ZmqOption;

typedef struct {
    _Alignas(void *) unsigned char opaque[64];
} ZmqFrame;

typedef struct {
    void *socket;
    int descriptor; /* if there is no socket */
    short events, ready;
} ZmqPollItem;

/* Each is libzmq's function of that name after "zmq_". */
typedef struct {
    void *(*ctx_new)(void);
    int (*ctx_set)(void *context, int option, int value);
    void *(*socket)(void *context, int type);
    int (*close)(void *socket);
    int (*setsockopt)(void *socket, int option, const void *value, size_t size);
    int (*getsockopt)(void *socket, int option, void *value, size_t *size);
    int (*bind)(void *socket, const char *address);
    int (*connect)(void *socket, const char *address);
    int (*socket_monitor)(void *socket, const char *address, int events);
    int (*send)(void *socket, const void *data, size_t size, int flags);
    int (*msg_init)(ZmqFrame *frame);
    int (*msg_init_size)(ZmqFrame *frame, size_t size);
    int (*msg_init_data)(ZmqFrame *frame, void *data, size_t size, void (*release)(void *, void *), void *hint);
    int (*msg_send)(ZmqFrame *frame, void *socket, int flags);
    int (*msg_recv)(ZmqFrame *frame, void *socket, int flags);
    void *(*msg_data)(ZmqFrame *frame);
    size_t (*msg_size)(const ZmqFrame *frame);
    int (*msg_more)(const ZmqFrame *frame);
    int (*msg_get)(const ZmqFrame *frame, int property);
    int (*msg_move)(ZmqFrame *to, ZmqFrame *from);
    int (*msg_close)(ZmqFrame *frame);
    int (*poll)(ZmqPollItem *items, int count, long milliseconds);
    int (*curve_keypair)(char *public_key, char *secret_key);
    char *(*z85_encode)(char *text, const uint8_t *data, size_t size);
    const char *(*strerror)(int number);
} Zmq;

extern Zmq zmq;

/* Fills `zmq`. Only one thread may call it at a time. */
HcclResult zmq_load(const char *function);
