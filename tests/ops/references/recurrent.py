"""The references of the recurrent family."""

import numpy as np

from .common import sigmoid
from .ref import Ref


def lstm_cell(input_gates, hidden_gates, cell, input_bias, hidden_bias):
    i, f, g, o = np.split(input_gates + hidden_gates + (0 if input_bias is None else input_bias + hidden_bias), 4, 1)
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    return o * np.tanh(f * cell + i * g), f * cell + i * g, np.concatenate([i, f, g, o], 1)


def lstm_cells(t):
    return [
        (t(3, 20), t(3, 20), t(3, 5), t(20), t(20)),
        (t(131, 280), t(131, 280), t(131, 70), None, None),
        (t(0, 4), t(0, 4), t(0, 1), None, None),
    ]


REFERENCES = [Ref("aclnnThnnFusedLstmCell", lstm_cell, ulps=8, cases=lstm_cells)]
