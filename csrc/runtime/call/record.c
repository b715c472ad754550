#include "runtime/call/record.h"

#include <stdlib.h>

#include "core/require.h"
#include "core/settings.h"
#include "runtime/call/case_line.h"
#include "runtime/state/output_file.h"

/* The file stays well within what a case file may hold. */
enum { MAX_LINES = 20000, MAX_FILE_BYTES = 64 << 20 };

/* So many are kept of the calls that differ only in scalars, seeds and offsets. */
enum { VARIANTS = 3 };

/* A hash table, which the limit on lines keeps from filling up. */
enum { SLOTS = 1 << 15 };
typedef struct {
    uint64_t form, variants[VARIANTS];
    int count;
} Seen;

static OutputFile file = {.variable = "ACLNN_REF_RECORD"};
static Seen *seen;
static int lines;

int record_start(int status, const char *function) {
    if (seen) return 0;
    TRY(output_file_open(&file, settings()->record, status, function));
    seen = calloc(SLOTS, sizeof *seen);
    if (!seen) output_file_close(&file);
    FAIL_UNLESS(seen, status, function, "out of host memory for ACLNN_REF_RECORD");
    fprintf(file.stream, "# The distinct calls of a %srun%s, as libaclnn_ref %s recorded them for `pyaclnn verify`.\n",
            settings()->dry_run ? "dry " : "", rank_text().text, ACLNN_REF_VERSION);
    output_file_flush(&file);
    return 0;
}

/* A value may be why a call is refused, so the status tells calls apart. */
static bool is_new(const CaseDraft *draft, int status) {
    uint64_t form = draft->form + (uint64_t)status, slot = (form ^ form >> 32) % SLOTS;
    while (seen[slot].count > 0 && seen[slot].form != form) slot = (slot + 1) % SLOTS;
    Seen *calls = &seen[slot];
    for (int i = 0; i < calls->count; i++)
        if (calls->variants[i] == draft->whole) return false;
    if (calls->count == VARIANTS) return false;
    calls->form = form;
    calls->variants[calls->count++] = draft->whole;
    return true;
}

static void stop_at_the_limit(void) {
    Phrase notice = {""};
    text_append(notice.text, sizeof notice.text, "reached its limit of %d lines or %d MiB, and lacks the later calls",
                MAX_LINES, MAX_FILE_BYTES >> 20);
    fprintf(stderr, "aclnn_ref: the file of ACLNN_REF_RECORD%s has %s\n", rank_text().text, notice.text);
    fprintf(file.stream, "# This file %s.\n", notice.text);
    lines = MAX_LINES + 1;
}

/* Each line is written at once, so that the file is whole even if the program crashes. */
void record_call(Executor *executor, int status) {
    if (!file.stream || lines > MAX_LINES || !is_new(executor->draft, status)) return;
    if (lines++ == MAX_LINES || ftell(file.stream) >= MAX_FILE_BYTES)
        stop_at_the_limit();
    else
        case_write(file.stream, executor, status);
    output_file_flush(&file);
}

void record_abandon(void) {
    output_file_close(&file);
    free(seen);
    seen = NULL;
    lines = 0;
}
