/* The multi-label margin loss, with a sample as the line: scores, labels; loss, mask. The values are DOUBLE. */
#pragma once

#include "kernels/engine/lines.h"

/* A sample's labels end before the first one that is no class. */
LineLoop multilabel_margin_loop;
