#include "ops/shared/steps.h"

#include <math.h>

#include "kernels/engine/copy.h"

static bool has_nothing_to_do(const Call *call, const View *out) {
    return call->status || view_count(out) == 0;
}

static Value converted(Source constant, aclDataType dtype) {
    if (working_dtype(constant.dtype) != working_dtype(dtype))
        values_convert(&constant.value, 1, constant.dtype, dtype);
    return constant.value;
}

/* NOLINTBEGIN(misc-no-recursion): a formula's inputs may be deferred formulas in their turn. */
const View *source_view(Call *call, Source source) {
    Deferred *deferred = source.deferred;
    if (!deferred) return source.tensor;
    if (!deferred->result.origin) {
        assert(deferred->chain == call->chain); /* what all blocks of rows use must be computed before them */
        deferred->result = call_temporary(call, &deferred->result, deferred->result.dtype);
        add_map(call, &deferred->expression, &deferred->result);
    }
    return &deferred->result;
}

static Map map_of(Call *call, const Expression *expression) {
    Formula formula = expression->formula;
    Map map = {.dtype = call_dtype(call, expression->dtype)};
    for (const Source *source = expression->sources; map.input_count < MAX_MAP_INPUTS && source->given; source++) {
        const View *tensor = source_view(call, *source);
        map.inputs[map.input_count++] = tensor ? (MapInput){.tensor = tensor}
                                               : (MapInput){.constant = converted(*source, working_dtype(map.dtype))};
    }
    assert(map.input_count == (formula ? formula->input_count : 1));
    if (!formula) return map;
    map.loop = formula_loop(formula, map.dtype);

    map.byte_loop = formula_byte_loop(formula);
    map.takes = formula->takes;
    assert(map.loop);
    return map;
}

static bool add_copy_via(Call *call, const View *source, aclDataType via, const View *out);

/* A real number has an imaginary part of 0. A complex one loses its own, unless it only has to be true or false. */
static bool add_complex_conversion(Call *call, const View *source, aclDataType via, const View *out) {
    View from[] = {view_part(source, REAL_PART), view_part(source, IMAGINARY_PART)};
    View to[] = {view_part(out, REAL_PART), view_part(out, IMAGINARY_PART)};
    if (out->dtype == ACL_BOOL)
        return add_map(call, EXPRESSION(FORMULA(logical_or), from->dtype, of(from), of(from + 1)), out);
    if (!dtype_is_complex(source->dtype)) from[IMAGINARY_PART] = constant_view(call, of_real(0), to->dtype);
    for (int part = 0; part < part_count(out->dtype) && !call->status; part++)
        add_copy_via(call, &from[part], part_dtype(via), &to[part]);
    return !call->status;
}

static bool add_copy_via(Call *call, const View *source, aclDataType via, const View *out) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an expression without a formula names a tensor. */
    View repeated = *source;
    bool converts = source->dtype != via || via != out->dtype;
    if (converts && (BIT(source->dtype) | BIT(via) | BIT(out->dtype)) & COMPLEX_DTYPES)
        return add_complex_conversion(call, source, via, out);
    view_broadcast(&repeated, out);
    return call_add_job(call, copy_via_job(&call->planner, &repeated, via, out));
}

/* Where only the low bits of an integer result are kept, a wrapping formula needs only those of its inputs. */
static void narrow_to_output(Map *map, aclDataType out) {
    bool can_narrow = (map->takes & TAKES_WRAPPED_CONSTANTS) && dtype_is_integer(map->dtype) && dtype_is_integer(out) &&
                      dtype_size(out) < dtype_size(map->dtype);
    for (int i = 0; i < map->input_count; i++)
        can_narrow &= !map->inputs[i].tensor || !dtype_is_floating(map->inputs[i].tensor->dtype);
    if (can_narrow) map->dtype = out;
}

bool add_map(Call *call, const Expression *expression, const View *out) {
    if (has_nothing_to_do(call, out)) return !call->status;
    Map map = map_of(call, expression);
    if (call->status) return false;
    if (!map.loop) return add_copy_via(call, map.inputs->tensor, map.dtype, out);
    narrow_to_output(&map, out->dtype);
    map.narrow_loop = formula_narrow_loop(expression->formula, map.dtype);
    map.output_count = 1;
    map.outputs[0] = out;
    if (!dtype_is_complex(out->dtype)) return call_add_job(call, map_job(&call->planner, &map));
    View reals = view_part(out, REAL_PART), imaginaries = view_part(out, IMAGINARY_PART);
    map.outputs[0] = &reals;
    return call_add_job(call, map_job(&call->planner, &map)) && add_fill(call, of_real(0), &imaginaries);
}

bool add_copy(Call *call, const View *source, const View *out) {
    return has_nothing_to_do(call, out) ? !call->status : add_copy_via(call, source, source->dtype, out);
}

bool add_fill(Call *call, Source constant, const View *out) {
    if (has_nothing_to_do(call, out)) return !call->status;
    View element = constant_view(call, constant, out->dtype);
    return add_copy(call, &element, out);
}
/* NOLINTEND(misc-no-recursion) */

View expression_shape(const Expression *expression) {
    View shape = {.rank = 0};
    for (const Source *source = expression->sources; source < expression->sources + MAX_MAP_INPUTS; source++) {
        const View *tensor = source->deferred ? &source->deferred->result : source->tensor;
        if (!tensor) continue;
        while (shape.rank < tensor->rank) view_insert_axis(&shape, 0, 1);
        for (int own = 0, axis = shape.rank - tensor->rank; axis < shape.rank; own++, axis++) {
            assert(shape.shape[axis] == 1 || tensor->shape[own] == 1 || shape.shape[axis] == tensor->shape[own]);
            if (tensor->shape[own] != 1) shape.shape[axis] = tensor->shape[own];
        }
    }
    return shape;
}

static bool add_divided_fold(Call *call, Fold fold, const Expression *terms, double of_nothing) {
    if (has_nothing_to_do(call, fold.output)) return !call->status;
    Map map = map_of(call, terms);
    if (call->status) return false;
    View shape = expression_shape(terms);
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++) count *= (double)shape.shape[axis];
    if (count == 0) return add_fill(call, of_real(of_nothing), fold.output);
    if (!check_element_limit(call, "the inputs broadcast to", &shape)) return false;
    fold.terms = &map;
    fold.are_magnitudes = terms->formula == FORMULA(abs);
    fold.shape = &shape;
    return call_add_job(call, fold_job(&call->planner, &fold));
}

bool add_fold(Call *call, FoldKind kind, const Expression *terms, unsigned axes, const View *out) {
    const double of_nothing[] = {[FOLD_SUM] = 0, [FOLD_PRODUCT] = 1, [FOLD_MAX] = -INFINITY, [FOLD_MIN] = INFINITY};
    return add_divided_fold(call, (Fold){.kind = kind, .axes = axes, .output = out}, terms, of_nothing[kind]);
}

bool add_ramp(Call *call, const Ramp *ramp, const View *out) {
    return call->status || ramp->count == 0 ? !call->status : call_add_job(call, ramp_job(&call->planner, ramp, out));
}

bool add_sum(Call *call, const Expression *terms, unsigned axes, double divisor, const View *out) {
    Fold sum = {.kind = FOLD_SUM, .axes = axes, .divisor = divisor, .output = out};
    return add_divided_fold(call, sum, terms, divisor == 0 ? NAN : 0);
}

bool add_lines(Call *call, Lines lines) {
    if (call->status || lines.count == 0 || lines.inputs->length == 0) return !call->status;
    for (int i = 0; i < MAX_LINE_INPUTS; i++) lines.inputs[i].dtype = call_dtype(call, lines.inputs[i].dtype);
    for (int i = 0; i < MAX_LINE_OUTPUTS; i++) lines.outputs[i].dtype = call_dtype(call, lines.outputs[i].dtype);
    return call_add_job(call, lines_job(&call->planner, &lines));
}

View reshaped_input(Call *call, const View *input, const View *shape) {
    View reshaped = *input;
    if (view_reshape(&reshaped, shape)) return reshaped;
    reshaped = call_temporary(call, input, input->dtype);
    add_copy(call, input, &reshaped);
    view_reshape(&reshaped, shape);
    return reshaped;
}

View reshaped_output(Call *call, const View *out, const View *shape) {
    View reshaped = *out;
    return view_reshape(&reshaped, shape) ? reshaped : call_temporary(call, shape, out->dtype);
}

bool add_write_back(Call *call, const View *reshaped, const View *out) {
    if (call->status || reshaped->origin == out->origin) return !call->status;
    View source = *reshaped;
    view_reshape(&source, out);
    return add_copy(call, &source, out);
}

View reduced_shape(const View *input, unsigned axes, bool keeps_axes) {
    View shape = {.rank = 0};
    for (int axis = 0; axis < input->rank; axis++) {
        bool reduced = axes >> axis & 1;
        if (keeps_axes || !reduced) shape.shape[shape.rank++] = reduced ? 1 : input->shape[axis];
    }
    return shape;
}

double reduced_count(const View *input, unsigned axes) {
    double count = 1;
    for (int axis = 0; axis < input->rank; axis++)
        if (axes >> axis & 1) count *= (double)input->shape[axis];
    return count;
}

View at_least_1d(const View *view) {
    View own = *view;
    if (own.rank == 0) view_insert_axis(&own, 0, 1);
    return own;
}

View with_axis_last(const View *view, int axis) {
    View own = at_least_1d(view);
    view_move_axis(&own, axis, own.rank - 1);
    return own;
}

View along_axis(const View *vector, int axis, int rank) {
    View own = *vector;
    while (own.rank < rank - axis) view_insert_axis(&own, own.rank, 1);
    return own;
}

View constant_view(Call *call, Source constant, aclDataType dtype) {
    Value value = converted(constant, part_dtype(dtype));
    static const Value zeros[2];
    View element = {.data = arena_copy(call->planner.arena, zeros, sizeof zeros), .dtype = dtype};
    Rectangle place = {.data = element.data, .rows = 1, .columns = 1, .column_stride = 1};
    if (element.data)
        values_store(place, part_dtype(dtype), &value);
    else
        refuse_for_lack_of_memory(call);
    return element;
}

bool check_element_limit(Call *call, const char *what, const View *shape) {
    REQUIRE(call, reduced_count(shape, ~0U) <= 0x1p57, ACLNN_ERR_PARAM_INVALID,
            "%s %s, which is past the limit of 2^57 elements", what, shape_text(shape).text);
    return true;
}

View diagonal_of(const View *view) {
    View diagonal = view_axes(view, 0, 1);
    for (int axis = 1; axis < view->rank; axis++) {
        diagonal.shape[0] = min64(diagonal.shape[0], view->shape[axis]);
        diagonal.stride[0] += view->stride[axis];
    }
    return diagonal;
}
