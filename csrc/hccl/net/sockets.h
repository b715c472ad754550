/*
 * ZeroMQ sockets that let in only the holders of a communicator's secrets. That is settled in the handshake, so a
 * stranger never gets to send a message. Loopback uses a password, and any other address CURVE, which also encrypts.
 */
#pragma once

#include <stdbool.h>

#include "hccl/net/zeromq.h"

/* A longer frame ends its connection. */
enum { MAX_FRAME_BYTES = (1 << 20) + 4096 };

/* Terminated text, such as "tcp://127.0.0.1:40123". */
typedef struct {
    char text[48];
} Address;

/* All are terminated text. There is either a password, or a pair of keys that every rank uses. */
typedef struct {
    char password[41], public_key[41], secret_key[41];
} Secrets;

/* Loads libzmq and starts its threads, unless that has been done. All below needs it. */
HcclResult sockets_start(const char *function);

/* Random, and the same for the sockets that can reach each other through memory. */
uint64_t sockets_process_id(void);

/* A new address for such sockets. */
Address address_in_process(void);

/* Fills all but the terminator with random letters and digits. */
HcclResult draw_text(const char *function, char *text, size_t capacity);

HcclResult secrets_create(const char *function, bool encrypts, Secrets *secrets);

static inline bool secrets_encrypt(const Secrets *secrets) {
    return secrets->public_key[0];
}

/* Its queues have no limit, since the protocol has its own. Closing it drops what is unsent. */
HcclResult socket_open(const char *function, int type, void **socket);
void socket_set(void *socket, ZmqOption option, int value);

/* Listens on a free port of that IPv4 address. */
HcclResult socket_listen(const char *function, void *socket, const Secrets *secrets, const char *host,
                         Address *address);

/* An address in this process takes NULL for the secrets. */
HcclResult socket_connect(const char *function, void *socket, const Secrets *secrets, const Address *address);

/* The failure of the libzmq call that has just been made, to follow "cannot". */
HcclResult socket_failure(const char *function, const char *deed, const char *object);

/* Never waits. False, with errno, if the frame was not queued. */
bool socket_send(void *socket, const void *data, size_t size, int flags);

/* Takes a message of exactly `count` frames, which the caller closes, and drops others. False if none is left. */
bool socket_receive(void *socket, ZmqFrame *frames, int count);

/* Waits until an item can be read, or for that many nanoseconds. Returns false if SIGINT has interrupted it. */
bool sockets_wait(ZmqPollItem *items, int count, int64_t time);

/* The same for the program's own thread as it joins. It returns soon, so that signals arrive, and fails on SIGINT. */
HcclResult wait_in_joining(const char *function, ZmqPollItem *items, int count);
