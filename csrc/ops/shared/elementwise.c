#include "ops/shared/elementwise.h"

#include "ops/shared/checks.h"
#include "ops/shared/promotion.h"

static bool check_scalar(Call *call, const Scalar *scalar, aclDataType promoted) {
    REQUIRE(call, set_has(CONVERTIBLE_DTYPES, scalar->dtype), INVALID,
            "%s has dtype %s, which this library does not compute", scalar->name, dtype_name(scalar->dtype));
    REQUIRE(call, dtype_is_floating(promoted) || !dtype_is_floating(scalar->dtype), INVALID,
            "%s has dtype %s, which cannot be cast to the tensors' %s; give an integer", scalar->name,
            dtype_name(scalar->dtype), dtype_name(promoted));
    return true;
}

bool check_elementwise(Call *call, const Elementwise *operation, aclDataType *promoted) {
    const ElementwiseInput *first = operation->inputs, *end = first + operation->input_count;
    const Operand *out = operation->out;
    View shape = {.rank = 0};
    *promoted = ACL_DT_UNDEFINED;
    for (const ElementwiseInput *input = first; input < end; input++)
        if (input->tensor && !(check_dtype(call, input->tensor) && check_promotion(call, input->tensor, promoted) &&
                               check_broadcast(call, input->tensor, &shape)))
            return false;
    for (const ElementwiseInput *input = first; input < end; input++)
        if (input->scalar && !check_scalar(call, input->scalar, *promoted)) return false;
    offer_dtype(call, out, *promoted);
    return check_dtype(call, out) && (has_quirk(call, operation->casts_freely) || check_cast(call, *promoted, out)) &&
           check_shape(call, INVALID, out, &shape, "to which the inputs broadcast");
}

/* The vendor's scalars reach BF16 through FLOAT, and so may be rounded twice. */
static Value constant_of(const Scalar *scalar, aclDataType promoted, bool rounded) {
    bool as_float = working_dtype(promoted) == ACL_FLOAT && (!rounded || promoted == ACL_BF16);
    Value value = value_read(scalar->bytes, scalar->dtype, as_float ? ACL_FLOAT : promoted);
    if (rounded) values_narrow(&value, 1, promoted);
    return value;
}

bool map_elementwise(Call *call, const Elementwise *operation, aclDataType promoted) {
    if (is_empty(operation->out)) return true;
    Map map = {.loop = operation->loop,
               .takes = TAKES_REPEATS,
               .dtype = promoted,
               .input_count = operation->input_count,
               .output_count = 1,
               .outputs = {&operation->out->view}};
    for (int i = 0; i < operation->input_count; i++) {
        const ElementwiseInput *input = &operation->inputs[i];
        if (input->scalar)
            map.inputs[i].constant = constant_of(input->scalar, promoted, operation->rounds_scalars);
        else
            map.inputs[i].tensor = &input->tensor->view;
    }
    return call_add_job(call, map_job(&call->planner, &map));
}

bool plan_elementwise(Call *call, const Elementwise *operation) {
    aclDataType promoted;
    return check_elementwise(call, operation, &promoted) && map_elementwise(call, operation, promoted);
}
