/* aclnnGroupedMatmulV4, and its form for FRACTAL_NZ weights: a matrix product for each expert. */
#include "kernels/matmul/grouped.h"

#include "kernels/matmul/ends.h"
#include "ops/matmul.generated.h"
#include "ops/shared/groups.h"
#include "ops/shared/matmul.h"
#include "ops/shared/optional.h"

typedef GroupedMatmulV4Arguments Arguments;

enum { TAKES_FEWER_DTYPES = ATLAS_A2, NEEDS_WEIGHT_OFFSETS = ATLAS_A2 };

/* The values of groupType. */
enum { NO_GROUPS = -1, BY_ROWS, BY_COLUMNS, BY_TERMS };

enum { FIRST_WITH_ONE_RESULT = 2, LONGEST_LIST = 128, MOST_GROUPS = 1024 };

#define LISTS(...) ((const Operands *const[]){__VA_ARGS__, NULL})

/* Frameworks leave a list out by passing an empty one too, or one with an empty tensor. */
static bool is_used(const Operands *list) {
    return list->length > 1 || (list->length == 1 && !is_empty(list->at[0]));
}

static bool check_unused(Call *call, const char *reason, const Operands *const *lists) {
    for (; *lists; lists++) REQUIRE(call, !is_used(*lists), INVALID, "%s is given, but %s", (*lists)->name, reason);
    return true;
}

static bool check_settings(Call *call, const Arguments *a) {
    enum { LAST_SPLIT = 3, LAST_ACTIVATION = 5, BY_EXPERT_NUMBERS = 2 };
    REQUIRE(call, a->group_type == NO_GROUPS || a->group_type == BY_ROWS || a->group_type == BY_TERMS, INVALID,
            "groupType is %" PRId64 "; it must be -1, 0 or 2", a->group_type);
    for (const Operands *const *list = LISTS(&a->x, &a->weight, &a->out); *list; list++)
        REQUIRE(call, (*list)->length >= 1 && (*list)->length <= LONGEST_LIST, INVALID,
                "%s has %" PRId64 " tensors; it must have 1 to %d", (*list)->name, (*list)->length, LONGEST_LIST);
    return check_range(call, "splitItem", a->split_item, 0, LAST_SPLIT) &&
           check_range(call, "actType", a->act_type, 0, LAST_ACTIVATION) &&
           check_mode_is_computed(call, a->act_type == 0, "actType", a->act_type, "an activation of the result") &&
           check_range(call, "groupListType", a->group_list_type, 0, BY_EXPERT_NUMBERS) &&
           check_mode_is_computed(call, a->group_list_type != BY_EXPERT_NUMBERS, "groupListType", a->group_list_type,
                                  "lists that name their experts") &&
           check_unused(call, "it must be NULL",
                        LISTS(&a->activation_input_optional, &a->activation_quant_scale_optional,
                              &a->activation_quant_offset_optional, &a->activation_feature_out_optional,
                              &a->dyn_quant_scale_out_optional)) &&
           check_unused(call, "this library does not compute an offset of the result", LISTS(&a->offset_optional));
}

/* A list has a member for each weight. */
static bool check_members(Call *call, const Arguments *a, const Operands *list, bool is_needed, EnumSet dtypes) {
    if (!is_used(list) && !is_needed) return true;
    if (!check_list_length(call, INVALID, list->name, list->length, &a->weight)) return false;
    for (int64_t i = 0; i < list->length; i++)
        if (!check_dtype_among(call, list->at[i], dtypes)) return false;
    const View *weight = &a->weight.at[0]->view;
    bool lacks_columns = weight->rank > 0 && weight->shape[weight->rank - 1] == 0;
    return is_used(list) || list == &a->weight || lacks_columns || check_not_empty(call, INVALID, list->at[0]);
}

static bool check_integer_dtypes(Call *call, const Arguments *a) {
    const Operand *out = a->out.at[0];
    const Operands *scale = &a->scale_optional;
    REQUIRE(call, a->group_type == BY_ROWS && a->x.length == 1 && a->weight.length == 1, INVALID,
            "x has dtype INT8, which needs groupType 0 and one tensor in each list");
    if (!check_dtype_is_computed(call, out, BIT(ACL_INT8))) return false;
    offer_dtype(call, out, !is_used(scale) ? ACL_INT32 : dtype_of(scale->at[0]) == ACL_BF16 ? ACL_BF16 : ACL_FLOAT16);
    bool takes_float = dtype_of(out) != ACL_BF16 || a->weight.at[0]->format == ACL_FORMAT_FRACTAL_NZ ||
                       !has_quirk(call, TAKES_FEWER_DTYPES);
    EnumSet scales = (takes_float ? BIT(ACL_FLOAT) : 0) | (dtype_of(out) == ACL_BF16 ? BIT(ACL_BF16) : 0);
    return check_dtype_among(call, out, BIT(ACL_FLOAT16) | BIT(ACL_BF16) | BIT(ACL_INT32)) &&
           check_members(call, a, &a->weight, true, BIT(ACL_INT8)) &&
           check_members(call, a, &a->bias_optional, false, BIT(ACL_INT32)) &&
           check_unused(call, "x has dtype INT8", LISTS(&a->antiquant_scale_optional, &a->antiquant_offset_optional)) &&
           (dtype_of(out) == ACL_INT32
                ? check_unused(call, "an INT32 result takes no scale", LISTS(scale, &a->per_token_scale_optional))
                : check_members(call, a, scale, true, scales) &&
                      check_members(call, a, &a->per_token_scale_optional, false, BIT(ACL_FLOAT)));
}

static bool check_floating_dtypes(Call *call, const Arguments *a) {
    const Operand *x = a->x.at[0];
    const EnumSet own = BIT(dtype_of(x)), wide = BIT(ACL_FLOAT);
    for (const Operands *const *list = LISTS(&a->x, &a->out); *list; list++)
        for (int64_t i = 0; i < (*list)->length; i++)
            if (!check_same_dtype(call, (*list)->at[i], x)) return false;
    EnumSet biases = !has_quirk(call, TAKES_FEWER_DTYPES) ? own | wide : dtype_of(x) == ACL_FLOAT16 ? own : wide;
    bool is_quantised = dtype_of(a->weight.at[0]) == ACL_INT8 && dtype_of(x) != ACL_FLOAT && a->group_type != BY_TERMS;
    return check_members(call, a, &a->weight, true, is_quantised ? BIT(ACL_INT8) : own) &&
           check_members(call, a, &a->bias_optional, false, biases) &&
           check_unused(call, "x is floating", LISTS(&a->scale_optional, &a->per_token_scale_optional)) &&
           (is_quantised
                ? check_members(call, a, &a->antiquant_scale_optional, true, own) &&
                      check_members(call, a, &a->antiquant_offset_optional, has_quirk(call, NEEDS_WEIGHT_OFFSETS), own)
                : check_unused(call, "weight is floating",
                               LISTS(&a->antiquant_scale_optional, &a->antiquant_offset_optional)));
}

static bool check_dtypes(Call *call, const Arguments *a) {
    const EnumSet narrower = BIT(ACL_INT4) | BIT(ACL_INT32) | BIT(ACL_FLOAT4_E2M1) | FLOAT8_DTYPES;
    return check_dtype_is_computed(call, a->x.at[0], narrower) &&
           check_dtype_is_computed(call, a->weight.at[0], narrower) && check_dtype(call, a->x.at[0]) &&
           (dtype_of(a->x.at[0]) == ACL_INT8 ? check_integer_dtypes : check_floating_dtypes)(call, a);
}

/* A side of 1 is both. */
static bool check_transposition(Call *call, const Arguments *a, const Operand *matrix, bool must_be) {
    const int64_t *shape = matrix->view.shape + matrix->view.rank - 2,
                  *stride = matrix->view.stride + matrix->view.rank - 2;
    REQUIRE(call, shape[0] <= 1 || shape[1] <= 1 || is_empty(matrix) || (stride[0] == 1 && stride[1] != 1) == must_be,
            INVALID, "%s has strides %s; in groupType %" PRId64 " it must%s be a transposed view", matrix->name,
            list_text(matrix->view.stride, matrix->view.rank).text, a->group_type, must_be ? "" : " not");
    return true;
}

/* Gives a weight's value for each column as [its groups, rows, columns]. */
static bool take_per_column(Call *call, const Operands *list, int64_t member, const Operand *weight, const View *shape,
                            View *view) {
    if (!is_used(list)) return true;
    const Operand *tensor = list->at[member];
    bool is_stacked = weight->view.rank == 3;
    if (!check_shape(call, INVALID, tensor,
                     is_stacked ? SHAPE(shape->shape[0], shape->shape[2]) : SHAPE(shape->shape[2]),
                     "for the columns of each weight"))
        return false;
    *view = with_new_axis(tensor->view, is_stacked, 1);
    view_broadcast(view, shape);
    return true;
}

static bool take_vectors(Call *call, const Arguments *a, int64_t member, const Operand *weight, const View *shape,
                         Matmul *matmul) {
    const View *per_weight = SHAPE(shape->shape[0], 1, shape->shape[2]);
    if (!take_per_column(call, &a->bias_optional, member, weight, shape, &matmul->finish.addend) ||
        !take_per_column(call, &a->scale_optional, member, weight, shape, &matmul->scaling.by_column) ||
        !take_per_column(call, &a->antiquant_scale_optional, member, weight, per_weight, &matmul->scale) ||
        !take_per_column(call, &a->antiquant_offset_optional, member, weight, per_weight, &matmul->offset))
        return false;
    matmul->finish.joins = matmul->finish.addend.rank;
    if (!is_used(&a->per_token_scale_optional)) return true;
    const Operand *by_row = a->per_token_scale_optional.at[0];
    if (!check_shape(call, INVALID, by_row, SHAPE(shape->shape[1]), "for the rows of x")) return false;
    matmul->scaling.by_row = with_new_axis(by_row->view, 1, 1);
    view_broadcast(&matmul->scaling.by_row, shape);
    return true;
}

/* The product of these rows of x with one member of the weights, as grouped.h has it, but without its output. */
static bool take_member(Call *call, const Arguments *a, const Operand *x, View rows, int64_t member, Matmul *matmul) {
    const Operand *weight = a->weight.at[member];
    const Operand own = *weight; /* taking its blocks changes its view */
    int rank = own.view.rank;
    *matmul = (Matmul){.left = rows, .right = own.view, .finish.alpha = 1};
    REQUIRE(call, own.view.shape[rank - 2] == rows.shape[1], INVALID,
            "%s has shape %s; it must have a row for each column of %s, %s", own.name, shape_text(&own.view).text,
            x->name, shape_text(&x->view).text);
    if (!check_innermost_extent(call, x) || !check_innermost_extent(call, weight) || !check_public_format(call, x) ||
        !check_transposition(call, a, x, a->group_type == BY_TERMS) ||
        !(own.format == ACL_FORMAT_FRACTAL_NZ && a->group_type != BY_TERMS ? take_blocks(call, weight, matmul)
                                                                           : check_public_format(call, weight)))
        return false;
    if (rank == 2) view_insert_axis(&matmul->right, 0, 1);
    view_insert_axis(&matmul->left, 0, matmul->right.shape[0]);
    if (is_used(&a->antiquant_scale_optional) && rows.shape[1] > 0) {
        matmul->right_form = QUANTISED_BYTES;
        matmul->right_rounding = rounding_to(rows.dtype, false);
        matmul->group = round_up(rows.shape[1], SMALLEST_GROUP);
    }
    if (rows.shape[1] == 0) matmul->right.dtype = rows.dtype;
    avoid_empty_sums(call, matmul);
    return take_vectors(call, a, member, &own, SHAPE(matmul->right.shape[0], rows.shape[0], matmul->right.shape[2]),
                        matmul);
}

static bool check_group_list(Call *call, const Arguments *a, int64_t groups) {
    const Operand *list = a->group_list_optional;
    REQUIRE(call, list->given, ACLNN_ERR_PARAM_NULLPTR, "groupListOptional is NULL, but groupType %" PRId64 " needs it",
            a->group_type);
    return check_exact_dtype(call, list, ACL_INT64) && check_rank(call, INVALID, list, 1, 1) &&
           check_range(call, "the length of groupListOptional", list->view.shape[0], 1, MOST_GROUPS) &&
           (groups < 0 || check_shape(call, INVALID, list, SHAPE(groups), "for the weights"));
}

static bool add_grouped(Call *call, const Arguments *a, GroupedMatmul grouped, int64_t length) {
    grouped.ends = group_ends(call, a->group_list_optional, a->group_list_type, length, NULL);
    if (call->status || is_empty(a->out.at[0])) return !call->status;
    if (length == 0) return add_fill_if_given(call, 0, a->out.at[0]);
    return check_element_limit(
               call, "the product has the terms",
               SHAPE(grouped.members->out.shape[1], grouped.members->out.shape[2], grouped.members->left.shape[2])) &&
           call_add_job(call, grouped_matmul_job(&call->planner, &grouped));
}

static bool check_one_result(Call *call, const Arguments *a, GroupedMatmul *grouped) {
    REQUIRE(call, a->x.length == 1, INVALID,
            "x has %" PRId64 " tensors, but this library does not compute one result from several", a->x.length);
    REQUIRE(call, a->out.length == 1, INVALID,
            "out has %" PRId64 " tensors; with splitItem %" PRId64 " it must have one", a->out.length, a->split_item);
    *grouped =
        (GroupedMatmul){.members = arena_allocate(call->planner.arena, (size_t)a->weight.length * sizeof(Matmul)),
                        .member_count = a->weight.length,
                        .cuts_terms = a->group_type == BY_TERMS};
    return grouped->members ? check_rank(call, INVALID, a->x.at[0], 2, 2) : refuse_for_lack_of_memory(call);
}

static bool plan_by_rows(Call *call, const Arguments *a) {
    const Operand *x = a->x.at[0], *out = a->out.at[0];
    bool is_stacked = a->weight.length == 1 && a->weight.at[0]->view.rank != 2;
    GroupedMatmul grouped;
    if (!check_one_result(call, a, &grouped)) return false;
    for (int64_t member = 0; member < a->weight.length; member++) {
        Matmul *own = &grouped.members[member];
        if (!check_rank(call, INVALID, a->weight.at[member], 2 + is_stacked, 2 + is_stacked) ||
            !take_member(call, a, x, x->view, member, own))
            return false;
        REQUIRE(call, own->right.shape[2] == grouped.members->right.shape[2], INVALID,
                "%s has %" PRId64 " columns; it must have those of the first weight", a->weight.at[member]->name,
                own->right.shape[2]);
    }
    if (!check_group_list(call, a, is_stacked ? grouped.members->right.shape[0] : a->weight.length) ||
        !check_shape(call, INVALID, out, SHAPE(x->view.shape[0], grouped.members->right.shape[2]),
                     "that of the product"))
        return false;
    for (Matmul *own = grouped.members; own < grouped.members + grouped.member_count; own++)
        own->out = with_new_axis(out->view, 0, own->right.shape[0]);
    return clear_if_inferred(call, out) && add_grouped(call, a, grouped, x->view.shape[0]);
}

static bool plan_by_terms(Call *call, const Arguments *a) {
    const Operand *x = a->x.at[0], *weight = a->weight.at[0], *out = a->out.at[0];
    GroupedMatmul grouped;
    REQUIRE(call, a->weight.length == 1 && a->split_item >= FIRST_WITH_ONE_RESULT, INVALID,
            "groupType is 2, which needs one tensor in weight, and a splitItem of 2 or 3");
    if (!check_one_result(call, a, &grouped) ||
        !check_unused(call, "groupType 2 takes none", LISTS(&a->bias_optional)) ||
        !check_rank(call, INVALID, weight, 2, 2) || !check_transposition(call, a, weight, false) ||
        !take_member(call, a, x, x->view, 0, grouped.members) || !check_group_list(call, a, -1) ||
        !check_shape(call, INVALID, out,
                     SHAPE(a->group_list_optional->view.shape[0], x->view.shape[0], weight->view.shape[1]),
                     "a product for each group"))
        return false;
    grouped.members->out = out->view;
    return add_grouped(call, a, grouped, x->view.shape[1]);
}

/* One x is cut by the shapes of the results. */
static bool take_rows(Call *call, const Arguments *a, int64_t member, int64_t first, View *rows, View *shape) {
    enum { HIGHEST_RANK = 6 };
    const Operand *x = a->x.at[a->x.length > 1 ? member : 0], *out = a->out.at[member];
    if (!check_rank(call, INVALID, x, 2, a->group_type == NO_GROUPS ? HIGHEST_RANK : 2)) return false;
    *shape = x->view;
    if (a->x.length == a->out.length) {
        *rows = reshaped_input(call, &x->view,
                               SHAPE(view_count_axes(shape, 0, shape->rank - 1), shape->shape[shape->rank - 1]));
        return !call->status;
    }
    REQUIRE(call, !out->inferred && out->view.rank == 2 && out->view.shape[0] <= x->view.shape[0] - first, INVALID,
            "%s must be a matrix with the rows of its group, of which x has %" PRId64 " left", out->name,
            x->view.shape[0] - first);
    *shape = *rows = sliced(x->view, 0, first, out->view.shape[0]);
    return true;
}

/* Lays out every product before it adds any, since the launch must first check the list against their rows. */
static bool take_separate_products(Call *call, const Arguments *a, Matmul *products, int64_t *ends) {
    for (int64_t member = 0, first = 0; member < a->weight.length; first = ends[member++]) {
        Matmul *own = &products[member];
        View rows, shape;
        if (!take_rows(call, a, member, first, &rows, &shape) ||
            !check_rank(call, INVALID, a->weight.at[member], 2, 2) ||
            !take_member(call, a, a->x.at[a->x.length > 1 ? member : 0], rows, member, own))
            return false;
        shape.shape[shape.rank - 1] = own->right.shape[2];
        if (!check_shape(call, INVALID, a->out.at[member], &shape, "that of its product")) return false;
        View *views[] = {&own->left, &own->right, &own->scale, &own->offset, VIEWS_LIKE_OUTPUT(own)};
        for (int i = 0; i < COUNT_OF(views); i++)
            if (views[i]->rank) view_drop_axis(views[i], 0);
        ends[member] = min64(first + min64(rows.shape[0], MAX_BYTES), MAX_BYTES);
    }
    return true;
}

static bool plan_separate_results(Call *call, const Arguments *a) {
    int64_t count = a->weight.length, *ends = arena_allocate(call->planner.arena, (size_t)count * sizeof *ends);
    Matmul *products = arena_allocate(call->planner.arena, (size_t)count * sizeof *products);
    bool cuts_x = a->group_type == BY_ROWS && a->x.length == 1, has_list = has_elements(a->group_list_optional);
    if (!ends || !products) return refuse_for_lack_of_memory(call);
    REQUIRE(call, a->split_item < FIRST_WITH_ONE_RESULT, INVALID,
            "splitItem is %" PRId64 "; with groupType -1 it must be 0 or 1", a->split_item);
    REQUIRE(call, a->group_type == BY_ROWS || !has_list, INVALID,
            "groupListOptional is given, but groupType -1 takes none");
    if (!(cuts_x || check_list_length(call, INVALID, "x", a->x.length, &a->weight)) ||
        !check_list_length(call, INVALID, "out", a->out.length, &a->weight) ||
        !take_separate_products(call, a, products, ends) ||
        ((has_list || (cuts_x && count > 1)) && !check_group_list(call, a, count)))
        return false;
    if (has_list) group_ends(call, a->group_list_optional, a->group_list_type, ends[count - 1], ends);
    for (int64_t i = 0; i < count; i++)
        add_matmul(call, &products[i], SHAPE(products[i].left.shape[0], products[i].right.shape[1]),
                   &a->out.at[i]->view);
    return !call->status;
}

bool plan_grouped_matmul_v4(Call *call, const Arguments *a) {
    if (!check_settings(call, a) || !check_dtypes(call, a)) return false;
    if (a->group_type == BY_TERMS) return plan_by_terms(call, a);
    return a->group_type == BY_ROWS && a->split_item >= FIRST_WITH_ONE_RESULT ? plan_by_rows(call, a)
                                                                              : plan_separate_results(call, a);
}

/* tuningConfigOptional only advises a device on its tiles. */
bool plan_grouped_matmul_weight_nz(Call *call, const GroupedMatmulWeightNzArguments *a) {
    for (int64_t i = 0; i < a->weight.length; i++)
        if (!check_is_blocked(call, a->weight.at[i])) return false;
    Arguments plain = {a->x,
                       a->weight,
                       a->bias_optional,
                       a->scale_optional,
                       a->offset_optional,
                       a->antiquant_scale_optional,
                       a->antiquant_offset_optional,
                       a->per_token_scale_optional,
                       a->group_list_optional,
                       a->activation_input_optional,
                       a->activation_quant_scale_optional,
                       a->activation_quant_offset_optional,
                       a->split_item,
                       a->group_type,
                       a->group_list_type,
                       a->act_type,
                       a->out,
                       a->activation_feature_out_optional,
                       a->dyn_quant_scale_out_optional};
    return check_mode_is_computed(call, a->quant_group_size == 0, "quantGroupSize", a->quant_group_size,
                                  "scales for groups of terms") &&
           plan_grouped_matmul_v4(call, &plain);
}
