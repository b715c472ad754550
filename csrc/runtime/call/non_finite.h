/* ACLNN_REF_FIND_NAN: whether a launch has made Inf or NaN, as against passing on what its inputs had. */
#pragma once

#include "runtime/call/executor.h"

typedef struct {
    struct TensorNote *notes; /* one per tensor; NULL if there is nothing to look for */
    bool inputs_are_finite;
    char finding[512]; /* empty if there is none */
} NonFiniteSearch;

/* These go around the launch's jobs, and need no lock. */
void non_finite_look_before(Executor *executor, NonFiniteSearch *search);
void non_finite_look_after(Executor *executor, NonFiniteSearch *search, bool has_succeeded);
