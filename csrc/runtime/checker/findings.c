#include "runtime/checker/findings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DISTINCT = 1024, LINE_CAPACITY = 768 };

static uint64_t counts[FINDING_KINDS], fingerprints[MAX_DISTINCT];
static int distinct;
static void (*before_abort)(void);

/* It leaves out numbers and their signs: addresses, sizes and values change with each turn of a loop. */
static uint64_t fingerprint(const char *line) {
    uint64_t hash = EMPTY_HASH;
    bool in_word = false, in_number = false;
    for (const unsigned char *c = (const unsigned char *)line; *c; c++) {
        in_number = isalnum(*c) && (in_word ? in_number : isdigit(*c));
        in_word = isalnum(*c);
        if (!in_number && !strchr("+-.", *c)) hash = hash_add(hash, (char)*c);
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
    CheckMode mode = kind == NON_FINITE ? settings()->find_nan : settings()->check;
    if (mode == CHECK_OFF || settings()->ignores[kind]) return;
    char line[LINE_CAPACITY] = "";
    text_append(line, sizeof line, "aclnn_ref: %s: %s: ", finding_name(kind), function);
    va_list arguments;
    va_start(arguments, format);
    text_vappend(line, sizeof line, format, arguments);
    va_end(arguments);
    counts[kind]++;
    if (is_new(line)) fprintf(stderr, "%s\n", line);
    if (mode != CHECK_ABORT && settings()->check != CHECK_ABORT) return;
    if (before_abort) before_abort();
    abort();
}

void findings_call_before_abort(void (*function)(void)) {
    before_abort = function;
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

uint64_t finding_count_of(FindingKind kind) {
    return counts[kind];
}

uint64_t finding_count(void) {
    uint64_t total = 0;
    for (int kind = 0; kind < FINDING_KINDS; kind++) total += counts[kind];
    return total;
}

Phrase findings_text(void) {
    Phrase kinds = {""};
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        if (counts[kind])
            text_append(kinds.text, sizeof kinds.text, "%s%" PRIu64 " %s", kinds.text[0] ? ", " : "", counts[kind],
                        finding_name((FindingKind)kind));
    return kinds;
}

void report_summary(void) {
    uint64_t total = finding_count();
    if (total == 0) return;
    fprintf(stderr, "aclnn_ref: %" PRIu64 " finding%s in summary, %d shown (%s)\n", total, total == 1 ? "" : "s",
            distinct, findings_text().text);
}
