#include "kernels/conv/pairing.h"

#include "kernels/engine/pairs.h"

static bool holds_bf16(const ConvOperand *operand, Rounding rounding) {
    return rounding ? rounding == ROUND_BF16 || rounding == ROUND_BF16_SATURATING : operand->view->dtype == ACL_BF16;
}

bool can_take_pairs(const Correlation *problem, const Tiling *tiling) {
    return tiling->form == OVER_ROWS && !tiling->reads_weights && tiling->band.size <= MAX_PAIRED_BAND &&
           problem->channels > 0 && tiling->strip_rows > PAIR_COLUMNS / 4 &&
           holds_bf16(&problem->input, problem->roundings.input) &&
           holds_bf16(&problem->weight, problem->roundings.weight) && pair_loops();
}

/* Returns where the band for this distance starts, which it makes if it must; or -1 if there is no room for it. */
static int64_t band_for(Pairing *pairing, const float *band, int32_t distance) {
    int slot = 0;
    while (slot < pairing->distance_count && pairing->distances[slot] != distance) slot++;
    if (slot == MAX_DISTANCES) return -1;
    int64_t start = slot * pairing->band_size, first = max64(-distance, 0);
    if (slot < pairing->distance_count) return start;
    pairing->distances[pairing->distance_count++] = distance;
    pair_loops()->pair_floats(band + first, band + first + distance, pairing->band_size - abs64(distance),
                              pairing->bands + start + first);
    return start;
}

static bool pair_factors(Pairing *pairing, const Multiply *block) {
    for (int64_t k = 0; k < block->term_count / 2; k++) {
        const Term *two = block->terms + 2 * k;
        int64_t start = band_for(pairing, block->left, two[1].left - two[0].left);
        if (start < 0) return false;
        pairing->terms[k] = (Term){(int32_t)start + two->left, (int32_t)(k * block->width)};
    }
    return pair_loops()->pair_terms(block, pairing->weights);
}

/* An odd term goes by itself. Its weights may be tiny too, so they are paired with themselves just to find that out. */
static void add_last_term(Pairing *pairing, Multiply block) {
    const Term last = block.terms[block.term_count - 1];
    block.terms = (Term[]){last, last};
    block.term_count = 2;
    pairing->is_safe &= pair_loops()->pair_terms(&block, pairing->weights);
    block.term_count = 1;
    block.resume = true;
    multiply_loops()->multiply(&block);
}

void pairing_take_band(Pairing *pairing, const float *band) {
    pairing->distance_count = 0;
    pairing->is_safe &= pair_loops()->pair_floats(band, band, pairing->band_size, pairing->bands);
}

void multiply_in_pairs(Pairing *pairing, const Multiply *block) {
    /* The last strip may be too narrow, but then it is so in every part. */
    bool is_whole = block->width == PAIR_COLUMNS || block->width == PAIR_COLUMNS / 2;
    if (!is_whole || !(pairing->is_safe = pairing->is_safe && pair_factors(pairing, block))) {
        multiply_loops()->multiply(block);
        return;
    }
    Multiply paired = *block;
    paired.left = pairing->bands;
    paired.right = pairing->weights;
    paired.terms = pairing->terms;
    paired.term_count /= 2;
    if (block->term_count % 2) paired.bias = NULL;
    pair_loops()->multiply(&paired);
    if (block->term_count % 2) add_last_term(pairing, *block);
}
