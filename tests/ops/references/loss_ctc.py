"""The references of connectionist temporal classification, which multiply chances by a matrix of moves."""

import numpy as np

from .common import TAME, log_softmax, real
from .ref import Ref


def with_blanks(targets, lengths, blank):
    rows = np.split(targets, np.cumsum(lengths)[:-1]) if targets.ndim == 1 else targets
    return [np.insert(row[:length], np.arange(length + 1), blank) for row, length in zip(rows, lengths, strict=True)]


@np.errstate(divide="ignore")
def prefixes(log_probs, states):
    """The logarithm of the chance of being in each state at each time, with that time's own chance included."""
    moves = np.eye(len(states)) + np.eye(len(states), k=1) + np.eye(len(states), k=2) * (states[:, None] != states)
    chances, table = np.arange(len(states)) < 2, []
    for own_chances in np.exp(log_probs[:, states]):
        table.append(chances * own_chances)
        chances = table[-1] @ moves
    return np.log(table)


def ctc(log_probs, targets, times, lengths, blank, _, multiple=1):
    samples = with_blanks(targets, lengths, blank)
    alpha = np.full((len(samples), len(log_probs), -(-(2 * max(lengths) + 1) // multiple) * multiple), -np.inf)
    for sample, states in enumerate(samples):
        alpha[sample, : times[sample], : len(states)] = prefixes(log_probs[: times[sample], sample], states)
    ends = [alpha[sample, times[sample] - 1, : len(states)][-2:] for sample, states in enumerate(samples)]
    return -np.array([np.logaddexp.reduce(end) for end in ends]), alpha


def ctc_gradient(grad, log_probs, targets, times, lengths, losses, alpha, blank, _):
    out = np.zeros(log_probs.shape)
    for sample, states in enumerate(with_blanks(targets, lengths, blank)):
        own = log_probs[: times[sample], sample]
        paths = alpha[sample, : len(own), : len(states)] + prefixes(own[::-1], states[::-1])[::-1, ::-1]
        through_class = np.exp(paths + losses[sample]) @ (states[:, None] == np.arange(own.shape[1]))
        out[: len(own), sample] = grad[sample] * (np.exp(own) - through_class / np.exp(own))
    return out


def sequences(t):
    log_probs, lengths = log_softmax(real(t(12, 4, 5)) / 3, 2).astype(t.dtype), [4, 0, 3, 1]
    return [
        (log_probs, t.as_it_is(1 + t.index(4, 4, 6)), [12, 7, 9, 1], lengths, 0, False),
        (log_probs, t.as_it_is(t.index(4, 8)), [12, 12, 12, 3], lengths, 4, True),
    ]


def sequences_with_losses(t):
    def saved(log_probs, *rest):
        return [t.as_it_is(values.astype(t.dtype)) for values in ctc(real(log_probs), *rest, multiple=8)]

    return [(t(4), *case[:4], *saved(*case), *case[4:]) for case in sequences(t)]


REFERENCES = [
    Ref("aclnnCtcLoss", ctc, ulps=8, cases=sequences, **TAME),
    Ref("aclnnCtcLossBackward", ctc_gradient, ulps=16, cases=sequences_with_losses, takes_any_data=False, **TAME),
]  # fmt: skip
