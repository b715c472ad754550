/* ACLNN_REF_DRY_RUN. Work that is skipped leaves zeros where it would have written, in pages that take no memory. */
#pragma once

#include "runtime/state/access.h"

/* Frameworks pass sizes and settings between ranks through device memory, so a copy of up to this much still runs. */
enum { MAX_DRY_COPY_BYTES = 1 << 16 };

/* Zeroes the access, and on a device its gaps too. In host memory, one that has gaps stays as it is. */
void dry_run_erase(const Access *access);

/* Zeroes host memory, but leaves pages that were never written unwritten. */
void dry_run_erase_bytes(char *start, uint64_t size);

/* The lines on stderr by which nobody takes this for a real run. They need the lock. */
void dry_run_announce(void);
void dry_run_conclude(void);
