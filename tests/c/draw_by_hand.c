/*
 * Cases of the operators whose arguments must fit each other too closely to be drawn one by one. The pinned hashes
 * depend on the order of the draws.
 */
#include <string.h>

#include "draw.h"

static aclDataType draw_float(Entropy *entropy) {
    static const aclDataType floats[] = {ACL_FLOAT, ACL_FLOAT, ACL_FLOAT16, ACL_BF16};
    return floats[draw(entropy, COUNT(floats))];
}

static bool is(const Case *c, const char *name) {
    return strcmp(c->op->name, name) == 0;
}

static Spec *tensor(Case *c, const char *name) {
    return argument_named(c, name)->tensors;
}

static List *list(Case *c, const char *name) {
    return &argument_named(c, name)->list;
}

typedef struct {
    List input, weight, output;
} ConvShapes;

/* Adds an axis to the three shapes, and to the four lists of attributes. */
static void draw_conv_axis(Entropy *entropy, Case *c, int64_t longest, ConvShapes *shapes) {
    bool transposed = argument_named(c, "transposed")->integer;
    int64_t in = from(entropy, 1, longest), kernel = from(entropy, 1, 4), stride = mostly(entropy, 1, 2, 4);
    int64_t dilation = mostly(entropy, 1, 2, 6), padding = mostly(entropy, kernel / 2, 0, 8);
    int64_t span = dilation * (kernel - 1) + 1, extra = transposed ? draw(entropy, stride) : 0;
    if (!transposed && in + 2 * padding < span) padding = span / 2;
    if (transposed && (in - 1) * stride + span <= 2 * padding) padding = 0;
    append(&shapes->input, in);
    append(&shapes->weight, kernel);
    append(&shapes->output,
           transposed ? (in - 1) * stride - 2 * padding + span + extra : (in + 2 * padding - span) / stride + 1);
    append(list(c, "stride"), stride);
    append(list(c, "padding"), padding);
    append(list(c, "dilation"), dilation);
    append(list(c, "outputPadding"), extra);
}

static ConvShapes draw_conv_geometry(Entropy *entropy, Case *c, int scale) {
    static const int64_t longest[] = {70, 14, 4};
    int64_t axes = from(entropy, 1, 3), batch = from(entropy, 1, 3), groups = mostly(entropy, 1, 2, 6);
    int64_t in = from(entropy, 1, groups > 1 ? 2 : 5 * scale), out = from(entropy, 1, groups > 1 ? 3 : 20 * scale);
    bool transposed = draw(entropy, 3) == 2;
    argument_named(c, "groups")->integer = groups;
    argument_named(c, "transposed")->integer = transposed;
    argument_named(c, "cubeMathType")->integer = mostly(entropy, 0, 1, 3);
    ConvShapes shapes = {.input = {true, 2, {batch, groups * in}},
                         .weight = {true, 2, {groups * (transposed ? in : out), transposed ? out : in}},
                         .output = {true, 2, {batch, groups * out}}};
    for (int axis = 0; axis < axes; axis++) draw_conv_axis(entropy, c, longest[axes - 1] * (axis ? 1 : scale), &shapes);
    return shapes;
}

static Spec conv_tensor(Entropy *entropy, List shape, aclDataType dtype) {
    static const aclFormat formats[] = {ACL_FORMAT_NCL, ACL_FORMAT_NCHW, ACL_FORMAT_NCDHW};
    return any_layout(entropy, shape, dtype, formats[shape.length - 3]);
}

static List channels_of(ConvShapes shapes) {
    return (List){true, 1, {shapes.output.at[1]}};
}

static List draw_mask(Entropy *entropy) {
    List mask = {0};
    for (int i = 0; i < 3; i++) append(&mask, draw(entropy, 4) < 3);
    return mask;
}

static void draw_convolution(Entropy *entropy, Case *c, int scale) {
    ConvShapes shapes = draw_conv_geometry(entropy, c, scale);
    aclDataType dtype = draw_float(entropy);
    bool has_8_bits = draw(entropy, 8) == 7;
    if (has_8_bits) dtype = draw(entropy, 2) ? ACL_HIFLOAT8 : ACL_FLOAT8_E4M3FN;
    *tensor(c, "input") = conv_tensor(entropy, shapes.input, dtype);
    *tensor(c, "weight") = conv_tensor(entropy, shapes.weight, dtype);
    if (!has_8_bits && draw(entropy, 2))
        *tensor(c, "bias") = any_layout(entropy, channels_of(shapes), draw_float(entropy), ACL_FORMAT_ND);
    *tensor(c, "output") = conv_tensor(entropy, shapes.output, dtype);
    draw_mask(entropy); /* the next case's draws come after these, as they did when the hashes were pinned */
}

static void draw_convolution_backward(Entropy *entropy, Case *c, int scale) {
    ConvShapes shapes = draw_conv_geometry(entropy, c, scale);
    aclDataType dtype = draw_float(entropy);
    *tensor(c, "gradOutput") = conv_tensor(entropy, shapes.output, dtype);
    *tensor(c, "input") = conv_tensor(entropy, shapes.input, dtype);
    *tensor(c, "weight") = conv_tensor(entropy, shapes.weight, dtype);
    *tensor(c, "gradInput") = conv_tensor(entropy, shapes.input, dtype);
    *tensor(c, "gradWeight") = conv_tensor(entropy, shapes.weight, dtype);
    *tensor(c, "gradBias") = any_layout(entropy, channels_of(shapes), draw_float(entropy), ACL_FORMAT_ND);
    *list(c, "outputMask") = draw_mask(entropy);
    *list(c, "biasSizes") = channels_of(shapes);
}

static void draw_glu(Entropy *entropy, Case *c, int scale) {
    List half = draw_shape(entropy, scale), whole = half;
    int64_t dim = argument_named(c, "dim")->integer = draw(entropy, half.length);
    whole.at[dim] *= 2;
    aclDataType dtype = draw(entropy, 5) == 4 ? ACL_DOUBLE : draw_float(entropy);
    bool forward = is(c, "aclnnGlu");
    if (!forward) *tensor(c, "gradOut") = any_layout(entropy, half, dtype, ACL_FORMAT_ND);
    *tensor(c, "self") = any_layout(entropy, whole, dtype, ACL_FORMAT_ND);
    if (forward && draw(entropy, 4) == 3) dtype = draw_float(entropy);
    *tensor(c, "out") = any_layout(entropy, forward ? half : whole, dtype, ACL_FORMAT_ND);
}

static void draw_unpooling(Entropy *entropy, Case *c, int scale) {
    static const aclDataType dtypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_DOUBLE, ACL_INT8,
                                         ACL_UINT8, ACL_INT16,   ACL_INT32,  ACL_INT64};
    aclDataType dtype = dtypes[draw(entropy, COUNT(dtypes))];
    List pooled = {0};
    for (int64_t leading = from(entropy, 1, 2); leading > 0; leading--) append(&pooled, from(entropy, 1, 3 * scale));
    List spread = pooled;
    c->integer_bound = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t extent = from(entropy, 1, 3 + scale), larger = extent + draw(entropy, 4);
        append(&pooled, extent);
        append(&spread, larger);
        append(list(c, "outputSize"), larger);
        append(list(c, "stride"), 2);
        append(list(c, "padding"), 0);
        c->integer_bound *= larger;
    }
    bool forward = is(c, "aclnnMaxUnpool3d");
    if (!forward) *tensor(c, "gradOutput") = any_layout(entropy, spread, dtype, ACL_FORMAT_ND);
    *tensor(c, "self") = any_layout(entropy, pooled, dtype, ACL_FORMAT_ND);
    *tensor(c, "indices") =
        any_layout(entropy, pooled, forward && draw(entropy, 2) ? ACL_INT32 : ACL_INT64, ACL_FORMAT_ND);
    *tensor(c, forward ? "outRef" : "out") = dense(forward ? spread : pooled, dtype, ACL_FORMAT_ND);
}

/* Each tensor is shaped like x, unless its name says that it is an rstd or a gamma. */
static void draw_norm(Entropy *entropy, Case *c, int scale) {
    List x = draw_shape(entropy, scale), gamma = {0}, rstd = x;
    for (int64_t axis = draw(entropy, x.length); axis < x.length; axis++) {
        append(&gamma, x.at[axis]);
        rstd.at[axis] = 1;
    }
    aclDataType dtype = draw_float(entropy);
    bool gamma_may_be_float = is(c, "aclnnRmsNorm") || is(c, "aclnnRmsNormGrad");
    for (int i = 0; i < c->op->parameter_count; i++) {
        const char *name = c->op->parameters[i].name;
        Argument *argument = &c->arguments[i];
        if (!strcmp(name, "epsilon")) {
            argument->real = 1e-6;
            continue;
        }
        bool is_rstd = strstr(name, "rstd"), is_gamma = strstr(name, "gamma");
        bool is_float = is_rstd || !strcmp(name, "dgammaOut") || (is_gamma && gamma_may_be_float && draw(entropy, 2));
        List shape = is_rstd ? rstd : is_gamma ? gamma : x;
        aclDataType own = is_float ? ACL_FLOAT : dtype;
        *argument->tensors = is(c, "aclnnInplaceAddRmsNorm") ? dense(shape, own, ACL_FORMAT_ND)
                                                             : any_layout(entropy, shape, own, ACL_FORMAT_ND);
    }
}

static List image_shape(bool nhwc, int64_t batch, int64_t channels, int64_t height, int64_t width) {
    return nhwc ? (List){true, 4, {batch, height, width, channels}} : (List){true, 4, {batch, channels, height, width}};
}

static double draw_scale(Entropy *entropy, int64_t original, int64_t resized) {
    return draw(entropy, 2) ? 0 : ((double)resized + 0.5) / (double)original;
}

static void draw_resizing(Entropy *entropy, Case *c, int scale) {
    int64_t batch = from(entropy, 1, 2), channels = mostly(entropy, 3, 1, 40), most = 12 * scale;
    int64_t height = from(entropy, 1, most), width = from(entropy, 1, most);
    int64_t new_height = from(entropy, 1, most), new_width = from(entropy, 1, most);
    bool nhwc = draw(entropy, 2), forward = is(c, "aclnnUpsampleBilinear2d");
    List original = image_shape(nhwc, batch, channels, height, width);
    List resized = image_shape(nhwc, batch, channels, new_height, new_width);
    aclDataType dtype = forward && nhwc && draw(entropy, 4) == 3 ? ACL_DOUBLE : draw_float(entropy);
    aclFormat format = nhwc ? ACL_FORMAT_NHWC : ACL_FORMAT_NCHW;
    *tensor(c, forward ? "self" : "gradOut") = any_layout(entropy, forward ? original : resized, dtype, format);
    *tensor(c, "out") = any_layout(entropy, forward ? resized : original, dtype, format);
    *list(c, "outputSize") = (List){true, 2, {new_height, new_width}};
    if (!forward) *list(c, "inputSize") = original;
    argument_named(c, "alignCorners")->integer = draw(entropy, 2);
    argument_named(c, "scalesH")->real = draw_scale(entropy, height, new_height);
    argument_named(c, "scalesW")->real = draw_scale(entropy, width, new_width);
}

Drawing *drawing_by_hand(const Signature *op) {
    static const struct {
        const char *name;
        Drawing *drawing;
    } drawings[] = {
        {"aclnnConvolution", draw_convolution},
        {"aclnnConvolutionBackward", draw_convolution_backward},
        {"aclnnGlu", draw_glu},
        {"aclnnGluBackward", draw_glu},
        {"aclnnMaxUnpool3d", draw_unpooling},
        {"aclnnMaxUnpool3dBackward", draw_unpooling},
        {"aclnnInplaceAddRmsNorm", draw_norm},
        {"aclnnAddRmsNorm", draw_norm},
        {"aclnnRmsNorm", draw_norm},
        {"aclnnRmsNormGrad", draw_norm},
        {"aclnnUpsampleBilinear2d", draw_resizing},
        {"aclnnUpsampleBilinear2dBackward", draw_resizing},
        {"aclnnUpsampleBilinear2dBackwardV2", draw_resizing},
    };
    for (int i = 0; i < COUNT(drawings); i++)
        if (!strcmp(drawings[i].name, op->name)) return drawings[i].drawing;
    return NULL;
}
