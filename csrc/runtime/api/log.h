/* The library keeps no log, but one line of torch_npu's is the only place where it names an operator that it missed. */
#pragma once

#include "core/text.h"

/* The aclnn operator that this thread last looked for in vain, or an empty text. It is given only once. */
Phrase log_take_missed_operator(void);

/* Puts an operator on the report's list of absent ones. */
void log_note_absence(const char *name);
