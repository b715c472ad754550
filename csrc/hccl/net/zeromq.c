#include "hccl/net/zeromq.h"

#include <dirent.h>
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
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

/* The folder that this library was loaded from, and the one that its file is in, if that was a link. */
static char loaded_from[PATH_MAX], installed_in[PATH_MAX];

/* The loader's path may be relative, so it is resolved before the program can change its directory. */
__attribute__((constructor)) static void note_own_folders(void) {
    Dl_info self;
    char path[PATH_MAX] = "";
    if (!dladdr(&zmq, &self) || !strchr(self.dli_fname, '/')) return;
    text_append(path, sizeof path, "%s", self.dli_fname);
    if (realpath(path, installed_in)) dirname(installed_in);
    if (!realpath(dirname(path), loaded_from)) loaded_from[0] = 0;
}

/* It is opened by its real path, from which it finds its own libsodium. */
static void *open_in(const char *folder, const char *name) {
    char path[PATH_MAX] = "", real_path[PATH_MAX];
    text_append(path, sizeof path, "%s/%s", folder, name);
    return folder[0] && realpath(path, real_path) ? dlopen(real_path, RTLD_NOW) : NULL;
}

/* pip puts pyzmq's libraries next to our package. The name has a hash in it. */
static void *open_next_to_package(void) {
    static const char ending[] = "/pyaclnn/lib";
    int length = (int)strlen(installed_in) - (int)strlen(ending);
    if (length < 0 || strcmp(installed_in + length, ending) != 0) return NULL;
    char folder[PATH_MAX] = "";
    text_append(folder, sizeof folder, "%.*s/pyzmq.libs", length, installed_in);
    DIR *listing = opendir(folder);
    if (!listing) return NULL;
    void *library = NULL;
    for (const struct dirent *entry; !library && (entry = readdir(listing));)
        if (!strncmp(entry->d_name, "libzmq-", strlen("libzmq-"))) library = open_in(folder, entry->d_name);
    closedir(listing);
    return library;
}

HcclResult zmq_load(const char *function) {
    void *library = open_in(loaded_from, "libaclnn_ref_zmq.so"); /* a toolkit folder's link */
    if (!library) library = open_next_to_package();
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
