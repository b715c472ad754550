/* The GRU's cell, in a whole network. */
#include "ops/recurrent/network.h"

enum { RESET_GATE, UPDATE_GATE, CANDIDATE, GATES };
enum { RECALLED = GATES, NEXT_HIDDEN, SAVED }; /* the first is the state's share of the candidate's sum */

static void gru_step(Call *call, Source from_input, Source from_state, const Source *states, Source *saved) {
    for (int gate = RESET_GATE; gate <= UPDATE_GATE; gate++)
        saved[gate] =
            COMPUTE(call, FORMULA(sigmoid),
                    plus(call, part_of(call, from_input, gate, GATES), part_of(call, from_state, gate, GATES)));
    saved[RECALLED] = part_of(call, from_state, CANDIDATE, GATES);
    Source sum = COMPUTE(call, FORMULA(addcmul), part_of(call, from_input, CANDIDATE, GATES), saved[RESET_GATE],
                         saved[RECALLED], of_real(1));
    saved[CANDIDATE] = COMPUTE(call, FORMULA(tanh), sum);
    saved[NEXT_HIDDEN] = COMPUTE(call, FORMULA(lerp), saved[CANDIDATE], *states, saved[UPDATE_GATE]);
}

static void gru_gradient(Call *call, const Source *saved, const Source *states, Source *gradients, Source to_input,
                         Source to_state) {
    Source kept_share = times(call, *gradients, saved[UPDATE_GATE]);
    Source candidate =
        computed(call, COMPUTE(call, FORMULA(tanh_gradient), minus(call, *gradients, kept_share), saved[CANDIDATE]));
    const Source to_gates[] = {times(call, candidate, saved[RECALLED]),
                               times(call, *gradients, minus(call, *states, saved[CANDIDATE]))};
    for (int gate = RESET_GATE; gate <= UPDATE_GATE; gate++) {
        Source sum = computed(call, COMPUTE(call, FORMULA(sigmoid_gradient), to_gates[gate], saved[gate]));
        store(call, sum, part_of(call, to_input, gate, GATES));
        store(call, sum, part_of(call, to_state, gate, GATES));
    }
    store(call, candidate, part_of(call, to_input, CANDIDATE, GATES));
    store(call, times(call, candidate, saved[RESET_GATE]), part_of(call, to_state, CANDIDATE, GATES));
    *gradients = kept_share;
}

static const Cell GRU = {.gates = GATES,
                         .state_count = 1,
                         .saved_count = SAVED,
                         .saved_states = {NEXT_HIDDEN},
                         .step = gru_step,
                         .gradient = gru_gradient};

bool plan_gru(Call *call, const GRUArguments *a) {
    Network network = {.cell = &GRU,
                       .input = a->input,
                       .batch_sizes = a->batch_sizes,
                       .first_states = {a->hx},
                       .parameters = &a->params,
                       .saved = {&a->r_out, &a->z_out, &a->n_out, &a->hn_out, &a->h_out},
                       .layers = a->num_layers,
                       .directions = 1 + a->bidirection,
                       .has_bias = a->has_bias,
                       .is_batch_first = a->batch_first};
    return plan_network(call, &network, a->train, a->output, &a->hy);
}

bool plan_gru_backward(Call *call, const GRUBackwardArguments *a) {
    Network network = {.cell = &GRU,
                       .input = a->input,
                       .batch_sizes = a->batch_sizes,
                       .first_states = {a->hx},
                       .parameters = &a->params,
                       .saved = {&a->r, &a->z, &a->n, &a->hn, &a->h},
                       .layers = a->num_layers,
                       .directions = 1 + a->bidirection,
                       .has_bias = a->has_bias,
                       .is_batch_first = a->batch_first};
    return plan_network_gradient(call, &network,
                                 &(NetworkGradients){a->dy, {a->dh}, a->dx_out, {a->dh_prev_out}, &a->dparams_out});
}
