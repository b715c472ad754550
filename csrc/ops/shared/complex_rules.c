/* How an elementwise operator with a complex input promotes, checks and runs. */
#include "ops/shared/complex_functions.h"

enum { MAX_COMPLEX_INPUTS = 3 };

/* A scalar in the third place is alpha, which scales the others and has no say in their dtype. */
bool has_complex_input(const Elementwise *e) {
    for (int i = 0; i < e->input_count; i++) {
        const ElementwiseInput *input = &e->inputs[i];
        if (input->tensor ? dtype_is_complex(dtype_of(input->tensor)) : i < 2 && dtype_is_complex(input->scalar->dtype))
            return true;
    }
    return false;
}

/* A scalar makes the tensors complex, but never wider. */
static bool check_complex_inputs(Call *call, Elementwise *e, View *inputs) {
    e->dtype = call_dtype(call, ACL_COMPLEX64);
    for (int i = 0; i < e->input_count; i++) {
        const Operand *tensor = e->inputs[i].tensor;
        if (!tensor) continue;
        if (!check_dtype(call, tensor) || !check_promotion(call, tensor, &e->dtype) ||
            !check_broadcast(call, tensor, &e->shape))
            return false;
        inputs[i] = tensor->view;
    }
    for (int i = 0; i < e->input_count; i++) {
        const Scalar *scalar = e->inputs[i].scalar;
        if (!scalar) continue;
        bool is_complex = dtype_is_complex(scalar->dtype);
        if (!scalar_element(call, scalar, is_complex ? e->dtype : part_dtype(e->dtype), &inputs[i])) return false;
    }
    return true;
}

static bool check_complex_result(Call *call, const Elementwise *e, const ComplexFunction *function) {
    aclDataType usual = function->gives == GIVES_TRUTH  ? ACL_BOOL
                        : function->gives == GIVES_REAL ? part_dtype(e->dtype)
                                                        : e->dtype;
    if (!check_result_dtype(call, e->out, usual)) return false;
    REQUIRE(call, function->gives != GIVES_REAL || dtype_of(e->out) == usual, INVALID,
            "%s has dtype %s; it must have that of the input's parts, %s", e->out->name, dtype_name(dtype_of(e->out)),
            dtype_name(usual));
    return check_cast(call, usual, e->out) &&
           check_shape(call, INVALID, e->out, &e->shape, "to which the inputs broadcast");
}

/* The parts become dense, which spares each later step its own gathering of them. */
static Source dense_part(Call *call, Source part, aclDataType dtype) {
    if (call->status) return NOTHING;
    if (!part.given) return kept(call, constant_view(call, of_real(0), dtype));
    Source dense = new_tensor(call, part.tensor, dtype);
    store(call, part, dense);
    return dense;
}

static Complex parts_of_input(RowLoop *loop, View input, aclDataType dtype) {
    Call *call = loop->call;
    Source block = elements_of(loop, of(&input));
    Complex parts = block.given ? parts_of(call, block.tensor) : (Complex){NOTHING, NOTHING};
    Source re = dense_part(call, parts.re, dtype);
    return (Complex){re, dense_part(call, parts.im, dtype)};
}

bool complex_rules(Call *call, Elementwise *e, const ComplexFunction *function) {
    View inputs[MAX_COMPLEX_INPUTS];
    assert(e->input_count <= MAX_COMPLEX_INPUTS);
    if (!check_complex_inputs(call, e, inputs) || !check_complex_result(call, e, function)) return false;
    if (is_empty(e->out)) return true;
    aclDataType dtype = function->is_simple ? part_dtype(e->dtype) : ACL_DOUBLE;
    for (RowLoop loop = begin_elements(call, &e->shape); next_rows(&loop);) {
        Complex x[MAX_COMPLEX_INPUTS];
        for (int i = 0; i < e->input_count; i++) x[i] = parts_of_input(&loop, inputs[i], dtype);
        if (!call->status) store_complex(call, function->compute(call, x), parts_in_block(&loop, e->out->view));
    }
    return !call->status;
}
