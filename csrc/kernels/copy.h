#pragma once

#include "core/view.h"
#include "kernels/workers.h"

/* Copies the bytes of each element between non-empty views of one shape and dtype. */
void copy_view(Workers workers, const View *source, const View *target);

/* Clears every bit of every element. The view is not empty. */
void zero_view(Workers workers, const View *target);
