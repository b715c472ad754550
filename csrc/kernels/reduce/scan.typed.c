/* Running sums along a line. */
#include "kernels/reduce/scan.h"

#include "kernels/simd/numbers.h"

KERNEL_INLINE void sum_lines(const LineBlock *block, int64_t first, int lines) {
    Total totals[SCANNED_LINES] = {0};
    const Number *x = numbers_row(block->in[0], first);
    Number *sums = numbers_row(block->out[0], first);
    for (int64_t i = 0, length = block->length, from = block->in->pitch, to = block->out->pitch; i < length; i++) {
        UNROLL
        for (int r = 0; r < lines; r++) sums[r * to + i] = (Number)(totals[r] += x[r * from + i]);
    }
}

void PER_NUMBER(cumsum_loop)(const LineBlock *block) {
    int64_t r = 0;
    for (; r + SCANNED_LINES <= block->lines.count; r += SCANNED_LINES) sum_lines(block, r, SCANNED_LINES);
    for (; r < block->lines.count; r++) sum_lines(block, r, 1);
}
