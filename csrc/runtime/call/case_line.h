/* An operator call as a line of a case file, which docs/case-files.md describes. */
#pragma once

#include <stdio.h>

#include "runtime/call/executor.h"

/* Phase one sees the arguments, but neither the tensors' data nor how the call ends. So it makes a draft. */
typedef struct CaseDraft {
    const char *text;      /* with marks, and without its last brace */
    uint64_t form, whole;  /* hashes: without the values by which calls fold, and with them */
    const char *obstacle;  /* why `pyaclnn verify` could not run it, or NULL; */
    bool only_if_accepted; /* it could if the call is refused */
    bool has_blanks;       /* outputs that are to be inferred */
} CaseDraft;

/* It lies in the executor's arena, and is NULL if memory runs out. This needs the lock. */
const CaseDraft *case_draft(Executor *executor, const Passed *passed);

/*
 * Writes the line of a call that phase one refuses with this status, or else of one whose addresses are bound. A call
 * that could not be run again is written as a comment that says why.
 */
void case_write(FILE *out, Executor *executor, int status);
