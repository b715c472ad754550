/* What a call does each time that it comes to its turn on a stream. */
#pragma once

#include "hccl/api/call.h"

extern const aclrefCollectiveKind CALL_ON_STREAM;
