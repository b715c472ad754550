/* Copies and sets. All are rows of bytes, with or without a source. */
#include <string.h>

#include "acl/acl.h"
#include "core/arith.h"
#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/dry_run.h"
#include "runtime/state/lock.h"
#include "runtime/streams/capture.h"
#include "runtime/streams/context.h"
#include "runtime/streams/submit.h"

enum { MAX_2D_WIDTH = 5000000, MAX_2D_HEIGHT = 5242880 };

typedef struct {
    const char *function;
    char *dst;
    const char *src; /* NULL for a set */
    size_t width, height, dst_pitch, src_pitch;
    int value;
    bool queued, two_dimensional;
    aclrtStream stream;
    aclrtMemcpyKind kind;
} Transfer;

static aclError locate(const Transfer *transfer, const char *argument, const void *address, size_t pitch,
                       Access *access) {
    FAIL_UNLESS(transfer->width <= (size_t)MAX_BYTES &&
                    (transfer->height == 1 || pitch <= (size_t)MAX_BYTES / transfer->height),
                ACL_ERROR_RT_PARAM_INVALID, transfer->function, "%s would span more than 2^60 bytes", argument);
    *access =
        (Access){.argument = argument,
                 .base = address,
                 .region = region_of_rows(address, (int64_t)transfer->width, (int64_t)transfer->height, (int64_t)pitch),
                 .block = NULL};
    return access_locate(transfer->function, access, ACL_ERROR_RT_PARAM_INVALID);
}

static bool on_device(const Access *access) {
    return access->block && !access->block->pinned;
}

static aclrtMemcpyKind true_direction(const Access *dst, const Access *src) {
    if (on_device(src)) return on_device(dst) ? ACL_MEMCPY_DEVICE_TO_DEVICE : ACL_MEMCPY_DEVICE_TO_HOST;
    return on_device(dst) ? ACL_MEMCPY_HOST_TO_DEVICE : ACL_MEMCPY_HOST_TO_HOST;
}

static const char *direction_name(aclrtMemcpyKind direction) {
    static const char *const names[] = {"HOST_TO_HOST",     "HOST_TO_DEVICE", "DEVICE_TO_HOST",
                                        "DEVICE_TO_DEVICE", "DEFAULT",        "HOST_TO_BUF_TO_DEVICE"};
    return names[direction];
}

static bool contradicts(aclrtMemcpyKind kind, aclrtMemcpyKind direction) {
    return kind != ACL_MEMCPY_DEFAULT &&
           direction != (kind == ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE ? ACL_MEMCPY_HOST_TO_DEVICE : kind);
}

/* A device corrects a wrong kind from the pointers, except in a queued copy with unpinned host memory. */
static aclError check_kind(const Transfer *transfer, aclrtMemcpyKind direction, bool is_corrected) {
    if (!contradicts(transfer->kind, direction)) return ACL_SUCCESS;
    bool refused =
        !is_corrected && transfer->kind != ACL_MEMCPY_DEVICE_TO_DEVICE && !settings_target()->chip->follows_pages;
    if (!refused && !checking()) return ACL_SUCCESS;
    Phrase text = {""};
    text_append(text.text, sizeof text.text, "kind is ACL_MEMCPY_%s, but dst %p and src %p need ACL_MEMCPY_%s",
                direction_name(transfer->kind), (void *)transfer->dst, (const void *)transfer->src,
                direction_name(direction));
    if (refused)
        return fail_with_finding(ACL_ERROR_RT_PARAM_INVALID, WRONG_DIRECTION, transfer->function, "%s", text.text);
    report_finding(WRONG_DIRECTION, transfer->function, "%s", text.text);
    return ACL_SUCCESS;
}

static aclError check_2d_direction(const Transfer *transfer, aclrtMemcpyKind direction) {
    const Target *target = settings_target();
    bool crosses = direction == ACL_MEMCPY_HOST_TO_DEVICE || direction == ACL_MEMCPY_DEVICE_TO_HOST;
    FAIL_UNLESS(crosses || transfer->queued || target->chip->follows_pages, ACL_ERROR_RT_PARAM_INVALID,
                transfer->function, "the pointers make this copy %s; it must cross between host and device on %s",
                direction_name(direction), target->name);
    if (transfer->kind != ACL_MEMCPY_DEVICE_TO_DEVICE) return ACL_SUCCESS;
    FAIL_UNLESS(transfer->queued, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, transfer->function,
                "kind is device to device, which needs aclrtMemcpy2dAsync");
    FAIL_UNLESS(target->chip->copies_2d_on_device, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, transfer->function,
                "kind is device to device, which is not supported on %s", target->name);
    return ACL_SUCCESS;
}

static aclError check_ends(const Transfer *transfer, const Access *dst, const Access *src) {
    aclrtMemcpyKind direction = true_direction(dst, src);
    bool is_corrected = !transfer->queued || (dst->block && src->block);
    TRY(check_kind(transfer, direction, is_corrected));
    if (transfer->two_dimensional) TRY(check_2d_direction(transfer, direction));
    FAIL_UNLESS(!transfer->queued || direction != ACL_MEMCPY_HOST_TO_HOST, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                transfer->function, "a stream cannot copy from host to host; use aclrtMemcpy");
    FAIL_UNLESS(is_corrected || transfer->kind != ACL_MEMCPY_HOST_TO_HOST, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                transfer->function,
                "kind is ACL_MEMCPY_HOST_TO_HOST, which a stream cannot do; the pointers need ACL_MEMCPY_%s",
                direction_name(direction));
    FAIL_UNLESS(regions_equal(&dst->region, &src->region) || !regions_overlap(&dst->region, &src->region),
                ACL_ERROR_RT_PARAM_INVALID, transfer->function,
                "dst %p and src %p overlap, which a device leaves undefined", dst->base, src->base);
    return ACL_SUCCESS;
}

enum { SOURCE, DESTINATION };

typedef struct {
    Work work; /* the source's access has a NULL base in a set */
    Transfer transfer;
} TransferWork;

static void move_rows(const Transfer *transfer, const Access *dst, const Access *src) {
    for (size_t row = 0; row < transfer->height; row++) {
        char *target = dst->data + row * transfer->dst_pitch;
        if (src->base)
            memmove(target, src->data + row * transfer->src_pitch, transfer->width);
        else
            memset(target, transfer->value, transfer->width);
    }
}

static aclError run_transfer(Work *work, const Stream *stream) {
    (void)stream;
    const Transfer *transfer = &((const TransferWork *)work)->transfer;
    const Access *src = &work->accesses[SOURCE], *dst = &work->accesses[DESTINATION];
    bool is_skipped = settings()->dry_run && transfer->width * transfer->height > MAX_DRY_COPY_BYTES &&
                      (on_device(src) || on_device(dst));
    runtime_unlock(NULL);
    if (!is_skipped)
        move_rows(transfer, dst, src);
    else if (on_device(dst))
        dry_run_erase(dst);
    else
        for (size_t row = 0; row < transfer->height; row++)
            dry_run_erase_bytes(dst->data + row * transfer->dst_pitch, transfer->width);
    runtime_lock();
    return ACL_SUCCESS;
}

static const WorkKind TRANSFER = {.size = sizeof(TransferWork), .role = COMPUTES, .run = run_transfer};

static aclError run(Transfer transfer) {
    const char *function = transfer.function;
    HOLD_RUNTIME_LOCK;
    Stream *stream = NULL;
    TRY(transfer.queued ? stream_in_context(function, transfer.stream, &stream) : context_require(function, NULL));
    Access ends[2] = {{0}}, *src = &ends[SOURCE], *dst = &ends[DESTINATION];
    TransferWork whole = {work_with_accesses(&TRANSFER, function, ends, COUNT_OF(ends)), transfer};
    TRY(locate(&transfer, transfer.src ? "dst" : "devPtr", transfer.dst, transfer.dst_pitch, dst));
    if (transfer.src) {
        TRY(locate(&transfer, "src", transfer.src, transfer.src_pitch, src));
        TRY(check_ends(&transfer, dst, src));
    }
    src->reads = dst->writes = true;
    /* A device cannot reach unpinned memory later, so it drains the stream and copies now. */
    whole.work.holds_host = !dst->block || (transfer.src && !src->block);
    if (!stream)
        TRY(capture_forbids_unsafe(function, ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, "this blocking call"));
    else if (whole.work.holds_host)
        TRY(capture_forbids_unsafe(function, ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC,
                                   "this use of unpinned host memory"));
    return stream_submit(stream, &whole.work);
}

static aclError check_copy(const char *function, const void *dst, const void *src, aclrtMemcpyKind kind, int lowest,
                           int highest) {
    FAIL_IF_NULL(dst, ACL_ERROR_INVALID_PARAM, function);
    FAIL_IF_NULL(src, ACL_ERROR_INVALID_PARAM, function);
    FAIL_UNLESS((int)kind >= lowest && (int)kind <= highest, ACL_ERROR_INVALID_PARAM, function,
                "kind is %d; it must be from %d to %d", (int)kind, lowest, highest);
    return ACL_SUCCESS;
}

static aclError copy(Transfer transfer, size_t capacity, aclrtMemcpyKind kind) {
    const char *function = transfer.function;
    if (transfer.width == 0) return ACL_SUCCESS;
    TRY(check_copy(function, transfer.dst, transfer.src, kind, ACL_MEMCPY_HOST_TO_HOST,
                   ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE));
    FAIL_UNLESS(transfer.width <= capacity, ACL_ERROR_RT_PARAM_INVALID, function, "count %zu exceeds destMax %zu",
                transfer.width, capacity);
    if (transfer.dst == transfer.src) return ACL_SUCCESS;
    transfer.kind = kind;
    return run(transfer);
}

static Transfer one_row(const char *function, void *dst, const void *src, size_t count) {
    return (Transfer){.function = function, .dst = dst, .src = src, .width = count, .height = 1};
}

static Transfer queued_on(aclrtStream stream, Transfer transfer) {
    transfer.queued = true;
    transfer.stream = stream;
    return transfer;
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind) {
    return copy(one_row(__func__, dst, src, count), destMax, kind);
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
    return copy(queued_on(stream, one_row(__func__, dst, src, count)), destMax, kind);
}

static aclError set(Transfer transfer, size_t capacity, int32_t value) {
    if (transfer.width == 0) return ACL_SUCCESS;
    FAIL_UNLESS(transfer.dst, ACL_ERROR_INVALID_PARAM, transfer.function, "devPtr is NULL");
    FAIL_UNLESS(transfer.width <= capacity, ACL_ERROR_RT_PARAM_INVALID, transfer.function,
                "count %zu exceeds maxCount %zu", transfer.width, capacity);
    transfer.value = value;
    return run(transfer);
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count) {
    return set(one_row(__func__, devPtr, NULL, count), maxCount, value);
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
    return set(queued_on(stream, one_row(__func__, devPtr, NULL, count)), maxCount, value);
}

/* `transfer` describes the first row. */
static aclError copy_2d(Transfer transfer, size_t height, size_t dst_pitch, size_t src_pitch, aclrtMemcpyKind kind) {
    transfer.height = height;
    transfer.dst_pitch = dst_pitch;
    transfer.src_pitch = src_pitch;
    const char *function = transfer.function;
    if (transfer.width == 0 || transfer.height == 0) return ACL_SUCCESS;
    TRY(check_copy(function, transfer.dst, transfer.src, kind, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEFAULT));
    FAIL_UNLESS(transfer.width <= transfer.dst_pitch && transfer.width <= transfer.src_pitch, ACL_ERROR_INVALID_PARAM,
                function, "width %zu exceeds dpitch %zu or spitch %zu", transfer.width, transfer.dst_pitch,
                transfer.src_pitch);
    FAIL_UNLESS(transfer.width <= MAX_2D_WIDTH && transfer.height <= MAX_2D_HEIGHT, ACL_ERROR_RT_PARAM_INVALID,
                function, "width %zu and height %zu may be %d and %d at most", transfer.width, transfer.height,
                MAX_2D_WIDTH, MAX_2D_HEIGHT);
    if (transfer.queued && !transfer.stream) {
        HOLD_RUNTIME_LOCK;
        FAIL_UNLESS(context_current(), ACL_ERROR_RT_PARAM_INVALID, function,
                    "stream is NULL, and this thread has no context with a default stream");
    }
    transfer.two_dimensional = true;
    transfer.kind = kind;
    return run(transfer);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
    return copy_2d(one_row(__func__, dst, src, width), height, dpitch, spitch, kind);
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream) {
    return copy_2d(queued_on(stream, one_row(__func__, dst, src, width)), height, dpitch, spitch, kind);
}
