/*
 * Some operators leave part of an output unwritten, and an Inf or NaN that lay there before is not theirs. So before
 * the launch each such element gets all its bits set, which is a NaN that no arithmetic makes. Those that still have
 * them afterwards were not written, and get their old bits back.
 */
#include "runtime/call/non_finite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/settings.h"
#include "kernels/engine/extremes.h"
#include "kernels/engine/values.h"
#include "runtime/checker/findings.h"

typedef struct TensorNote {
    Extremes extremes; /* of an input */
    char *old_bits;    /* of an output; see OldBits */
} TensorNote;

static void join(Extremes *all, Extremes more) {
    all->has_nan |= more.has_nan;
    for (int sign = 0; sign < 2; sign++) all->has_infinity[sign] |= more.has_infinity[sign];
}

/* An 8-bit float has no bits to spare for a mark. */
static bool is_marked(Element element) {
    return element.size > 1 && !memcmp(element.bits, &(uint64_t){UINT64_MAX}, element.size);
}

/* The old bits of one output, by each element's distance from its first. They are allocated at the first need. */
typedef struct {
    const Access *access;
    char *bytes; /* zeros where an element was never marked */
} OldBits;

static void mark(Element element, void *context) {
    OldBits *old = context;
    if (element.size == 1 || is_marked(element)) return;
    if (!old->bytes && !(old->bytes = calloc((size_t)old->access->region.span, 1))) return;
    memcpy(old->bytes + (element.bits - old->access->data), element.bits, element.size);
    memset(element.bits, UNWRITTEN_BYTE, element.size);
}

typedef struct {
    OldBits old;
    bool counts_infinities;
    int64_t count;
    Element first;
} Made;

static void judge(Element element, void *context) {
    Made *made = context;
    if (is_marked(element)) {
        const char *old = made->old.bytes ? made->old.bytes + (element.bits - made->old.access->data) : NULL;
        if (old && memcmp(old, &(uint64_t){0}, element.size) != 0) memcpy(element.bits, old, element.size);
    } else if ((made->counts_infinities || isnan(element.value)) && made->count++ == 0) {
        made->first = element;
    }
}

static bool is_floating_output(Binding *tensor) {
    return is_used_now(tensor, WRITES) && dtype_is_floating(part_dtype(caller_view(tensor)->dtype));
}

static bool holds_an_input(const Executor *executor, const Binding *output) {
    for (const Binding *input = executor->tensors; input < executor->tensors + executor->tensor_count; input++)
        if (is_used_now(input, READS) && regions_may_overlap(&input->running->region, &output->running->region))
            return true;
    return false;
}

/* Returns its old bits, or NULL. */
static char *mark_output(const Executor *executor, Binding *output) {
    OldBits old = {output->running, NULL};
    if (!(output->use & READS) && !extremes_are_finite(extremes_of(caller_view(output))) &&
        !holds_an_input(executor, output))
        visit_non_finite(caller_view(output), mark, &old);
    return old.bytes;
}

static void widen_by_scalar(Extremes *extremes, const Scalar *scalar) {
    aclDataType part = part_dtype(scalar->dtype);
    if (!scalar->given || !set_has(CONVERTIBLE_DTYPES, part)) return;
    for (int i = 0; i < part_count(scalar->dtype); i++)
        extremes_widen(extremes, value_read(scalar->bytes + i * dtype_size(part), part, ACL_DOUBLE).f64);
}

static Extremes extremes_of_numbers(const Executor *executor, const Parameter *parameter) {
    const void *field = (const char *)executor->arguments + parameter->offset;
    const Scalars *scalars = field;
    const Floats *floats = field;
    Extremes extremes = EXTREMES_OF_NOTHING;
    if (parameter->kind == KIND_REAL) extremes_widen(&extremes, *(const double *)field);
    if (parameter->kind == KIND_SCALAR) widen_by_scalar(&extremes, field);
    for (int64_t i = 0; parameter->kind == KIND_SCALAR_LIST && i < scalars->length; i++)
        widen_by_scalar(&extremes, &scalars->at[i]);
    for (int64_t i = 0; parameter->kind == KIND_FLOAT_ARRAY && i < floats->length; i++)
        extremes_widen(&extremes, floats->at[i]);
    return extremes;
}

void non_finite_look_before(Executor *executor, NonFiniteSearch *search) {
    Binding *tensors = executor->tensors;
    bool has_output = false;
    for (int64_t i = 0; i < executor->tensor_count; i++) has_output |= is_floating_output(&tensors[i]);
    TensorNote *notes = has_output ? calloc((size_t)executor->tensor_count, sizeof *notes) : NULL;
    if (!notes) return;
    Extremes all = EXTREMES_OF_NOTHING;
    for (int i = 0; i < executor->op->parameter_count; i++)
        join(&all, extremes_of_numbers(executor, &executor->op->parameters[i]));
    for (int64_t i = 0; i < executor->tensor_count && !all.has_nan; i++) {
        notes[i].extremes =
            is_used_now(&tensors[i], READS) ? extremes_of(caller_view(&tensors[i])) : EXTREMES_OF_NOTHING;
        join(&all, notes[i].extremes);
    }
    if (all.has_nan) {
        free(notes);
        return;
    }
    search->notes = notes;
    search->inputs_are_finite = extremes_are_finite(all);
    for (int64_t i = 0; i < executor->tensor_count; i++)
        if (is_floating_output(&tensors[i])) notes[i].old_bits = mark_output(executor, &tensors[i]);
}

static void describe_input(NonFiniteSearch *search, const char *name, Extremes extremes) {
    const char *infinities[2][2] = {{"", "Inf"}, {"-Inf", "-Inf and Inf"}};
    const char *infinite = infinities[extremes.has_infinity[0]][extremes.has_infinity[1]];
    bool has_finite = extremes.least <= extremes.most;
    if (!has_finite && !infinite[0]) return;
    char *text = search->finding;
    text_append(text, sizeof search->finding, "; %s is ", name);
    if (extremes.least == extremes.most)
        text_append(text, sizeof search->finding, "%g", extremes.least);
    else if (has_finite)
        text_append(text, sizeof search->finding, "from %g to %g", extremes.least, extremes.most);
    text_append(text, sizeof search->finding, "%s%s", has_finite && infinite[0] ? ", and has " : "", infinite);
}

/* Of a list, only the member that matches the output's is described, if the output is in a list too. */
static void describe(Executor *executor, NonFiniteSearch *search, Binding *output, const Made *made) {
    const View *view = caller_view(output);
    int64_t place[MAX_RANK], position = made->first.position;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        int64_t extent = view->stride[axis] ? view->shape[axis] : 1;
        place[axis] = position % extent;
        position /= extent;
    }
    double value = made->first.value;
    text_append(search->finding, sizeof search->finding, "%s%s is %s%s, the first of %" PRId64 " in %s%s",
                output->operand.name, list_text(place, view->rank).text,
                isnan(value) ? "NaN"
                : value > 0  ? "Inf"
                             : "-Inf",
                rank_text().text, made->count, dtype_name(view->dtype), shape_text(view).text);
    for (int64_t i = 0; i < executor->tensor_count; i++) {
        const Binding *input = &executor->tensors[i];
        bool both_are_listed =
            input->parameter->kind == KIND_TENSOR_LIST && output->parameter->kind == KIND_TENSOR_LIST;
        if (!both_are_listed || input->member == output->member)
            describe_input(search, input->operand.name, search->notes[i].extremes);
    }
    for (int i = 0; i < executor->op->parameter_count; i++) {
        const Parameter *parameter = &executor->op->parameters[i];
        describe_input(search, parameter->name, extremes_of_numbers(executor, parameter));
    }
}

void non_finite_look_after(Executor *executor, NonFiniteSearch *search, bool has_succeeded) {
    for (int64_t i = 0; search->notes && i < executor->tensor_count; i++) {
        Binding *output = &executor->tensors[i];
        if (!is_floating_output(output)) continue;
        Made made = {.old = {output->running, search->notes[i].old_bits},
                     .counts_infinities = search->inputs_are_finite && !(output->use & HOLDS_INFINITIES)};
        visit_non_finite(caller_view(output), judge, &made);
        free(made.old.bytes);
        if (made.count > 0 && has_succeeded && !search->finding[0]) describe(executor, search, output, &made);
    }
    free(search->notes);
    search->notes = NULL;
}
