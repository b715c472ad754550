/* The kinds of mistake that the checker knows, which the settings name too. */
#pragma once

typedef enum {
    MISSING_SYNC,
    STREAM_RACE,
    OUT_OF_BOUNDS,
    USE_AFTER_FREE,
    DOUBLE_FREE,
    HOST_POINTER,
    UNINITIALIZED,
    STALE_HANDLE,
    NO_CONTEXT,
    OVERLAP,
    WRONG_DIRECTION,
    NON_FINITE,
    LEAK,
    FINDING_KINDS,
} FindingKind;

static inline const char *finding_name(FindingKind kind) {
    static const char *const names[FINDING_KINDS] = {
        "missing-sync",    "stream-race",   "out-of-bounds", "use-after-free", "double-free",
        "host-pointer",    "uninitialized", "stale-handle",  "no-context",     "overlap",
        "wrong-direction", "non-finite",    "leak"};
    return names[kind];
}
