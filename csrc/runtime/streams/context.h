/* Devices, their contexts, and the context that each thread works in. */
#pragma once

#include "runtime/streams/waiting.h"

typedef struct {
    aclrtContext handle;
    int32_t device;
    Stream *default_stream;
} Context;

/* Returns NULL, with a message, if memory runs out. */
Context *context_create(const char *function, int32_t device);

/* Waits for the work that its streams have now, and returns their failures. Another thread may destroy it meanwhile. */
aclError context_synchronize(Wait *wait, aclrtContext context);

/* Waits too, but destroys it whatever the status. So does the last device_reset. */
aclError context_destroy(const char *function, aclrtContext context);

/* Ends a stream's handle and its capture, and drops whatever work has not started. */
void stream_close(const char *function, Stream *stream);

bool context_is_default(const Context *context);

/* This thread's context, or NULL. */
Context *context_current(void);
void context_make_current(aclrtContext context);

/* Fails if the thread has none. `context` may be NULL. */
aclError context_require(const char *function, Context **context);

/* The device that a thread without a context takes, from aclInit's file; -1 for none. */
void context_set_default_device(int32_t device);

aclError device_check_id(const char *function, const char *argument, int32_t device);

/* Each takes a valid id. A device has its default context until it has been reset as often as it was set. */
bool device_is_set(int32_t device);
aclError device_set(const char *function, int32_t device);
aclError device_reset(const char *function, int32_t device, bool force);

/* A NULL handle means the default stream of `context`, which is read only then. */
aclError stream_find(const char *function, const Context *context, aclrtStream handle, Stream **stream);

/* As stream_find, for a thread that must have a context. */
aclError stream_of_any_context(const char *function, aclrtStream handle, Stream **stream);

/* As stream_of_any_context, but a stream of another context gives 107003. */
aclError stream_in_context(const char *function, aclrtStream handle, Stream **stream);
