#include "runtime/state/report.h"

#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/json.h"
#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/budget.h"
#include "runtime/state/output_file.h"

/* The first is more than the operators and collectives that exist. */
enum { MAX_OPERATORS = 2048, MAX_ABSENT = 256 };

typedef struct {
    const char *name;
    uint64_t calls, refused;
    int64_t nanoseconds;
    char *first_refusal;
} Tally;

static OutputFile file = {.variable = "ACLNN_REF_REPORT"};
static bool is_started, is_written;

/* Both are in the order of their names. */
static Tally tallies[MAX_OPERATORS];
static char *absent[MAX_ABSENT];
static size_t tally_count, absent_count;

/* For an array whose members begin with a name. */
static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static Tally *tally_of(const char *name) {
    Tally *known = bsearch(&name, tallies, tally_count, sizeof *tallies, compare_names);
    if (known || tally_count == MAX_OPERATORS) return known;
    size_t place = tally_count++;
    for (; place > 0 && strcmp(tallies[place - 1].name, name) > 0; place--) tallies[place] = tallies[place - 1];
    tallies[place] = (Tally){.name = name};
    return &tallies[place];
}

void report_call(const char *name, int status, int64_t nanoseconds) {
    Tally *tally = is_started ? tally_of(name) : NULL;
    if (!tally) return;
    tally->calls++;
    tally->refused += status != 0;
    tally->nanoseconds += nanoseconds;
    if (status && !tally->first_refusal && error_peek_message()) tally->first_refusal = strdup(error_peek_message());
}

void report_absence(const char *name) {
    if (absent_count == MAX_ABSENT || bsearch(&name, absent, absent_count, sizeof *absent, compare_names)) return;
    if ((absent[absent_count] = strdup(name))) qsort(absent, ++absent_count, sizeof *absent, compare_names);
}

static void write_operators(FILE *out) {
    for (const Tally *tally = tallies; tally < tallies + tally_count; tally++) {
        fprintf(out, "%s\n    \"%s\": {\"calls\": %" PRIu64 ", \"refused\": %" PRIu64 ", \"seconds\": ",
                tally > tallies ? "," : "", tally->name, tally->calls, tally->refused);
        json_write_real(out, (double)tally->nanoseconds / SECOND);
        if (tally->first_refusal) {
            fputs(", \"first_refusal\": ", out);
            json_write_string(out, tally->first_refusal);
        }
        fputc('}', out);
    }
}

static void write_json(FILE *out) {
    fprintf(out, "{\n  \"library\": \"%s\",\n  \"product\": \"%s\",\n  \"dry_run\": %s,\n  \"operators\": {",
            ACLNN_REF_VERSION, settings_target()->name, settings()->dry_run ? "true" : "false");
    write_operators(out);
    fputs("\n  },\n  \"absent\": [", out);
    for (size_t i = 0; i < absent_count; i++) {
        fputs(i ? ", " : "", out);
        json_write_string(out, absent[i]);
    }
    fputs("],\n  \"findings\": {", out);
    int written = 0;
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++)
        if (finding_count_of(kind))
            fprintf(out, "%s\"%s\": %" PRIu64, written++ ? ", " : "", finding_name(kind), finding_count_of(kind));
    fprintf(out, "},\n  \"peak_memory\": %" PRIu64 ",\n  \"device_memory\": %" PRIu64 "\n}\n", memory_peak(),
            memory_total(0));
}

static int compare_times(const void *a, const void *b) {
    int64_t first = ((const Tally *)a)->nanoseconds, second = ((const Tally *)b)->nanoseconds;
    return first != second ? (first < second) - (first > second) : compare_names(a, b);
}

static void write_table(FILE *out) {
    qsort(tallies, tally_count, sizeof *tallies, compare_times);
    fprintf(out, "aclnn_ref: report of this %srun as %s%s\n  %-44s %10s %8s %10s\n", settings()->dry_run ? "dry " : "",
            settings_target()->name, rank_text().text, "operator", "calls", "refused", "seconds");
    for (const Tally *tally = tallies; tally < tallies + tally_count; tally++)
        fprintf(out, "  %-44s %10" PRIu64 " %8" PRIu64 " %10.4f\n", tally->name, tally->calls, tally->refused,
                (double)tally->nanoseconds / SECOND);
    for (const Tally *tally = tallies; tally < tallies + tally_count; tally++)
        if (tally->first_refusal) fprintf(out, "  refused: %s\n", tally->first_refusal);
    fprintf(out, "  absent: %s", absent_count ? "" : "none");
    for (size_t i = 0; i < absent_count; i++) fprintf(out, "%s%s", i ? ", " : "", absent[i]);
    bool has_looked = checking() || settings()->find_nan;
    fprintf(out, "\n  findings: %s\n  peak memory: %s of %s\n",
            finding_count() ? findings_text().text
            : has_looked    ? "none"
                            : "not looked for",
            size_text(memory_peak()).text, size_text(memory_total(0)).text);
}

/* In one piece, so that the tables of several ranks do not mingle. */
static void print_table(void) {
    char *text = NULL;
    size_t length;
    FILE *table = open_memstream(&text, &length);
    if (!table) return;
    write_table(table);
    if (fclose(table) == 0) fputs(text, stderr);
    free(text);
}

int report_start(int status, const char *function) {
    /* A thread may still call us during the exit, and must not empty the file. */
    if (is_started || is_written) return 0;
    if (strcmp(settings()->report, "-") != 0) TRY(output_file_open(&file, settings()->report, status, function));
    findings_call_before_abort(report_write);
    is_started = true;
    return 0;
}

void report_write(void) {
    if (!is_started) return;
    if (file.stream) {
        write_json(file.stream);
        output_file_flush(&file);
    } else {
        print_table();
    }
    report_abandon();
    is_written = true;
}

void report_abandon(void) {
    output_file_close(&file);
    while (tally_count > 0) free(tallies[--tally_count].first_refusal);
    while (absent_count > 0) free(absent[--absent_count]);
    is_started = is_written = false;
}
