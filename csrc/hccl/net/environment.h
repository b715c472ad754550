/* The vendor's variables that matter here. They are read anew for each communicator. */
#pragma once

#include <stdbool.h>

#include "hccl/hccl_types.h"

/* A dotted IPv4 address. */
typedef struct {
    char text[16];
} Host;

#define LOOPBACK ((Host){"127.0.0.1"})

bool host_is_loopback(const Host *host);

/* Whether the launcher says that some ranks are on other machines. */
bool job_spans_machines(void);

/* The address to listen on. Unless a variable names one, it is loopback for a job on one machine. */
HcclResult choose_host(const char *function, bool spans_machines, Host *host);

/* Both are in nanoseconds, and the second may be 0 for no limit. */
HcclResult read_connect_timeout(const char *function, int64_t *timeout);
HcclResult read_exec_timeout(const char *function, int64_t *timeout);
