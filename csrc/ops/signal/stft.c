/* aclStft. Each frame is a row, which is windowed and transformed in DOUBLE. */
#include <math.h>

#include "ops/signal.generated.h"
#include "ops/signal/transform.h"

static bool check_frames(Call *call, const StftArguments *a, View *frames) {
    const Operand *window = a->window_optional;
    *frames = a->self->view;
    int last = frames->rank - 1;
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 1, 2) ||
        !check_format(call, a->self, BIT(ACL_FORMAT_ND)) ||
        !check_range(call, "nFft", a->n_fft, 1, min64(frames->shape[last], INT32_MAX)) ||
        !check_range(call, "hopLength", a->hop_length, 1, INT64_MAX) ||
        !check_range(call, "winLength", a->win_length, 1, a->n_fft) ||
        (window->given && !(check_same_dtype(call, window, a->self) &&
                            check_shape(call, INVALID, window, SHAPE(a->win_length), "for winLength"))))
        return false;
    REQUIRE(call, !a->onesided || !dtype_is_complex(frames->dtype), INVALID,
            "self has dtype %s, so onesided must be false", dtype_name(frames->dtype));
    int64_t count = (frames->shape[last] - a->n_fft) / a->hop_length + 1;
    view_slice(frames, last, 0, a->n_fft);
    view_insert_axis(frames, last, count);
    frames->stride[last] = count > 1 ? a->hop_length * a->self->view.stride[last] : 0;
    return true;
}

/* Gives the real and the imaginary parts of `out`, as [..., frames, bins]. */
static bool check_spectra(Call *call, const StftArguments *a, View shape, View *parts) {
    aclDataType real = part_dtype(shape.dtype), complex = real == ACL_DOUBLE ? ACL_COMPLEX128 : ACL_COMPLEX64;
    shape.shape[shape.rank - 1] = a->onesided ? a->n_fft / 2 + 1 : a->n_fft;
    shape = transposed(shape);
    if (!a->return_complex) view_insert_axis(&shape, shape.rank, 2);
    if (!check_exact_dtype(call, a->out, a->return_complex ? complex : real) ||
        !check_shape(call, INVALID, a->out, &shape, "the bins by the frames"))
        return false;
    for (int part = REAL_PART; part <= IMAGINARY_PART; part++)
        parts[part] = transposed(a->return_complex ? view_part(&a->out->view, part)
                                                   : slice_at(a->out->view, shape.rank - 1, part));
    return true;
}

/* The window, in the middle of zeros. */
static Complex whole_window(Call *call, const StftArguments *a) {
    View window =
        call_temporary(call, SHAPE(a->n_fft), dtype_is_complex(dtype_of(a->self)) ? ACL_COMPLEX128 : ACL_DOUBLE);
    View middle = sliced(window, 0, (a->n_fft - a->win_length) / 2, a->win_length);
    add_fill(call, of_real(0), &window);
    a->window_optional->given ? add_copy(call, &a->window_optional->view, &middle)
                              : add_fill(call, of_real(1), &middle);
    return parts_of(call, &window);
}

bool plan_stft(Call *call, const StftArguments *a) {
    View frames, spectra[2];
    if (!check_frames(call, a, &frames) || !check_spectra(call, a, frames, spectra)) return false;
    if (is_empty(a->out)) return true;
    if (!check_element_limit(call, "the frames have shape", &frames)) return false;
    Transform transform = plan_transform(call, a->n_fft, whole_window(call, a));
    double scale = a->normalized ? 1 / sqrt((double)a->n_fft) : 1;
    for (RowLoop rows = begin_rows(call, &frames, 1); next_rows(&rows);)
        add_transform(call, &transform, parts_in_block(&rows, frames), scale,
                      (Complex){rows_of_view(&rows, spectra[REAL_PART]), rows_of_view(&rows, spectra[IMAGINARY_PART])});
    return !call->status;
}
