#pragma once

#include "hccl/api/call.h"

/* Settles what the call's overlapping buffers need, and puts it on the stream. It gives up the caller's share. */
HcclResult call_launch(Call *call, aclrtStream stream);
