/* The loops that cast.h declares. The compiler turns their blocks of a fixed size into short vector code. */
#include "kernels/engine/cast.h"

#include "kernels/engine/integers.simd.h"
#include "kernels/engine/lookahead.h"

enum { BLOCK = 64 };

/* An output lies apart from its input, or else exactly on it. */
#ifdef __clang__
#define INDEPENDENT_TURNS
#else
#define INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

KERNEL_INLINE bool fit_32_bits(const float *values) {
    Bits fit = ~(Bits){0};
    UNROLL
    for (int x = 0; x < BLOCK; x += LANES) fit &= (Bits)((Vec)((Bits)vec_load(values + x) & INT32_MAX) < 0x1p31F);
    return !bits_any(~fit);
}

static __attribute__((noinline, cold)) void truncate_block(char *to, aclDataType target, const float *values) {
    for (int x = 0; x < BLOCK; x++) wide_write(to, x, target, truncated(values[x], target));
}

KERNEL_INLINE void cast_element(char *to, aclDataType target, const char *from, aclDataType source, int x) {
    const float *floats = (const float *)from;
    if (source == ACL_DOUBLE)
        ((float *)to)[x] = (float)((const double *)from)[x];
    else if (target == ACL_DOUBLE)
        ((double *)to)[x] = floats[x];
    else if (source == ACL_FLOAT)
        wide_write(to, x, target, target == ACL_BOOL ? floats[x] != 0 : (int32_t)floats[x]);
    else if (target != ACL_FLOAT)
        wide_write(to, x, target, wide_read(from, x, source));
    else
        ((float *)to)[x] =
            source == ACL_INT64 ? (float)wide_read(from, x, source) : (float)(int32_t)wide_read(from, x, source);
}

KERNEL_INLINE void prefetch_block(const char *block, aclDataType dtype) {
    for (int64_t byte = 0; byte < BLOCK * element_size(dtype); byte += CACHE_LINE)
        prefetch_byte(block, BYTES_AHEAD + byte);
}

KERNEL_INLINE void cast_blocks(char *to, aclDataType target, const char *from, aclDataType source, int64_t blocks) {
    const bool truncates = source == ACL_FLOAT && target != ACL_BOOL && target != ACL_DOUBLE;
    for (; blocks > 0; blocks--, to += BLOCK * element_size(target), from += BLOCK * element_size(source)) {
        prefetch_block(from, source);
        prefetch_block(to, target);
        if (truncates && !fit_32_bits((const float *)from)) {
            truncate_block(to, target, (const float *)from);
            continue;
        }
        INDEPENDENT_TURNS
        for (int x = 0; x < BLOCK; x++) cast_element(to, target, from, source, x);
    }
}

/* INT8 stands for UINT8 too, since both keep the lowest byte. */
KERNEL_INLINE void cast_from(char *to, aclDataType target, const char *from, aclDataType source, int64_t blocks) {
    if (target == ACL_BOOL && source != ACL_BOOL)
        cast_blocks(to, ACL_BOOL, from, source, blocks);
    else if (target == ACL_INT16 && source != ACL_INT16)
        cast_blocks(to, ACL_INT16, from, source, blocks);
    else if (target == ACL_INT32 && source != ACL_INT32)
        cast_blocks(to, ACL_INT32, from, source, blocks);
    else if (target == ACL_INT64 && source != ACL_INT64)
        cast_blocks(to, ACL_INT64, from, source, blocks);
    else if (target == ACL_FLOAT && source != ACL_FLOAT)
        cast_blocks(to, ACL_FLOAT, from, source, blocks);
    else if (target == ACL_DOUBLE && source == ACL_FLOAT)
        cast_blocks(to, ACL_DOUBLE, from, source, blocks);
    else
        cast_blocks(to, ACL_INT8, from, source, blocks);
}

static __attribute__((noinline)) void cast_any(char *to, aclDataType target, const char *from, aclDataType source,
                                               int64_t blocks) {
    switch (source) {
    case ACL_BOOL: cast_from(to, target, from, ACL_BOOL, blocks); break;
    case ACL_INT8: cast_from(to, target, from, ACL_INT8, blocks); break;
    case ACL_UINT8: cast_from(to, target, from, ACL_UINT8, blocks); break;
    case ACL_INT16: cast_from(to, target, from, ACL_INT16, blocks); break;
    case ACL_INT32: cast_from(to, target, from, ACL_INT32, blocks); break;
    case ACL_INT64: cast_from(to, target, from, ACL_INT64, blocks); break;
    case ACL_FLOAT: cast_from(to, target, from, ACL_FLOAT, blocks); break;
    default: cast_blocks(to, ACL_FLOAT, from, ACL_DOUBLE, blocks);
    }
}

void PER_ISA(cast_run)(void *to, aclDataType target, const void *from, aclDataType source, int64_t count) {
    int64_t rest = count % BLOCK, whole = count - rest;
    cast_any(to, target, from, source, whole / BLOCK);
    if (rest == 0) return;
    _Alignas(CACHE_LINE) char last[BLOCK * sizeof(int64_t)] = {0}, results[sizeof last];
    memcpy(last, (const char *)from + whole * element_size(source), (size_t)(rest * element_size(source)));
    cast_any(results, target, last, source, 1);
    memcpy((char *)to + whole * element_size(target), results, (size_t)(rest * element_size(target)));
}
