#include "ops/shared/declared.h"

#include "ops/shared/checks.h"
#include "ops/shared/groups.h"
#include "ops/shared/indices.h"

typedef struct {
    Call *call;
    const DeclaredShapes *declared;
    const char *arguments;
    NameValues names;
} Checking;

static const Operand *tensor_of(const Checking *checking, const Parameter *parameter) {
    return *(const Operand *const *)(checking->arguments + parameter->offset);
}

static bool check_declared_dtype(const Checking *checking, const TensorFacts *facts, const Operand *tensor) {
    Call *call = checking->call;
    if (!check_dtype_is_computed(call, tensor, facts->not_computed)) return false;
    if (facts->like) return check_same_dtype(call, tensor, tensor_of(checking, facts->like));
    if (facts->dtype_in) {
        const char *name = facts->dtype_in->name;
        const void *field = checking->arguments + facts->dtype_in->offset;
        int64_t dtype = facts->dtype_in->kind == KIND_DTYPE ? *(const aclDataType *)field : *(const int64_t *)field;
        REQUIRE(call, dtype != (int)dtype || !set_has(facts->not_computed, (int)dtype), INVALID,
                "%s is %s, which this library does not compute", name, dtype_name((aclDataType)dtype));
        REQUIRE(call, dtype == (int)dtype && set_has(facts->dtypes, (int)dtype), INVALID,
                "%s is %" PRId64 "; it must be the aclDataType of %s", name, dtype, dtype_set_text(facts->dtypes).text);
        return check_exact_dtype(call, tensor, (aclDataType)dtype);
    }
    EnumSet dtypes = facts->dtypes ? facts->dtypes : call->dtypes;
    offer_dtype(call, tensor, (aclDataType)__builtin_ctzll(dtypes));
    return check_dtype_among(call, tensor, dtypes);
}

bool declared_shape(const TensorFacts *facts, const NameValues *names, View *shape) {
    *shape = (View){.rank = 0};
    for (const DeclaredExtent *extent = facts->extents; extent < facts->extents + facts->extent_count; extent++) {
        if (extent->kind == EXTENT_IF_KNOWN && !names->is_known[extent->name]) continue;
        const View *value = extent->kind == FIXED_EXTENT ? SHAPE(1) : &names->values[extent->name];
        if (shape->rank + value->rank > MAX_RANK) return false;
        for (int axis = 0; axis < value->rank; axis++)
            if (!checked_mul_add(value->shape[axis], extent->factor, 0, &shape->shape[shape->rank++])) return false;
    }
    return true;
}

/* The number of axes that an entry takes, or -1 for a group that takes whatever the others leave. */
static int axes_of(const TensorFacts *facts, const NameValues *names, const DeclaredExtent *extent) {
    bool is_known = names->is_known[extent->name];
    if (extent->kind != NAMED_AXES) return extent->kind != EXTENT_IF_KNOWN || is_known;
    return is_known && !facts->broadcasts ? names->values[extent->name].rank : -1;
}

static bool check_limits(const Checking *checking, const Operand *tensor, const TensorFacts *facts,
                         const ShapeName *name, const View *value) {
    int64_t found = name->is_group ? value->rank : value->shape[0];
    REQUIRE(checking->call, found >= name->lowest && found <= name->highest, checking->declared->misfit,
            "%s has shape %s; it must be %s, with %s%s from %" PRId64 " to %" PRId64, tensor->name,
            shape_text(&tensor->view).text, facts->shape, name->is_group ? "the number of axes in " : "", name->text,
            name->lowest, name->highest);
    return true;
}

/* Gives the names that are still unknown their values from this tensor. */
static bool learn_names(Checking *checking, const TensorFacts *facts, const Operand *tensor) {
    NameValues *names = &checking->names;
    const DeclaredExtent *end = facts->extents + facts->extent_count;
    int left_over = tensor->view.rank;
    bool has_open_group = false;
    for (const DeclaredExtent *extent = facts->extents; extent < end; extent++) {
        int axes = axes_of(facts, names, extent);
        has_open_group |= axes < 0;
        left_over -= axes < 0 ? 0 : axes;
    }
    REQUIRE(checking->call, has_open_group ? left_over >= 0 : left_over == 0, checking->declared->misfit,
            "%s has shape %s; it must be %s, of rank %d%s", tensor->name, shape_text(&tensor->view).text, facts->shape,
            tensor->view.rank - left_over, has_open_group ? " or more" : "");
    int axis = 0;
    for (const DeclaredExtent *extent = facts->extents; extent < end; extent++) {
        int axes = axes_of(facts, names, extent);
        View own = view_axes(&tensor->view, axis, axis + (axes < 0 ? left_over : axes));
        axis += own.rank;
        if (axes >= 0 && (extent->kind != NAMED_EXTENT || names->is_known[extent->name])) continue;
        own.shape[0] /= extent->factor;
        if (!check_limits(checking, tensor, facts, &checking->declared->names[extent->name], &own)) return false;
        names->values[extent->name] = own;
        names->is_known[extent->name] = true;
    }
    return true;
}

/* The tensor has been checked against its own groups of axes. They now join those that the others have had. */
static bool broadcast_groups(Checking *checking, const Operand *tensor, const NameValues *before) {
    for (int name = 0; name < checking->declared->name_count; name++) {
        if (!checking->declared->names[name].is_group || !before->is_known[name]) continue;
        Phrase batch = {""};
        text_append(batch.text, sizeof batch.text, "the batch of %s", tensor->name);
        Operand own = {.name = batch.text, .view = checking->names.values[name]};
        checking->names.values[name] = before->values[name];
        if (!check_broadcast(checking->call, &own, &checking->names.values[name])) return false;
    }
    return true;
}

static bool check_expected_shape(const Checking *checking, const TensorFacts *facts, const Operand *tensor) {
    Call *call = checking->call;
    View expected;
    REQUIRE(call, declared_shape(facts, &checking->names, &expected), INVALID,
            "%s must have shape %s, which is past the limits for these inputs", tensor->name, facts->shape);
    if (set_has(facts->packs_in, dtype_of(tensor))) {
        int64_t members = 2 * dtype_size(dtype_of(tensor)), *last = &expected.shape[expected.rank - 1];
        REQUIRE(call, *last % members == 0, INVALID,
                "each element of %s packs %" PRId64 " values of the last axis, but their shape is %s", tensor->name,
                members, shape_text(&expected).text);
        *last /= members;
    }
    if (!offer_shape(call, tensor, &expected)) return false;
    REQUIRE(call, view_same_shape(&tensor->view, &expected), checking->declared->misfit,
            "%s has shape %s; it must be %s, which here is %s", tensor->name, shape_text(&tensor->view).text,
            facts->shape, shape_text(&expected).text);
    return true;
}

static bool check_declared_shape(Checking *checking, const TensorFacts *facts, const Operand *tensor) {
    if (facts->has_own_rules) return true;
    if (tensor->inferred) return check_expected_shape(checking, facts, tensor);
    if (!facts->broadcasts)
        return learn_names(checking, facts, tensor) && check_expected_shape(checking, facts, tensor);
    NameValues before = checking->names;
    return learn_names(checking, facts, tensor) && check_expected_shape(checking, facts, tensor) &&
           broadcast_groups(checking, tensor, &before);
}

static bool check_tensor(Checking *checking, const TensorFacts *facts) {
    Call *call = checking->call;
    const Operand *tensor = tensor_of(checking, facts->parameter);
    if (!tensor->given) return true;
    REQUIRE(call, !facts->needs || tensor_of(checking, facts->needs)->given, INVALID, "%s is given, so %s must be too",
            tensor->name, facts->needs->name);
    if (!facts->unused_without || tensor_of(checking, facts->unused_without)->given)
        return check_declared_dtype(checking, facts, tensor) && check_declared_shape(checking, facts, tensor);
    call_leave_alone(tensor);
    return !tensor->inferred || (check_declared_dtype(checking, facts, tensor) && offer_shape(call, tensor, SHAPE(0)));
}

static bool add_value_checks(const Checking *checking, const TensorFacts *facts) {
    const Operand *tensor = tensor_of(checking, facts->parameter);
    if (tensor->given && facts->indices_into) {
        Index index = index_into(&tensor_of(checking, facts->indices_into)->view, facts->indexed_axis, &tensor->view);
        return add_index_check(checking->call, &index, "within the axis that it indexes");
    }
    if (!tensor->given || !facts->group_ends_of) return true;
    const View *rows = &tensor_of(checking, facts->group_ends_of)->view;
    return view_count(rows) == 0 ||
           add_group_ends_check(checking->call, tensor, view_count_axes(rows, 0, rows->rank - 1));
}

bool check_declared(Call *call, const DeclaredShapes *declared, const void *arguments) {
    Checking checking = {.call = call, .declared = declared, .arguments = arguments};
    const TensorFacts *end = declared->tensors + declared->tensor_count;
    for (const TensorFacts *facts = declared->tensors; facts < end; facts++)
        if (!check_tensor(&checking, facts)) return false;
    for (const TensorFacts *facts = declared->tensors; facts < end; facts++)
        if (!add_value_checks(&checking, facts)) return false;
    return true;
}
