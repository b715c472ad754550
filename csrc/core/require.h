/* One-line checks for functions that return a status. */
#pragma once

#include "core/error.h"

#define FAIL_UNLESS(condition, status, function, ...)                                                                  \
    do {                                                                                                               \
        if (!(condition)) return fail(status, function, __VA_ARGS__);                                                  \
    } while (0)

#define FAIL_IF_NULL(pointer, status, function) FAIL_UNLESS(pointer, status, function, "%s is NULL", #pointer)

/* Passes on a failure, whose message is already stored. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        int tried_status = (call);                                                                                     \
        if (tried_status) return tried_status;                                                                         \
    } while (0)
