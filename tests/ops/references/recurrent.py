"""The references of the recurrent family. A cell maps its gates' two sums and its states to new states."""

from typing import NamedTuple

import numpy as np

from .common import TAME, real, sigmoid
from .ref import Ref


def lstm_step(from_input, from_hidden, _, cell):
    """The new states, and what is saved for the gradient."""
    i, f, g, o = np.split(from_input + from_hidden, 4, 1)
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    cell = f * cell + i * g
    return [o * np.tanh(cell), cell], [i, g, f, o, o * np.tanh(cell), cell, np.tanh(cell)]


def lstm_step_back(grads, states, saved):
    """The gradients of the two sums, and of the old states other than through those."""
    i, g, f, o, _, _, squashed = saved
    cell = grads[1] + grads[0] * o * (1 - squashed**2)
    gates = [
        cell * g * i * (1 - i),
        cell * states[1] * f * (1 - f),
        cell * i * (1 - g * g),
        grads[0] * squashed * o * (1 - o),
    ]
    return np.hstack(gates), np.hstack(gates), [0, cell * f]


def gru_step(from_input, from_hidden, hidden):
    (xr, xz, xn), (hr, hz, hn) = np.split(from_input, 3, 1), np.split(from_hidden, 3, 1)
    r, z = sigmoid(xr + hr), sigmoid(xz + hz)
    n = np.tanh(xn + r * hn)
    return [n + z * (hidden - n)], [r, z, n, hn, n + z * (hidden - n)]


def gru_step_back(grads, states, saved):
    r, z, n, hn, _ = saved
    new = grads[0] * (1 - z) * (1 - n * n)
    gates = [new * hn * r * (1 - r), grads[0] * (states[0] - n) * z * (1 - z)]
    return np.hstack([*gates, new]), np.hstack([*gates, new * r]), [grads[0] * z]


class Network(NamedTuple):
    params: list
    has_bias: bool
    layers: int
    is_bidirectional: bool
    batch_first: bool

    def weights(self, run):
        """Of one direction of one layer: w_ih, w_hh, b_ih and b_hh."""
        return self.params[4 * run : 4 * run + 4] if self.has_bias else [*self.params[2 * run : 2 * run + 2], 0, 0]

    def runs(self, layer):
        return [2 * layer, 2 * layer + 1] if self.is_bidirectional else [layer]

    def times(self, run, count):
        return list(range(count))[:: -1 if self.is_bidirectional and run % 2 else 1]

    def time_major(self, x):
        return x.swapaxes(0, 1) if self.batch_first else x


def forward(step, net, x, starts, training):
    x, ends, saved = net.time_major(x), [], []
    for layer in range(net.layers):
        outputs = []
        for run in net.runs(layer):
            w_ih, w_hh, b_ih, b_hh = net.weights(run)
            states, steps, hidden = [start[run] for start in starts], [None] * len(x), [None] * len(x)
            for time in net.times(run, len(x)):
                states, steps[time] = step(x[time] @ w_ih.T + b_ih, states[0] @ w_hh.T + b_hh, *states)
                hidden[time] = states[0]
            outputs.append(hidden)
            ends.append(states)
            saved.append(np.swapaxes(steps, 0, 1))
        x = np.concatenate(outputs, 2)
    saved = np.swapaxes(saved, 0, 1)
    return net.time_major(x), *np.swapaxes(ends, 0, 1), *map(list, saved if training else saved[..., 0, 0, :0])


def run_backward(step_back, net, run, x, history, dy, grads, saved):
    """`history` has the states before each step. Returns the gradients of x, the first states and the weights."""
    (w_ih, w_hh, _, _), dx, dweights = net.weights(run), np.zeros(x.shape), [0] * 4
    for time, states in reversed(list(zip(net.times(run, len(x)), history, strict=False))):
        by_input, by_hidden, grads = step_back([grads[0] + dy[time], *grads[1:]], states, [s[run][time] for s in saved])
        dx[time], grads[0] = by_input @ w_ih, grads[0] + by_hidden @ w_hh
        terms = by_input.T @ x[time], by_hidden.T @ states[0], by_input.sum(0), by_hidden.sum(0)
        dweights = [total + term for total, term in zip(dweights, terms, strict=True)]
    return dx, grads, dweights[: 4 if net.has_bias else 2]


def backward(step_back, net, x, starts, dy, dends, saved):
    saved_states, dy, results = saved[4 : 4 + len(starts)], net.time_major(dy), {}
    for layer in reversed(range(net.layers)):
        below = np.concatenate([saved[4][run] for run in net.runs(layer - 1)], 2) if layer else net.time_major(x)
        for run, own_dy in zip(net.runs(layer), np.split(dy, len(net.runs(layer)), 2), strict=True):
            history = [[start[run] for start in starts]]
            history += [[state[run][time] for state in saved_states] for time in net.times(run, len(dy))]
            results[run] = run_backward(step_back, net, run, below, history, own_dy, [d[run] for d in dends], saved)
        dy = sum(results[run][0] for run in net.runs(layer))
    _, dstarts, dweights = zip(*(results[run] for run in sorted(results)), strict=True)
    return net.time_major(dy), *np.swapaxes(dstarts, 0, 1), [grad for grads in dweights for grad in grads]


def lstm(x, params, starts, _, has_bias, layers, __, training, *layout):
    return forward(lstm_step, Network(params, has_bias, layers, *layout), x, starts, training)


def gru(x, params, start, _, has_bias, layers, __, training, *layout):
    return forward(gru_step, Network(params, has_bias, layers, *layout), x, [start], training)


def lstm_gradient(x, starts, params, dy, dh, dc, *rest):
    *saved, _, has_bias, layers, _, _, both, batch_first, _ = rest
    return backward(
        lstm_step_back, Network(params, has_bias, layers, both, batch_first), x, starts, dy, [dh, dc], saved
    )


def gru_gradient(x, params, start, dy, dh, *rest):
    return backward(gru_step_back, Network(params, *rest[6:]), x, [start], dy, [dh], rest[:5])


def networks(gates):
    """Of 6 steps, 3 samples, 7 inputs and 5 hidden units."""

    def network(t, has_bias, layers, directions, batch_first, training):
        params = []
        for run in range(layers * directions):
            shapes = [
                (5 * gates, 7 if run < directions else 5 * directions),
                (5 * gates, 5),
                (5 * gates,),
                (5 * gates,),
            ]
            params += [t(*shape) / t.dtype(8) for shape in shapes[: 4 if has_bias else 2]]
        starts = [t(layers * directions, 3, 5) / t.dtype(4) for _ in range(2)]
        x = t(3, 6, 7) if batch_first else t(6, 3, 7)
        return (
            x,
            params,
            starts if gates == 4 else starts[0],
            None,
            has_bias,
            layers,
            0,
            training,
            directions == 2,
            batch_first,
        )

    kinds = [(True, 1, 1, False, True), (False, 2, 2, True, True), (True, 2, 1, False, False)]
    return lambda t: [network(t, *kind) for kind in kinds]


def trained(t, oracle, gates):
    """Each network that trains, with gradients for its results and what it saved."""
    for case in networks(gates)(t)[:2]:
        results = oracle(real(case[0]), *case[1:])
        grads = [t(*result.shape) for result in results if not isinstance(result, list)]
        yield case, grads, [[member.astype(t.dtype) for member in saved] for saved in results[len(grads) :]]


def trained_lstms(t):
    return [(c[0], c[2], c[1], *grads, *saved, *c[3:], None) for c, grads, saved in trained(t, lstm, 4)]


def trained_grus(t):
    return [(*c[:3], *grads, *saved, *c[3:6], *c[8:]) for c, grads, saved in trained(t, gru, 3)]


def lstm_cell(input_gates, hidden_gates, cell, input_bias, hidden_bias):
    states, (i, g, f, o, *_) = lstm_step(
        input_gates + hidden_gates, 0 if input_bias is None else input_bias + hidden_bias, None, cell
    )
    return *states, np.hstack([i, f, g, o])


def lstm_cell_gradient(dh, dc, old_cell, cell, storage, has_bias):
    i, f, g, o = np.split(storage, 4, 1)
    gates, _, (_, dcell) = lstm_step_back([dh, dc], [None, old_cell], [i, g, f, o, None, None, np.tanh(cell)])
    return (gates, dcell, gates.sum(0))[: 2 + has_bias]


def lstm_cells(t):
    return [
        (t(3, 20), t(3, 20), t(3, 5), t(20), t(20)),
        (t(131, 280), t(131, 280), t(131, 70), None, None),
        (t(0, 4), t(0, 4), t(0, 1), None, None),
    ]


REFERENCES = [
    Ref("aclnnThnnFusedLstmCell", lstm_cell, ulps=8, cases=lstm_cells),
    Ref("aclnnThnnFusedLstmCellBackward", lstm_cell_gradient, ulps=16, roundings=1, **TAME,
        cases=lambda t: [(*(t(9, 35) for _ in range(4)), t(9, 140), has_bias) for has_bias in (False, True)]),
    Ref("aclnnLSTM", lstm, cases=networks(4), ulps=16, roundings=0.25, **TAME),
    Ref("aclnnGRU", gru, cases=networks(3), ulps=16, roundings=0.25, **TAME),
    Ref("aclnnLstmBackward", lstm_gradient, cases=trained_lstms, ulps=16, **TAME),
    Ref("aclnnGRUBackward", gru_gradient, cases=trained_grus, ulps=16, **TAME),
]  # fmt: skip
