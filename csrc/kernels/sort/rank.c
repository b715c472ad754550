#include "kernels/sort/rank.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* Keeps only the entries whose highest varying digit is that of the one sought, until all that are left are equal. */
static int64_t index_at(SortEntry *entries, int64_t count, int64_t place) {
    for (;;) {
        uint64_t varying = 0, digit = 0;
        for (int64_t i = 0; i < count; i++) varying |= entries[i].key ^ entries->key;
        if (!varying) return entries[place].index;
        int shift = (int)max64(64 - DIGIT_BITS - __builtin_clzll(varying), 0);
        int64_t counts[DIGITS] = {0}, kept = 0;
        for (int64_t i = 0; i < count; i++) counts[entries[i].key >> shift & (DIGITS - 1)]++;
        for (; place >= counts[digit]; digit++) place -= counts[digit];
        for (int64_t i = 0; i < count; i++) {
            entries[kept] = entries[i];
            kept += (entries[i].key >> shift & (DIGITS - 1)) == digit;
        }
        count = kept;
    }
}

void rank_loop(const LineBlock *block) {
    const Rank *rank = block->settings;
    int64_t size = dtype_size(rank->dtype), length = block->length;
    SortEntry *entries = block->scratch;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const char *line = (const char *)block->in[0].data + r * block->in[0].pitch * size;
        int64_t nans = 0, place = rank->place;
        for (int64_t i = 0; i < length; i++) {
            entries[i] = (SortEntry){key_of(line, i, rank->dtype), i};
            nans += entries[i].key == UINT64_MAX;
        }
        if (!dtype_is_floating(rank->dtype)) nans = 0;
        if (rank->nans == NAN_WINS && nans > 0) place = length - nans;
        if (rank->nans == NAN_IS_SKIPPED && nans < length) place = (length - nans - 1) / 2;
        int64_t index = *integers_of(block->out[1], r) = index_at(entries, length, place);
        memmove((char *)block->out[0].data + r * block->out[0].pitch * size, line + index * size, (size_t)size);
    }
}
