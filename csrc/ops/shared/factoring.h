/* Runs a loop of kernels/linalg/factors.h over batches of matrices. */
#pragma once

#include "kernels/linalg/factors.h"
#include "ops/shared/checks.h"
#include "ops/shared/steps.h"

/* Each view is a batch of matrices, [..., rows, columns], or of another value for each. */
typedef struct {
    LineLoop *loop;
    Factoring settings; /* but for the input's shape and parts */
    int input_count, output_count;
    View inputs[2], outputs[MAX_LINE_OUTPUTS];
} Factorisation;

/* The first input is not empty. */
bool add_factorisation(Call *call, Factorisation factorisation);
