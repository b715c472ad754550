/* The LSTM's cell: for one time step, whose two matrix products the caller has made, and in a whole network. */
#include "ops/recurrent/network.h"
#include "ops/shared/optional.h"

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, GATES };
enum { NEXT_HIDDEN = GATES, NEXT_CELL, SQUASHED_CELL, SAVED }; /* these are saved after the activated gates */
enum { HIDDEN, CELL, STATES };

static void lstm_step(Call *call, Source from_input, Source from_state, const Source *states, Source *saved) {
    Source sums = plus(call, from_input, from_state);
    for (int gate = 0; gate < GATES; gate++)
        saved[gate] = computed(call, COMPUTE(call, gate == CANDIDATE ? FORMULA(tanh) : FORMULA(sigmoid),
                                             part_of(call, sums, gate, GATES)));
    saved[NEXT_CELL] =
        COMPUTE(call, FORMULA(blend), saved[FORGET_GATE], states[CELL], saved[INPUT_GATE], saved[CANDIDATE]);
    saved[SQUASHED_CELL] = COMPUTE(call, FORMULA(tanh), saved[NEXT_CELL]);
    saved[NEXT_HIDDEN] = times(call, saved[OUTPUT_GATE], saved[SQUASHED_CELL]);
}

static void lstm_gradient(Call *call, const Source *saved, const Source *states, Source *gradients, Source to_sums,
                          Source unused) {
    (void)unused;
    Source through_output =
        COMPUTE(call, FORMULA(tanh_gradient), times(call, gradients[HIDDEN], saved[OUTPUT_GATE]), saved[SQUASHED_CELL]);
    Source cell = plus(call, gradients[CELL], through_output);
    const Source to_gates[] = {[INPUT_GATE] = times(call, cell, saved[CANDIDATE]),
                               [FORGET_GATE] = times(call, cell, states[CELL]),
                               [CANDIDATE] = times(call, cell, saved[INPUT_GATE]),
                               [OUTPUT_GATE] = times(call, gradients[HIDDEN], saved[SQUASHED_CELL])};
    for (int gate = 0; gate < GATES; gate++)
        store(call,
              COMPUTE(call, gate == CANDIDATE ? FORMULA(tanh_gradient) : FORMULA(sigmoid_gradient), to_gates[gate],
                      saved[gate]),
              part_of(call, to_sums, gate, GATES));
    gradients[HIDDEN] = NOTHING;
    gradients[CELL] = times(call, cell, saved[FORGET_GATE]);
}

bool plan_thnn_fused_lstm_cell(Call *call, const ThnnFusedLstmCellArguments *a) {
    Source bias = computed(call, plus(call, of_operand(a->input_bias_optional), of_operand(a->hidden_bias_optional)));
    for (RowLoop rows = begin_rows(call, &a->input_gates->view, 1); next_rows(&rows);) {
        Source sums = plus(call, rows_of(&rows, a->input_gates), rows_of(&rows, a->hidden_gates));
        Source storage = rows_of(&rows, a->storage_out), states[STATES] = {[CELL] = rows_of(&rows, a->cx)},
               saved[SAVED];
        lstm_step(call, sums, bias, states, saved);
        for (int gate = 0; gate < GATES; gate++) store(call, saved[gate], part_of(call, storage, gate, GATES));
        store(call, saved[NEXT_HIDDEN], rows_of(&rows, a->hy_out));
        store(call, saved[NEXT_CELL], rows_of(&rows, a->cy_out));
    }
    return !call->status;
}

bool plan_thnn_fused_lstm_cell_backward(Call *call, const ThnnFusedLstmCellBackwardArguments *a) {
    for (RowLoop rows = begin_rows(call, &a->storage->view, 1); next_rows(&rows);) {
        Source storage = rows_of(&rows, a->storage), states[STATES] = {[CELL] = rows_of(&rows, a->cx)}, saved[SAVED];
        Source gradients[] = {rows_of(&rows, a->grad_hy_optional), rows_of(&rows, a->grad_c_optional)};
        for (int gate = 0; gate < GATES; gate++) saved[gate] = part_of(call, storage, gate, GATES);
        saved[SQUASHED_CELL] = COMPUTE(call, FORMULA(tanh), rows_of(&rows, a->cy));
        lstm_gradient(call, saved, states, gradients, rows_of(&rows, a->grad_gates_out), NOTHING);
        store(call, gradients[CELL], rows_of(&rows, a->grad_cx_out));
    }
    return add_sum_of_parts(call, &a->grad_gates_out->view, a->grad_bias_out);
}

static const Cell LSTM = {.gates = GATES,
                          .state_count = STATES,
                          .saved_count = SAVED,
                          .saved_states = {NEXT_HIDDEN, NEXT_CELL},
                          .step = lstm_step,
                          .gradient = lstm_gradient,
                          .adds_shares = true};

static bool take_first_states(Call *call, const Operands *list, Network *network) {
    REQUIRE(call, list->length == 0 || list->length == STATES, INVALID,
            "hx has length %" PRId64 "; it must have h and c", list->length);
    for (int i = 0; i < list->length; i++) network->first_states[i] = list->at[i];
    return true;
}

bool plan_lstm(Call *call, const LSTMArguments *a) {
    Network network = {.cell = &LSTM,
                       .input = a->input,
                       .batch_sizes = a->batch_sizes,
                       .parameters = &a->params,
                       .saved = {&a->i_out, &a->f_out, &a->j_out, &a->o_out, &a->h_out, &a->c_out, &a->tanh_c_out},
                       .layers = a->num_layers,
                       .directions = 1 + a->bidirectional,
                       .has_bias = a->has_bias,
                       .is_batch_first = a->batch_first};
    return take_first_states(call, &a->hx, &network) &&
           plan_network(call, &network, a->train, a->output, (const Operand *[]){a->hy, a->cy});
}

bool plan_lstm_backward(Call *call, const LstmBackwardArguments *a) {
    Network network = {.cell = &LSTM,
                       .input = a->input,
                       .batch_sizes = a->batch_sizes_optional,
                       .parameters = &a->params,
                       .saved = {&a->i, &a->f, &a->g, &a->o, &a->h, &a->c, &a->tanhc},
                       .layers = a->num_layers,
                       .directions = 1 + a->bidirectional,
                       .has_bias = a->has_bias,
                       .is_batch_first = a->batch_first};
    return take_first_states(call, &a->hx, &network) &&
           plan_network_gradient(
               call, &network,
               &(NetworkGradients){
                   a->dy, {a->dh, a->dc}, a->dx_out, {a->dh_prev_out, a->dc_prev_out}, &a->dparams_out});
}
