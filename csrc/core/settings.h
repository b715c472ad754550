/* The environment variables, read once, and the two settings that a program may change later. */
#pragma once

#include "core/chip.h"
#include "core/finding_kind.h"

enum { MAX_THREADS = 1024, MAX_DEVICES = 64, SIZE_OF_CARD = -1 };

typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT } Isa;
typedef enum { CHECK_OFF, CHECK_REPORT, CHECK_ABORT } CheckMode;

/* A bad value is said on stderr, and leaves its field at the default. */
typedef struct {
    Isa isa;
    int devices; /* the visible ones, perhaps 0 */
    CheckMode check, find_nan;
    bool ignores[FINDING_KINDS];
    bool trace, protect, dry_run;
    int64_t memory;              /* of each device, in bytes; or SIZE_OF_CARD; or 0, for what the host can give */
    const char *record, *report; /* names of files, as they were given, or NULL */
    bool watches_calls;          /* some setting has work to do at each operator call */
} Settings;

const Settings *settings(void);

/* The value of RANK, which a launcher such as torchrun sets; or -1. */
long settings_rank(void);

/* " on rank 1", or nothing. Ranks share one stderr. */
Phrase rank_text(void);

/* 0, or `status` with a message that names the bad variable. */
int settings_verify(int status, const char *function);

const Target *settings_target(void);
int settings_threads(void);

/* These also cure a bad value of the matching variable. */
void settings_set_target(const Target *target);
void settings_set_threads(int count);

const char *isa_name(Isa isa);
