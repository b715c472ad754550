#include "cases.h"

#include <math.h>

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

static int64_t from(Entropy *entropy, int64_t low, int64_t high) {
    return low + draw(entropy, high - low + 1);
}

static int64_t mostly(Entropy *entropy, int64_t usual, int64_t low, int64_t high) {
    return draw(entropy, 3) < 2 ? usual : from(entropy, low, high);
}

static aclDataType draw_float(Entropy *entropy) {
    static const aclDataType floats[] = {ACL_FLOAT, ACL_FLOAT, ACL_FLOAT16, ACL_BF16};
    return floats[draw(entropy, COUNT(floats))];
}

static void append(List *list, int64_t value) {
    list->present = true;
    list->at[list->length++] = value;
}

static Spec dense(List shape, aclDataType dtype, aclFormat format) {
    Spec spec = {.shape = shape, .dtype = dtype, .format = format};
    for (int64_t axis = shape.length - 1, step = 1; axis >= 0; step *= shape.at[axis--]) spec.stride[axis] = step;
    return spec;
}

/* Now and then with gaps, an offset, and another axis innermost. */
static Spec any_layout(Entropy *entropy, List shape, aclDataType dtype, aclFormat format) {
    Spec spec = dense(shape, dtype, format);
    if (draw(entropy, 3) < 2) return spec;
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

/* Adds an axis to input, weight and output, and to the four attribute lists. */
static void draw_conv_axis(Entropy *entropy, Case *c, int64_t longest, List *shapes) {
    int64_t in = from(entropy, 1, longest), kernel = from(entropy, 1, 4), stride = mostly(entropy, 1, 2, 4);
    int64_t dilation = mostly(entropy, 1, 2, 6), padding = mostly(entropy, kernel / 2, 0, 8);
    int64_t span = dilation * (kernel - 1) + 1, extra = c->flag ? draw(entropy, stride) : 0;
    if (!c->flag && in + 2 * padding < span) padding = span / 2;
    if (c->flag && (in - 1) * stride + span <= 2 * padding) padding = 0;
    append(&shapes[0], in);
    append(&shapes[1], kernel);
    append(&shapes[2],
           c->flag ? (in - 1) * stride - 2 * padding + span + extra : (in + 2 * padding - span) / stride + 1);
    const int64_t attributes[] = {stride, padding, dilation, extra};
    for (int i = 0; i < COUNT(attributes); i++) append(&c->lists[i], attributes[i]);
}

static void draw_convolution(Entropy *entropy, Case *c, int scale) {
    static const aclFormat formats[] = {ACL_FORMAT_NCL, ACL_FORMAT_NCHW, ACL_FORMAT_NCDHW};
    static const int64_t longest[] = {70, 14, 4};
    int64_t axes = from(entropy, 1, 3), batch = from(entropy, 1, 3), groups = c->number = mostly(entropy, 1, 2, 6);
    int64_t in = from(entropy, 1, groups > 1 ? 2 : 5 * scale), out = from(entropy, 1, groups > 1 ? 3 : 20 * scale);
    c->flag = draw(entropy, 3) == 2;
    c->mode = (int8_t)mostly(entropy, 0, 1, 3);
    List shapes[3] = {{true, 2, {batch, groups * in}},
                      {true, 2, {groups * (c->flag ? in : out), c->flag ? out : in}},
                      {true, 2, {batch, groups * out}}};
    for (int axis = 0; axis < axes; axis++) draw_conv_axis(entropy, c, longest[axes - 1] * (axis ? 1 : scale), shapes);
    aclDataType dtype = draw_float(entropy);
    bool backward = c->op == CONVOLUTION_BACKWARD, tiny_floats = !backward && draw(entropy, 8) == 7;
    if (tiny_floats) dtype = draw(entropy, 2) ? ACL_HIFLOAT8 : ACL_FLOAT8_E4M3FN;
    static const int forward_order[] = {0, 1, -1, 2}, backward_order[] = {2, 0, 1, 0, 1, -1};
    for (int i = 0; i < (backward ? 6 : 4); i++) {
        int which = (backward ? backward_order : forward_order)[i];
        if (which >= 0)
            c->tensors[i] = any_layout(entropy, shapes[which], dtype, formats[axes - 1]);
        else if (backward || (!tiny_floats && draw(entropy, 2)))
            c->tensors[i] = any_layout(entropy, (List){true, 1, {groups * out}}, draw_float(entropy), ACL_FORMAT_ND);
    }
    for (int i = 0; i < 3; i++) c->mask[i] = draw(entropy, 4) < 3;
    append(&c->lists[4], groups * out);
}

static List draw_shape(Entropy *entropy, int scale) {
    List shape = {0};
    for (int64_t outer = draw(entropy, 4); outer > 0; outer--) append(&shape, from(entropy, 1, 3 * scale));
    append(&shape, from(entropy, 1, draw(entropy, 4) == 3 ? 1100 : 70));
    return shape;
}

static void draw_glu(Entropy *entropy, Case *c, int scale) {
    List half = draw_shape(entropy, scale), whole = half;
    c->number = draw(entropy, half.length);
    whole.at[c->number] *= 2;
    aclDataType dtype = draw(entropy, 5) == 4 ? ACL_DOUBLE : draw_float(entropy);
    c->tensors[0] = any_layout(entropy, c->op == GLU ? whole : half, dtype, ACL_FORMAT_ND);
    c->tensors[1] = any_layout(entropy, c->op == GLU ? half : whole,
                               c->op == GLU && draw(entropy, 4) == 3 ? draw_float(entropy) : dtype, ACL_FORMAT_ND);
    if (c->op == GLU_BACKWARD) c->tensors[2] = any_layout(entropy, whole, dtype, ACL_FORMAT_ND);
}

static void draw_unpool(Entropy *entropy, Case *c, int scale) {
    static const aclDataType dtypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_DOUBLE, ACL_INT8,
                                         ACL_UINT8, ACL_INT16,   ACL_INT32,  ACL_INT64};
    aclDataType dtype = dtypes[draw(entropy, COUNT(dtypes))];
    List pooled = {0};
    for (int64_t leading = from(entropy, 1, 2); leading > 0; leading--) append(&pooled, from(entropy, 1, 3 * scale));
    List spread = pooled;
    c->number = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t extent = from(entropy, 1, 3 + scale), larger = extent + draw(entropy, 4);
        append(&pooled, extent);
        append(&spread, larger);
        append(&c->lists[0], larger);
        append(&c->lists[1], 2);
        append(&c->lists[2], 0);
        c->number *= larger;
    }
    Spec *next = c->tensors;
    if (c->op == UNPOOL_BACKWARD) *next++ = any_layout(entropy, spread, dtype, ACL_FORMAT_ND);
    *next++ = any_layout(entropy, pooled, dtype, ACL_FORMAT_ND);
    *next++ = any_layout(entropy, pooled, c->op == UNPOOL && draw(entropy, 2) ? ACL_INT32 : ACL_INT64, ACL_FORMAT_ND);
    *next = dense(c->op == UNPOOL ? spread : pooled, dtype, ACL_FORMAT_ND);
}

static void draw_norm(Entropy *entropy, Case *c, int scale) {
    static const char *const roles[] = {"xxgr", "xxgxrx", "xgxr", "xxrgxG"}; /* like x, gamma, rstd, or a FLOAT gamma */
    List x = draw_shape(entropy, scale), gamma = {0}, rstd = x;
    for (int64_t axis = draw(entropy, x.length); axis < x.length; axis++) {
        append(&gamma, x.at[axis]);
        rstd.at[axis] = 1;
    }
    aclDataType dtype = draw_float(entropy);
    c->reals[0] = 1e-6;
    Spec *next = c->tensors;
    for (const char *role = roles[c->op - INPLACE_ADD_RMS_NORM]; *role; role++) {
        List shape = *role == 'x' ? x : *role == 'r' ? rstd : gamma;
        bool wide = *role == 'r' || *role == 'G' || (*role == 'g' && c->op >= RMS_NORM && draw(entropy, 2));
        *next++ = c->op == INPLACE_ADD_RMS_NORM ? dense(shape, wide ? ACL_FLOAT : dtype, ACL_FORMAT_ND)
                                                : any_layout(entropy, shape, wide ? ACL_FLOAT : dtype, ACL_FORMAT_ND);
    }
}

static void draw_upsample(Entropy *entropy, Case *c, int scale) {
    int64_t batch = from(entropy, 1, 2), channels = mostly(entropy, 3, 1, 40), size[4];
    for (int i = 0; i < 4; i++) size[i] = from(entropy, 1, 12 * scale);
    bool nhwc = draw(entropy, 2);
    List shapes[2];
    for (int64_t i = 0, *hw = size; i < 2; i++, hw += 2)
        shapes[i] =
            nhwc ? (List){true, 4, {batch, hw[0], hw[1], channels}} : (List){true, 4, {batch, channels, hw[0], hw[1]}};
    aclDataType dtype = c->op == UPSAMPLE && nhwc && draw(entropy, 4) == 3 ? ACL_DOUBLE : draw_float(entropy);
    for (int i = 0; i < 2; i++)
        c->tensors[i] =
            any_layout(entropy, shapes[c->op == UPSAMPLE ? i : 1 - i], dtype, nhwc ? ACL_FORMAT_NHWC : ACL_FORMAT_NCHW);
    c->lists[0] = (List){true, 2, {size[2], size[3]}};
    c->lists[1] = shapes[0];
    c->flag = draw(entropy, 2);
    for (int i = 0; i < 2; i++) c->reals[i] = draw(entropy, 2) ? 0 : ((double)size[2 + i] + 0.5) / (double)size[i];
}

Case draw_case(Entropy *entropy, Op op, int scale) {
    Case c = {.op = op};
    (op <= CONVOLUTION_BACKWARD ? draw_convolution
     : op <= GLU_BACKWARD       ? draw_glu
     : op <= UNPOOL_BACKWARD    ? draw_unpool
     : op <= RMS_NORM_GRAD      ? draw_norm
                                : draw_upsample)(entropy, &c, scale);
    return c;
}

/* Sets every extent and attribute of one value to another, which keeps a case consistent more often than not. */
static void replace_everywhere(Case *c, int64_t old, int64_t new) {
    for (int i = 0; i < MAX_TENSORS + MAX_LISTS; i++) {
        List *list = i < MAX_TENSORS ? &c->tensors[i].shape : &c->lists[i - MAX_TENSORS];
        for (int axis = 0; axis < list->length; axis++)
            if (list->at[axis] == old) list->at[axis] = new;
    }
}

void corrupt_case(Entropy *entropy, Case *c) {
    static const double reals[] = {0, -1, 1, 2, 0.5, 1e-300, 1e300, 1e-40, 100, NAN, INFINITY};
    Spec *tensor = &c->tensors[draw(entropy, MAX_TENSORS)];
    List *list = draw(entropy, 2) ? &tensor->shape : &c->lists[draw(entropy, MAX_LISTS)];
    int64_t axis = draw(entropy, list->length ? list->length : 1);
    switch (draw(entropy, 13)) {
    case 0: list->present = !list->present; break;
    case 1: list->length = (int)draw(entropy, MAX_DIMS + 1); break;
    case 2: tensor->stride[axis] = draw_extreme(entropy); break;
    case 3: tensor->offset = draw_extreme(entropy); break;
    case 4: tensor->dtype = (aclDataType)(draw(entropy, 48) - 2); break;
    case 5: tensor->format = (aclFormat)(draw(entropy, 60) - 2); break;
    case 6: c->number = draw_extreme(entropy); break;
    case 7: c->mode = (int8_t)(draw(entropy, 8) - 2); break;
    case 8: c->reals[axis % 2] = reals[draw(entropy, COUNT(reals))]; break;
    case 9: c->flag = !c->flag; break;
    case 10: replace_everywhere(c, list->at[axis], draw_extreme(entropy)); break;
    default: list->at[axis] = draw_extreme(entropy);
    }
}
