#include "ops/shared/checks.h"

#include <string.h>

#define UNCOMPUTED_DTYPES (BIT(ACL_COMPLEX32) | BIT(ACL_INT4) | BIT(ACL_FLOAT4_E2M1) | BIT(ACL_FLOAT4_E1M2))

/* Users should not look for the fault in their program when the limit is ours. */
static bool check_listed(Call *call, const char *name, const char *verb, aclDataType dtype, EnumSet dtypes) {
    dtypes = call_dtypes(call, dtypes);
    REQUIRE_ON_CHIP(call, set_has(dtypes, dtype), INVALID, "%s %s %s%s; it must be %s", name, verb, dtype_name(dtype),
                    set_has(UNCOMPUTED_DTYPES, dtype) ? ", which this library does not compute" : "",
                    dtype_set_text(dtypes).text);
    return true;
}

bool check_dtype(Call *call, const Operand *tensor) {
    return check_dtype_among(call, tensor, call->dtypes);
}

bool check_dtype_among(Call *call, const Operand *tensor, EnumSet dtypes) {
    return check_listed(call, tensor->name, "has dtype", tensor->view.dtype, dtypes);
}

bool check_result_dtype(Call *call, const Operand *out, aclDataType usual) {
    offer_dtype(call, out, usual);
    return check_dtype_among(call, out, call->result_dtypes);
}

bool check_index_dtype(Call *call, const Operand *tensor) {
    offer_dtype(call, tensor, ACL_INT64);
    return check_dtype_among(call, tensor, INDEX_DTYPES);
}

bool check_dtype_argument(Call *call, const char *name, aclDataType dtype) {
    return check_listed(call, name, "is", dtype, call->dtypes);
}

bool check_exact_dtype(Call *call, const Operand *tensor, aclDataType dtype) {
    dtype = call_dtype(call, dtype);
    offer_dtype(call, tensor, dtype);
    REQUIRE(call, tensor->view.dtype == dtype, INVALID, "%s has dtype %s; it must be %s", tensor->name,
            dtype_name(tensor->view.dtype), dtype_name(dtype));
    return true;
}

bool check_same_dtype(Call *call, const Operand *tensor, const Operand *model) {
    offer_dtype(call, tensor, model->view.dtype);
    REQUIRE(call, tensor->view.dtype == model->view.dtype, INVALID, "%s has dtype %s; it must have that of %s, %s",
            tensor->name, dtype_name(tensor->view.dtype), model->name, dtype_name(model->view.dtype));
    return true;
}

bool check_format(Call *call, const Operand *tensor, EnumSet formats) {
    if (!set_has(formats, tensor->format)) offer_format(tensor, (aclFormat)__builtin_ctzll(formats));
    REQUIRE(call, set_has(formats, tensor->format), INVALID, "%s has format %s; it must be %s", tensor->name,
            format_name(tensor->format), format_set_text(formats).text);
    return true;
}

bool check_same_format(Call *call, const Operand *tensor, const Operand *model) {
    offer_format(tensor, model->format);
    REQUIRE(call, tensor->format == model->format, INVALID, "%s has format %s; it must have that of %s, %s",
            tensor->name, format_name(tensor->format), model->name, format_name(model->format));
    return true;
}

bool check_public_format(Call *call, const Operand *tensor) {
    return !format_is_known(tensor->format) || check_format(call, tensor, PUBLIC_FORMATS);
}

bool check_public_formats(Call *call) {
    const Operand *tensor;
    for (int64_t i = 0; (tensor = call_tensor(call, i)); i++)
        if (tensor->given && !check_public_format(call, tensor)) return false;
    return true;
}

bool check_one_format(Call *call) {
    const Operand *tensor;
    for (int64_t i = 1; (tensor = call_tensor(call, i)); i++)
        if (tensor->given && !check_same_format(call, tensor, call_tensor(call, 0))) return false;
    return true;
}

bool check_rank(Call *call, aclnnStatus status, const Operand *tensor, int lowest, int highest) {
    if (tensor->inferred) return true;
    int rank = tensor->view.rank;
    REQUIRE(call, rank == lowest || lowest != highest, status, "%s has rank %d (shape %s); it must have rank %d",
            tensor->name, rank, shape_text(&tensor->view).text, lowest);
    REQUIRE(call, rank >= lowest && rank <= highest, status, "%s has rank %d (shape %s); it must have rank %d to %d",
            tensor->name, rank, shape_text(&tensor->view).text, lowest, highest);
    return true;
}

bool check_shape(Call *call, aclnnStatus status, const Operand *tensor, const View *expected, const char *rule) {
    if (!offer_shape(call, tensor, expected)) return false;
    REQUIRE(call, view_same_shape(&tensor->view, expected), status, "%s has shape %s; it must be %s, %s", tensor->name,
            shape_text(&tensor->view).text, shape_text(expected).text, rule);
    return true;
}

bool check_same_shape(Call *call, aclnnStatus status, const Operand *tensor, const Operand *model) {
    if (!offer_shape(call, tensor, &model->view)) return false;
    REQUIRE(call, view_same_shape(&tensor->view, &model->view), status, "%s has shape %s; it must have that of %s, %s",
            tensor->name, shape_text(&tensor->view).text, model->name, shape_text(&model->view).text);
    return true;
}

bool check_count(Call *call, const Operand *tensor, const View *usual, const char *rule) {
    if (!offer_shape(call, tensor, usual)) return false;
    int64_t count = view_count(usual);
    REQUIRE(call, view_count(&tensor->view) == count, INVALID,
            "%s has shape %s; it must have %" PRId64 " element%s, for %s", tensor->name, shape_text(&tensor->view).text,
            count, count == 1 ? "" : "s", rule);
    return true;
}

bool check_like(Call *call, const Operand *tensor, const Operand *model) {
    return check_same_dtype(call, tensor, model) && check_same_shape(call, INVALID, tensor, model);
}

bool check_list_length(Call *call, aclnnStatus status, const char *name, int64_t length, const Operands *model) {
    REQUIRE(call, length == model->length, status, "%s has length %" PRId64 "; it must have that of %s, %" PRId64, name,
            length, model->name, model->length);
    return true;
}

bool check_contiguous(Call *call, const Operand *tensor) {
    REQUIRE(call, view_is_contiguous(&tensor->view), INVALID, "%s has shape %s and strides %s; it must be contiguous",
            tensor->name, shape_text(&tensor->view).text, list_text(tensor->view.stride, tensor->view.rank).text);
    return true;
}

bool check_broadcast(Call *call, const Operand *tensor, View *shape) {
    const View *view = &tensor->view;
    View both = {.rank = view->rank > shape->rank ? view->rank : shape->rank};
    for (int from_end = 1; from_end <= both.rank; from_end++) {
        int64_t own = from_end <= view->rank ? view->shape[view->rank - from_end] : 1;
        int64_t others = from_end <= shape->rank ? shape->shape[shape->rank - from_end] : 1;
        REQUIRE(call, own == others || own == 1 || others == 1, INVALID,
                "%s has shape %s, which does not broadcast with %s", tensor->name, shape_text(view).text,
                shape_text(shape).text);
        both.shape[both.rank - from_end] = own == 1 ? others : own;
    }
    *shape = both;
    return true;
}

bool check_broadcast_to(Call *call, const Operand *tensor, const View *shape, const char *whose) {
    View both = *shape;
    if (!check_broadcast(call, tensor, &both)) return false;
    REQUIRE(call, view_same_shape(&both, shape), INVALID, "%s has shape %s; it must broadcast to that of %s, %s",
            tensor->name, shape_text(&tensor->view).text, whose, shape_text(shape).text);
    return true;
}

bool check_axis(Call *call, const char *name, int64_t dim, const Operand *tensor, int *axis) {
    int axes = tensor->view.rank ? tensor->view.rank : 1;
    REQUIRE(call, dim >= -axes && dim < axes, INVALID, "%s is %" PRId64 "; for %s of rank %d it must be from %d to %d",
            name, dim, tensor->name, tensor->view.rank, -axes, axes - 1);
    *axis = (int)(dim < 0 ? dim + axes : dim);
    return true;
}

bool check_axes(Call *call, const Ints *dims, const Operand *tensor, unsigned *axes) {
    int rank = tensor->view.rank ? tensor->view.rank : 1;
    *axes = dims->length == 0 ? (1U << rank) - 1 : 0;
    for (int64_t i = 0; i < dims->length; i++) {
        REQUIRE(call, dims->at[i] >= -rank && dims->at[i] < rank, INVALID,
                "%s is %s; for %s of rank %d each value must be from %d to %d", dims->name, ints_text(dims).text,
                tensor->name, tensor->view.rank, -rank, rank - 1);
        int axis = (int)(dims->at[i] + rank) % rank;
        REQUIRE(call, !(*axes >> axis & 1), INVALID, "%s is %s, which names axis %d twice", dims->name,
                ints_text(dims).text, axis);
        *axes |= 1U << axis;
    }
    return true;
}

bool check_range_as(Call *call, aclnnStatus status, const char *name, int64_t value, int64_t lowest, int64_t highest) {
    REQUIRE(call, value >= lowest || highest < INT64_MAX, status, "%s is %" PRId64 "; it must be at least %" PRId64,
            name, value, lowest);
    REQUIRE(call, value >= lowest && value <= highest, status,
            "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, name, value, lowest, highest);
    return true;
}

bool check_length(Call *call, const Ints *array, int64_t length) {
    REQUIRE(call, array->length == length, INVALID, "%s has length %" PRId64 "; it must have length %" PRId64,
            array->name, array->length, length);
    return true;
}

bool check_at_least(Call *call, aclnnStatus status, const Ints *array, int64_t lowest) {
    for (int64_t i = 0; i < array->length; i++)
        REQUIRE(call, array->at[i] >= lowest, status, "%s is %s; each value must be at least %" PRId64, array->name,
                ints_text(array).text, lowest);
    return true;
}

void refuse_null_as_inner_error(Call *call, const void *field, const char *name) {
    if (call->status != ACLNN_ERR_PARAM_NULLPTR || !call_passed_null(call, field)) return;
    call_retract_refusal(call);
    refuse(call, ACLNN_ERR_INNER_NULLPTR, "%s is NULL", name);
}

bool check_not_empty(Call *call, aclnnStatus status, const Operand *tensor) {
    REQUIRE(call, !is_empty(tensor), status, "%s has shape %s; it may not be empty", tensor->name,
            shape_text(&tensor->view).text);
    return true;
}

bool check_choice(Call *call, aclnnStatus status, const char *name, const char *text, const char *const *choices,
                  int *chosen) {
    for (*chosen = 0; choices[*chosen]; ++*chosen)
        if (!text || !strcmp(text, choices[*chosen])) return true;
    Phrase listed = {""};
    for (int i = 0; choices[i]; i++)
        text_append(listed.text, sizeof listed.text, "%s\"%s\"",
                    i == 0           ? ""
                    : choices[i + 1] ? ", "
                                     : " or ",
                    choices[i]);
    return refuse(call, status, "%s is \"%s\"; it must be %s", name, text, listed.text);
}

bool check_mode_is_computed(Call *call, bool is_computed, const char *name, int64_t value, const char *mode) {
    REQUIRE(call, is_computed, INVALID, "%s is %" PRId64 ", but this library does not compute %s", name, value, mode);
    return true;
}

bool check_dtype_is_computed(Call *call, const Operand *tensor, EnumSet uncomputed) {
    REQUIRE(call, !tensor->given || tensor->inferred || !set_has(uncomputed, dtype_of(tensor)), INVALID,
            "%s has dtype %s, which this library does not compute", tensor->name, dtype_name(dtype_of(tensor)));
    return true;
}
