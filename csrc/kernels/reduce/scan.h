/* Running sums along lines: x; sums. Reals are summed in double. */
#pragma once

#include "kernels/engine/lines.h"

LineLoop EACH_NUMBER(cumsum_loop);
