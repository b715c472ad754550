/* Cases of the operators that declare their shapes. Each name gets a value, and the tensors follow from those. */
#include "draw.h"

static int parameter_index(const Case *c, const Parameter *parameter) {
    return (int)(parameter - c->op->shapes->parameters);
}

static Spec *tensor_of(Case *c, const Parameter *parameter) {
    return c->arguments[parameter_index(c, parameter)].tensors;
}

static View draw_name(Entropy *entropy, const ShapeName *name, bool is_large) {
    if (!name->is_group) {
        int64_t extent = draw(entropy, 2)   ? from(entropy, 1, 5)
                         : draw(entropy, 2) ? from(entropy, 1, 70)
                                            : 8 * from(entropy, 1, 9);
        if (!is_large && draw(entropy, 32) == 0) extent = 0;
        return (View){.rank = 1, .shape = {clamp64(extent, name->lowest, name->highest)}};
    }
    View axes = {.rank = (int)clamp64(from(entropy, is_large, 2), name->lowest, name->highest)};
    for (int axis = 0; axis < axes.rank; axis++) axes.shape[axis] = from(entropy, 1, name->lowest ? 20 : 4);
    return axes;
}

/* Says which tensors are given, and which names they have. */
static void choose_tensors(Entropy *entropy, Case *c, NameValues *names) {
    const DeclaredShapes *shapes = c->op->shapes;
    const TensorFacts *end = shapes->tensors + shapes->tensor_count;
    for (const TensorFacts *facts = shapes->tensors; facts < end; facts++)
        tensor_of(c, facts->parameter)->shape.present = !(facts->parameter->use & OPTIONAL) || draw(entropy, 2);
    for (const TensorFacts *facts = shapes->tensors; facts < end; facts++)
        if (facts->needs) tensor_of(c, facts->needs)->shape.present |= tensor_of(c, facts->parameter)->shape.present;
    for (const TensorFacts *facts = shapes->tensors; facts < end; facts++)
        for (int i = 0; i < facts->extent_count && tensor_of(c, facts->parameter)->shape.present; i++)
            names->is_known[facts->extents[i].name] |=
                facts->extents[i].kind == NAMED_EXTENT || facts->extents[i].kind == NAMED_AXES;
}

/* The first name grows until the names of the required tensors span enough elements to reach the threads. */
static void enlarge(const DeclaredShapes *shapes, NameValues *names) {
    bool is_counted[MAX_SHAPE_NAMES] = {false};
    int64_t elements = 1;
    for (const TensorFacts *facts = shapes->tensors; facts < shapes->tensors + shapes->tensor_count; facts++) {
        for (int i = 0; i < facts->extent_count && !(facts->parameter->use & OPTIONAL); i++) {
            int name = facts->extents[i].name;
            if (facts->extents[i].kind == FIXED_EXTENT || is_counted[name]) continue;
            is_counted[name] = true;
            elements *= view_count(&names->values[name]);
        }
    }
    names->values->shape[0] *= ENOUGH_FOR_THREADS / elements + 1;
}

static aclDataType dtype_for(Entropy *entropy, Case *c, const TensorFacts *facts, aclDataType usual) {
    while (facts->like) {
        const Parameter *model = facts->like;
        for (facts = c->op->shapes->tensors; facts->parameter != model;) facts++;
    }
    if (!facts->dtypes) return usual;
    Spec *tensor = tensor_of(c, facts->parameter);
    if (tensor->dtype == ACL_DT_UNDEFINED)
        tensor->dtype = set_has(facts->dtypes, usual) && draw(entropy, 4) ? usual : draw_dtype(entropy, facts->dtypes);
    if (facts->dtype_in) c->arguments[parameter_index(c, facts->dtype_in)].integer = tensor->dtype;
    return tensor->dtype;
}

static List shape_for(Entropy *entropy, const TensorFacts *facts, NameValues names, aclDataType dtype) {
    for (int i = 0; i < facts->extent_count && facts->broadcasts; i++) {
        View *axes = &names.values[facts->extents[i].name];
        if (facts->extents[i].kind == NAMED_AXES && axes->rank > 1 && draw(entropy, 3) == 0) axes->shape[1] = 1;
    }
    View shape;
    EXPECT(declared_shape(facts, &names, &shape));
    if (set_has(facts->packs_in, dtype)) shape.shape[shape.rank - 1] /= 2 * dtype_size(dtype);
    List list = {.present = true};
    for (int axis = 0; axis < shape.rank; axis++) append(&list, shape.shape[axis]);
    return list;
}

static void draw_numbers(Entropy *entropy, Case *c) {
    for (int i = 0; i < c->op->parameter_count; i++) {
        const struct Formal *formal = &c->op->parameters[i];
        Argument *argument = &c->arguments[i];
        argument->tensors->dtype = ACL_DT_UNDEFINED;
        argument->dtype = ACL_DOUBLE;
        argument->list.present = true;
        argument->real = formal->try_count ? formal->tries[draw(entropy, formal->try_count)] : (double)draw(entropy, 2);
        if (formal->kind != KIND_REAL && formal->kind != KIND_SCALAR) argument->integer = (int64_t)argument->real;
    }
}

void draw_by_shapes(Entropy *entropy, Case *c, int scale) {
    const DeclaredShapes *shapes = c->op->shapes;
    aclDataType usual = draw_dtype(entropy, c->op->dtypes);
    NameValues names = {0};
    draw_numbers(entropy, c);
    choose_tensors(entropy, c, &names);
    for (int i = 0; i < shapes->name_count; i++) names.values[i] = draw_name(entropy, &shapes->names[i], scale > 2);
    if (scale > 2) enlarge(shapes, &names);
    for (const TensorFacts *facts = shapes->tensors; facts < shapes->tensors + shapes->tensor_count; facts++) {
        Spec *tensor = tensor_of(c, facts->parameter);
        aclDataType dtype = dtype_for(entropy, c, facts, usual);
        if (tensor->shape.present)
            *tensor = any_layout(entropy, shape_for(entropy, facts, names, dtype), dtype, ACL_FORMAT_ND);
    }
    for (const TensorFacts *facts = shapes->tensors; facts < shapes->tensors + shapes->tensor_count; facts++)
        if (facts->indices_into) c->integer_bound = tensor_of(c, facts->indices_into)->shape.at[facts->indexed_axis];
}
