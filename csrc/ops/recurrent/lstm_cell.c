/* aclnnThnnFusedLstmCell: one time step of an LSTM, whose two matrix products the caller has made. */
#include "ops/recurrent.generated.h"
#include "ops/shared/row_blocks.h"

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, GATES };

bool plan_thnn_fused_lstm_cell(Call *call, const ThnnFusedLstmCellArguments *a) {
    Source bias = computed(call, plus(call, of_operand(a->input_bias_optional), of_operand(a->hidden_bias_optional)));
    for (RowLoop rows = begin_rows(call, &a->input_gates->view, 1); next_rows(&rows);) {
        Source sums = plus(call, plus(call, rows_of(&rows, a->input_gates), rows_of(&rows, a->hidden_gates)), bias);
        Source storage = rows_of(&rows, a->storage_out), gates[GATES];
        for (int gate = 0; gate < GATES; gate++) {
            Formula activation = gate == CANDIDATE ? FORMULA(tanh) : FORMULA(sigmoid);
            gates[gate] = computed(call, COMPUTE(call, activation, part_of(call, sums, gate, GATES)));
            store(call, gates[gate], part_of(call, storage, gate, GATES));
        }
        Source remembered = times(call, gates[FORGET_GATE], rows_of(&rows, a->cx));
        Source cell = plus(call, remembered, times(call, gates[INPUT_GATE], gates[CANDIDATE]));
        store(call, times(call, gates[OUTPUT_GATE], COMPUTE(call, FORMULA(tanh), cell)), rows_of(&rows, a->hy_out));
        store(call, cell, rows_of(&rows, a->cy_out));
    }
    return !call->status;
}
