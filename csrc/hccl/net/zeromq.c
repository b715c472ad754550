#include "hccl/net/zeromq.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "core/require.h"

Zmq zmq;

#define FUNCTION(name)                                                                                                 \
    { "zmq_" #name, &zmq.name }

static const struct {
    const char *name;
    void *place;
} functions[] = {
    FUNCTION(ctx_new),    FUNCTION(ctx_set),       FUNCTION(socket),    FUNCTION(close),    FUNCTION(setsockopt),
    FUNCTION(getsockopt), FUNCTION(bind),          FUNCTION(connect),   FUNCTION(send),     FUNCTION(msg_init),
    FUNCTION(msg_send),   FUNCTION(msg_init_size), FUNCTION(msg_recv),  FUNCTION(msg_data), FUNCTION(msg_size),
    FUNCTION(msg_more),   FUNCTION(msg_get),       FUNCTION(msg_close), FUNCTION(poll),     FUNCTION(socket_monitor),
    FUNCTION(z85_encode), FUNCTION(curve_keypair), FUNCTION(strerror),  FUNCTION(msg_move), FUNCTION(msg_init_data),
};

/* The path that this library was loaded by. A relative one may be stale by now, so it is noted at once. */
static char own_folder[PATH_MAX];

__attribute__((constructor)) static void note_own_folder(void) {
    Dl_info self;
    const char *slash = dladdr(&zmq, &self) ? strrchr(self.dli_fname, '/') : NULL;
    char folder[PATH_MAX] = "";
    if (slash) text_append(folder, sizeof folder, "%.*s", (int)(slash - self.dli_fname), self.dli_fname);
    if (!realpath(folder, own_folder)) own_folder[0] = 0;
}

/* Opens a match of the pattern by its real path, from which it finds its own libsodium. */
static void *open_near_self(const char *pattern) {
    char whole[2 * PATH_MAX + 64] = "", path[PATH_MAX];
    size_t length = 0;
    for (const char *letter = own_folder; *letter; letter++) {
        if (strchr("*?[\\", *letter)) whole[length++] = '\\';
        whole[length++] = *letter;
    }
    text_append(whole, sizeof whole, "/%s", pattern);
    glob_t matches;
    if (!own_folder[0] || glob(whole, 0, NULL, &matches) != 0) return NULL;
    void *library = realpath(matches.gl_pathv[0], path) ? dlopen(path, RTLD_NOW) : NULL;
    globfree(&matches);
    return library;
}

HcclResult zmq_load(const char *function) {
    /* A toolkit folder has a link to pyzmq's copy, and in a wheel we lie next to that package. */
    void *library = open_near_self("libaclnn_ref_zmq.so");
    if (!library) library = open_near_self("../../pyzmq.libs/libzmq-*.so*");
    if (!library) library = dlopen("libzmq.so.5", RTLD_NOW);
    FAIL_UNLESS(library, HCCL_E_UNAVAIL, function,
                "collectives need ZeroMQ, which cannot be opened (%s); install pyzmq next to pyaclnn, or the system's "
                "libzmq5",
                dlerror());
    for (int i = 0; i < COUNT_OF(functions); i++) {
        void *address = dlsym(library, functions[i].name);
        FAIL_UNLESS(address, HCCL_E_UNAVAIL, function, "this ZeroMQ lacks %s; collectives need version 4.3",
                    functions[i].name);
        memcpy(functions[i].place, &address, sizeof address);
    }
    return HCCL_SUCCESS;
}
