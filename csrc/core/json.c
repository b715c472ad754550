#include "core/json.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void json_write_string(FILE *out, const char *text) {
    fputc('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') fputc('\\', out);
        fputc(*text >= ' ' && *text <= '~' ? *text : '?', out);
    }
    fputc('"', out);
}

void json_write_real(FILE *out, double value) {
    if (!isfinite(value)) {
        json_write_string(out, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
        return;
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), own = uselocale(plain);
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, NULL) != value) snprintf(digits, sizeof digits, "%.17g", value);
    uselocale(own);
    if (plain) freelocale(plain);
    /* Without a point, -0 would read as an integer, and lose its sign. */
    fprintf(out, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}
