/*
 * Handles are numbers, not addresses: a slot in a table and the slot's generation. A destroyed or made-up handle is
 * therefore recognised without being followed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    HANDLE_TENSOR,
    HANDLE_SCALAR,
    HANDLE_INT_ARRAY,
    HANDLE_FLOAT_ARRAY,
    HANDLE_BOOL_ARRAY,
    HANDLE_TENSOR_LIST,
    HANDLE_SCALAR_LIST,
    HANDLE_EXECUTOR,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_CONTEXT,
    HANDLE_DATA_BUFFER,
    HANDLE_PHYSICAL,
    HANDLE_NOTIFY,
    HANDLE_GRAPH,
    HANDLE_TASK_GROUP,
    HANDLE_KINDS,
} HandleKind;

/* Allocates `size` uninitialised bytes and their handle. NULL, with a message, if memory runs out. */
void *handle_create(const char *function, HandleKind kind, size_t size, void **handle);

/* A handle for an object that its owner allocates and frees, or NULL if memory runs out. */
void *handle_adopt(const char *function, HandleKind kind, void *object);

/* The object, or NULL. */
void *handle_find(const void *handle, HandleKind kind);

/* As handle_find, but a failure leaves a message for the kind's status, and a finding if the handle is stale. */
void *handle_require(const char *function, const char *argument, const void *handle, HandleKind kind);

/* The status of a runtime function's handle, which it must be given: NULL is 100000. handle_find then has the object.
 */
int handle_check(const char *function, const char *argument, const void *handle, HandleKind kind);

/* What a function returns when handle_require fails. */
int handle_status(HandleKind kind);

/* Both end a live handle, and the second frees its object too. */
void handle_end(const char *function, const void *handle);
void handle_destroy(const char *function, const void *handle);

/* Keeps a live handle out of the leak report, since the program is not the one to destroy it. */
void handle_exempt(const void *handle);

/* Does so for each handle that this thread creates while it is on. Returns the state before, and needs no lock. */
bool handles_exempt_new_ones(bool exempt);

/* Whether any live object of the kind passes the test. */
bool handles_any(HandleKind kind, bool (*test)(const void *object));

void handles_report_leaks(void);
