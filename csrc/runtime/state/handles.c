#include "runtime/state/handles.h"

#include <assert.h>
#include <stdlib.h>

#include "core/error.h"
#include "runtime/checker/findings.h"
#include "runtime/state/lock.h"

_Static_assert(sizeof(void *) == 8, "handles need 64-bit pointers");

/* From the top: a tag that no user-space address has, the generation, the slot, and four zero bits. */
enum {
    FIELD_BITS = 28,
    FIELD_MASK = (1 << FIELD_BITS) - 1,
    SLOT_SHIFT = 4,
    GENERATION_SHIFT = 32,
    TAG_SHIFT = 60,
    TAG = 4
};

typedef struct {
    void *object; /* NULL in a free slot */
    HandleKind kind;
    bool exempt; /* from the leak report */
    uint32_t generation, next_free;
    const char *created_by, *previous_ended_by;
} Slot;

static const struct {
    const char *name, *destroyer, *remedy;
    int status;
} kinds[HANDLE_KINDS] = {
#define DESCRIPTOR                                                                                                     \
    "keep descriptors until the last launch that uses them has been called, and destroy them once",                    \
        ACLNN_ERR_PARAM_INVALID
    {"tensor", "aclDestroyTensor", DESCRIPTOR},
    {"scalar", "aclDestroyScalar", DESCRIPTOR},
    {"int array", "aclDestroyIntArray", DESCRIPTOR},
    {"float array", "aclDestroyFloatArray", DESCRIPTOR},
    {"bool array", "aclDestroyBoolArray", DESCRIPTOR},
    {"tensor list", "aclDestroyTensorList", DESCRIPTOR},
    {"scalar list", "aclDestroyScalarList", DESCRIPTOR},
    {"executor", "aclDestroyAclOpExecutor",
     "run phase one again, or call aclSetAclOpExecutorRepeatable before the first launch", ACLNN_ERR_INNER},
    {"stream", "aclrtDestroyStream", "destroy a stream, or its context, only after its last use",
     ACL_ERROR_RT_INVALID_HANDLE},
    {"event", "aclrtDestroyEvent", "destroy an event only after its last use", ACL_ERROR_RT_INVALID_HANDLE},
    {"context", NULL, "destroy a context only after its last use", ACL_ERROR_RT_PARAM_INVALID},
    {"data buffer", "aclDestroyDataBuffer", "destroy a data buffer only after its last use", ACL_ERROR_INVALID_PARAM},
    {"physical allocation", "aclrtFreePhysical", "free physical memory once, after its last aclrtMapMem",
     ACL_ERROR_RT_INVALID_HANDLE},
    {"notify object", "aclrtDestroyNotify", "destroy a notify only after its last use", ACL_ERROR_RT_INVALID_HANDLE},
    {"graph", "aclmdlRIDestroy", "destroy a graph only after its last replay", ACL_ERROR_RT_INVALID_HANDLE},
    {"task group", NULL, "destroy a graph only after the last update of its groups", ACL_ERROR_RT_INVALID_HANDLE},
};

static Slot *slots;
static uint32_t used, capacity;
static uint32_t first_free; /* a slot's index plus one */
static _Thread_local bool exempts_new_ones;

static uint32_t index_of(const void *handle) {
    return (uintptr_t)handle >> SLOT_SHIFT & FIELD_MASK;
}
static uint32_t generation_of(const void *handle) {
    return (uintptr_t)handle >> GENERATION_SHIFT & FIELD_MASK;
}

static Slot *slot_of(const void *handle) {
    assert(runtime_is_locked());
    return (uintptr_t)handle >> TAG_SHIFT == TAG && index_of(handle) < used ? &slots[index_of(handle)] : NULL;
}

static Slot *take_slot(void) {
    if (first_free) {
        Slot *slot = &slots[first_free - 1];
        first_free = slot->next_free;
        return slot;
    }
    if (used == capacity) {
        uint32_t larger = capacity ? 2 * capacity : 256;
        Slot *moved = larger <= FIELD_MASK ? realloc(slots, larger * sizeof *slots) : NULL;
        if (!moved) return NULL;
        slots = moved;
        capacity = larger;
    }
    slots[used] = (Slot){0};
    return &slots[used++];
}

void *handle_adopt(const char *function, HandleKind kind, void *object) {
    Slot *slot = take_slot();
    if (!slot) return NULL;
    slot->object = object;
    slot->kind = kind;
    slot->exempt = exempts_new_ones;
    slot->created_by = function;
    return (void *)((uintptr_t)TAG << TAG_SHIFT | (uintptr_t)slot->generation << GENERATION_SHIFT |
                    (uintptr_t)(slot - slots) << SLOT_SHIFT);
}

void *handle_create(const char *function, HandleKind kind, size_t size, void **handle) {
    void *object = malloc(size);
    *handle = object ? handle_adopt(function, kind, object) : NULL;
    if (*handle) return object;
    free(object);
    fail(ACL_ERROR_RT_MEMORY_ALLOCATION, function, "out of host memory for the %s (%zu bytes)", kinds[kind].name, size);
    return NULL;
}

void *handle_find(const void *handle, HandleKind kind) {
    const Slot *slot = slot_of(handle);
    return slot && slot->kind == kind && slot->generation == generation_of(handle) ? slot->object : NULL;
}

int handle_status(HandleKind kind) {
    return kinds[kind].status;
}

__attribute__((cold, noinline)) static void *refuse_handle(const char *function, const char *argument,
                                                           const void *handle, HandleKind kind) {
    const Slot *slot = slot_of(handle);
    uint32_t age = slot ? (slot->generation - generation_of(handle)) & FIELD_MASK : 0;
    if (age == 0)
        fail(kinds[kind].status, function, "%s is %p, which is no %s", argument, handle, kinds[kind].name);
    else
        fail_with_finding(kinds[kind].status, STALE_HANDLE, function, "%s is used after %s ended this %s; %s", argument,
                          age == 1 && slot->previous_ended_by ? slot->previous_ended_by : "an earlier call",
                          kinds[kind].name, kinds[kind].remedy);
    return NULL;
}

void *handle_require(const char *function, const char *argument, const void *handle, HandleKind kind) {
    void *object = handle_find(handle, kind);
    return object ? object : refuse_handle(function, argument, handle, kind);
}

int handle_check(const char *function, const char *argument, const void *handle, HandleKind kind) {
    if (!handle) return fail(ACL_ERROR_INVALID_PARAM, function, "%s is NULL", argument);
    return handle_require(function, argument, handle, kind) ? ACL_SUCCESS : kinds[kind].status;
}

void handle_end(const char *function, const void *handle) {
    Slot *slot = &slots[index_of(handle)];
    *slot = (Slot){
        .generation = (slot->generation + 1) & FIELD_MASK, .next_free = first_free, .previous_ended_by = function};
    first_free = index_of(handle) + 1;
}

void handle_destroy(const char *function, const void *handle) {
    free(slots[index_of(handle)].object);
    handle_end(function, handle);
}

void handle_exempt(const void *handle) {
    slots[index_of(handle)].exempt = true;
}

bool handles_exempt_new_ones(bool exempt) {
    bool before = exempts_new_ones;
    exempts_new_ones = exempt;
    return before;
}

bool handles_any(HandleKind kind, bool (*test)(const void *object)) {
    for (uint32_t i = 0; i < used; i++)
        if (slots[i].object && slots[i].kind == kind && test(slots[i].object)) return true;
    return false;
}

void handles_report_leaks(void) {
    for (int kind = 0; kind < HANDLE_KINDS; kind++) {
        const char *creator = NULL;
        uint32_t alive = 0;
        for (uint32_t i = 0; i < used; i++)
            if (slots[i].object && !slots[i].exempt && slots[i].kind == (HandleKind)kind && alive++ == 0)
                creator = slots[i].created_by;
        if (alive && kinds[kind].destroyer)
            report_finding(LEAK, creator, "%u %s%s still alive at exit; pass each to %s", alive, kinds[kind].name,
                           alive == 1 ? " is" : "s are", kinds[kind].destroyer);
    }
}
