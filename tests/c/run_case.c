#include <string.h>

#include "data.h"

enum { MAX_TENSORS = 2 * MAX_PARAMETERS };

typedef struct {
    const Spec *spec;
    aclTensor *handle;
    char *data;
    char *host; /* the same as `data`, unless that is on the device */
    size_t bytes;
} LiveTensor;

/* A case's descriptors and memory. A list owns its members' descriptors. */
typedef struct {
    const Case *c;
    bool infers, complete;
    Passed passed[MAX_PARAMETERS];
    int tensor_count;
    LiveTensor tensors[MAX_TENSORS];
    uint64_t workspace_size;
    aclOpExecutor *executor;
} Live;

static void release_heap(void *memory, size_t bytes) {
    (void)bytes;
    free(memory);
}

static void *allocate_heap(size_t bytes) {
    return malloc(bytes);
}

const Place on_heap = {.allocate = allocate_heap, .release = release_heap};

static void *made(Live *live, void *handle) {
    live->complete &= handle != NULL;
    return handle;
}

static aclTensor *create_tensor(Live *live, const Spec *spec, bool is_result) {
    EXPECT(live->tensor_count < MAX_TENSORS);
    LiveTensor *tensor = &live->tensors[live->tensor_count++];
    tensor->spec = spec;
    if (!spec->shape.present) return NULL;
    return tensor->handle = made(live, is_result && live->infers
                                           ? aclrefCreateBlankTensor()
                                           : aclCreateTensor(spec->shape.at, (uint64_t)spec->shape.length, spec->dtype,
                                                             spec->stride, spec->offset, spec->format, NULL, 0, NULL));
}

static aclTensorList *create_tensor_list(Live *live, int parameter) {
    const aclTensor *members[MAX_MEMBERS];
    int count = tensor_count(live->c, parameter);
    for (int i = 0; i < count; i++)
        members[i] = create_tensor(live, &live->c->arguments[parameter].tensors[i],
                                   live->c->op->parameters[parameter].is_result);
    aclTensorList *list = made(live, aclCreateTensorList(members, (uint64_t)count));
    for (int i = 0; !list && i < count; i++) aclDestroyTensor(members[i]);
    return list;
}

/* Any dtype but the two usual ones gets whatever the integer's bits mean to it. */
static aclScalar *create_scalar(Live *live, aclDataType dtype, int64_t integer, double real) {
    int64_t bits[2] = {integer};
    return made(live, aclCreateScalar(dtype == ACL_DOUBLE ? (void *)&real : bits, dtype));
}

static aclScalarList *create_scalar_list(Live *live, const Argument *argument) {
    const aclScalar *members[MAX_DIMS];
    const List *values = &argument->list;
    for (int i = 0; i < values->length; i++)
        members[i] = create_scalar(live, argument->dtype, values->at[i], (double)values->at[i] + argument->real);
    aclScalarList *list = made(live, aclCreateScalarList(members, (uint64_t)values->length));
    for (int i = 0; !list && i < values->length; i++) aclDestroyScalar(members[i]);
    return list;
}

static void *create_array(Live *live, Kind kind, const List *list) {
    float floats[MAX_DIMS];
    bool bools[MAX_DIMS];
    for (int i = 0; i < MAX_DIMS; i++) {
        floats[i] = (float)list->at[i];
        bools[i] = list->at[i];
    }
    uint64_t length = (uint64_t)list->length;
    if (kind == KIND_INT_ARRAY) return made(live, aclCreateIntArray(list->at, length));
    return made(live, kind == KIND_FLOAT_ARRAY ? (void *)aclCreateFloatArray(floats, length)
                                               : (void *)aclCreateBoolArray(bools, length));
}

static Passed create_argument(Live *live, int parameter) {
    const Argument *argument = &live->c->arguments[parameter];
    const struct Formal *formal = &live->c->op->parameters[parameter];
    if (formal->kind == KIND_TENSOR) return (Passed){create_tensor(live, argument->tensors, formal->is_result)};
    if (formal->kind == KIND_REAL) return (Passed){.real = argument->real};
    if (formal->kind >= KIND_BOOL) return (Passed){.integer = argument->integer};
    if (!argument->list.present) return (Passed){NULL};
    switch (formal->kind) {
    case KIND_TENSOR_LIST: return (Passed){create_tensor_list(live, parameter)};
    case KIND_SCALAR: return (Passed){create_scalar(live, argument->dtype, argument->integer, argument->real)};
    case KIND_SCALAR_LIST: return (Passed){create_scalar_list(live, argument)};
    case KIND_STRING: return (Passed){argument->text[0] ? argument->text : argument->integer % 2 ? "tanh" : "none"};
    default: return (Passed){create_array(live, formal->kind, &argument->list)};
    }
}

static void destroy_arguments(const Live *live) {
    for (int i = 0; i < live->c->op->parameter_count; i++) {
        const void *handle = live->passed[i].pointer;
        switch (live->c->op->parameters[i].kind) {
        case KIND_TENSOR: EXPECT(!aclDestroyTensor(handle)); break;
        case KIND_TENSOR_LIST: EXPECT(!aclDestroyTensorList(handle)); break;
        case KIND_SCALAR: EXPECT(!aclDestroyScalar(handle)); break;
        case KIND_SCALAR_LIST: EXPECT(!aclDestroyScalarList(handle)); break;
        case KIND_INT_ARRAY: EXPECT(!aclDestroyIntArray(handle)); break;
        case KIND_FLOAT_ARRAY: EXPECT(!aclDestroyFloatArray(handle)); break;
        case KIND_BOOL_ARRAY: EXPECT(!aclDestroyBoolArray(handle)); break;
        default: break;
        }
    }
}

static int plan(Live *live) {
    live->complete = true;
    for (int i = 0; i < live->c->op->parameter_count; i++) live->passed[i] = create_argument(live, i);
    aclrefSetExact(live->c->exact);
    int status = live->complete ? live->c->op->phase_one(live->passed, &live->workspace_size, &live->executor) : -1;
    aclrefSetExact(false);
    return status;
}

bool infer_results(Case *c) {
    Live live = {.c = c, .infers = true};
    bool accepted = plan(&live) == 0;
    for (LiveTensor *tensor = live.tensors; accepted && tensor < live.tensors + live.tensor_count; tensor++) {
        aclrefInferredTensor inferred;
        if (!tensor->handle || aclrefGetInferredTensor(tensor->handle, &inferred)) continue;
        Spec *spec = (Spec *)tensor->spec;
        spec->dtype = inferred.dtype;
        spec->shape.length = (int)inferred.rank;
        memcpy(spec->shape.at, inferred.shape, sizeof inferred.shape);
    }
    EXPECT(!accepted || !aclDestroyAclOpExecutor(live.executor));
    destroy_arguments(&live);
    return accepted;
}

/* The elements up to the view's last, and those in it, whichever is more. */
static double elements_of(const Spec *spec, double *span) {
    double count = spec->shape.present;
    *span = (double)spec->offset + 1;
    for (int axis = 0; axis < spec->shape.length; axis++) {
        count *= (double)spec->shape.at[axis];
        *span += ((double)spec->shape.at[axis] - 1) * (double)spec->stride[axis];
    }
    if (count <= 0 || *span < 1) return *span = 0;
    return count > *span ? count : *span;
}

static void copy(void *to, const void *from, size_t bytes) {
    EXPECT(aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_DEFAULT) == ACL_SUCCESS);
}

static int make_data(Live *live, const Place *place) {
    for (int i = 0; i < live->tensor_count; i++) {
        LiveTensor *tensor = &live->tensors[i];
        double span;
        elements_of(tensor->spec, &span);
        size_t bytes = (size_t)span * aclDataTypeSize(tensor->spec->dtype);
        if (bytes == 0) continue;
        tensor->data = place->allocate(bytes);
        if (!tensor->data) return -1;
        tensor->bytes = bytes;
        tensor->host = place->on_device ? malloc(bytes) : tensor->data;
        fill_tensor(live->c, i, tensor->spec->dtype, tensor->host, bytes);
        fit_mask_to_mode(live->c, tensor->spec, tensor->host);
        fit_group_ends(live->c, tensor->spec, tensor->host);
        fit_progression(tensor->spec, tensor->host, bytes);
        fit_diagonals(live->c, tensor->spec, tensor->host, bytes);
        if (place->on_device) copy(tensor->data, tensor->host, bytes);
        EXPECT(aclSetRawTensorAddr(tensor->handle, tensor->data) == 0);
    }
    return 0;
}

static bool is_too_large(const Live *live, const Place *place) {
    double span;
    for (int i = 0; i < live->tensor_count && place->most_elements; i++)
        if (elements_of(live->tensors[i].spec, &span) > (double)place->most_elements) return true;
    return false;
}

static int launch(Live *live, const Place *place) {
    bool skipped = is_too_large(live, place);
    int status = skipped ? 0 : make_data(live, place);
    void *workspace = !skipped && !status && live->workspace_size ? place->allocate(live->workspace_size) : NULL;
    if (skipped || status || (live->workspace_size && !workspace)) {
        EXPECT(aclDestroyAclOpExecutor(live->executor) == 0);
        return skipped ? 0 : -1;
    }
    if (!place->on_device) aclrefMarkHostExecutor(live->executor);
    status = live->c->op->phase_two(workspace, live->workspace_size, live->executor, place->stream);
    if (place->on_device) EXPECT(aclrtSynchronizeStream(place->stream) == ACL_SUCCESS);
    if (workspace) place->release(workspace, live->workspace_size);
    return status;
}

int run_case(const Case *c, const Place *place, uint64_t *hash) {
    Live live = {.c = c};
    int status = plan(&live);
    if (!status) status = launch(&live, place);
    *hash = 0;
    for (const LiveTensor *tensor = live.tensors; tensor < live.tensors + live.tensor_count; tensor++) {
        if (!tensor->data) continue;
        if (place->on_device) copy(tensor->host, tensor->data, tensor->bytes);
        *hash = hash_tensor(*hash, tensor->spec->dtype, tensor->host, tensor->bytes);
        if (place->on_device) free(tensor->host);
        place->release(tensor->data, tensor->bytes);
    }
    destroy_arguments(&live);
    return status;
}
