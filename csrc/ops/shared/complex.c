#include "ops/shared/complex.h"

Complex parts_of(Call *call, const View *tensor) {
    return (Complex){kept(call, view_part(tensor, REAL_PART)),
                     dtype_is_complex(tensor->dtype) ? kept(call, view_part(tensor, IMAGINARY_PART)) : NOTHING};
}

Complex parts_in_block(RowLoop *loop, View tensor) {
    Source block = rows_of_view(loop, tensor);
    return block.given ? parts_of(loop->call, block.tensor) : (Complex){NOTHING, NOTHING};
}

Complex complex_plus(Call *call, Complex a, Complex b) {
    return (Complex){plus(call, a.re, b.re), a.im.given ? plus(call, a.im, b.im) : b.im};
}

Complex complex_negated(Call *call, Complex a) {
    return (Complex){negated(call, a.re), a.im.given ? negated(call, a.im) : NOTHING};
}

Complex complex_minus(Call *call, Complex a, Complex b) {
    return (Complex){minus(call, a.re, b.re), a.im.given ? minus(call, a.im, b.im) : complex_negated(call, b).im};
}

Complex complex_times(Call *call, Complex a, Complex b) {
    if (!a.im.given) return (Complex){times(call, a.re, b.re), b.im.given ? times(call, a.re, b.im) : NOTHING};
    if (!b.im.given) return (Complex){times(call, a.re, b.re), times(call, a.im, b.re)};
    return (Complex){COMPUTE(call, FORMULA(addcmul), times(call, a.re, b.re), a.im, b.im, of_real(-1)),
                     COMPUTE(call, FORMULA(blend), a.re, b.im, a.im, b.re)};
}

bool store_complex(Call *call, Complex value, Complex out) {
    Source im = value.im.given ? computed(call, value.im) : of_real(0);
    return store(call, value.re, out.re) && store(call, im, out.im);
}
