/* What the two ways through a network share. A pass is one layer in one direction; they are numbered as the states are.
 */
#pragma once

#include "ops/recurrent/network.h"
#include "ops/shared/matmul.h"

enum { INPUT_WEIGHT, STATE_WEIGHT, INPUT_BIAS, STATE_BIAS };

bool check_network(Call *call, Network *network);

/* Each takes a tensor that was left out. The first gives it as [steps, batch, directions * hidden]. */
bool check_sequences(Call *call, const Network *network, const Operand *tensor, View *view);
bool check_states(Call *call, const Network *network, const Operand *tensor);

bool check_saved(Call *call, const Network *network);

/* A tensor of a list that is like the parameters, or NOTHING for a bias that there is not. */
Source parameter_of(const Network *network, const Operands *list, int64_t pass, int which);

/* One pass's part of some states, or 0 if they were left out. */
Source state_of(Call *call, const Operand *states, int64_t pass);

/* A FLOAT copy of that, which a loop can update. */
Source running_state(Call *call, const Network *network, const Operand *states, int64_t pass);

/* One pass's half of [steps, batch, directions * hidden]. */
View half_of_pass(const Network *network, View both, int64_t pass);

/* One time step of a sequence, in a loop that goes forwards or backwards. It takes NOTHING too. */
Source step_of(RowLoop *loop, Source sequence, bool backwards);

/* `value` for the sequences that have not ended, and `otherwise` for the others. */
Source if_active(Call *call, Source is_active, Source value, Source otherwise);

static inline bool runs_backwards(const Network *network, int64_t pass) {
    return pass % network->directions;
}
