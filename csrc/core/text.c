#include "core/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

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

static const char UNITS[] = "KMGT";

Phrase size_text(uint64_t bytes) {
    Phrase size = {""};
    int unit = -1;
    double count = (double)bytes;
    for (; count >= 1024 && UNITS[unit + 1]; unit++) count /= 1024;
    if (unit < 0)
        text_append(size.text, sizeof size.text, "%" PRIu64 " bytes", bytes);
    else
        text_append(size.text, sizeof size.text, "%.1f %ciB", count, UNITS[unit]);
    return size;
}

/* strtod would take its decimal point from the program's locale. */
double size_from_text(const char *text) {
    double digits = 0, divisor = 1;
    text += strspn(text, " ");
    if (!isdigit((unsigned char)*text)) return -1;
    for (; isdigit((unsigned char)*text); text++) digits = digits * 10 + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++) {
            digits = digits * 10 + (*text - '0');
            divisor *= 10;
        }
    text += strspn(text, " ");
    const char *unit = *text ? strchr(UNITS, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        digits *= (double)(UINT64_C(1024) << 10 * (unit - UNITS));
        text += 1 + !strncasecmp(text + 1, "i", 1);
    }
    text += !strncasecmp(text, "b", 1);
    return text[strspn(text, " ")] ? -1 : digits / divisor;
}
