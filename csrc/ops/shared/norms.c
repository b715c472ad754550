#include "ops/shared/norms.h"

bool add_softmax(Call *call, LineLoop *loop, aclDataType dtype, const View *first, const View *second, int axis,
                 const View *out) {
    if (view_count(first) == 0) return !call->status;
    View x = with_axis_last(first, axis), y = with_axis_last(out, axis);
    View other = second ? with_axis_last(second, axis) : x;
    int64_t length = x.shape[x.rank - 1];
    return add_lines(call, (Lines){.loop = loop,
                                   .count = view_count(&x) / length,
                                   .takes_bundles = true,
                                   .inputs = {each_line(&x, length, dtype),
                                              each_line(&other, second ? length : 0, working_dtype(dtype))},
                                   .outputs = {each_line(&y, length, dtype)}});
}

Source softmax(Call *call, Source x) {
    if (call->status) return NOTHING;
    const View *input = source_view(call, x);
    View out = call_temporary(call, input, input->dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT);
    add_softmax(call, REAL_CHOICE(softmax_loop, out.dtype), out.dtype, input, NULL, input->rank - 1, &out);
    return kept(call, out);
}

bool add_standardised(Call *call, const Standardised *norm) {
    int64_t runs = norm->length / norm->settings.run;
    LineOperand weight = each_line(norm->weight, runs, ACL_FLOAT), bias = each_line(norm->bias, runs, ACL_FLOAT);
    weight.shared = bias.shared = norm->has_one_weight;
    return add_lines(call,
                     (Lines){.loop = REAL_CHOICE(standardise_loop, call_dtype(call, ACL_FLOAT)),
                             .settings = &norm->settings,
                             .settings_size = sizeof norm->settings,
                             .count = norm->lines,
                             .takes_bundles = norm->settings.run == 1 && norm->has_one_weight,
                             .inputs = {each_line(norm->x, norm->length, ACL_FLOAT), weight, bias},
                             .outputs = {each_line(norm->out, norm->length, ACL_FLOAT),
                                         each_line(norm->mean, 1, ACL_FLOAT), each_line(norm->rstd, 1, ACL_FLOAT)}});
}

Source layer_norm(Call *call, Source x, Source weight, Source bias, double epsilon) {
    if (call->status) return NOTHING;
    View out = call_temporary(call, shape_of(x), ACL_FLOAT);
    Standardised norm = {.x = source_view(call, x),
                         .weight = source_view(call, weight),
                         .bias = source_view(call, bias),
                         .has_one_weight = true,
                         .lines = view_count_axes(&out, 0, out.rank - shape_of(weight)->rank),
                         .length = view_count(shape_of(weight)),
                         .settings = {.run = 1, .epsilon = epsilon},
                         .out = &out};
    add_standardised(call, &norm);
    return kept(call, out);
}

bool add_rms_norm(Call *call, NormViews views, double epsilon) {
    if (call->status || view_count(views.x) == 0) return !call->status;
    bool rounds = has_quirk(call, RMS_NORM_ROUNDS_INTERMEDIATES);
    return call_add_job(call, call->exact ? rms_norm_double_job(&call->planner, views, epsilon)
                                          : rms_norm_job(&call->planner, views, (float)epsilon, rounds));
}

Source rms_norm(Call *call, Source x, Source gamma, double epsilon) {
    if (call->status) return NOTHING;
    View out = call_temporary(call, shape_of(x), shape_of(x)->dtype);
    NormViews views = {.x = source_view(call, x), .gamma = source_view(call, gamma), .out = &out};
    assert(views.gamma->dtype == out.dtype || views.gamma->dtype == ACL_FLOAT);
    add_rms_norm(call, views, epsilon);
    return kept(call, out);
}
