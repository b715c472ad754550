/* Cases of any operator, from the kinds of its parameters. Tensors mostly agree, and integers can mostly be axes. */
#include "draw.h"

/* What the arguments of one case have in common. */
typedef struct {
    List shape;
    aclDataType dtype;
    EnumSet dtypes;
    int members;
} Theme;

static List draw_main_shape(Entropy *entropy, int scale) {
    List shape = draw_shape(entropy, 1);
    int64_t count = 1, *extent = &shape.at[draw(entropy, shape.length)];
    for (int axis = 0; axis < shape.length; axis++) count *= shape.at[axis];
    if (scale > 2)
        *extent *= ENOUGH_FOR_THREADS / count + 1;
    else if (draw(entropy, 16) == 0)
        *extent = 0;
    else if (draw(entropy, 16) == 0)
        shape.length = 0;
    return shape;
}

static List draw_broadcast(Entropy *entropy, List shape) {
    List narrow = {.present = true};
    for (int64_t axis = draw(entropy, shape.length + 1); axis < shape.length; axis++)
        append(&narrow, draw(entropy, 2) ? 1 : shape.at[axis]);
    return narrow;
}

static aclDataType draw_usual_dtype(Entropy *entropy, const Theme *theme) {
    return draw(entropy, 8) ? theme->dtype : draw_dtype(entropy, theme->dtypes);
}

static Spec draw_tensor(Entropy *entropy, const Theme *theme, bool may_broadcast) {
    List shape = may_broadcast && draw(entropy, 3) == 0 ? draw_broadcast(entropy, theme->shape) : theme->shape;
    return any_layout(entropy, shape, draw_usual_dtype(entropy, theme), ACL_FORMAT_ND);
}

static void draw_argument(Entropy *entropy, const Theme *theme, const struct Formal *formal, bool is_first,
                          Argument *argument) {
    int64_t rank = theme->shape.length ? theme->shape.length : 1;
    bool present = !(formal->use & OPTIONAL) || draw(entropy, 4);
    argument->list.present = present;
    argument->integer = formal->kind == KIND_BOOL    ? draw(entropy, 2)
                        : formal->kind == KIND_DTYPE ? draw_dtype(entropy, theme->dtypes)
                                                     : from(entropy, -rank, rank - 1);
    argument->real = (double)from(entropy, -30, 30) / 10;
    argument->dtype = dtype_is_floating(theme->dtype) && draw(entropy, 4) ? ACL_DOUBLE : ACL_INT64;
    if (!present) return;
    if (formal->kind == KIND_TENSOR) *argument->tensors = draw_tensor(entropy, theme, !is_first);
    if (formal->kind == KIND_INT_ARRAY) {
        for (int64_t axis = 0; axis < rank; axis++)
            if (draw(entropy, 2)) append(&argument->list, axis - draw(entropy, 2) * rank);
        return;
    }
    for (int i = 0; i < theme->members; i++) {
        append(&argument->list, from(entropy, 0, 3));
        if (formal->kind == KIND_TENSOR_LIST) argument->tensors[i] = draw_tensor(entropy, theme, false);
    }
}

void draw_by_kinds(Entropy *entropy, Case *c, int scale) {
    Theme theme = {.dtypes = c->op->dtypes};
    theme.shape = draw_main_shape(entropy, scale);
    theme.dtype = draw_dtype(entropy, theme.dtypes);
    theme.members = (int)from(entropy, 1, MAX_MEMBERS);
    for (int i = 0; i < c->op->parameter_count; i++)
        draw_argument(entropy, &theme, &c->op->parameters[i], i == 0, &c->arguments[i]);
    if (!infer_results(c)) return;
    for (int i = 0; i < c->op->parameter_count; i++) {
        for (int member = 0; c->op->parameters[i].is_result && member < tensor_count(c, i); member++) {
            Spec *result = &c->arguments[i].tensors[member];
            aclDataType dtype = draw(entropy, 8) ? result->dtype : draw_dtype(entropy, theme.dtypes);
            *result = any_layout(entropy, result->shape, dtype, ACL_FORMAT_ND);
        }
    }
}
