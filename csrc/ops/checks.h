/* Checks that several operators share. Each returns false once it has refused the call. */
#pragma once

#include "runtime/call.h"

enum { INVALID = ACLNN_ERR_PARAM_INVALID };

/* `dtypes` is the product's set. */
bool check_dtype(Call *call, const Operand *tensor, EnumSet dtypes);
bool check_exact_dtype(Call *call, const Operand *tensor, aclDataType dtype);
bool check_same_dtype(Call *call, const Operand *tensor, const Operand *model);

bool check_format(Call *call, const Operand *tensor, EnumSet formats);
bool check_same_format(Call *call, const Operand *tensor, const Operand *model);

bool check_rank(Call *call, aclnnStatus status, const Operand *tensor, int lowest, int highest);

/* `rule` says where the expected shape comes from. */
bool check_shape(Call *call, aclnnStatus status, const Operand *tensor, const View *expected, const char *rule);
bool check_same_shape(Call *call, aclnnStatus status, const Operand *tensor, const Operand *model);

bool check_contiguous(Call *call, const Operand *tensor);

bool check_length(Call *call, const Ints *array, int64_t length);

/* For an array whose length has been checked. */
bool check_at_least(Call *call, aclnnStatus status, const Ints *array, int64_t lowest);

static inline bool is_empty(const Operand *tensor) {
    return tensor->handle && view_count(&tensor->view) == 0;
}

Phrase ints_text(const Ints *array);
