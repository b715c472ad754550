/* Bounded strings for messages. What does not fit is cut off. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returned by value, so that `list_text(...).text` can be a printf argument. */
typedef struct {
    char text[192];
} Phrase;

/* Appends to the terminated string in `buffer`. */
void text_append(char *buffer, size_t capacity, const char *format, ...) PRINTF_LIKE(3);
void text_vappend(char *buffer, size_t capacity, const char *format, va_list arguments);

/* "[2, 3, 4]"; a list that does not fit ends in "...]". */
Phrase list_text(const int64_t *values, int64_t count);
