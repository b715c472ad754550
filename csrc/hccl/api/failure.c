/* Statuses and messages. The latter are kept by libaclnn_ref, where aclGetRecentErrMsg finds them. */
#include "core/arith.h"
#include "core/error.h"
#include "hccl/hccl.h"
#include "runtime/api/for_hccl.h"

int fail(int status, const char *function, const char *format, ...) {
    char message[MESSAGE_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    text_vappend(message, sizeof message, format, arguments);
    va_end(arguments);
    aclrefLeaveMessage(function, message);
    return status;
}

const char *HcclGetErrorString(HcclResult code) {
    static const char *const texts[] = {
        [HCCL_SUCCESS] = "no error",
        [HCCL_E_PARA] = "a wrong argument, or ranks that disagree",
        [HCCL_E_PTR] = "a NULL pointer",
        [HCCL_E_MEMORY] = "out of memory",
        [HCCL_E_INTERNAL] = "an internal error",
        [HCCL_E_NOT_SUPPORT] = "not supported on this product",
        [HCCL_E_NOT_FOUND] = "not found",
        [HCCL_E_UNAVAIL] = "something that is needed is unavailable",
        [HCCL_E_SYSCALL] = "a system call failed",
        [HCCL_E_TIMEOUT] = "a timeout",
        [HCCL_E_OPEN_FILE_FAILURE] = "a file cannot be opened",
        [HCCL_E_TCP_CONNECT] = "no TCP connection",
        [HCCL_E_ROCE_CONNECT] = "no RoCE connection",
        [HCCL_E_TCP_TRANSFER] = "a TCP transfer failed",
        [HCCL_E_ROCE_TRANSFER] = "a RoCE transfer failed",
        [HCCL_E_RUNTIME] = "the runtime refused",
        [HCCL_E_DRV] = "the driver refused",
        [HCCL_E_PROFILING] = "profiling failed",
        [HCCL_E_CCE] = "a kernel failed",
        [HCCL_E_NETWORK] = "the network failed",
        [HCCL_E_AGAIN] = "interrupted; try again",
        [HCCL_E_REMOTE] = "a rank has ended or dropped out",
        [HCCL_E_SUSPENDING] = "the communicator is suspended",
        [HCCL_E_OPRETRY_FAIL] = "a retry failed",
        [HCCL_E_OOM] = "out of device memory",
    };
    return (unsigned)code < COUNT_OF(texts) ? texts[code] : "an unknown status";
}
