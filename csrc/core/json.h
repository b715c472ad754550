/* The two kinds of JSON value that printf cannot write by itself. */
#pragma once

#include <stdio.h>

/* A byte that is not printable ASCII becomes a question mark. */
void json_write_string(FILE *out, const char *text);

/* It reads back as the same double, whatever the program's locale. JSON lacks NaN and Inf, so those are strings. */
void json_write_real(FILE *out, double value);
