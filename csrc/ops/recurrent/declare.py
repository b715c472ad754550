"""The cells of recurrent networks."""

from declaration import FLOAT, FLOAT16, Op
from parameters import In, Out

OPERATORS = [
    Op("aclnnThnnFusedLstmCell",
       [In("const aclTensor *inputGates", "[B, 4 H]"),
        In("const aclTensor *hiddenGates", "[B, 4 H]", like="inputGates"),
        In("const aclTensor *cx", "[B, H]", like="inputGates"),
        In("const aclTensor *inputBiasOptional", "[4 H]", like="inputGates", optional=True, needs="hiddenBiasOptional"),
        In("const aclTensor *hiddenBiasOptional", "[4 H]", like="inputGates", optional=True, needs="inputBiasOptional"),
        Out("aclTensor *hyOut", "[B, H]", like="inputGates"),
        Out("aclTensor *cyOut", "[B, H]", like="inputGates"),
        Out("aclTensor *storageOut", "[B, 4 H]", like="inputGates")],
       header="aclnn_thnn_fused_lstm_cell.h", library="nn",
       doc="an LSTM's next hidden state and cell state, and its four activated gates", dtypes=FLOAT | FLOAT16),
]  # fmt: skip
