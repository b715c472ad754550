/*
 * Exact calls. Each floating tensor of one is DOUBLE, so whatever an operator's rules say about a floating dtype is
 * taken to be about DOUBLE. The shared checks see to that, and the engines compute in the dtype that they are given.
 */
#pragma once

#include "runtime/call/call.h"

/* Whether the calls that this thread plans are exact. Setting it returns the state before. */
bool exact_is_on(void);
bool exact_turn(bool on);

/* Refuses floating tensors that are not DOUBLE, and widens the arguments that name a floating dtype. */
bool exact_accept_arguments(Call *call);
