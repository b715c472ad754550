/*
 * The chips that the library can imitate, and the traits of their hardware. An operator's dtypes are in its
 * declaration, and its quirks beside its rules.
 */
#pragma once

#include "core/dtype.h"

/* Each chip is one bit, so that a quirk can name the set of those that have it. */
typedef enum {
    DEFAULT_TARGET = 1 << 0,
    ASCEND950 = 1 << 1,
    ATLAS_A2 = 1 << 2, /* also Atlas A3 (Ascend910_93), which has the same core */
    ASCEND910 = 1 << 3,
    ASCEND310P = 1 << 4,
    ASCEND310B = 1 << 5,
} ChipBit;

enum {
    LIKE_ASCEND950 = DEFAULT_TARGET | ASCEND950,
    LIKE_ASCEND910 = ASCEND910 | ASCEND310P,
    BEFORE_ASCEND950 = ATLAS_A2 | LIKE_ASCEND910 | ASCEND310B,
};

typedef struct {
    ChipBit bit;
    bool follows_pages; /* the default target: it keeps to the reference pages, and lacks the code's other refusals */
    int hf32_fraction_bits; /* 0: the cube unit has no FLOAT, and computes it as FLOAT16 or not at all */
    /* Its FLOAT16 results, and the cube unit's narrowing, turn Inf into the largest finite value, and NaN into 0. */
    bool saturates;
    bool pads_allocations; /* aclrtMalloc rounds a size up to 32 bytes, and adds 32 more */
    bool default_stream_has_failure_mode, copies_2d_on_device, lacks_graphs;
} Chip;

/* The dtypes that an operator takes on some chips. A list of these ends with one that has no chips. */
typedef struct {
    unsigned chips;
    EnumSet dtypes, result_dtypes;
} ChipDtypes;

/* A chip under one of its full names, with the figures of that card. */
typedef struct {
    const char *name;
    const Chip *chip;
    int ai_cores, vector_cores, l2_mebibytes;
    int64_t memory_bytes; /* 0 if the vendor has not published it */
} Target;

/* NULL and "" mean the default target. Returns NULL for an unknown name. */
const Target *target_find(const char *name);

/* Appends what a name must be: every full name, after the one that `unknown` may have been meant for. */
void target_offer_names(const char *unknown, char *buffer, size_t capacity);
