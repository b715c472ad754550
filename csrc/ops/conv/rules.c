#include "ops/conv/rules.h"

enum { MAX_GROUPS = 65535 };

/* Transposed, these take a kernel extent of 0 if the output has none either. */
enum { TAKES_EMPTY_KERNEL = LIKE_ASCEND950 };

int conv_spatial_rank(const Convolution *a) {
    return a->input->view.rank - 2;
}

static bool has_uneven_padding(const Convolution *a) {
    return a->padding.length > conv_spatial_rank(a);
}
int64_t conv_padding_before(const Convolution *a, int i) {
    return a->padding.at[has_uneven_padding(a) ? 2 * i : i];
}
static int64_t padding_after(const Convolution *a, int i) {
    return a->padding.at[has_uneven_padding(a) ? 2 * i + 1 : i];
}
/* It is absent from a plain forward call, and a backward call with a value per edge has turned it into slack. */
static int64_t output_padding(const Convolution *a, int i) {
    return a->output_padding.length == conv_spatial_rank(a) ? a->output_padding.at[i] : 0;
}
int64_t conv_kernel_span(const Convolution *a, int i) {
    return a->dilation.at[i] * (a->w.shape[2 + i] - 1) + 1;
}

static bool check_lengths(Call *call, const Convolution *a) {
    int n = conv_spatial_rank(a);
    if (!check_length(call, &a->stride, n) || !check_length(call, &a->dilation, n)) return false;
    if (n == 3 || (n == 1 && a->transposed)) return check_length(call, &a->padding, n);
    REQUIRE(call, a->padding.length == n || a->padding.length == 2 * n, INVALID,
            "padding has length %" PRId64 "; it must have length %d or %d", a->padding.length, n, 2 * n);
    return true;
}

bool conv_check_layout(Call *call, const Convolution *a, EnumSet dtypes) {
    int rank = a->input->view.rank;
    return check_dtype_among(call, a->input, dtypes) && check_dtype_among(call, a->weight, dtypes) &&
           check_dtype_among(call, a->output, dtypes) && check_rank(call, INVALID, a->input, 3, CONV_RANK) &&
           check_rank(call, INVALID, a->weight, rank, rank) && check_rank(call, INVALID, a->output, rank, rank) &&
           check_lengths(call, a);
}

aclFormat conv_plain_format(const Operand *tensor) {
    static const aclFormat by_rank[] = {ACL_FORMAT_NCL, ACL_FORMAT_NCHW, ACL_FORMAT_NCDHW};
    return by_rank[tensor->view.rank - 3];
}

static bool check_groups(Call *call, const Convolution *a) {
    const int64_t *x = a->x.shape, *w = a->w.shape;
    int64_t grouped;
    REQUIRE(call, a->groups >= 1 && a->groups <= MAX_GROUPS, INVALID, "groups is %" PRId64 "; it must be from 1 to %d",
            a->groups, MAX_GROUPS);
    REQUIRE(call, checked_mul_add(w[1], a->groups, 0, &grouped), INVALID,
            "weight has shape %s, which overflows with groups", shape_text(&a->weight->view).text);
    REQUIRE(call, x[1] == (a->transposed ? w[0] : grouped), INVALID,
            "input has %" PRId64 " channels, but weight %s with groups %" PRId64 " takes %" PRId64, x[1],
            shape_text(&a->weight->view).text, a->groups, a->transposed ? w[0] : grouped);
    REQUIRE(call, w[0] % a->groups == 0, INVALID,
            "weight has shape %s; its first extent must be a multiple of groups, %" PRId64,
            shape_text(&a->weight->view).text, a->groups);
    return true;
}

bool conv_check_attributes(Call *call, const Convolution *a) {
    return check_at_least(call, INVALID, &a->stride, 1) && check_at_least(call, INVALID, &a->dilation, 1) &&
           check_groups(call, a);
}

static bool is_bounded_multiple(int64_t a, int64_t b) {
    int64_t multiple = 0;
    return checked_mul_add(a, b, 0, &multiple) && multiple >= -MAX_BYTES && multiple <= MAX_BYTES;
}

/* Bounds each term of a spatial axis, so that the sums here and in the kernels cannot overflow. */
static bool is_bounded_axis(const Convolution *a, int i) {
    return is_bounded_multiple(a->x.shape[2 + i] - 1, a->transposed ? a->stride.at[i] : 1) &&
           is_bounded_multiple(a->w.shape[2 + i] - 1, a->dilation.at[i]) &&
           is_bounded_multiple(conv_padding_before(a, i), 1) && is_bounded_multiple(padding_after(a, i), 1) &&
           is_bounded_multiple(output_padding(a, i), 1);
}

static int64_t total_padding(const Convolution *a, int i) {
    return conv_padding_before(a, i) + padding_after(a, i);
}

static int64_t output_channels(const Convolution *a) {
    return a->transposed ? a->w.shape[1] * a->groups : a->w.shape[0];
}

/* Every axis must be bounded. */
static View expected_output(const Convolution *a) {
    View expected = {.rank = a->x.rank, .shape = {a->x.shape[0], output_channels(a)}};
    for (int i = 0; i < conv_spatial_rank(a); i++) {
        int64_t in = a->x.shape[2 + i], stride = a->stride.at[i], reach = conv_kernel_span(a, i) - total_padding(a, i);
        int64_t extent = a->transposed ? (in - 1) * stride + reach + output_padding(a, i) : (in - reach) / stride + 1;
        expected.shape[2 + i] = clamp64(a->y.shape[2 + i], extent, extent + a->output_slack);
    }
    if (a->output->format == ACL_FORMAT_NDHWC) view_move_axis(&expected, 1, CONV_RANK - 1);
    return expected;
}

static bool check_kernel_extent(Call *call, const Convolution *a, int i, bool may_be_zero) {
    REQUIRE(call, a->w.shape[2 + i] > 0 || may_be_zero, INVALID, "weight has shape %s, with a kernel extent of 0",
            shape_text(&a->weight->view).text);
    return true;
}

static bool check_spatial_axis(Call *call, const Convolution *a, int i) {
    if (!check_kernel_extent(call, a, i, a->transposed && has_quirk(call, TAKES_EMPTY_KERNEL))) return false;
    REQUIRE(call, is_bounded_axis(a, i), INVALID,
            "stride %s, padding %s and dilation %s overflow the limit of 2^60 on spatial axis %d",
            ints_text(&a->stride).text, ints_text(&a->padding).text, ints_text(&a->dilation).text, i);
    int64_t padded = a->x.shape[2 + i] + total_padding(a, i), span = conv_kernel_span(a, i);
    REQUIRE(call, a->transposed || is_empty(a->input) || padded >= span, INVALID,
            "input has padded extent %" PRId64 " on spatial axis %d, less than the dilated kernel's %" PRId64, padded,
            i, span);
    return true;
}

bool conv_check_geometry(Call *call, const Convolution *a) {
    REQUIRE(call, !a->transposed || a->x.shape[1] > 0, INVALID,
            "input has no channels, which a transposed convolution needs");
    for (int i = 0; i < conv_spatial_rank(a); i++)
        if (!check_spatial_axis(call, a, i)) return false;
    View expected = expected_output(a);
    for (int i = 0; i < conv_spatial_rank(a); i++)
        if (!check_kernel_extent(call, a, i, expected.shape[2 + i] == 0)) return false;
    return check_shape(call, INVALID, a->output, &expected, "as input, weight and the attributes give");
}

bool conv_output_fits(const Convolution *a) {
    for (int i = 0; i < conv_spatial_rank(a); i++)
        if (!is_bounded_axis(a, i)) return false;
    View expected = expected_output(a);
    return view_same_shape(&a->output->view, &expected);
}

bool conv_check_bias(Call *call, const Convolution *a, const Operand *bias, EnumSet dtypes) {
    const EnumSet formats = BIT(ACL_FORMAT_ND) | BIT(ACL_FORMAT_NCL) | BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NCDHW);
    dtypes = call_dtypes(call, dtypes);
    REQUIRE(call, set_has(dtypes, bias->view.dtype), INVALID, "%s has dtype %s; it must be %s", bias->name,
            dtype_name(bias->view.dtype), dtype_set_text(dtypes).text);
    return check_shape(call, INVALID, bias, &(View){.rank = 1, .shape = {output_channels(a)}},
                       "one value per output channel") &&
           check_format(call, bias, formats);
}

ConvGeometry conv_geometry(const Convolution *a) {
    ConvGeometry geometry = {
        .stride = {1, 1, 1}, .dilation = {1, 1, 1}, .groups = a->groups, .transposed = a->transposed};
    /* A stride or dilation beyond every extent is never taken, so it can be clamped to keep sums from overflowing. */
    for (int i = 0, axis = CONV_SPATIAL - conv_spatial_rank(a); axis < CONV_SPATIAL; i++, axis++) {
        geometry.stride[axis] = min64(a->stride.at[i], 4 * MAX_BYTES);
        geometry.dilation[axis] = min64(a->dilation.at[i], 4 * MAX_BYTES);
        geometry.padding[axis] = conv_padding_before(a, i);
    }
    return geometry;
}

View conv_view(const View *view) {
    View full = *view;
    for (; full.rank < CONV_RANK; full.rank++) {
        full.shape[full.rank] = 1;
        full.stride[full.rank] = 0;
        view_move_axis(&full, full.rank, 2);
    }
    return full;
}

aclDataType conv_promoted_dtype(aclDataType a, aclDataType b) {
    return a == b ? a : ACL_FLOAT;
}

ConvRoundings conv_roundings(const Call *call, ComputeType compute, aclDataType input, aclDataType weight,
                             aclDataType output) {
    bool saturates = call->chip->saturates;
    return (ConvRoundings){.input = operand_rounding(compute, input),
                           .weight = operand_rounding(compute, weight),
                           .sum = output == compute.dtype && !saturates ? ROUND_NOTHING : compute.sum,
                           .output = saturates ? rounding_to(output, true) : ROUND_NOTHING};
}
