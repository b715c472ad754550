/* The rules of the Foreach operators: one function over each tensor of some lists. Nothing promotes or broadcasts. */
#pragma once

#include "ops/foreach.generated.h"

enum { MAX_LISTS = 3, LATE = ACLNN_ERR_INNER_TILING_ERROR };

/* The function takes a member of each list, and then the scalar, if one of the three kinds is there. */
typedef struct {
    Formula formula;
    Composition *composition; /* or NULL; it takes the place of the formula */
    const Operands *inputs[MAX_LISTS], *out;
    const Scalar *scalar;
    const Scalars *scalars;
    const Operand *scalar_tensor;
} Foreach;

bool foreach_rules(Call *call, const Foreach *each);

/* `status` is for lists that do not match; the vendor finds that out LATE in some operators. */
bool check_list(Call *call, aclnnStatus status, const Operands *list, const Operands *model);
bool check_lists(Call *call, aclnnStatus status, const Foreach *each);
bool check_member(Call *call, aclnnStatus status, const Operand *member, const Operand *first);
bool check_has_members(Call *call, const Operands *list);
bool check_scalar_dtype(Call *call, const Scalar *scalar, EnumSet dtypes);

/* Applies the function to all the members, with this scalar or NOTHING. */
bool add_members(Call *call, const Foreach *each, Source scalar);

/* A scalar of any dtype, as FLOAT for floating tensors. */
Source any_scalar(Call *call, const Scalar *scalar, aclDataType dtype);
