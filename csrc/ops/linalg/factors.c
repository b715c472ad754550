/* Inverses, determinants and factorisations of batches of matrices. */
#include "ops/linalg.generated.h"
#include "ops/shared/factoring.h"
#include "ops/shared/optional.h"

static bool check_matrices(Call *call, const Operand *self) {
    return check_dtype(call, self) && check_rank(call, INVALID, self, 2, MAX_RANK);
}

static bool check_square(Call *call, const Operand *self) {
    if (!check_matrices(call, self)) return false;
    View turned = transposed(self->view);
    REQUIRE(call, view_same_shape(&turned, &self->view), INVALID, "self has shape %s; its matrices must be square",
            shape_text(&self->view).text);
    return true;
}

bool plan_inverse(Call *call, const InverseArguments *a) {
    return check_square(call, a->self) && check_like(call, a->out, a->self) &&
           (is_empty(a->self) || add_factorisation(call, (Factorisation){.loop = inverse_loop,
                                                                         .input_count = 1,
                                                                         .output_count = 1,
                                                                         .inputs = {a->self->view},
                                                                         .outputs = {a->out->view}}));
}

bool plan_linalg_cholesky(Call *call, const LinalgCholeskyArguments *a) {
    enum { HIGHEST_ORDER = 8192 };
    if (!check_square(call, a->self) || !check_like(call, a->out, a->self)) return false;
    View self = a->self->view, out = a->out->view;
    REQUIRE_ON_CHIP(call, self.shape[self.rank - 1] <= HIGHEST_ORDER || call->chip->follows_pages, INVALID,
                    "self has shape %s; the limit is %d rows", shape_text(&self).text, HIGHEST_ORDER);
    return is_empty(a->self) || add_factorisation(call, (Factorisation){.loop = cholesky_loop,
                                                                        .input_count = 1,
                                                                        .output_count = 1,
                                                                        .inputs = {a->upper ? transposed(self) : self},
                                                                        .outputs = {a->upper ? transposed(out) : out}});
}

/* Real values of complex matrices may be asked for as complex. They go through `values`, which is then copied. */
static bool check_real_result(Call *call, const Operand *out, const Operand *self, const View *shape, View *values) {
    offer_dtype(call, out, part_dtype(dtype_of(self)));
    *values = call_temporary(call, shape, ACL_DOUBLE);
    return check_dtype_among(call, out, BIT(dtype_of(self)) | BIT(part_dtype(dtype_of(self)))) &&
           check_shape(call, INVALID, out, shape, "for the matrices");
}

bool plan_slogdet(Call *call, const SlogdetArguments *a) {
    if (!check_square(call, a->self)) return false;
    View batch = view_axes(&a->self->view, 0, a->self->view.rank - 2), logarithms;
    if (!check_same_dtype(call, a->sign_out, a->self) ||
        !check_shape(call, INVALID, a->sign_out, &batch, "for the matrices") ||
        !check_real_result(call, a->log_out, a->self, &batch, &logarithms))
        return false;
    if (is_empty(a->self))
        return add_fill(call, of_real(1), &a->sign_out->view) && add_fill(call, of_real(0), &a->log_out->view);
    return add_factorisation(
               call, (Factorisation){.loop = determinant_loop,
                                     .input_count = 1,
                                     .output_count = 2,
                                     .inputs = {a->self->view},
                                     .outputs = {with_new_axis(a->sign_out->view, batch.rank, 1), logarithms}}) &&
           add_copy(call, &logarithms, &a->log_out->view);
}

/* One that is not wanted is neither checked nor touched. */
static bool check_factor(Call *call, const Operand *factor, const Operand *self, bool is_wanted, int64_t rows,
                         int64_t columns) {
    if (!is_wanted) return leave_unused(call, factor, dtype_of(self));
    View shape = self->view;
    shape.shape[shape.rank - 2] = rows;
    shape.shape[shape.rank - 1] = columns;
    return check_same_dtype(call, factor, self) && check_shape(call, INVALID, factor, &shape, "that of its factor");
}

/* The orthogonal factor of an empty matrix. */
static bool add_identities(Call *call, const View *matrices) {
    View diagonals = view_axes(matrices, 0, matrices->rank - 1);
    diagonals.shape[diagonals.rank - 1] = matrices->shape[diagonals.rank];
    diagonals.stride[diagonals.rank - 1] += matrices->stride[diagonals.rank];
    return add_fill(call, of_real(0), matrices) && add_fill(call, of_real(1), &diagonals);
}

bool plan_linalg_qr(Call *call, const LinalgQrArguments *a) {
    enum { REDUCED, COMPLETE, ONLY_R };
    if (!check_matrices(call, a->self) || !check_range(call, "mode", a->mode, REDUCED, ONLY_R)) return false;
    const View *self = &a->self->view;
    int64_t rows = self->shape[self->rank - 2], columns = self->shape[self->rank - 1],
            inner = a->mode == COMPLETE ? rows : min64(rows, columns);
    bool has_q = a->mode != ONLY_R;
    if (!check_factor(call, a->q, a->self, has_q, rows, inner) ||
        !check_factor(call, a->r, a->self, true, inner, columns))
        return false;
    if (is_empty(a->self)) return !has_q || add_identities(call, &a->q->view);
    return add_factorisation(
        call, (Factorisation){.loop = qr_loop,
                              .settings.vectors = has_q ? inner : 0,
                              .input_count = 1,
                              .output_count = 1 + has_q,
                              .inputs = {transposed(*self)},
                              .outputs = {transposed(a->r->view), transposed(has_q ? a->q->view : *self)}});
}

/* A wide matrix is factorised as its conjugate transpose, whose two sets of vectors are the other way round. */
bool plan_svd(Call *call, const SvdArguments *a) {
    if (!check_matrices(call, a->input)) return false;
    const View *input = &a->input->view;
    int64_t rows = input->shape[input->rank - 2], columns = input->shape[input->rank - 1], fewer = min64(rows, columns);
    View shape = view_axes(input, 0, input->rank - 1), values;
    shape.shape[shape.rank - 1] = fewer;
    if (!check_real_result(call, a->sigma, a->input, &shape, &values) ||
        !check_factor(call, a->u, a->input, a->compute_uv, rows, a->full_matrices ? rows : fewer) ||
        !check_factor(call, a->v, a->input, a->compute_uv, columns, a->full_matrices ? columns : fewer))
        return false;
    if (is_empty(a->input))
        return !a->compute_uv || (add_identities(call, &a->u->view) && add_identities(call, &a->v->view));
    bool is_wide = rows < columns;
    Factorisation svd = {.loop = svd_loop,
                         .settings.conjugates = is_wide,
                         .input_count = 1,
                         .output_count = 1,
                         .inputs = {is_wide ? *input : transposed(*input)},
                         .outputs = {values}};
    if (a->compute_uv) {
        svd.settings.vectors = a->full_matrices ? max64(rows, columns) : fewer;
        svd.outputs[svd.output_count++] = transposed((is_wide ? a->v : a->u)->view);
        svd.outputs[svd.output_count++] = transposed((is_wide ? a->u : a->v)->view);
    }
    return add_factorisation(call, svd) && add_copy(call, &values, &a->sigma->view);
}
