/* Vector types of LANES lanes. The compiler's vector extension gives them + - * /, shifts and comparisons. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/*
 * Kernels pass constants through KERNEL_INLINE functions and UNROLL the loops that those bound, which keeps arrays of
 * vectors in registers. That is most of the build's time. Under a sanitizer it would take many minutes, and the
 * portable kernels spend their time in libm anyway, so there the functions stay as written.
 */
#if defined(COMPILES_QUICKLY) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                      \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || !defined(__OPTIMIZE__)
#define KERNEL_INLINE static __attribute__((unused))
#define UNROLL
#elif defined(__clang__)
#define KERNEL_INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define KERNEL_INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

typedef float Vec __attribute__((vector_size(LANES * 4)));
typedef uint32_t Bits __attribute__((vector_size(LANES * 4)));
typedef uint16_t Halves __attribute__((vector_size(LANES * 2)));

enum { QUADS = LANES / 4 };
typedef uint64_t HalfQuads __attribute__((vector_size(LANES * 2)));

/* Values of 8 bytes fill half as many lanes. Longs are integers, or the bits of doubles. */
enum { WIDE_LANES = LANES / 2 };
typedef double Doubles __attribute__((vector_size(LANES * 4)));
typedef uint64_t Longs __attribute__((vector_size(LANES * 4)));
typedef float HalfVec __attribute__((vector_size(LANES * 2)));

/* A short memcpy of an even size below 32 that stays inline, for instruction sets without masked moves. */
KERNEL_INLINE void copy_short(void *target, const void *source, int64_t bytes) {
    int64_t done = 0;
    UNROLL
    for (int piece = 16; piece >= 2; piece /= 2) {
        if (piece >= LANES * 4 || !(bytes & piece)) continue;
        memcpy((char *)target + done, (const char *)source + done, (size_t)piece);
        done += piece;
    }
}

KERNEL_INLINE Vec vec_load(const float *source) {
    Vec value;
    memcpy(&value, source, sizeof value);
    return value;
}

KERNEL_INLINE void vec_store(float *target, Vec value) {
    memcpy(target, &value, sizeof value);
}

KERNEL_INLINE void vecs_load(Vec *values, int count, const float *source) {
    UNROLL
    for (int v = 0; v < count; v++) values[v] = vec_load(source + v * LANES);
}
