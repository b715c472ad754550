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

/* "512 bytes", "1.5 MiB" or "64.0 GiB" */
Phrase size_text(uint64_t bytes);

/* The bytes of "4096", "64G", "64 GB" or "1.5gib", in which each unit is a power of 1024; or -1. */
double size_from_text(const char *text);

/* FNV-1a. Start from EMPTY_HASH. */
#define EMPTY_HASH UINT64_C(0xCBF29CE484222325)
static inline uint64_t hash_add(uint64_t hash, char byte) {
    return (hash ^ (unsigned char)byte) * UINT64_C(0x100000001B3);
}
