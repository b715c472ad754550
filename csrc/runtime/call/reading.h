/* Reads what the caller passed, by the operator's table of parameters. */
#pragma once

#include "runtime/call/call.h"

/* The checker compares each output with every other tensor, so a list of outputs has a limit of its own. */
enum { MAX_OUTPUT_LIST = 1024, MAX_STRING_LENGTH = 255 };

/*
 * Makes the call's executor, and fills its struct of arguments. A NULL or stale argument refuses the call, but the
 * struct is complete even then. Returns false, with the call refused, if there is no executor.
 */
bool read_arguments(Call *call, const Operator *op);
