/* ACLNN_REF_PROTECT: saying why the host faulted on a device address. */
#pragma once

/* Installs the SIGSEGV handler, the first time. It passes every signal on to the handler that was there before. */
void explain_host_faults(void);
