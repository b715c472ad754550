/* Single elements of the integer dtypes and BOOL, as INT64. The compiler makes vector loops of these. */
#pragma once

#include <math.h>

#include "kernels/simd/simd.h"

/* Eight bytes are moved as they are, whether they are a DOUBLE, an INT64 or a UINT64. */
KERNEL_INLINE int64_t wide_read(const char *array, int64_t index, aclDataType dtype) {
    int64_t bits;
    switch (dtype) {
    case ACL_BOOL: return array[index] != 0;
    case ACL_INT8: return ((const int8_t *)array)[index];
    case ACL_UINT8: return ((const uint8_t *)array)[index];
    case ACL_INT16: return ((const int16_t *)array)[index];
    case ACL_UINT16: return ((const uint16_t *)array)[index];
    case ACL_INT32: return ((const int32_t *)array)[index];
    case ACL_UINT32: return ((const uint32_t *)array)[index];
    default: memcpy(&bits, array + index * 8, sizeof bits); return bits;
    }
}

KERNEL_INLINE void wide_write(char *array, int64_t index, aclDataType dtype, int64_t value) {
    switch (dtype) {
    case ACL_BOOL: ((uint8_t *)array)[index] = value != 0; break;
    case ACL_INT8:
    case ACL_UINT8: ((uint8_t *)array)[index] = (uint8_t)value; break;
    case ACL_INT16:
    case ACL_UINT16: ((uint16_t *)array)[index] = (uint16_t)value; break;
    case ACL_INT32:
    case ACL_UINT32: ((uint32_t *)array)[index] = (uint32_t)value; break;
    default: memcpy(array + index * 8, &value, sizeof value);
    }
}

KERNEL_INLINE int64_t truncated(double value, aclDataType to) {
    if (to == ACL_BOOL) return value != 0;
    if (to == ACL_UINT64 && value >= 0x1p63) return (int64_t)(value >= 0x1p64 ? UINT64_MAX : (uint64_t)value);
    int64_t whole = fabs(value) < 0x1p63 ? (int64_t)value : value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0;
    return to == ACL_INT32 ? clamp64(whole, INT32_MIN, INT32_MAX) : whole;
}
