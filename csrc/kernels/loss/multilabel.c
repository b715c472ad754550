#include "kernels/loss/multilabel.h"

static double margin_loss(const double *scores, const int64_t *labels, double *mask, int64_t classes) {
    int64_t count = 0;
    for (int64_t i = 0; i < classes; i++) mask[i] = 0;
    for (; count < classes && labels[count] >= 0 && labels[count] < classes; count++) mask[labels[count]] = 1;
    double sum = 0;
    for (const int64_t *label = labels; label < labels + count; label++) {
        double margin = 1 - scores[clamp64(*label, 0, classes - 1)];
        for (int64_t other = 0; other < classes; other++)
            if (mask[other] == 0 && margin + scores[other] > 0) sum += margin + scores[other];
    }
    return sum / (double)classes;
}

void multilabel_margin_loop(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++)
        *doubles_of(block->out[0], r) = margin_loss(doubles_of(block->in[0], r), integers_of(block->in[1], r),
                                                    doubles_of(block->out[1], r), block->length);
}
