/*
 * Tensors that share memory with an output. An operator reads only its inputs' old values. Where phase one knows the
 * addresses, it stages such an input: the launch first copies it to the workspace, and the jobs read that copy. Any
 * other overlap makes the launch fail, unless an output lies exactly where an input does and the operator allows that.
 */
#pragma once

#include "runtime/call/call.h"
#include "runtime/call/executor.h"

/* For phase one, before the rules see the views. */
bool stage_overlapped_inputs(Call *call);

/* The rest are for a launch that has resolved its tensors, and holds the lock. */
aclnnStatus refuse_overlaps(Executor *executor, const Access *workspace);

/* Reports the overlaps that do no harm here, but would on a device. `workspace` may be NULL. */
void report_overlaps(Executor *executor, const Access *workspace);
