/* aclnnInplaceAddRmsNorm and its siblings, but for those that quantise. */
#include "ops/shared/norms.h"

#include "ops/norm.generated.h"
#include "ops/shared/optional.h"

enum {
    NEEDS_GAMMA_LIKE_X = ASCEND310P, /* the others' RmsNorm and its gradient take a FLOAT gamma with any x */
    FUSED_LEAVES_RSTD = ASCEND310P,  /* the two operators that add first do not write it */
    GRAD_NEEDS_64_COLUMNS = ASCEND910,
};

/* The roles of the operators' tensors. Forward, `other` is the addend; backward it is dy. Others are NULL. */
typedef struct {
    const Operand *x, *other, *gamma, *out, *sum, *rstd, *dgamma;
} Norm;

static bool is_given(const Operand *tensor) {
    return tensor && tensor->given;
}

/* A chip finds bad shapes late, with a status of its own. */
static aclnnStatus shape_status(const Call *call, aclnnStatus on_chip) {
    return call->chip->follows_pages ? INVALID : on_chip;
}

/* The shape of x, with 1 on each axis that gamma covers. */
static View rstd_shape(const Norm *a) {
    View shape = a->x->view;
    for (int axis = shape.rank - 1; axis >= 0 && axis >= shape.rank - a->gamma->view.rank; axis--)
        shape.shape[axis] = 1;
    return shape;
}

/* Some checks accept an empty call early, so rstd is offered before all of them. */
static bool offer_rstd(Call *call, const Norm *a) {
    if (!a->rstd->inferred) return true;
    View shape = rstd_shape(a);
    return offer_shape(call, a->rstd, &shape);
}

static bool check_types(Call *call, const Norm *a, bool may_widen_gamma) {
    const EnumSet plain =
        BIT(ACL_FORMAT_ND) | BIT(ACL_FORMAT_NCL) | BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NHWC) | BIT(ACL_FORMAT_NCDHW);
    const Operand *like_x[] = {a->other, a->out, a->sum};
    const Operand *all[] = {a->x, a->other, a->gamma, a->out, a->sum, a->rstd, a->dgamma};
    if (!check_dtype(call, a->x) || !offer_rstd(call, a)) return false;
    for (int i = 0; i < COUNT_OF(like_x); i++)
        if (is_given(like_x[i]) && !check_same_dtype(call, like_x[i], a->x)) return false;
    for (int i = 0; i < COUNT_OF(all); i++)
        if (is_given(all[i]) && !check_format(call, all[i], plain)) return false;
    if (is_given(a->rstd) && !check_exact_dtype(call, a->rstd, ACL_FLOAT)) return false;
    if (!may_widen_gamma) return check_same_dtype(call, a->gamma, a->x);
    return check_dtype_among(call, a->gamma,
                             BIT(a->x->view.dtype) | (has_quirk(call, NEEDS_GAMMA_LIKE_X) ? 0 : BIT(ACL_FLOAT)));
}

static bool check_shapes_like_x(Call *call, aclnnStatus status, const Norm *a) {
    const Operand *like_x[] = {a->other, a->out, a->sum};
    if (!check_rank(call, status, a->x, 1, MAX_RANK)) return false;
    for (int i = 0; i < COUNT_OF(like_x); i++)
        if (is_given(like_x[i]) && !check_same_shape(call, status, like_x[i], a->x)) return false;
    return true;
}

static bool check_gamma(Call *call, aclnnStatus status, const Norm *a) {
    const View *x = &a->x->view;
    if (!check_rank(call, status, a->gamma, 1, x->rank) || !check_not_empty(call, status, a->gamma)) return false;
    View trailing = view_axes(x, x->rank - a->gamma->view.rank, x->rank);
    return check_shape(call, status, a->gamma, &trailing, "the trailing axes of the input");
}

static int leading_axes(const Norm *a) {
    return a->x->view.rank - a->gamma->view.rank;
}

/* An axis past the rank counts as one of extent 1. */
static int64_t extent_or_one(const Operand *tensor, int axis) {
    return axis < tensor->view.rank ? tensor->view.shape[axis] : 1;
}

static bool check_fused_rstd(Call *call, aclnnStatus status, const Norm *a) {
    View expected = rstd_shape(a);
    return check_shape(call, status, a->rstd, &expected, "that of the input with 1 on gamma's axes");
}

/* A larger rstd keeps the rows' values in its first elements. */
static bool check_rstd_holds_rows(Call *call, aclnnStatus status, const Norm *a) {
    int64_t rows = view_count_axes(&a->x->view, 0, leading_axes(a));
    REQUIRE(call, view_count(&a->rstd->view) >= rows, status,
            "%s has shape %s; it needs an element for each of the %" PRId64 " rows of x", a->rstd->name,
            shape_text(&a->rstd->view).text, rows);
    return true;
}

static bool check_plain_rstd(Call *call, aclnnStatus status, const Norm *a) {
    const View *rstd = &a->rstd->view;
    for (int axis = 0; axis < rstd->rank; axis++)
        REQUIRE(call, rstd->shape[axis] == 1 || rstd->shape[axis] == extent_or_one(a->x, axis), status,
                "rstdOut has shape %s; each extent must be 1 or that of x, %s, on the same axis", shape_text(rstd).text,
                shape_text(&a->x->view).text);
    return check_rstd_holds_rows(call, status, a);
}

static bool check_grad_rstd(Call *call, aclnnStatus status, const Norm *a) {
    for (int axis = 0; axis < leading_axes(a); axis++)
        REQUIRE(call, extent_or_one(a->rstd, axis) == a->x->view.shape[axis], status,
                "rstd has shape %s; it must begin with %s, the axes of x before gamma's, less any trailing 1s",
                shape_text(&a->rstd->view).text, list_text(a->x->view.shape, leading_axes(a)).text);
    return check_rstd_holds_rows(call, status, a);
}

static NormViews views_of(const Norm *a) {
    return (NormViews){.x = &a->x->view,
                       .other = view_if_given(a->other),
                       .gamma = &a->gamma->view,
                       .out = &a->out->view,
                       .sum = view_if_given(a->sum),
                       .rstd = view_if_given(a->rstd),
                       .dgamma = view_if_given(a->dgamma)};
}

static bool plan_forward(Call *call, aclnnStatus status, const Norm *a, double epsilon) {
    if (!check_epsilon(call, status, epsilon)) return false;
    NormViews views = views_of(a);
    if (a->other && has_quirk(call, FUSED_LEAVES_RSTD)) views.rstd = NULL;
    return add_rms_norm(call, views, epsilon);
}

/* The status of a bad shape in all but aclnnAddRmsNorm, whose own code checks the shapes. */
static aclnnStatus tiling_status(const Call *call) {
    return shape_status(call, MISFIT);
}

void precheck_inplace_add_rms_norm(Call *call, const InplaceAddRmsNormArguments *a) {
    call->rank_status = tiling_status(call);
    if (has_quirk(call, FUSED_LEAVES_RSTD)) call_leave_alone(a->rstd_out);
}

bool plan_inplace_add_rms_norm(Call *call, const InplaceAddRmsNormArguments *a) {
    Norm norm = {
        .x = a->x1_ref, .other = a->x2_ref, .gamma = a->gamma, .out = a->x1_ref, .sum = a->x2_ref, .rstd = a->rstd_out};
    const Operand *all[] = {a->x1_ref, a->x2_ref, a->gamma, a->rstd_out};
    aclnnStatus status = tiling_status(call);
    bool pages = call->chip->follows_pages;
    if (!check_types(call, &norm, false)) return false;
    if (!pages && is_empty(a->x1_ref) && is_empty(a->x2_ref) && is_empty(a->rstd_out)) return true;
    REQUIRE_ON_CHIP(call, !is_empty(a->x1_ref), status, "x1Ref has shape %s; it may not be empty",
                    shape_text(&a->x1_ref->view).text);
    for (int i = 0; pages && i < COUNT_OF(all); i++)
        REQUIRE_ON_CHIP(call, view_is_contiguous(&all[i]->view), INVALID,
                        "%s has shape %s and strides %s; it must be contiguous", all[i]->name,
                        shape_text(&all[i]->view).text, list_text(all[i]->view.stride, all[i]->view.rank).text);
    return check_shapes_like_x(call, status, &norm) && check_gamma(call, status, &norm) &&
           check_fused_rstd(call, status, &norm) && plan_forward(call, status, &norm, a->epsilon);
}

static bool check_mode_without_rstd(Call *call, aclnnStatus status, const Norm *a) {
    const View *x = &a->x->view;
    REQUIRE(call, x->dtype != ACL_FLOAT, INVALID, "x1 has dtype FLOAT; without rstdOut it must be FLOAT16 or BF16");
    return check_shape(call, status, a->gamma, &(View){.rank = 2, .shape = {1, x->shape[x->rank - 1]}},
                       "since rstdOut is NULL");
}

void precheck_add_rms_norm(Call *call, const AddRmsNormArguments *a) {
    if (a->rstd_out->given && !a->x_out->given) refuse(call, ACLNN_ERR_PARAM_NULLPTR, "xOut is NULL");
    if (has_quirk(call, FUSED_LEAVES_RSTD)) call_leave_alone(a->rstd_out);
}

bool plan_add_rms_norm(Call *call, const AddRmsNormArguments *a) {
    Norm norm = {.x = a->x1, .other = a->x2, .gamma = a->gamma, .out = a->y_out, .sum = a->x_out, .rstd = a->rstd_out};
    aclnnStatus late = shape_status(call, ACLNN_ERR_INNER_NULLPTR);
    if (!check_types(call, &norm, false) || !check_shapes_like_x(call, INVALID, &norm) ||
        !check_rank(call, INVALID, a->gamma, 1, MAX_RANK))
        return false;
    if (is_empty(a->x1) || is_empty(a->gamma)) return true;
    bool fits = a->rstd_out->given ? check_gamma(call, late, &norm) && check_fused_rstd(call, late, &norm)
                                   : check_mode_without_rstd(call, late, &norm);
    return fits && plan_forward(call, late, &norm, a->epsilon);
}

static bool check_plain_or_grad(Call *call, aclnnStatus status, const Norm *a) {
    return check_types(call, a, true) && check_shapes_like_x(call, status, a) && check_gamma(call, status, a);
}

void precheck_rms_norm(Call *call, const RmsNormArguments *a) {
    (void)a;
    call->rank_status = tiling_status(call);
}

bool plan_rms_norm(Call *call, const RmsNormArguments *a) {
    Norm norm = {.x = a->x, .gamma = a->gamma, .out = a->y_out, .rstd = a->rstd_out};
    aclnnStatus status = tiling_status(call);
    return check_plain_or_grad(call, status, &norm) && check_plain_rstd(call, status, &norm) &&
           plan_forward(call, status, &norm, a->epsilon);
}

bool plan_gemma_rms_norm(Call *call, const GemmaRmsNormArguments *a) {
    Norm norm = {.x = a->x, .gamma = a->gamma, .out = a->y_out, .rstd = a->rstd_out};
    if (!check_types(call, &norm, false) || !check_shapes_like_x(call, MISFIT, &norm) ||
        !check_gamma(call, MISFIT, &norm) || !check_plain_rstd(call, MISFIT, &norm))
        return false;
    Source raised = computed(call, plus(call, of_operand(a->gamma), of_real(1)));
    if (call->status) return false;
    norm.gamma = &(Operand){.given = true, .view = *raised.tensor};
    return plan_forward(call, MISFIT, &norm, a->epsilon);
}

/* The chips that round on the way widen their narrow result. The others round their wide one. */
bool plan_add_rms_norm_cast(Call *call, const AddRmsNormCastArguments *a) {
    Norm norm = {.x = a->x1, .other = a->x2, .gamma = a->gamma, .out = a->y2_out, .sum = a->x_out, .rstd = a->rstd_out};
    if (!check_types(call, &norm, false) || !check_exact_dtype(call, a->y1_out, ACL_FLOAT) ||
        !check_shapes_like_x(call, MISFIT, &norm) || !check_same_shape(call, MISFIT, a->y1_out, a->x1) ||
        !check_gamma(call, MISFIT, &norm) || !check_fused_rstd(call, MISFIT, &norm) ||
        !check_epsilon(call, MISFIT, a->epsilon))
        return false;
    bool widens = has_quirk(call, RMS_NORM_ROUNDS_INTERMEDIATES);
    Source gamma = widens ? of_operand(a->gamma) : as_float(call, a->gamma);
    for (RowLoop rows = begin_rows(call, &a->x1->view, a->gamma->view.rank); next_rows(&rows);) {
        Source x1 = rows_of(&rows, a->x1), x2 = rows_of(&rows, a->x2), sum = rows_of(&rows, a->x_out);
        Source wide = rows_of(&rows, a->y1_out), narrow = rows_of(&rows, a->y2_out);
        NormViews views = {.x = x1.tensor,
                           .other = x2.tensor,
                           .gamma = gamma.tensor,
                           .out = narrow.tensor,
                           .sum = sum.tensor,
                           .rstd = rows_of(&rows, a->rstd_out).tensor};
        if (!widens) {
            Source exact = computed(call, plus(call, x1, x2));
            store(call, exact, sum);
            views = (NormViews){.x = exact.tensor, .gamma = gamma.tensor, .out = wide.tensor, .rstd = views.rstd};
        }
        add_rms_norm(call, views, a->epsilon);
        widens ? store(call, narrow, wide) : store(call, wide, narrow);
    }
    return !call->status;
}

void precheck_rms_norm_grad(Call *call, const RmsNormGradArguments *a) {
    call->rank_status = tiling_status(call);
    check_exact_dtype(call, a->dgamma_out, ACL_FLOAT);
}

bool plan_rms_norm_grad(Call *call, const RmsNormGradArguments *a) {
    Norm norm = {
        .x = a->x, .other = a->dy, .gamma = a->gamma, .out = a->dx_out, .rstd = a->rstd, .dgamma = a->dgamma_out};
    aclnnStatus status = tiling_status(call);
    if (!check_plain_or_grad(call, status, &norm) || !check_grad_rstd(call, status, &norm) ||
        !check_same_shape(call, status, a->dgamma_out, a->gamma))
        return false;
    int64_t columns = view_count(&a->gamma->view);
    REQUIRE_ON_CHIP(call, columns % 64 == 0 || !has_quirk(call, GRAD_NEEDS_64_COLUMNS), status,
                    "gamma has %" PRId64 " elements; it must have a multiple of 64", columns);
    NormViews views = views_of(&norm);
    return call_add_job(call, call->exact ? rms_norm_double_job(&call->planner, views, 0)
                                          : rms_norm_backward_job(&call->planner, views));
}
