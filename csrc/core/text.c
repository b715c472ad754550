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
    enum { ROOM_FOR_ONE = sizeof ", -9223372036854775808, ...]" };
    Phrase list = {"["};
    int64_t i = 0;
    for (; i < count && strlen(list.text) + ROOM_FOR_ONE <= sizeof list.text; i++)
        text_append(list.text, sizeof list.text, "%s%" PRId64, i ? ", " : "", values[i]);
    text_append(list.text, sizeof list.text, "%s]", i < count ? ", ..." : "");
    return list;
}
