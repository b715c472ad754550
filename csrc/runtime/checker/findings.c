#include "runtime/checker/findings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DISTINCT = 1024, LINE_CAPACITY = 768 };

static uint64_t counts[FINDING_KINDS], fingerprints[MAX_DISTINCT];
static int distinct;

/* FNV-1a, without the numbers that start a word: addresses and sizes change with each turn of a loop. */
static uint64_t fingerprint(const char *line) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    bool in_word = false, in_number = false;
    for (const unsigned char *c = (const unsigned char *)line; *c; c++) {
        in_number = isalnum(*c) && (in_word ? in_number : isdigit(*c));
        in_word = isalnum(*c);
        if (!in_number) hash = (hash ^ *c) * UINT64_C(0x100000001B3);
    }
    return hash;
}

static bool is_new(const char *line) {
    uint64_t print = fingerprint(line);
    for (int i = 0; i < distinct; i++)
        if (fingerprints[i] == print) return false;
    if (distinct == MAX_DISTINCT) return false;
    fingerprints[distinct++] = print;
    return true;
}

void report_finding(FindingKind kind, const char *function, const char *format, ...) {
    if (!checking() || settings()->ignores[kind]) return;
    char line[LINE_CAPACITY] = "";
    text_append(line, sizeof line, "aclnn_ref: %s: %s: ", finding_name(kind), function);
    va_list arguments;
    va_start(arguments, format);
    text_vappend(line, sizeof line, format, arguments);
    va_end(arguments);
    counts[kind]++;
    if (is_new(line)) fprintf(stderr, "%s\n", line);
    if (settings()->check == CHECK_ABORT) abort();
}

int fail_with_finding(int status, FindingKind kind, const char *function, const char *format, ...) {
    char text[LINE_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    text_vappend(text, sizeof text, format, arguments);
    va_end(arguments);
    report_finding(kind, function, "%s", text);
    return fail(status, function, "%s", text);
}

void report_refusal(int status) {
    if (checking()) fprintf(stderr, "aclnn_ref: refused with %d: %s\n", status, error_peek_message());
}

uint64_t finding_count(void) {
    uint64_t total = 0;
    for (int kind = 0; kind < FINDING_KINDS; kind++) total += counts[kind];
    return total;
}

void report_summary(void) {
    uint64_t total = finding_count();
    if (total == 0) return;
    char kinds[LINE_CAPACITY] = "";
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        if (counts[kind])
            text_append(kinds, sizeof kinds, "%s%" PRIu64 " %s", kinds[0] ? ", " : "", counts[kind],
                        finding_name((FindingKind)kind));
    fprintf(stderr, "aclnn_ref: %" PRIu64 " finding%s in summary, %d shown (%s)\n", total, total == 1 ? "" : "s",
            distinct, kinds);
}
