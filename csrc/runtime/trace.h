/* ACLNN_REF_TRACE: a line per operator call, at its launch or where phase one refuses it. */
#pragma once

#include <stdio.h>

#include "core/clock.h"
#include "core/error.h"

static inline void trace_call(const char *name, const char *arguments, int status, int64_t started) {
    const char *message = status ? error_peek_message() : NULL;
    fprintf(stderr, "aclnn_ref: trace %s(%s) -> status %d in %.1f us%s%s\n", name, arguments, status,
            (double)(now_nanoseconds() - started) / 1e3, message ? ": " : "", message ? message : "");
}
