#include <math.h>
#include <string.h>

#include "core/dtype.h"
#include "draw.h"

static uint64_t next_byte(Entropy *entropy) {
    if (entropy->bytes) return entropy->left ? (entropy->left--, *entropy->bytes++) : 0;
    entropy->state = entropy->state * 6364136223846793005U + 1442695040888963407U;
    return entropy->state >> 56;
}

int64_t draw(Entropy *entropy, int64_t count) {
    uint64_t value = 0;
    for (int64_t rest = count - 1; rest > 0; rest >>= 8) value = value << 8 | next_byte(entropy);
    return (int64_t)(value % (uint64_t)count);
}

int64_t draw_extreme(Entropy *entropy) {
    uint64_t power = draw(entropy, 2) ? UINT64_C(1) << draw(entropy, 64) : (uint64_t)draw(entropy, 8);
    uint64_t near = power + (uint64_t)draw(entropy, 3) - 1;
    return (int64_t)(draw(entropy, 8) == 7 ? -near : near);
}

int64_t from(Entropy *entropy, int64_t low, int64_t high) {
    return low + draw(entropy, high - low + 1);
}

int64_t mostly(Entropy *entropy, int64_t usual, int64_t low, int64_t high) {
    return draw(entropy, 3) < 2 ? usual : from(entropy, low, high);
}

aclDataType draw_dtype(Entropy *entropy, EnumSet dtypes) {
    for (int64_t skipped = draw(entropy, __builtin_popcountll(dtypes)); skipped > 0; skipped--) dtypes &= dtypes - 1;
    return (aclDataType)__builtin_ctzll(dtypes);
}

void append(List *list, int64_t value) {
    list->present = true;
    list->at[list->length++] = value;
}

Spec dense(List shape, aclDataType dtype, aclFormat format) {
    Spec spec = {.shape = shape, .dtype = dtype, .format = format};
    for (int64_t axis = shape.length - 1, step = 1; axis >= 0; step *= shape.at[axis--]) spec.stride[axis] = step;
    return spec;
}

Spec any_layout(Entropy *entropy, List shape, aclDataType dtype, aclFormat format) {
    Spec spec = dense(shape, dtype, format);
    if (shape.length == 0 || draw(entropy, 3) < 2) return spec;
    int64_t innermost = draw(entropy, shape.length);
    spec.stride[innermost] = mostly(entropy, 1, 2, 3);
    int64_t step = spec.stride[innermost] * shape.at[innermost];
    for (int axis = shape.length - 1; axis >= 0; axis--) {
        if (axis == innermost) continue;
        spec.stride[axis] = step + mostly(entropy, 0, 1, 3);
        step = spec.stride[axis] * shape.at[axis];
    }
    spec.offset = draw(entropy, 3);
    return spec;
}

List draw_shape(Entropy *entropy, int scale) {
    List shape = {0};
    for (int64_t outer = draw(entropy, 4); outer > 0; outer--) append(&shape, from(entropy, 1, 3 * scale));
    append(&shape, from(entropy, 1, draw(entropy, 4) == 3 ? 1100 : 70));
    return shape;
}

const Signature *signature_named(const char *name) {
    const Signature *op = signatures;
    while (op < signatures + signature_count && strcmp(op->name, name) != 0) op++;
    EXPECT(op < signatures + signature_count);
    return op;
}

const Argument *find_argument(const Case *c, const char *name) {
    for (int i = 0; i < c->op->parameter_count; i++)
        if (!strcmp(c->op->parameters[i].name, name)) return &c->arguments[i];
    return NULL;
}

Argument *argument_named(Case *c, const char *name) {
    const Argument *argument = find_argument(c, name);
    EXPECT(argument);
    return c->arguments + (argument - c->arguments);
}

int tensor_count(const Case *c, int parameter) {
    Kind kind = c->op->parameters[parameter].kind;
    int members = c->arguments[parameter].list.length;
    return kind == KIND_TENSOR_LIST ? (members < MAX_MEMBERS ? members : MAX_MEMBERS) : kind == KIND_TENSOR;
}

bool is_drawn_by_hand(const Signature *op) {
    return drawing_by_hand(op) != NULL;
}

Case draw_case(Entropy *entropy, const Signature *op, int scale) {
    Case c = {.op = op};
    Drawing *general = has_recipe(op) ? draw_by_recipe : op->shapes ? draw_by_shapes : draw_by_kinds;
    (is_drawn_by_hand(op) ? drawing_by_hand(op) : general)(entropy, &c, scale);
    return c;
}

Signature in_complex_dtypes(const Signature *op) {
    Signature complex_op = *op;
    complex_op.dtypes = op->complex_dtypes;
    return complex_op;
}

void make_exact(Case *c) {
    c->exact = true;
    for (Argument *argument = c->arguments; argument < c->arguments + c->op->parameter_count; argument++)
        for (Spec *tensor = argument->tensors; tensor < argument->tensors + MAX_MEMBERS; tensor++)
            if (dtype_is_floating(part_dtype(tensor->dtype)))
                tensor->dtype = dtype_is_complex(tensor->dtype) ? ACL_COMPLEX128 : ACL_DOUBLE;
}

static void replace_in(List *list, int64_t old, int64_t new) {
    for (int i = 0; i < list->length; i++)
        if (list->at[i] == old) list->at[i] = new;
}

/* Sets every extent and attribute of one value to another, which keeps a case consistent more often than not. */
static void replace_everywhere(Case *c, int64_t old, int64_t new) {
    for (Argument *argument = c->arguments; argument < c->arguments + c->op->parameter_count; argument++) {
        replace_in(&argument->list, old, new);
        for (int i = 0; i < MAX_MEMBERS; i++) replace_in(&argument->tensors[i].shape, old, new);
    }
}

static void corrupt_list(Entropy *entropy, Case *c, List *list) {
    int64_t *value = &list->at[draw(entropy, list->length ? list->length : 1)];
    switch (draw(entropy, 6)) {
    case 0: list->present = !list->present; break;
    case 1: list->length = (int)draw(entropy, MAX_DIMS + 1); break;
    case 2:
    case 3: replace_everywhere(c, *value, draw_extreme(entropy)); break;
    default: *value = draw_extreme(entropy);
    }
}

static aclDataType draw_any_dtype(Entropy *entropy) {
    return (aclDataType)(draw(entropy, 48) - 2);
}

static void corrupt_tensor(Entropy *entropy, Case *c, Spec *tensor) {
    switch (draw(entropy, 8)) {
    case 0:
        tensor->stride[draw(entropy, tensor->shape.length ? tensor->shape.length : 1)] = draw_extreme(entropy);
        break;
    case 1: tensor->offset = draw_extreme(entropy); break;
    case 2: tensor->dtype = draw_any_dtype(entropy); break;
    case 3: tensor->format = (aclFormat)(draw(entropy, 60) - 2); break;
    default: corrupt_list(entropy, c, &tensor->shape);
    }
}

void corrupt_case(Entropy *entropy, Case *c) {
    static const double reals[] = {0, -1, 1, 2, 0.5, 1e-300, 1e300, 1e-40, 100, NAN, INFINITY};
    int parameter = (int)draw(entropy, c->op->parameter_count), tensors = tensor_count(c, parameter);
    Argument *argument = &c->arguments[parameter];
    Kind kind = c->op->parameters[parameter].kind;
    if (kind == KIND_TENSOR || (tensors && draw(entropy, 4))) {
        corrupt_tensor(entropy, c, &argument->tensors[draw(entropy, tensors)]);
        return;
    }
    argument->real = reals[draw(entropy, COUNT(reals))];
    argument->dtype = draw(entropy, 2) ? argument->dtype : draw_any_dtype(entropy);
    argument->integer = kind == KIND_BOOL    ? !argument->integer
                        : kind == KIND_DTYPE ? draw_any_dtype(entropy)
                                             : draw_extreme(entropy);
    if (kind != KIND_SCALAR || draw(entropy, 4) == 0) corrupt_list(entropy, c, &argument->list);
}
