#include "hccl/net/doorman.h"

#include <stdbool.h>
#include <string.h>

#include "core/arith.h"
#include "hccl/net/zeromq.h"

/* The frames of a request. A password comes after a user's name, and a public key in its place. */
enum { REQUEST_ID = 1, DOMAIN = 2, MECHANISM = 5, PUBLIC_KEY = 6, PASSWORD = 7, MAX_FRAMES };

enum { KEY_BYTES = 32, SECRET_LENGTH = 40 };

/* Its time does not tell where the two differ. */
static bool is_expected(ZmqFrame *domain, const char *given, size_t length) {
    if (zmq.msg_size(domain) != SECRET_LENGTH || length != SECRET_LENGTH) return false;
    const char *expected = zmq.msg_data(domain);
    int differences = 0;
    for (int i = 0; i < SECRET_LENGTH; i++) differences |= expected[i] ^ given[i];
    return differences == 0;
}

static bool has_text(ZmqFrame *frame, const char *text) {
    return zmq.msg_size(frame) == strlen(text) && !memcmp(zmq.msg_data(frame), text, strlen(text));
}

static bool may_enter(ZmqFrame *request) {
    if (has_text(&request[MECHANISM], "PLAIN"))
        return is_expected(&request[DOMAIN], zmq.msg_data(&request[PASSWORD]), zmq.msg_size(&request[PASSWORD]));
    if (!has_text(&request[MECHANISM], "CURVE") || zmq.msg_size(&request[PUBLIC_KEY]) != KEY_BYTES) return false;
    char key[SECRET_LENGTH + 1];
    zmq.z85_encode(key, zmq.msg_data(&request[PUBLIC_KEY]), KEY_BYTES);
    return is_expected(&request[DOMAIN], key, SECRET_LENGTH);
}

static void answer(void *socket, ZmqFrame *request) {
    zmq.send(socket, "1.0", 3, ZMQ_SNDMORE);
    zmq.send(socket, zmq.msg_data(&request[REQUEST_ID]), zmq.msg_size(&request[REQUEST_ID]), ZMQ_SNDMORE);
    zmq.send(socket, may_enter(request) ? "200" : "400", 3, ZMQ_SNDMORE);
    /* The status's text, a user's id and the metadata are all empty. */
    for (int left = 2; left >= 0; left--) zmq.send(socket, "", 0, left ? ZMQ_SNDMORE : 0);
}

void *doorman_serve(void *socket) {
    for (;;) {
        ZmqFrame request[MAX_FRAMES];
        for (int i = 0; i < MAX_FRAMES; i++) zmq.msg_init(&request[i]);
        int count = 0;
        while (zmq.msg_recv(&request[count], socket, 0) >= 0 && zmq.msg_more(&request[count]))
            count = (int)min64(count + 1, MAX_FRAMES - 1);
        if (count > 0) answer(socket, request);
        for (int i = 0; i < MAX_FRAMES; i++) zmq.msg_close(&request[i]);
    }
}
