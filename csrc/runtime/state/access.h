/* Every call that touches tensor or copied memory declares it here first. */
#pragma once

#include "core/region.h"
#include "runtime/checker/order.h"
#include "runtime/state/blocks.h"

typedef struct {
    const char *argument;
    const void *base; /* the pointer that the caller gave, which the region may start beyond */
    Region region;
    bool reads, writes;
    bool is_operand;        /* of an operator, which must not read what nothing has written */
    bool may_reach_padding; /* that which a device puts behind the allocation, unless the checker is on */

    /* Set by access_locate. */
    Block *block; /* NULL for plain host memory */
    uint64_t block_number;
    char *data; /* where the library reaches the region's first byte */
} Access;

/* Finds the allocation. Fails with `status` if it was freed or the region leaves it, even without the checker. */
int access_locate(const char *function, Access *access, int status);

/* Whether the memory that access_locate found is still there. If not, `loss` says what became of it. */
bool access_is_still_valid(const Access *access, Phrase *loss);

/* The checker's rules for an operator's operands, beyond those of access_track. */
void access_check_is_on_device(const char *function, const Access *access);
void access_check_is_written(const char *function, const Access *access);

void access_mark_as_written(const Access *access);

/* Reports a conflict with unfinished work, and remembers the access if it is queued. A NULL timeline is the host's. */
void access_track(const char *function, const Access *access, const Timeline *timeline);

/* The host frees or unmaps these bytes of a block, as `verb` says. */
void access_track_end(const char *function, const char *argument, const char *verb, Block *block, uintptr_t start,
                      uint64_t size);
