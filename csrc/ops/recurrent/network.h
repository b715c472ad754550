/* Stacked recurrent layers in one or two directions. LSTM and GRU differ only in their cells. */
#pragma once

#include "ops/recurrent.generated.h"

enum { MOST_STATES = 2, MOST_SAVED = 7 };

/* Each value has a row for each sequence. The sums of the gates lie side by side, in PyTorch's order. */
typedef struct {
    int gates, state_count, saved_count;
    int saved_states[MOST_STATES]; /* which of the saved values are the next states; the first is also the output */

    /* Gives what is saved of one time step, from the two shares of the gates' sums. */
    void (*step)(Call *call, Source from_input, Source from_state, const Source *states, Source *saved);

    /*
     * Stores the gradients of those two shares; the second is NOTHING if the cell only ever adds them. It turns those
     * of the next states into those of `states`, apart from what comes through the weights, and that may leave NOTHING.
     */
    void (*gradient)(Call *call, const Source *saved, const Source *states, Source *gradients, Source to_input,
                     Source to_state);
    bool adds_shares;
} Cell;

typedef struct {
    const Cell *cell;
    const Operand *input, *batch_sizes;
    const Operand *first_states[MOST_STATES]; /* NULL, or left out, for zeros */
    const Operands *parameters, *saved[MOST_SAVED];
    int64_t layers, directions;
    bool has_bias, is_batch_first;

    /* check_network finds these. */
    int64_t steps, batch, hidden;
    View x;           /* [steps, batch, features] */
    Source is_active; /* [steps, batch, 1], or NOTHING if all the sequences are whole */
} Network;

bool plan_network(Call *call, Network *network, bool trains, const Operand *output, const Operand *const *last_states);

/* The gradients that come in may be left out. */
typedef struct {
    const Operand *output, *last_states[MOST_STATES];
    const Operand *input, *first_states[MOST_STATES];
    const Operands *parameters;
} NetworkGradients;

bool plan_network_gradient(Call *call, Network *network, const NetworkGradients *gradients);
