/* Each thread's latest failure. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>

#include "acl/acl_base.h"
#include "aclnn/opdev/op_errno.h"
#include "core/text.h"

enum { MESSAGE_CAPACITY = 2048 };

/* Stores "function: message" and returns `status`. */
int fail(int status, const char *function, const char *format, ...) PRINTF_LIKE(3) __attribute__((cold));

/* Adds one more cause to the message of the failure that was just stored, unless that has it already. */
void error_add_to_message(const char *cause);

/* The stored message; NULL if it was taken already. */
const char *error_take_message(void);
const char *error_peek_message(void);

/* The latest ACL_ERROR_RT_* code, unless an operator has been refused since. */
int error_runtime_code(bool clear);
