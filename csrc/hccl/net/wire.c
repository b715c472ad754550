#include "hccl/net/wire.h"

#include <inttypes.h>
#include <string.h>

#include "core/arith.h"
#include "core/error.h"

static const struct {
    const char *name;
    bool has_count, reduces;
    const char *rank; /* what its rank is called, if it has one */
} functions[FUNCTION_COUNT] = {
    [ALL_REDUCE] = {"HcclAllReduce", true, true, NULL},
    [REDUCE] = {"HcclReduce", true, true, "root"},
    [REDUCE_SCATTER] = {"HcclReduceScatter", true, true, NULL},
    [REDUCE_SCATTER_V] = {"HcclReduceScatterV", false, true, NULL},
    [BROADCAST] = {"HcclBroadcast", true, false, "root"},
    [SCATTER] = {"HcclScatter", true, false, "root"},
    [ALL_GATHER] = {"HcclAllGather", true, false, NULL},
    [ALL_GATHER_V] = {"HcclAllGatherV", false, false, NULL},
    [ALL_TO_ALL] = {"HcclAlltoAll", true, false, NULL},
    [ALL_TO_ALL_V] = {"HcclAlltoAllV", false, false, NULL},
    [ALL_TO_ALL_VC] = {"HcclAlltoAllVC", false, false, NULL},
    [BARRIER] = {"HcclBarrier", false, false, NULL},
    [SEND] = {"HcclSend", true, false, "to rank"},
    [RECV] = {"HcclRecv", true, false, "from rank"},
};

static const struct {
    const char *name;
    uint64_t size;
} elements[] = {
    [HCCL_DATA_TYPE_INT8] = {"INT8", 1},       [HCCL_DATA_TYPE_INT16] = {"INT16", 2},
    [HCCL_DATA_TYPE_INT32] = {"INT32", 4},     [HCCL_DATA_TYPE_FP16] = {"FP16", 2},
    [HCCL_DATA_TYPE_FP32] = {"FP32", 4},       [HCCL_DATA_TYPE_INT64] = {"INT64", 8},
    [HCCL_DATA_TYPE_UINT64] = {"UINT64", 8},   [HCCL_DATA_TYPE_UINT8] = {"UINT8", 1},
    [HCCL_DATA_TYPE_UINT16] = {"UINT16", 2},   [HCCL_DATA_TYPE_UINT32] = {"UINT32", 4},
    [HCCL_DATA_TYPE_FP64] = {"FP64", 8},       [HCCL_DATA_TYPE_BFP16] = {"BFP16", 2},
    [HCCL_DATA_TYPE_INT128] = {"INT128", 16},  [HCCL_DATA_TYPE_HIF8] = {"HIF8", 1},
    [HCCL_DATA_TYPE_FP8E4M3] = {"FP8E4M3", 1}, [HCCL_DATA_TYPE_FP8E5M2] = {"FP8E5M2", 1},
    [HCCL_DATA_TYPE_FP8E8M0] = {"FP8E8M0", 1},
};

static const char *const op_names[] = {"SUM", "PROD", "MAX", "MIN"};

const char *function_name(Function function) {
    return functions[function].name;
}

bool function_reduces(Function function) {
    return functions[function].reduces;
}

bool function_has_count(Function function) {
    return functions[function].has_count;
}

uint64_t element_size(unsigned dtype) {
    return dtype < COUNT_OF(elements) ? elements[dtype].size : 0;
}

const char *element_name(unsigned dtype) {
    return dtype < COUNT_OF(elements) ? elements[dtype].name : NULL;
}

Phrase signature_arguments(const Signature *signature) {
    Function function = signature->function;
    Phrase phrase = {""};
    char *text = phrase.text;
    if (function_has_count(function)) text_append(text, sizeof phrase, "count %" PRIu64 ", ", signature->count);
    if (function != BARRIER) text_append(text, sizeof phrase, "%s", element_name(signature->dtype));
    if (function_reduces(function)) text_append(text, sizeof phrase, ", %s", op_names[signature->op]);
    if (functions[function].rank)
        text_append(text, sizeof phrase, ", %s %" PRIu32, functions[function].rank, signature->rank);
    return phrase;
}

Phrase signature_text(const Signature *signature) {
    Phrase phrase = {""};
    text_append(phrase.text, sizeof phrase, "%s(%s)", function_name(signature->function),
                signature_arguments(signature).text);
    if (signature->is_dry) text_append(phrase.text, sizeof phrase, " in a dry run");
    return phrase;
}

bool is_only_matched(const Signature *signature) {
    enum { MAX_MOVED_BYTES = 1 << 16 };
    if (!signature->is_dry) return false;
    if (function_reduces(signature->function) || !function_has_count(signature->function)) return true;
    /* The first test keeps the product from overflowing. */
    return signature->count > MAX_MOVED_BYTES || signature->count * element_size(signature->dtype) > MAX_MOVED_BYTES;
}

bool signatures_match(const Signature *own, const Signature *theirs) {
    if (own->count != theirs->count || own->dtype != theirs->dtype || own->is_dry != theirs->is_dry) return false;
    /* A send and a receive can meet nothing but each other, since they have lanes of their own. */
    return is_point_to_point(own->function) ||
           (own->function == theirs->function && own->op == theirs->op && own->rank == theirs->rank);
}

void fault_set(Fault *fault, HcclResult status, const char *format, ...) {
    *fault = (Fault){.status = status};
    va_list arguments;
    va_start(arguments, format);
    text_vappend(fault->cause, sizeof fault->cause, format, arguments);
    va_end(arguments);
}

HcclResult refuse_for_memory(const char *function) {
    return fail(HCCL_E_MEMORY, function, "out of host memory");
}

bool fault_decode(uint32_t status, const char *cause, size_t length, Fault *fault) {
    if (status == HCCL_SUCCESS || status >= HCCL_E_RESERVED || length >= sizeof fault->cause) return false;
    for (size_t i = 0; i < length; i++)
        if (cause[i] < ' ' || cause[i] > '~') return false;
    fault_set(fault, (HcclResult)status, "%.*s", (int)length, cause);
    return true;
}

static bool is_valid_piece(const Header *header, uint64_t bytes) {
    const Signature *signature = &header->signature;
    return bytes <= MAX_PIECE_BYTES && header->offset <= header->total && bytes <= header->total - header->offset &&
           signature->function < FUNCTION_COUNT && element_size(signature->dtype) && signature->op <= HCCL_REDUCE_MIN;
}

bool header_decode(const void *frame, size_t size, const char *payload, size_t bytes, Header *header) {
    if (size != sizeof *header) return false;
    memcpy(header, frame, sizeof *header);
    if (header->kind >= KIND_COUNT || header->lane >= LANE_COUNT) return false;
    if (header->kind == PIECE) return is_valid_piece(header, bytes);
    if (header->kind != LEAVING) return bytes == 0;
    return fault_decode(header->status, payload, bytes, &(Fault){0});
}

void rank_list_add(RankList *list, uint32_t rank) {
    uint32_t shown = (uint32_t)min64(list->count, COUNT_OF(list->first));
    for (uint32_t i = 0; i < shown; i++)
        if (list->first[i] == rank) return;
    if (shown < COUNT_OF(list->first)) list->first[shown] = rank;
    list->count++;
}

Phrase rank_list_text(const RankList *list) {
    Phrase phrase = {""};
    for (uint32_t i = 0; i < min64(list->count, COUNT_OF(list->first)); i++)
        text_append(phrase.text, sizeof phrase, "%srank %" PRIu32, i ? ", " : "", list->first[i]);
    if (list->count > COUNT_OF(list->first)) text_append(phrase.text, sizeof phrase, " and more");
    return phrase;
}
