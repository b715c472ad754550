/* aclnnGroupNorm, its gradient, and its form that ends with silu. A line is one group of one sample. */
#include <math.h>

#include "kernels/activation/swish.h"
#include "ops/norm.generated.h"
#include "ops/shared/norms.h"
#include "ops/shared/optional.h"

enum { KEEPS_STATISTICS_LIKE_WEIGHTS = LIKE_ASCEND950 }; /* in the form with silu */

typedef struct {
    int64_t samples, channels, positions, groups;
} Groups;

static bool check_groups(Call *call, const Operand *input, Groups groups) {
    const View *x = &input->view;
    if (!check_dtype(call, input) || !check_rank(call, INVALID, input, 2, MAX_RANK) ||
        !check_range(call, "group", groups.groups, 1, INT64_MAX))
        return false;
    REQUIRE(call,
            x->shape[0] == groups.samples && x->shape[1] == groups.channels &&
                view_count_axes(x, 2, x->rank) == groups.positions,
            INVALID, "%s has shape %s, which N, C and HxW must describe, but they are %s", input->name,
            shape_text(x).text, list_text((int64_t[]){groups.samples, groups.channels, groups.positions}, 3).text);
    REQUIRE(call, groups.channels % groups.groups == 0, INVALID, "group is %" PRId64 "; it must divide C, %" PRId64,
            groups.groups, groups.channels);
    return true;
}

static bool check_shaped(Call *call, const Operand *tensor, const Operand *input, const View *shape, const char *rule) {
    return !tensor->given || (check_same_dtype(call, tensor, input) && check_shape(call, INVALID, tensor, shape, rule));
}

bool plan_group_norm(Call *call, const GroupNormArguments *a) {
    const Operand *self = a->self;
    const View *per_group = SHAPE(a->n, a->group), *per_channel = SHAPE(a->n, a->c);
    if (!check_groups(call, self, (Groups){a->n, a->c, a->hx_w, a->group}) ||
        !check_shaped(call, a->gamma, self, SHAPE(a->c), "for C") ||
        !check_shaped(call, a->beta, self, SHAPE(a->c), "for C") ||
        !check_shaped(call, a->out, self, &self->view, "that of self") ||
        !check_shaped(call, a->mean_out, self, per_group, "N by group") ||
        !check_shaped(call, a->rstd_out, self, per_group, "N by group"))
        return false;
    REQUIRE(call, a->eps > 0, INVALID, "eps is %g; it must be above 0", a->eps);
    if (is_empty(self)) return add_fill_if_given(call, 0, a->mean_out) && add_fill_if_given(call, NAN, a->rstd_out);
    View weights = given_or(call, a->gamma, 1, per_channel), biases = given_or(call, a->beta, -0.0, per_channel);
    return add_standardised(call, &(Standardised){.x = &self->view,
                                                  .weight = &weights,
                                                  .bias = &biases,
                                                  .lines = a->n * a->group,
                                                  .length = a->c / a->group * a->hx_w,
                                                  .settings = {.run = a->hx_w, .epsilon = a->eps},
                                                  .out = &a->out->view,
                                                  .mean = &a->mean_out->view,
                                                  .rstd = &a->rstd_out->view});
}

static bool check_silu_form(Call *call, const GroupNormSiluArguments *a, Groups groups) {
    const Operand *weights = a->gamma->given ? a->gamma : a->beta;
    const Operand *model = weights->given && has_quirk(call, KEEPS_STATISTICS_LIKE_WEIGHTS) ? weights : a->self;
    const View *per_group = SHAPE(groups.samples, groups.groups);
    REQUIRE(call, a->eps > 0, INVALID, "eps is %g; it must be above 0", a->eps);
    return check_groups(call, a->self, groups) &&
           (!weights->given || check_dtype_among(call, weights, BIT(dtype_of(a->self)) | BIT(ACL_FLOAT))) &&
           (!a->beta->given || check_same_dtype(call, a->beta, weights)) &&
           check_shaped(call, a->mean_out, model, per_group, "N by group") &&
           check_shaped(call, a->rstd_out, model, per_group, "N by group");
}

/* Shorter channels would leave most lanes of its loop empty. */
static bool suits_one_loop(const Standardised *norm) {
    enum { SHORTEST_RUN = 32 };
    return dtype_size(norm->x->dtype) == 2 && norm->settings.run >= SHORTEST_RUN && view_is_contiguous(norm->x) &&
           view_is_contiguous(norm->out);
}

static bool add_in_one_loop(Call *call, const Standardised *norm) {
    NarrowStandardising own = {.epsilon = norm->settings.epsilon, .dtype = norm->x->dtype, .run = norm->settings.run};
    int64_t runs = norm->length / own.run;
    return add_lines(
        call, (Lines){.loop = ISA_CHOICE(standardise_with_silu_loop),
                      .settings = &own,
                      .settings_size = sizeof own,
                      .count = norm->lines,
                      .inputs = {each_line(norm->x, norm->length, ACL_FLOAT), each_line(norm->weight, runs, ACL_FLOAT),
                                 each_line(norm->bias, runs, ACL_FLOAT), lines_in_place(norm->x, norm->length)},
                      .outputs = {lines_in_place(norm->out, norm->length), each_line(norm->mean, 1, ACL_FLOAT),
                                  each_line(norm->rstd, 1, ACL_FLOAT)}});
}

static bool add_in_blocks(Call *call, const Standardised *whole) {
    for (RowLoop rows = begin_rows(call, whole->x, 2); next_rows(&rows);) {
        Standardised norm = *whole;
        norm.x = rows_of_view(&rows, *whole->x).tensor;
        norm.weight = rows_of_view(&rows, *whole->weight).tensor;
        norm.bias = rows_of_view(&rows, *whole->bias).tensor;
        norm.mean = rows_of_view(&rows, *whole->mean).tensor;
        norm.rstd = rows_of_view(&rows, *whole->rstd).tensor;
        Source out = rows_of_view(&rows, *whole->out);
        if (call->status) continue;
        View normalised = call_temporary(call, norm.x, ACL_FLOAT);
        norm.out = &normalised;
        norm.lines = view_count(norm.mean);
        if (add_standardised(call, &norm))
            call_add_job(call, swish_job(&call->planner, SILU, NULL, &normalised, NULL, out.tensor, NULL));
    }
    return !call->status;
}

bool plan_group_norm_silu(Call *call, const GroupNormSiluArguments *a) {
    const View *self = &a->self->view;
    Groups groups = {self->shape[0], self->shape[1], view_count_axes(self, 2, self->rank), a->group};
    if (!check_silu_form(call, a, groups)) return false;
    if (is_empty(a->self)) return add_fill_if_given(call, 0, a->mean_out) && add_fill_if_given(call, NAN, a->rstd_out);
    int64_t runs = groups.channels / groups.groups;
    const View *shape = SHAPE(groups.samples, groups.groups, runs, groups.positions),
               *per_channel = SHAPE(1, groups.channels);
    View x = reshaped_input(call, self, shape), out = reshaped_output(call, &a->out->view, shape);
    View factors[] = {given_or(call, a->gamma, 1, per_channel), given_or(call, a->beta, -0.0, per_channel)};
    for (int i = 0; i < COUNT_OF(factors); i++) {
        view_reshape(&factors[i], SHAPE(1, groups.groups, runs));
        view_broadcast(&factors[i], SHAPE(groups.samples, groups.groups, runs));
    }
    Standardised norm = {.x = &x,
                         .weight = &factors[0],
                         .bias = &factors[1],
                         .lines = groups.samples * groups.groups,
                         .length = runs * groups.positions,
                         .settings = {.run = groups.positions, .epsilon = a->eps},
                         .out = &out,
                         .mean = &a->mean_out->view,
                         .rstd = &a->rstd_out->view};
    return !call->status && (suits_one_loop(&norm) ? add_in_one_loop : add_in_blocks)(call, &norm) &&
           add_write_back(call, &out, &a->out->view);
}

/* The gradient heeds only the number of elements. */
static bool check_count_like(Call *call, const Operand *tensor, const Operand *input, const View *shape,
                             const char *rule) {
    if (!tensor->given) return true;
    if (!check_same_dtype(call, tensor, input) || !offer_shape(call, tensor, shape)) return false;
    return reduced_count(&tensor->view, ~0U) == reduced_count(shape, ~0U) ||
           check_shape(call, INVALID, tensor, shape, rule);
}

static bool check_gradients(Call *call, const GroupNormBackwardArguments *a) {
    const Operand *input = a->input;
    return check_groups(call, input, (Groups){a->n, a->c, a->hx_w, a->group}) &&
           check_output_mask(call, &a->output_mask, 3) &&
           check_count_like(call, a->grad_out, input, &input->view, "that of input") &&
           check_count_like(call, a->grad_input, input, &input->view, "that of input") &&
           check_count_like(call, a->mean, input, SHAPE(a->n, a->group), "N by group") &&
           check_count_like(call, a->rstd, input, SHAPE(a->n, a->group), "N by group") &&
           check_count_like(call, a->gamma, input, SHAPE(a->c), "for C") &&
           check_count_like(call, a->grad_gamma_out, input, SHAPE(a->c), "for C") &&
           check_count_like(call, a->grad_beta_out, input, SHAPE(a->c), "for C");
}

bool plan_group_norm_backward(Call *call, const GroupNormBackwardArguments *a) {
    if (!check_gradients(call, a)) return false;
    if (is_empty(a->input))
        return add_fill_if_given(call, 0, a->grad_gamma_out) && add_fill_if_given(call, 0, a->grad_beta_out);
    Operand gamma = *a->gamma;
    if (gamma.given) gamma.view = reshaped_input(call, &gamma.view, SHAPE(a->c));
    View weights = given_or(call, &gamma, 1, SHAPE(a->n, a->c));
    View moments = call_temporary(call, &weights, ACL_FLOAT), sums = call_temporary(call, &weights, ACL_FLOAT);
    Standardising standardising = {.run = a->hx_w};
    int64_t runs = a->c / a->group, length = runs * a->hx_w;
    add_lines(call,
              (Lines){.loop = REAL_CHOICE(group_norm_gradient_loop, dtype_of(a->input)),
                      .settings = &standardising,
                      .settings_size = sizeof standardising,
                      .count = a->n * a->group,
                      .inputs = {each_line(&a->grad_out->view, length, ACL_FLOAT),
                                 each_line(&a->input->view, length, ACL_FLOAT), each_line(&weights, runs, ACL_FLOAT),
                                 each_line(&a->mean->view, 1, ACL_FLOAT), each_line(&a->rstd->view, 1, ACL_FLOAT)},
                      .outputs = {each_line(view_if_given(a->grad_input), length, ACL_FLOAT),
                                  each_line(&moments, runs, ACL_FLOAT), each_line(&sums, runs, ACL_FLOAT)}});
    return add_sum_of_parts(call, &moments, a->grad_gamma_out) && add_sum_of_parts(call, &sums, a->grad_beta_out);
}
