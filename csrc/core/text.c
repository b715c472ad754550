#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void text_vappend(char *buffer, size_t capacity, const char *format, va_list arguments) {
    size_t used = strlen(buffer);
    vsnprintf(buffer + used, capacity - used, format, arguments);
}

void text_append(char *buffer, size_t capacity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vappend(buffer, capacity, format, arguments);
    va_end(arguments);
}

Phrase list_text(const int64_t *values, int64_t count) {
    Phrase list = {"["};
    for (int64_t i = 0; i < count; i++)
        text_append(list.text, sizeof list.text, "%s%" PRId64, i ? ", " : "", values[i]);
    text_append(list.text, sizeof list.text, "]");
    return list;
}
