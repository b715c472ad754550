/* How a loss is reduced. */
#pragma once

#include "ops/loss.generated.h"

enum { NO_REDUCTION, MEAN, SUM };

static inline bool check_reduction(Call *call, int64_t reduction) {
    REQUIRE(call, reduction >= NO_REDUCTION && reduction <= SUM, INVALID,
            "reduction is %" PRId64 "; it must be 0 (none), 1 (mean) or 2 (sum)", reduction);
    return true;
}

static inline bool check_single(Call *call, const Operand *tensor) {
    if (!offer_shape(call, tensor, NO_AXES)) return false;
    REQUIRE(call, tensor->view.rank <= 1 && view_count(&tensor->view) == 1, INVALID,
            "%s has shape %s; it must be [] or [1]", tensor->name, shape_text(&tensor->view).text);
    return true;
}
