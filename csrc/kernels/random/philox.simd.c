/* Philox4x32-10, with a counter in each lane. */
#include "kernels/random/philox.h"

#include "kernels/simd/simd.h"

/* Each lane is a block of its own, and each of its words the low half of 64 bits, where products need no shuffle. */
KERNEL_INLINE void philox_round(Longs *words, uint32_t key_low, uint32_t key_high) {
    Longs first = longs_multiply_halves(words[0], (Longs){0} + 0xD2511F53U);
    Longs second = longs_multiply_halves(words[2], (Longs){0} + 0xCD9E8D57U);
    words[0] = second >> 32 ^ words[1] ^ key_low;
    words[2] = first >> 32 ^ words[3] ^ key_high;
    words[1] = second;
    words[3] = first;
}

void PER_ISA(philox_words)(Philox stream, uint64_t first, int64_t count, uint32_t *words) {
    enum { ROUNDS = 10, FEWER_ROUNDS = 7 };
    Longs blocks;
    for (int lane = 0; lane < WIDE_LANES; lane++) blocks[lane] = first / 4 + (uint64_t)lane;
    for (int64_t done = 0; done < count; done += 4 * WIDE_LANES, blocks += WIDE_LANES) {
        Longs state[4] = {blocks, blocks >> 32, (Longs){0} + stream.offset, (Longs){0} + (stream.offset >> 32)};
        UNROLL
        for (uint32_t round = 0; round < ROUNDS; round++)
            if (round < FEWER_ROUNDS || !stream.has_7_rounds)
                philox_round(state, (uint32_t)stream.seed + round * 0x9E3779B9U,
                             (uint32_t)(stream.seed >> 32) + round * 0xBB67AE85U);
        Longs low = (state[0] & UINT32_MAX) | state[1] << 32, high = (state[2] & UINT32_MAX) | state[3] << 32;
        UNROLL
        for (int lane = 0; lane < WIDE_LANES; lane++)
            memcpy(words + done + 4 * lane, (uint64_t[]){low[lane], high[lane]}, 2 * sizeof(uint64_t));
    }
}
