#include "runtime/call/overlap.h"

#include "core/require.h"
#include "kernels/engine/copy.h"
#include "runtime/checker/findings.h"

static Binding *owner_of(const Claim *claim) {
    return claim->owner;
}

static bool visit_rivals(Executor *executor, ClaimVisitor *visit, void *context) {
    int64_t count = 0;
    for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (is_touched(tensor))
            executor->claims[count++] =
                (Claim){.region = &tensor->access->region, .writes = tensor->use & WRITES, .owner = tensor};
    return visit_rival_claims(executor->claims, count, visit, context);
}

/* Whether the operator may have the one in place of the other, if it lies exactly there. */
static bool may_coincide(const Binding *output, const Binding *input) {
    return (output->use & MAY_BE_AN_INPUT) && !(input->use & WRITES) && !input->is_kept_apart &&
           output->member == input->member;
}

static bool coincide(Binding *output, Binding *input) {
    const View *to = caller_view(output), *from = caller_view(input);
    return may_coincide(output, input) && regions_equal(&output->access->region, &input->access->region) &&
           dtype_size(to->dtype) == dtype_size(from->dtype) && view_count(to) == view_count(from);
}

/* A copy moves whole elements, and the strides of FRACTAL_NZ do not say where they lie. */
static bool can_be_staged(const Binding *input) {
    aclDataType dtype = input->operand.view.dtype;
    return !(input->use & WRITES) && input->operand.format != ACL_FORMAT_FRACTAL_NZ && dtype != ACL_INT4 &&
           dtype_size(dtype) > 0;
}

static View without_repeats(View view) {
    for (int axis = 0; axis < view.rank; axis++)
        if (view.stride[axis] == 0) view.shape[axis] = 1;
    return view;
}

static bool stage(Call *call, Binding *input) {
    View *view = &input->operand.view;
    if (!can_be_staged(input)) return call->executor->may_overlap = true;
    View *original = input->original = arena_copy(call->planner.arena, view, sizeof *view);
    if (!original) return refuse_for_lack_of_memory(call);
    original->origin = &original->data;
    *view = view_packed(original);
    view->origin = &view->data;
    input->staged_at = call_temporary(call, &(View){.rank = 1, .shape = {view_span(view)}}, view->dtype).offset;
    View source = without_repeats(*original), target = without_repeats(*view);
    return !call->status && call_add_job(call, copy_job(&call->planner, &source, &target));
}

static bool stage_if_overlapped(void *context, const Claim *writer, const Claim *other) {
    Binding *input = owner_of(other);
    if (input->original) return true;
    if (coincide(owner_of(writer), input)) return input->lies_on_an_output = true;
    return !regions_may_overlap(writer->region, other->region) || stage(context, input);
}

/* Most calls have a few tensors that lie far apart, which their first and last addresses show at little cost. */
static bool plainly_lie_apart(const Executor *executor) {
    enum { FEW = 8 };
    struct {
        uintptr_t first, end;
        unsigned use;
    } seen[FEW];
    int count = 0;
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++) {
        if (!tensor->planned_base) continue;
        if (count == FEW) return false;
        uintptr_t first = first_address(tensor, tensor->planned_base);
        uintptr_t end = first + tensor->span * (uintptr_t)dtype_size(tensor->operand.view.dtype);
        for (int i = 0; i < count; i++)
            if (first < seen[i].end && seen[i].first < end && ((tensor->use | seen[i].use) & WRITES)) return false;
        seen[count].first = first, seen[count].end = end, seen[count++].use = tensor->use;
    }
    return true;
}

bool stage_overlapped_inputs(Call *call) {
    Executor *executor = call->executor;
    if (plainly_lie_apart(executor)) return true;
    for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++) {
        tensor->access->base = tensor->span ? tensor->planned_base : NULL;
        if (!tensor->access->base) continue;
        region_cover_view(&tensor->access->region, &tensor->operand.view);
        tensor->access->region.start = first_address(tensor, tensor->planned_base);
    }
    return visit_rivals(executor, stage_if_overlapped, call);
}

bool call_keep_apart(Call *call, const Operand *input) {
    Binding *binding = binding_of(input);
    binding->is_kept_apart = true;
    return !binding->lies_on_an_output || binding->original || stage(call, binding);
}

static Phrase place_text(const Access *access) {
    Phrase phrase = {""};
    text_append(phrase.text, sizeof phrase.text, "%s at %p", access->argument, (void *)access->region.start);
    return phrase;
}

static aclnnStatus refuse_pair(const Executor *executor, const Access *one, const Access *other, const char *more) {
    return fail_with_finding(ACLNN_ERR_PARAM_INVALID, OVERLAP, executor->op->name,
                             "%s shares memory with %s; give it memory of its own%s", place_text(one).text,
                             place_text(other).text, more);
}

static bool accept_if_apart(void *context, const Claim *writer, const Claim *claim) {
    Binding *output = owner_of(writer), *other = owner_of(claim);
    if (other->original || coincide(output, other)) return true;
    if (!(claim->writes ? regions_overlap : regions_may_overlap)(writer->region, claim->region)) return true;
    refuse_pair(context, output->access, other->access,
                can_be_staged(other) ? ", or give both their addresses before phase one" : "");
    return false;
}

/* Scratch memory would overwrite an input. And an output could send its tables of offsets to any address. */
static aclnnStatus refuse_tensors_in_scratch(const Executor *executor, const Access *workspace) {
    Region needed = region_of_rows(workspace->base, (int64_t)workspace_bytes(executor), 1, 0);
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (is_touched(tensor) && regions_overlap(&tensor->access->region, &needed))
            return refuse_pair(executor, tensor->access, workspace, "");
    return ACLNN_SUCCESS;
}

aclnnStatus refuse_overlaps(Executor *executor, const Access *workspace) {
    if (workspace_bytes(executor) > 0) TRY(refuse_tensors_in_scratch(executor, workspace));
    return !executor->may_overlap || visit_rivals(executor, accept_if_apart, executor) ? ACLNN_SUCCESS
                                                                                       : ACLNN_ERR_PARAM_INVALID;
}

static void report_pair(const Executor *executor, const Access *output, const Access *other, bool could_coincide) {
    report_finding(OVERLAP, executor->op->name,
                   "%s shares memory with %s, so a device's results are unspecified; give it memory of its own%s",
                   place_text(output).text, place_text(other).text,
                   could_coincide ? ", or make it exactly an input" : "");
}

static bool device_stages(const Executor *executor, Binding *output, Binding *input) {
    return ((executor->device_staging & STAGES_STRIDED_INPUTS) && !view_is_contiguous(caller_view(input))) ||
           ((executor->device_staging & STAGES_STRIDED_OUTPUTS) && !view_is_contiguous(caller_view(output)));
}

static bool report_if_unsafe(void *context, const Claim *writer, const Claim *claim) {
    Binding *output = owner_of(writer), *input = owner_of(claim);
    if (!coincide(output, input) && !device_stages(context, output, input) &&
        regions_overlap(writer->region, claim->region))
        report_pair(context, output->access, input->access, may_coincide(output, input));
    return true;
}

void report_overlaps(Executor *executor, const Access *workspace) {
    visit_rivals(executor, report_if_unsafe, executor);
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (workspace && is_touched(tensor) && regions_overlap(&tensor->access->region, &workspace->region))
            report_pair(executor, workspace, tensor->access, false);
}
