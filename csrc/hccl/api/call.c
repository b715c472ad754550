#include "hccl/api/call.h"

#include <stdlib.h>

#include "aclnn_ref.h"

Call *call_create(const char *function, int64_t items, int64_t buffers) {
    size_t item_bytes = (size_t)items * sizeof(Item), buffer_bytes = (size_t)buffers * sizeof(aclrefBuffer);
    Call *call = calloc(1, sizeof *call + item_bytes + buffer_bytes + (size_t)buffers * sizeof(bool));
    if (!call) {
        refuse_for_memory(function);
        return NULL;
    }
    *call = (Call){.function = function, .users = 1, .items = (Item *)(call + 1)};
    call->buffers = (aclrefBuffer *)(call->items + items);
    call->is_staged = (bool *)(call->buffers + buffers);
    return call;
}

void call_add_item(Call *call, Communicator *comm, Signature signature) {
    comm->users++;
    signature.is_dry = aclrefIsDryRun();
    call->items[call->item_count++] = (Item){comm, signature};
}

void call_release(Call *call) {
    if (--call->users > 0) return;
    for (int64_t i = 0; i < call->item_count; i++) communicator_release(call->items[i].comm);
    free(call);
}
