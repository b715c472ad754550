#include "ops/checks.h"

bool check_dtype(Call *call, const Operand *tensor, EnumSet dtypes) {
    REQUIRE_ON_PRODUCT(call, set_has(dtypes, tensor->view.dtype), INVALID, "%s has dtype %s; it must be %s",
                       tensor->name, dtype_name(tensor->view.dtype), dtype_set_text(dtypes).text);
    return true;
}

bool check_exact_dtype(Call *call, const Operand *tensor, aclDataType dtype) {
    REQUIRE(call, tensor->view.dtype == dtype, INVALID, "%s has dtype %s; it must be %s", tensor->name,
            dtype_name(tensor->view.dtype), dtype_name(dtype));
    return true;
}

bool check_same_dtype(Call *call, const Operand *tensor, const Operand *model) {
    REQUIRE(call, tensor->view.dtype == model->view.dtype, INVALID, "%s has dtype %s; it must have that of %s, %s",
            tensor->name, dtype_name(tensor->view.dtype), model->name, dtype_name(model->view.dtype));
    return true;
}

bool check_format(Call *call, const Operand *tensor, EnumSet formats) {
    REQUIRE(call, set_has(formats, tensor->format), INVALID, "%s has format %s; it must be %s", tensor->name,
            format_name(tensor->format), format_set_text(formats).text);
    return true;
}

bool check_same_format(Call *call, const Operand *tensor, const Operand *model) {
    REQUIRE(call, tensor->format == model->format, INVALID, "%s has format %s; it must have that of %s, %s",
            tensor->name, format_name(tensor->format), model->name, format_name(model->format));
    return true;
}

bool check_rank(Call *call, aclnnStatus status, const Operand *tensor, int lowest, int highest) {
    int rank = tensor->view.rank;
    REQUIRE(call, rank == lowest || lowest != highest, status, "%s has rank %d (shape %s); it must have rank %d",
            tensor->name, rank, shape_text(&tensor->view).text, lowest);
    REQUIRE(call, rank >= lowest && rank <= highest, status, "%s has rank %d (shape %s); it must have rank %d to %d",
            tensor->name, rank, shape_text(&tensor->view).text, lowest, highest);
    return true;
}

bool check_shape(Call *call, aclnnStatus status, const Operand *tensor, const View *expected, const char *rule) {
    REQUIRE(call, view_same_shape(&tensor->view, expected), status, "%s has shape %s; it must be %s, %s", tensor->name,
            shape_text(&tensor->view).text, shape_text(expected).text, rule);
    return true;
}

bool check_same_shape(Call *call, aclnnStatus status, const Operand *tensor, const Operand *model) {
    REQUIRE(call, view_same_shape(&tensor->view, &model->view), status, "%s has shape %s; it must have that of %s, %s",
            tensor->name, shape_text(&tensor->view).text, model->name, shape_text(&model->view).text);
    return true;
}

bool check_contiguous(Call *call, const Operand *tensor) {
    REQUIRE(call, view_is_contiguous(&tensor->view), INVALID, "%s has shape %s and strides %s; it must be contiguous",
            tensor->name, shape_text(&tensor->view).text, list_text(tensor->view.stride, tensor->view.rank).text);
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

Phrase ints_text(const Ints *array) {
    return list_text(array->at, min64(array->length, MAX_RANK));
}
