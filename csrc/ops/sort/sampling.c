/* aclnnApplyTopKTopP, which leaves the logits that a language model may sample from. */
#include <math.h>

#include "ops/shared/indices.h"
#include "ops/shared/norms.h"
#include "ops/shared/sorting.h"
#include "ops/shared/statistics.h"
#include "ops/sort.generated.h"

static Source column_of(RowLoop *rows, const Operand *vector) {
    return rows_of_view(rows, with_new_axis(vector->view, 1, 1));
}

/* A k outside the row stands for the whole of it. */
static Source without_small(Call *call, Source rising, Source k, int64_t length) {
    Source counted = COMPUTE(call, FORMULA(maximum), minus(call, of_integer(length), k), of_integer(0));
    Source least =
        elements_at(call, rising, where(call, COMPUTE(call, FORMULA(gt), k, of_integer(0)), counted, of_integer(0)));
    return where(call, COMPUTE(call, FORMULA(lt), rising, least), of_real(-INFINITY), rising);
}

/* The last value always stays, so its sum is left out. */
static Source without_unlikely(Call *call, Source rising, Source p, int64_t length) {
    Source sums = softmax(call, rising = computed(call, rising));
    if (call->status) return NOTHING;
    View last = sliced(*sums.tensor, 1, length - 1, 1);
    add_running_sum(call, sums.tensor, 1, sums.tensor);
    add_fill(call, of_real(NAN), &last);
    return where(call, COMPUTE(call, FORMULA(le), sums, minus(call, of_real(1), p)), of_real(-INFINITY), rising);
}

bool plan_apply_top_k_top_p(Call *call, const ApplyTopKTopPArguments *a) {
    const int64_t length = a->logits->view.shape[1];
    REQUIRE(call, a->p->given || a->k->given, ACLNN_ERR_PARAM_NULLPTR,
            "p is NULL, and so is k; one of them must be given");
    if (is_empty(a->logits)) return true;
    for (RowLoop rows = begin_rows(call, &a->logits->view, 1); next_rows(&rows);) {
        Sorted rising = sorted(call, rows_of(&rows, a->logits), false, length);
        Source values = rising.values, out = rows_of(&rows, a->out);
        if (a->k->given) values = without_small(call, values, column_of(&rows, a->k), length);
        if (a->p->given) values = without_unlikely(call, values, column_of(&rows, a->p), length);
        values = computed(call, as_dtype(call, values, dtype_of(a->out)));
        if (call->status) continue;
        Indexing back = pick_elements(out.tensor, 1, index_into(out.tensor, 1, rising.indices.tensor));
        add_indexing(call, &back, SCATTER_REPLACE, values.tensor);
    }
    return !call->status;
}
