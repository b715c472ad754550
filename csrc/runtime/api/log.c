#include "runtime/api/log.h"

#include <string.h>

#include "acl/acl.h"

static _Thread_local Phrase missed;

void aclAppLog(aclLogLevel logLevel, const char *func, const char *file, uint32_t line, const char *fmt, ...) {
    (void)func, (void)file, (void)line;
    if (logLevel != ACL_WARNING || !fmt || !strstr(fmt, "Will call")) return;
    Phrase logged = {""};
    va_list arguments;
    va_start(arguments, fmt);
    text_vappend(logged.text, sizeof logged.text, fmt, arguments);
    va_end(arguments);
    const char *name = strstr(logged.text, "aclnn");
    missed.text[0] = '\0';
    if (name) text_append(missed.text, sizeof missed.text, "%.*s", (int)strcspn(name, " "), name);
}

Phrase log_take_missed_operator(void) {
    Phrase name = missed;
    missed.text[0] = '\0';
    return name;
}
