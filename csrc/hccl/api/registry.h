/* A communicator's handle is a number that is never used again, so a stale one is recognised without being followed. */
#pragma once

#include "hccl/engine/communicator.h"

/* Takes over the caller's share. */
HcclComm registry_add(Communicator *comm);

/* Each gives the caller a share, and the second ends the handle. */
HcclResult registry_find(const char *function, HcclComm handle, Communicator **comm);
HcclResult registry_remove(const char *function, HcclComm handle, Communicator **comm);

void release_at_end_of_scope(Communicator **comm);

/* Declares `name` as the communicator of that handle to the end of the enclosing block, or returns a failure. */
#define FIND_COMMUNICATOR(name, function, handle)                                                                      \
    __attribute__((cleanup(release_at_end_of_scope))) Communicator *(name) = NULL;                                     \
    TRY(registry_find(function, handle, &(name)))
