/* Running sums along lines: x; sums. Reals are summed in double. */
#pragma once

#include "kernels/engine/lines.h"

/* Each addition waits for the one before it, so several lines go together. */
enum { SCANNED_LINES = 4 };

LineLoop EACH_NUMBER(cumsum_loop);
