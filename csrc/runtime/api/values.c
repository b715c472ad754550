/* Streams that write a value in memory, and that wait for one. torch_npu's external events are made of these. */
#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"
#include "runtime/streams/submit.h"

/* Its one access neither reads nor writes for the checker, since racing for the value is the purpose. */
typedef struct {
    Work work;
    uint64_t value;
    uint32_t condition;
} ValueWork;

/*
 * For the checker: what came before the latest writes of values. Addresses share these places, and a wait that finds
 * no write of its own here comes after everything. Both can hide a race, but never invent one.
 */
enum { REMEMBERED_WRITES = 251 };
typedef struct {
    const void *address;
    uint64_t value;
    Clock clock;
} LatestWrite;

static LatestWrite *latest_write_to(const void *address) {
    static LatestWrite writes[REMEMBERED_WRITES];
    return &writes[(uintptr_t)address / sizeof(uint64_t) % REMEMBERED_WRITES];
}

static bool write_value(Entry *entry) {
    const ValueWork *write = (const ValueWork *)entry->work;
    __atomic_store_n((uint64_t *)write->work.accesses->data, write->value, __ATOMIC_RELEASE);
    return true;
}

static bool order_write(Entry *entry) {
    const Access *access = entry->work->accesses;
    if (!checking() || !work_has_its_memory(entry->work, &(Phrase){""})) return true;
    access_mark_as_written(access);
    LatestWrite *latest = latest_write_to(access->base);
    latest->address = access->base;
    latest->value = ((const ValueWork *)entry->work)->value;
    clock_join(&latest->clock, &entry->timeline->clock);
    return true;
}

static uint64_t read_value(const Entry *entry) {
    return __atomic_load_n((const uint64_t *)entry->work->accesses->data, __ATOMIC_ACQUIRE);
}

static bool meets(uint64_t found, const ValueWork *wait) {
    switch (wait->condition) {
    case ACL_STREAM_WAIT_VALUE_GEQ: return (int64_t)(found - wait->value) >= 0;
    case ACL_STREAM_WAIT_VALUE_EQ: return found == wait->value;
    case ACL_STREAM_WAIT_VALUE_AND: return found & wait->value;
    default: return ~(found | wait->value);
    }
}

/* What the wait comes after is known only once it is met. If its memory is gone, it fails in its turn. */
static bool order_wait(Entry *entry) {
    if (entry != entry->stream->first) return false;
    if (!work_has_its_memory(entry->work, &(Phrase){""})) return true;
    uint64_t found = read_value(entry);
    if (!meets(found, (const ValueWork *)entry->work)) return false;
    if (!checking()) return true;
    const LatestWrite *latest = latest_write_to(entry->work->accesses->base);
    if (latest->address == entry->work->accesses->base && latest->value == found)
        clock_join(&entry->timeline->clock, &latest->clock);
    else
        clock_join_all(&entry->timeline->clock);
    return true;
}

static Phrase awaited_value(const Entry *entry) {
    static const char *const conditions[] = {"be at least", "equal", "share a bit with", "lack a bit that is clear in"};
    const ValueWork *wait = (const ValueWork *)entry->work;
    Phrase text = {""};
    text_append(text.text, sizeof text.text,
                "the value at %p to %s %" PRIu64 " (aclrtValueWait; in torch_npu, the record of an ExternalEvent)",
                wait->work.accesses->base, conditions[wait->condition], wait->value);
    return text;
}

static const WorkKind WRITE = {
    .size = sizeof(ValueWork), .role = SYNCHRONISES, .has_result = true, .order = order_write, .pass = write_value};
static const WorkKind WAIT = {
    .size = sizeof(ValueWork), .role = SYNCHRONISES, .is_polled = true, .order = order_wait, .awaited = awaited_value};

static aclError submit(const char *function, const WorkKind *kind, void *address, ValueWork whole, aclrtStream stream) {
    FAIL_UNLESS(address, ACL_ERROR_INVALID_PARAM, function, "devAddr is NULL");
    FAIL_UNLESS((uintptr_t)address % sizeof(uint64_t) == 0, ACL_ERROR_RT_PARAM_INVALID, function,
                "devAddr is %p; it must be aligned to 8 bytes", address);
    HOLD_RUNTIME_LOCK;
    Stream *queue;
    TRY(stream_in_context(function, stream, &queue));
    Access access = {.argument = "devAddr", .base = address, .region = region_of_rows(address, sizeof(uint64_t), 1, 0)};
    whole.work = work_with_accesses(kind, function, &access, 1);
    TRY(access_locate(function, &access, ACL_ERROR_RT_PARAM_INVALID));
    if (!access.block)
        return fail_with_finding(
            ACL_ERROR_RT_PARAM_INVALID, HOST_POINTER, function,
            "devAddr is at %p, in host memory, which a device cannot reach; allocate it with aclrtMalloc", address);
    return stream_submit(queue, &whole.work);
}

aclError aclrtValueWrite(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
    FAIL_UNLESS(flag == 0, ACL_ERROR_RT_PARAM_INVALID, __func__, "flag is %" PRIu32 "; it must be 0", flag);
    return submit(__func__, &WRITE, devAddr, (ValueWork){.value = value}, stream);
}

aclError aclrtValueWait(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
    FAIL_UNLESS(flag <= ACL_STREAM_WAIT_VALUE_NOR, ACL_ERROR_RT_PARAM_INVALID, __func__,
                "flag is %" PRIu32 "; it must be from 0 to 3", flag);
    return submit(__func__, &WAIT, devAddr, (ValueWork){.value = value, .condition = flag}, stream);
}
