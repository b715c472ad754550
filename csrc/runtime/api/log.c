#include "runtime/api/log.h"

#include <string.h>

#include "acl/acl.h"
#include "core/settings.h"
#include "runtime/state/lock.h"
#include "runtime/state/report.h"

static _Thread_local Phrase missed;

void log_note_absence(const char *name) {
    if (!settings()->report) return;
    HOLD_RUNTIME_LOCK;
    report_absence(name);
}

/* torch_npu probes for a newer variant by its name alone, and looks for phase one only of what it means to call. */
static void note_failed_lookup(char *name) {
    char *phase_one = strstr(name, "GetWorkspaceSize");
    if (!phase_one) return;
    *phase_one = '\0';
    log_note_absence(name);
}

void aclAppLog(aclLogLevel logLevel, const char *func, const char *file, uint32_t line, const char *fmt, ...) {
    (void)func, (void)file, (void)line;
    if (logLevel != ACL_WARNING || !fmt) return;
    bool turns_to_aclop = strstr(fmt, "Will call");
    if (!turns_to_aclop && !(settings()->report && strstr(fmt, "dlsym"))) return;
    Phrase logged = {""}, name = {""};
    va_list arguments;
    va_start(arguments, fmt);
    text_vappend(logged.text, sizeof logged.text, fmt, arguments);
    va_end(arguments);
    const char *found = strstr(logged.text, "aclnn");
    if (found) text_append(name.text, sizeof name.text, "%.*s", (int)strcspn(found, " "), found);
    if (turns_to_aclop)
        missed = name;
    else
        note_failed_lookup(name.text);
}

Phrase log_take_missed_operator(void) {
    Phrase name = missed;
    missed.text[0] = '\0';
    return name;
}
