"""LSTM on sequences of unequal length, and the gradients' references against differences."""

import numpy as np
import pytest
from references.maker import Maker
from references.recurrent import gru, gru_gradient, lstm, lstm_gradient, networks
from support.data import assert_near

from pyaclnn import ops


def test_each_of_several_lengths_gives_what_it_gives_alone():
    t, lengths, sizes = Maker(np.float32, 0), [6, 4, 1], np.array([3, 2, 2, 2, 1, 1])
    _, params, starts, *_ = networks(4)(t)[1]
    x, dy, dh, dc, kind = t(6, 3, 7), t(6, 3, 10), t(4, 3, 5), t(4, 3, 5), (False, 2, 0, True, True, False)
    y, hy, cy, *saved = ops.lstm(x.reshape(18, 7), params, starts, sizes, *kind)
    dx, dh0, dc0, dparams = ops.lstm_backward(x.reshape(18, 7), starts, params, dy, dh, dc, *saved, sizes, *kind, None)
    totals = [0] * len(params)
    for sample, length in enumerate(lengths):
        steps, states = np.s_[:length, [sample]], np.s_[:, [sample]]
        own_x, own_starts = x[steps].astype(float), [start[states] for start in starts]
        results = lstm(own_x, params, own_starts, None, *kind)
        grads = lstm_gradient(
            own_x, own_starts, params, dy[steps], dh[states], dc[states], *results[3:], None, *kind, None
        )
        found = y[steps], hy[states], cy[states], dx.reshape(x.shape)[steps], dh0[states], dc0[states]
        for actual, expected in zip(found, [*results[:3], *grads[:3]], strict=True):
            assert_near(actual, expected, ulps=64)
        assert not y[length:, sample].any() and not dx.reshape(x.shape)[length:, sample].any()
        totals = [total + grad for total, grad in zip(totals, grads[3], strict=True)]
    for actual, expected in zip(dparams, totals, strict=True):
        assert_near(actual, expected, ulps=64)


@pytest.mark.parametrize("gates", [4, 3])
def test_the_references_of_the_gradients_match_differences(gates):
    t, forward = Maker(np.float64, 0), lstm if gates == 4 else gru
    x, params, starts, *kind = networks(gates)(t)[1]
    y, hy, *rest = forward(x, params, starts, *kind)
    dy, dh, moves = t(*y.shape), t(*hy.shape), [t(*each.shape) for each in (x, *params)]
    if gates == 4:
        grads = lstm_gradient(x, starts, params, dy, dh, 0 * dh, *rest[1:], *kind, None)
    else:
        grads = gru_gradient(x, params, starts, dy, dh, *rest, *kind[:3], *kind[5:])

    def loss(step):
        moved = [each + step * move for each, move in zip((x, *params), moves, strict=True)]
        results = forward(moved[0], moved[1:], starts, *kind)
        return np.vdot(results[0], dy) + np.vdot(results[1], dh)

    slope = sum(map(np.vdot, (grads[0], *grads[-1]), moves))
    assert slope == pytest.approx((loss(1e-7) - loss(-1e-7)) / 2e-7, 1e-5)
