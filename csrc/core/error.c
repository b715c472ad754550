#include "core/error.h"

#include <stdio.h>
#include <string.h>

/* Two buffers, so that a message that was handed out survives the next failure. */
static _Thread_local struct {
    char messages[2][MESSAGE_CAPACITY];
    int current;
    bool pending;
    int runtime_code;
} errors;

/* The lower layer's codes are 107xxx, 207xxx and 507xxx. */
static bool is_runtime_code(int status) {
    return status / 1000 % 100 == 7;
}

/* The operators' are 161xxx, 361xxx and 561xxx. */
static bool is_operator_code(int status) {
    return status / 1000 % 100 == 61;
}

int fail(int status, const char *function, const char *format, ...) {
    char *message = errors.messages[errors.current];
    snprintf(message, MESSAGE_CAPACITY, "%s: ", function);
    va_list arguments;
    va_start(arguments, format);
    text_vappend(message, MESSAGE_CAPACITY, format, arguments);
    va_end(arguments);
    /* Scripts search a device's logs for this tag. */
    const char *tag = " [AclNN_Parameter_Error(EZ1001)]";
    if ((status == ACLNN_ERR_PARAM_NULLPTR || status == ACLNN_ERR_PARAM_INVALID) && !strstr(message, tag))
        text_append(message, MESSAGE_CAPACITY, "%s", tag);
    /* torch_npu reports this code in place of an operator's, so one from an earlier failure would mislead. */
    if (is_operator_code(status)) errors.runtime_code = 0;
    if (is_runtime_code(status)) errors.runtime_code = status;
    errors.pending = true;
    return status;
}

void error_add_to_message(const char *cause) {
    char *message = errors.messages[errors.current];
    if (!strstr(message, cause)) text_append(message, MESSAGE_CAPACITY, "; and %s", cause);
}

const char *error_peek_message(void) {
    return errors.pending ? errors.messages[errors.current] : NULL;
}

const char *error_take_message(void) {
    const char *message = error_peek_message();
    if (message) errors.current ^= 1;
    errors.pending = false;
    return message;
}

int error_runtime_code(bool clear) {
    int code = errors.runtime_code;
    if (clear) errors.runtime_code = 0;
    return code;
}
