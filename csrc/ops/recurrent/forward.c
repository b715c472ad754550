/* Runs a network. Each pass takes all its inputs in one matrix product, and then goes through time. */
#include "ops/recurrent/layers.h"
#include "ops/shared/optional.h"

/* `values` times a weight, plus its bias. */
static Source linear(Call *call, const Network *network, int64_t pass, Source values, int weight) {
    Source turned = kept(call, transposed(*parameter_of(network, network->parameters, pass, weight).tensor));
    Source product = matrix_product(call, values, turned),
           bias = parameter_of(network, network->parameters, pass, weight + INPUT_BIAS);
    if (bias.given) store(call, plus(call, product, bias), product);
    return product;
}

/* A sequence that has ended keeps its states, and gives zeros. */
static void add_pass(Call *call, const Network *network, int64_t pass, const View *x, View output, bool trains,
                     const Operand *const *last_states) {
    const Cell *cell = network->cell;
    bool backwards = runs_backwards(network, pass);
    Source from_inputs = linear(call, network, pass, of(x), INPUT_WEIGHT), states[MOST_STATES] = {NOTHING},
           saved[MOST_SAVED];
    for (int i = 0; i < cell->state_count; i++)
        states[i] = running_state(call, network, network->first_states[i], pass);
    for (RowLoop loop = begin_turns(call, network->steps); next_rows(&loop);) {
        Source is_active = step_of(&loop, network->is_active, backwards), zero = of_real(0);
        cell->step(call, step_of(&loop, from_inputs, backwards), linear(call, network, pass, states[0], STATE_WEIGHT),
                   states, saved);
        for (int i = 0; i < cell->saved_count; i++) {
            saved[i] = computed(call, saved[i]);
            if (trains)
                store(call, if_active(call, is_active, saved[i], zero),
                      step_of(&loop, of_operand(network->saved[i]->at[pass]), backwards));
        }
        store(call, if_active(call, is_active, saved[cell->saved_states[0]], zero),
              step_of(&loop, of(&output), backwards));
        for (int i = 0; i < cell->state_count; i++)
            store(call, if_active(call, is_active, saved[cell->saved_states[i]], states[i]), states[i]);
    }
    for (int i = 0; i < cell->state_count; i++) store(call, states[i], state_of(call, last_states[i], pass));
}

static bool leave_saved_alone(Call *call, const Network *network) {
    for (int i = 0; i < network->cell->saved_count; i++)
        for (int64_t pass = 0; pass < network->saved[i]->length; pass++)
            leave_unused(call, network->saved[i]->at[pass], dtype_of(network->input));
    return !call->status;
}

/* The layers take turns with `output` and one temporary, so that the last ends in `output`. */
bool plan_network(Call *call, Network *network, bool trains, const Operand *output, const Operand *const *last_states) {
    View results[2];
    if (!check_network(call, network) || !check_sequences(call, network, output, results) ||
        !(trains ? check_saved : leave_saved_alone)(call, network))
        return false;
    for (int i = 0; i < network->cell->state_count; i++)
        if (!check_states(call, network, last_states[i])) return false;
    if (network->batch == 0) return true;
    results[1] = network->layers > 1 ? call_temporary(call, results, results->dtype) : *results;
    for (int64_t pass = 0; pass < network->layers * network->directions && !call->status; pass++) {
        int64_t layer = pass / network->directions, to_come = network->layers - 1 - layer,
                mark = call_mark_temporaries(call);
        add_pass(call, network, pass, layer ? &results[1 - to_come % 2] : &network->x,
                 half_of_pass(network, results[to_come % 2], pass), trains, last_states);
        call_release_temporaries(call, mark);
    }
    return !call->status;
}
