/* What a call's arguments must be, on each product. */
#pragma once

#include "hccl/engine/communicator.h"

HcclResult check_count(const char *function, const char *argument, uint64_t count);
HcclResult check_rank(const char *function, const char *argument, uint32_t rank, const Communicator *comm);

/* Checks that the product has this dtype for that call, and if the call reduces, this op. */
HcclResult check_dtype(const char *function, Function call, HcclDataType dtype, HcclReduceOp op, const Target *target);
