/* The environment variables, read once, and the two settings that a program may change later. */
#pragma once

#include "core/chip.h"
#include "core/finding_kind.h"

enum { MAX_THREADS = 1024, MAX_DEVICES = 64 };

typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT } Isa;
typedef enum { CHECK_OFF, CHECK_REPORT, CHECK_ABORT } CheckMode;

/* A bad value is said on stderr, and leaves its field at the default. */
typedef struct {
    Isa isa;
    int devices; /* the visible ones, perhaps 0 */
    CheckMode check;
    bool ignores[FINDING_KINDS];
    bool trace, protect;
} Settings;

const Settings *settings(void);

/* 0, or `status` with a message that names the bad variable. */
int settings_verify(int status, const char *function);

const Target *settings_target(void);
int settings_threads(void);

/* These also cure a bad value of the matching variable. */
void settings_set_target(const Target *target);
void settings_set_threads(int count);

const char *isa_name(Isa isa);
