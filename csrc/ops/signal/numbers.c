/* Complex numbers from their parts or from their polar form, and the angle of a real one. */
#include "ops/shared/complex.h"
#include "ops/signal.generated.h"

static bool check_two_reals(Call *call, const Operand *first, const Operand *second, const Operand *out) {
    View shape = first->view;
    if (!check_dtype(call, first) || !check_same_dtype(call, second, first) || !check_broadcast(call, second, &shape))
        return false;
    REQUIRE(call, dtype_of(first) != ACL_FLOAT16, INVALID,
            "%s has dtype FLOAT16, which gives COMPLEX32; this library does not compute that", first->name);
    return check_exact_dtype(call, out, dtype_of(first) == ACL_DOUBLE ? ACL_COMPLEX128 : ACL_COMPLEX64) &&
           check_shape(call, INVALID, out, &shape, "to which the inputs broadcast");
}

bool plan_complex(Call *call, const ComplexArguments *a) {
    call_note_device_staging(call, STAGES_STRIDED_INPUTS);
    return check_two_reals(call, a->real, a->imag, a->out) &&
           store_complex(call, (Complex){of_operand(a->real), of_operand(a->imag)}, parts_of(call, &a->out->view));
}

bool plan_polar(Call *call, const PolarArguments *a) {
    if (!check_two_reals(call, a->input, a->angle, a->out)) return false;
    for (RowLoop loop = begin_elements(call, &a->out->view); next_rows(&loop);) {
        Source length = elements_of(&loop, of_operand(a->input)), angle = elements_of(&loop, of_operand(a->angle));
        Complex value = {times(call, length, COMPUTE(call, FORMULA(cos), angle)),
                         times(call, length, COMPUTE(call, FORMULA(sin), angle))};
        store_complex(call, value, parts_in_block(&loop, a->out->view));
    }
    return !call->status;
}

/* Adding 0 gives -0 the angle 0, as in ATen. */
Source composed_angle(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(atan2), of_real(0), plus(call, *x, of_real(0)));
}
