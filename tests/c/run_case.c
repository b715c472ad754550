#include <string.h>

#include "aclnnop/aclnn_ops_cv.h"
#include "aclnnop/aclnn_ops_nn.h"
#include "cases.h"

typedef struct {
    aclTensor *tensors[MAX_TENSORS];
    aclIntArray *lists[MAX_LISTS];
    aclBoolArray *mask;
    char *data[MAX_TENSORS];
    char *host[MAX_TENSORS]; /* the same as `data`, unless that is on the device */
    size_t bytes[MAX_TENSORS];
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

static aclnnStatus plan(const Case *c, Live *live) {
    aclTensor **t = live->tensors;
    aclIntArray **l = live->lists;
    uint64_t *size = &live->workspace_size;
    aclOpExecutor **e = &live->executor;
    switch (c->op) {
    case CONVOLUTION:
        return aclnnConvolutionGetWorkspaceSize(t[0], t[1], t[2], l[0], l[1], l[2], c->flag, l[3], c->number, t[3],
                                                c->mode, size, e);
    case CONVOLUTION_BACKWARD:
        return aclnnConvolutionBackwardGetWorkspaceSize(t[0], t[1], t[2], l[4], l[0], l[1], l[2], c->flag, l[3],
                                                        (int)c->number, live->mask, c->mode, t[3], t[4], t[5], size, e);
    case GLU: return aclnnGluGetWorkspaceSize(t[0], c->number, t[1], size, e);
    case GLU_BACKWARD: return aclnnGluBackwardGetWorkspaceSize(t[0], t[1], c->number, t[2], size, e);
    case UNPOOL: return aclnnMaxUnpool3dGetWorkspaceSize(t[0], t[1], l[0], l[1], l[2], t[2], size, e);
    case UNPOOL_BACKWARD:
        return aclnnMaxUnpool3dBackwardGetWorkspaceSize(t[0], t[1], t[2], l[0], l[1], l[2], t[3], size, e);
    case INPLACE_ADD_RMS_NORM:
        return aclnnInplaceAddRmsNormGetWorkspaceSize(t[0], t[1], t[2], c->reals[0], t[3], size, e);
    case ADD_RMS_NORM: return aclnnAddRmsNormGetWorkspaceSize(t[0], t[1], t[2], c->reals[0], t[3], t[4], t[5], size, e);
    case RMS_NORM: return aclnnRmsNormGetWorkspaceSize(t[0], t[1], c->reals[0], t[2], t[3], size, e);
    case RMS_NORM_GRAD: return aclnnRmsNormGradGetWorkspaceSize(t[0], t[1], t[2], t[3], t[4], t[5], size, e);
    case UPSAMPLE:
        return aclnnUpsampleBilinear2dGetWorkspaceSize(t[0], l[0], c->flag, c->reals[0], c->reals[1], t[1], size, e);
    case UPSAMPLE_BACKWARD:
        return aclnnUpsampleBilinear2dBackwardGetWorkspaceSize(t[0], l[0], l[1], c->flag, c->reals[0], c->reals[1],
                                                               t[1], size, e);
    default:
        return aclnnUpsampleBilinear2dBackwardV2GetWorkspaceSize(t[0], l[0], l[1], c->flag, c->reals[0], c->reals[1],
                                                                 t[1], size, e);
    }
}

static aclnnStatus (*const launchers[OPERATORS])(void *, uint64_t, aclOpExecutor *,
                                                 aclrtStream) = {aclnnConvolution,
                                                                 aclnnConvolutionBackward,
                                                                 aclnnGlu,
                                                                 aclnnGluBackward,
                                                                 aclnnMaxUnpool3d,
                                                                 aclnnMaxUnpool3dBackward,
                                                                 aclnnInplaceAddRmsNorm,
                                                                 aclnnAddRmsNorm,
                                                                 aclnnRmsNorm,
                                                                 aclnnRmsNormGrad,
                                                                 aclnnUpsampleBilinear2d,
                                                                 aclnnUpsampleBilinear2dBackward,
                                                                 aclnnUpsampleBilinear2dBackwardV2};

static bool describe(const Case *c, Live *live) {
    bool complete = (live->mask = aclCreateBoolArray(c->mask, 3)) != NULL;
    for (int i = 0; i < MAX_TENSORS; i++) {
        const Spec *spec = &c->tensors[i];
        if (!spec->shape.present) continue;
        live->tensors[i] = aclCreateTensor(spec->shape.at, (uint64_t)spec->shape.length, spec->dtype, spec->stride,
                                           spec->offset, spec->format, NULL, 0, NULL);
        complete &= live->tensors[i] != NULL;
    }
    for (int i = 0; i < MAX_LISTS; i++)
        if (c->lists[i].present)
            complete &= (live->lists[i] = aclCreateIntArray(c->lists[i].at, (uint64_t)c->lists[i].length)) != NULL;
    return complete;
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

/* Finite values near 1, made from integers so that every machine makes the same; integers can be indices. */
static uint64_t element_bits(aclDataType dtype, uint64_t random, uint64_t bound) {
    switch (dtype) {
    case ACL_FLOAT: return (random & 0x81FFFFFF) + 0x3E000000;
    case ACL_FLOAT16: return (random & 0x8FFF) + 0x3000;
    case ACL_BF16: return (random & 0x81FF) + 0x3E00;
    case ACL_DOUBLE: return (random & 0x803FFFFFFFFFFFFF) + 0x3FC0000000000000;
    case ACL_HIFLOAT8: return (random & 0x8F) + 0x10;
    case ACL_FLOAT8_E4M3FN: return (random & 0x9F) + 0x18;
    default: return random % bound;
    }
}

static void fill(const Case *c, aclDataType dtype, char *data, size_t bytes, uint64_t seed) {
    size_t size = aclDataTypeSize(dtype);
    for (size_t at = 0; at < bytes; at += size) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        uint64_t bits[2] = {element_bits(dtype, seed ^ seed >> 32, c->number > 0 ? (uint64_t)c->number : 1)};
        memcpy(data + at, bits, size);
    }
}

static void copy(void *to, const void *from, size_t bytes) {
    EXPECT(aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_DEFAULT) == ACL_SUCCESS);
}

static int make_data(const Case *c, const Place *place, Live *live) {
    for (int i = 0; i < MAX_TENSORS; i++) {
        double span;
        elements_of(&c->tensors[i], &span);
        live->bytes[i] = (size_t)span * aclDataTypeSize(c->tensors[i].dtype);
        if (live->bytes[i] == 0) continue;
        live->data[i] = place->allocate(live->bytes[i]);
        if (!live->data[i]) return -1;
        live->host[i] = place->on_device ? malloc(live->bytes[i]) : live->data[i];
        fill(c, c->tensors[i].dtype, live->host[i], live->bytes[i], (uint64_t)i);
        if (place->on_device) copy(live->data[i], live->host[i], live->bytes[i]);
        EXPECT(aclSetRawTensorAddr(live->tensors[i], live->data[i]) == 0);
    }
    return 0;
}

static bool is_too_large(const Case *c, const Place *place) {
    double span;
    for (int i = 0; i < MAX_TENSORS && place->most_elements; i++)
        if (elements_of(&c->tensors[i], &span) > (double)place->most_elements) return true;
    return false;
}

static int launch(const Case *c, const Place *place, Live *live) {
    bool skipped = is_too_large(c, place);
    int status = skipped ? 0 : make_data(c, place, live);
    void *workspace = !skipped && !status && live->workspace_size ? place->allocate(live->workspace_size) : NULL;
    if (skipped || status || (live->workspace_size && !workspace)) {
        EXPECT(aclDestroyAclOpExecutor(live->executor) == 0);
        return skipped ? 0 : -1;
    }
    if (!place->on_device) aclrefMarkHostExecutor(live->executor);
    status = launchers[c->op](workspace, live->workspace_size, live->executor, place->stream);
    if (place->on_device) EXPECT(aclrtSynchronizeStream(place->stream) == ACL_SUCCESS);
    if (workspace) place->release(workspace, live->workspace_size);
    return status;
}

int run_case(const Case *c, const Place *place, uint64_t *hash) {
    Live live = {0};
    int status = describe(c, &live) ? plan(c, &live) : -1;
    if (!status) status = launch(c, place, &live);
    *hash = 0;
    for (int i = 0; i < MAX_TENSORS; i++) {
        if (place->on_device) copy(live.host[i], live.data[i], live.bytes[i]);
        for (size_t at = 0; live.host[i] && at < live.bytes[i]; at++)
            *hash = (*hash ^ (uint8_t)live.host[i][at]) * 0x100000001B3;
        if (place->on_device) free(live.host[i]);
        if (live.data[i]) place->release(live.data[i], live.bytes[i]);
        aclDestroyTensor(live.tensors[i]);
    }
    for (int i = 0; i < MAX_LISTS; i++) aclDestroyIntArray(live.lists[i]);
    aclDestroyBoolArray(live.mask);
    return status;
}
