/*
 * The multiply engine's integer tile: products of INT8 matrices, summed in INT32, where they wrap. Such sums are exact
 * in any order, so each instruction set packs as many terms into a word as its best instruction takes.
 */
#pragma once

#include "core/view.h"
#include "kernels/simd/isa.h"

/* A panel's columns are padded to a multiple of this. */
enum { BYTE_PANEL_UNIT = 64 };

/* The factors have been packed for so many terms. Whole units of columns are written. */
typedef struct {
    Rows left, sums;
    const void *panel;
    int64_t rows, terms, columns;
    bool resume; /* the sums go on from what they hold */
} ByteProduct;

/* A packed row takes a word for its terms, and one more. A panel takes a word for the terms of each padded column. */
typedef struct {
    bool (*is_supported)(void);
    int terms_per_word;
    void (*pack_left)(Rectangle part, Rows words);
    void (*pack_panel)(Rectangle part, void *panel);
    void (*multiply)(const ByteProduct *product);
} ByteLoops;

extern const ByteLoops EACH_ISA(byte_loops);

/* A CPU that lacks the dot product of its instruction set takes the loops of the one before. */
static inline const ByteLoops *byte_loops(void) {
    static const ByteLoops *const all[ISA_COUNT] = ISA_TABLE(byte_loops);
    int isa = (int)settings()->isa;
    while (!all[isa] || !all[isa]->is_supported()) isa--;
    return all[isa];
}
