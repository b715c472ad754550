/* Names, sizes and sets of element types and formats. */
#pragma once

#include <stdbool.h>

#include "acl/acl_base.h"
#include "core/text.h"

/* One bit per aclDataType or aclFormat value. */
typedef uint64_t EnumSet;
enum { ENUM_VALUES = 64 };
#define BIT(value) (UINT64_C(1) << (value))

static inline bool set_has(EnumSet set, int value) {
    return value >= 0 && value < ENUM_VALUES && (set >> value & 1);
}

#define FLOAT_DTYPES (BIT(ACL_FLOAT) | BIT(ACL_FLOAT16) | BIT(ACL_BF16))
#define FLOAT8_DTYPES (BIT(ACL_HIFLOAT8) | BIT(ACL_FLOAT8_E5M2) | BIT(ACL_FLOAT8_E4M3FN))
#define FLOATING_DTYPES (FLOAT_DTYPES | FLOAT8_DTYPES | BIT(ACL_DOUBLE))
#define SIGNED_DTYPES (BIT(ACL_INT8) | BIT(ACL_INT16) | BIT(ACL_INT32) | BIT(ACL_INT64))
#define UNSIGNED_DTYPES (BIT(ACL_UINT8) | BIT(ACL_UINT16) | BIT(ACL_UINT32) | BIT(ACL_UINT64))
#define COMPLEX_DTYPES (BIT(ACL_COMPLEX32) | BIT(ACL_COMPLEX64) | BIT(ACL_COMPLEX128))

static inline bool dtype_is_floating(aclDataType dtype) {
    return set_has(FLOATING_DTYPES, dtype);
}

static inline bool dtype_is_integer(aclDataType dtype) {
    return set_has(SIGNED_DTYPES | UNSIGNED_DTYPES, dtype);
}

static inline bool dtype_is_complex(aclDataType dtype) {
    return set_has(COMPLEX_DTYPES, dtype);
}

/* The dtype of a complex number's two parts. Any other dtype is its own. */
static inline aclDataType part_dtype(aclDataType dtype) {
    return dtype == ACL_COMPLEX64 ? ACL_FLOAT : dtype == ACL_COMPLEX128 ? ACL_DOUBLE : dtype;
}

/* Calls of a microsecond ask for sizes dozens of times, so the table is in sight. */
extern const struct DtypeFacts {
    const char *name;
    int size;
} dtype_facts[ENUM_VALUES];

/* The formats that only name a tensor's axes. The others lay its elements out in blocks. */
#define PUBLIC_FORMATS                                                                                                 \
    (BIT(ACL_FORMAT_ND) | BIT(ACL_FORMAT_NC) | BIT(ACL_FORMAT_NCL) | BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NHWC) |     \
     BIT(ACL_FORMAT_HWCN) | BIT(ACL_FORMAT_NCDHW) | BIT(ACL_FORMAT_NDHWC))

bool dtype_is_known(aclDataType dtype);
bool format_is_known(aclFormat format);

/* Bytes per element; 0 for a type without a size in bytes. */
static inline int64_t dtype_size(aclDataType dtype) {
    return (unsigned)dtype < ENUM_VALUES ? dtype_facts[dtype].size : 0;
}

const char *dtype_name(aclDataType dtype);
const char *format_name(aclFormat format);

/* "FLOAT, FLOAT16 or BF16" */
Phrase dtype_set_text(EnumSet set);
Phrase format_set_text(EnumSet set);
