/* Names, sizes and sets of element types and formats. */
#pragma once

#include <stdbool.h>

#include "acl/acl_base.h"
#include "core/text.h"

/* One bit per aclDataType or aclFormat value. */
typedef uint64_t EnumSet;
#define BIT(value) (UINT64_C(1) << (value))

static inline bool set_has(EnumSet set, int value) {
    return value >= 0 && value < 64 && (set >> value & 1);
}

bool dtype_is_known(aclDataType dtype);
bool format_is_known(aclFormat format);

/* Bytes per element; 0 for a type without a size in bytes. */
int64_t dtype_size(aclDataType dtype);

const char *dtype_name(aclDataType dtype);
const char *format_name(aclFormat format);

/* "FLOAT, FLOAT16 or BF16" */
Phrase dtype_set_text(EnumSet set);
Phrase format_set_text(EnumSet set);
