/* What every C test needs. */
#pragma once

#include <stdio.h>

#include "acl/acl.h"
#include "aclnn_ref.h"

#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            const char *message = aclGetRecentErrMsg();                                                                \
            fprintf(stderr, "%s:%d: expected %s; last message: %s\n", __FILE__, __LINE__, #condition,                  \
                    message ? message : "none");                                                                       \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
