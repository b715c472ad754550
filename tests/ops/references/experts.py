"""The references of the experts family."""

import numpy as np

from .common import EXACT, TAME, UNUSED, or_else, sigmoid, softmax, with_own_scales
from .named import arguments_of, by_names
from .ref import Ref

ROUTING = "aclnnMoeInitRoutingV3"


def best(scores, count):
    return np.argsort(-scores, -1, kind="stable")[..., :count]


def gate_softmax(x, finished, k):
    chosen = best(x, k)
    experts = chosen if finished is None else np.where(finished[..., None], x.shape[-1], chosen)
    return (
        np.take_along_axis(softmax(x), chosen, -1),
        experts,
        np.arange(chosen.size).reshape(k, -1).T.reshape(chosen.shape),
    )


def gate(x, bias, k, kept, groups, sums_two, renorm, is_sigmoid, gives_scores, factor, eps):
    scores = sigmoid(x) if is_sigmoid else softmax(x)
    runs = (scores + or_else(bias, 0)).reshape(len(x), groups, -1)
    is_kept = np.zeros(runs.shape[:2], bool)
    np.put_along_axis(is_kept, best(np.sort(runs, -1)[..., -1 - sums_two :].sum(-1), kept), True, -1)
    chosen = best(np.where(is_kept[..., None], runs, -np.inf).reshape(x.shape), k)
    weights = np.take_along_axis(scores, chosen, -1)
    weights = weights / (weights.sum(-1, keepdims=True) + eps) if is_sigmoid or renorm else weights
    return weights * factor, chosen, *[scores] * gives_scores


def gates(t):
    """A sigmoid of large values would give ties that float64 does not have."""
    return [
        (t(9, 256) / 4, t(256) / 16, 8, 4, 8, 1, 0, 1, True, 2.5, 1e-20),
        (t(300, 70), None, 5, 1, 1, 0, 1, 0, False, 1.0, 0.5),
        (t(9, 6) / 4, None, 4, 2, 3, 0, 0, 0, True, 1.0, 0.0),
    ]


def experts(t, tokens, each, count=8):
    return np.int32(t.index(count, tokens, each))


def permute(tokens, indices, wanted, _):
    order = np.argsort(indices.ravel(), kind="stable")
    return tokens[order[: wanted or None] // (indices.size // len(indices))], np.argsort(order)


def permutations(t):
    return [
        (t(9, 70), experts(t, 9, 3), 0, False),
        (t(9, 5), t.index(4, 9), 20, False),
        (t(700, 40), experts(t, 700, 2, 300), -9, False),
        (t(9, 5), experts(t, 9, 2), 7, False),
    ]


def places(t, pairs):
    return np.int32(t.rng.permutation(pairs))


def rows_or_zeros(rows, indices):
    return np.concatenate([rows, np.zeros((1, rows.shape[1]))])[np.minimum(indices, len(rows))]


def unpermute(rows, indices, probs, *_):
    probs = or_else(probs, np.ones((len(indices), 1)))
    return (rows_or_zeros(rows, indices.reshape(probs.shape)) * probs[..., None]).sum(1)


def unpermutations(t):
    """The second has dropped some pairs."""
    return [
        (t(18, 70), places(t, 18), t(9, 2), False, None),
        (t(11, 5), places(t, 18), t(6, 3).astype("f4"), False, [1]),
        (t(9, 5), places(t, 9), None, False, None),
        (t(280, 300), places(t, 280), t(70, 4), False, None),
    ]


def unpermute_gradient(rows, grad, indices, probs, *_):
    weights = or_else(probs, np.ones((len(indices), 1)))
    row_gradients = np.zeros((len(indices), grad.shape[1]))
    row_gradients[indices] = (weights[..., None] * grad[:, None]).reshape(len(indices), -1)
    if probs is None:
        return row_gradients, UNUSED
    return row_gradients[: len(rows)], (rows_or_zeros(rows, indices.reshape(probs.shape)) * grad[:, None]).sum(-1)


def unpermutation_gradients(t):
    return [
        (
            None if probs is None else rows,
            t(len(or_else(probs, indices)), rows.shape[1]),
            t.as_it_is(indices),
            probs,
            *rest,
        )
        for rows, indices, probs, *rest in unpermutations(t)
    ]


def first_routing(x, rows, chosen, active):
    order = np.argsort(chosen.ravel(), kind="stable")
    rows = rows.ravel()[order]
    return x[rows[: active * chosen.shape[1]] % len(x)], np.argsort(rows), chosen.ravel()[order]


def first_routings(t):
    def case(tokens, each, active):
        return (
            t(tokens, 70),
            t.as_it_is(places(t, tokens * each).reshape(tokens, each)),
            experts(t, tokens, each),
            active,
        )

    return [case(9, 2, 9), case(600, 3, 1000), case(9, 3, 4)]


def padded(values, length, filling=0):
    return np.concatenate([values, np.full((length, *values.shape[1:]), filling)])[:length]


def routed_counts(a, counts, start):
    if a.expert_tokens_num_type < 2:
        return counts if a.expert_tokens_num_type else counts.cumsum()
    return padded(np.stack([counts.nonzero()[0] + start, counts[counts > 0]], 1), a.expert_num)


def routing(a):
    chosen, (start, end) = a.expert_idx.ravel(), a.active_expert_range_optional or (0, a.expert_num)
    order = np.array([pair for expert in range(start, end) for pair in np.flatnonzero(chosen == expert)], int)
    tokens, scale = order // a.expert_idx.shape[1], a.scale_optional
    rows, scales = a.x[tokens], None if scale is None or a.quant_mode == 1 else scale[tokens]
    if a.quant_mode == 1:
        rows, scales = with_own_scales(rows if scale is None else rows * scale[(chosen[order] - start) % len(scale)])
    indices = np.full(len(chosen), -1)
    indices[order] = range(len(order))
    room = min(a.active_num, len(chosen)) if a.active_num > 0 else len(chosen)
    return (
        padded(rows, room),
        padded(order, len(chosen), -1) if a.row_idx_type else indices,
        *[routed_counts(a, np.bincount(chosen[order] - start, minlength=end - start), start)]
        * a.expert_tokens_num_flag,
        UNUSED if scales is None else padded(scales, room),
    )


def routings(t):
    def case(tokens=9, **given):
        usual = {"expert_num": 8, "expert_tokens_num_flag": True, "quant_mode": -1}
        return arguments_of(ROUTING, x=t(tokens, 70), expert_idx=experts(t, tokens, 3), **usual | given)

    def scales(*shape):
        return t.rng.uniform(0.5, 2, shape).astype("f4")

    some = {"active_expert_range_optional": [2, 6]}
    copying = [
        case(scale_optional=scales(9), expert_tokens_num_type=1),
        case(700, active_num=900, row_idx_type=1, **some),
        case(2, expert_tokens_num_type=2, scale_optional=scales(2), **some),
        case(expert_tokens_num_flag=False, active_num=-1),
    ]
    return copying if t.dtype is np.int8 else [
        *copying,
        case(quant_mode=1),
        case(700, quant_mode=1, scale_optional=scales(4, 70), **some),
        case(quant_mode=1, scale_optional=scales(1, 70), active_num=5),
    ]  # fmt: skip


def finalise(rows, indices, x1, x2, bias, scales, chosen, mode):
    scales, rows = or_else(scales, np.ones((len(indices), 1))), rows.reshape(-1, rows.shape[-1])
    indices = indices.reshape(scales.shape) if mode > 1 else indices.reshape(scales.shape[::-1]).T
    terms = rows_or_zeros(rows, indices) + (0 if bias is None else bias[chosen])
    return or_else(x1, 0) + or_else(x2, 0) + (terms * scales[..., None]).sum(1)


def finalisings(t):
    return [
        (t(18, 70), places(t, 18) - 1, t(6, 70), t(6, 70), t(8, 70), t(6, 3), experts(t, 6, 3), 0),
        (t(280, 300), places(t, 280), None, None, None, t(70, 4), None, 2),
        (t(4, 3, 5), np.int32(t.index(13, 18) - 1), t(9, 5), None, None, t(9, 2), None, 1),
        (t(4, 3, 5), np.int32(t.index(13, 7) - 1), None, None, t(8, 5), None, experts(t, 7, 1), 3),
    ]


def sorted_experts(t):
    return [
        (t.as_it_is(np.sort(experts(t, size, 1, 9).ravel())), count) for size, count in [(70, 8), (3000, 20), (0, 2)]
    ]


REFERENCES = [
    Ref("aclnnMoeGatingTopKSoftmax", gate_softmax, ulps=1, takes_any_data=False, **TAME,
        cases=lambda t: [(t(9, 8), t.mask(9), 2), (t(3, 100, 70), None, 9), (t(2, 3, 5), t.mask(2, 3), 5)]),
    Ref("aclnnMoeGatingTopK", gate, ulps=4, cases=gates, takes_any_data=False, **TAME),
    Ref("aclnnMoeTokenPermute", permute, cases=permutations, **EXACT),
    Ref("aclnnMoeTokenPermuteGrad", lambda rows, indices, k,
        _: unpermute(rows, indices, np.ones((len(indices) // k, k))),
        ulps=4, cases=lambda t: [(t(18, 70), places(t, 18), 3, False), (t(11, 5), places(t, 18), 2, False)], **TAME),
    Ref("aclnnMoeTokenUnpermute", unpermute, ulps=8, cases=unpermutations, **TAME),
    Ref("aclnnMoeTokenUnpermuteGrad", unpermute_gradient, ulps=8, cases=unpermutation_gradients, **TAME),
    Ref("aclnnMoeInitRouting", first_routing, cases=first_routings, **EXACT),
    Ref(ROUTING, by_names(ROUTING, routing), ulps=2, cases=routings, quantises=True, leaves_rows=True,
        takes_any_data=False, **TAME),
    Ref("aclnnMoeComputeExpertTokens", lambda x, count: (x[:, None] <= np.arange(count)).sum(0), cases=sorted_experts,
        **TAME),
    Ref("aclnnMoeFinalizeRoutingV2", finalise, ulps=8, cases=finalisings, **TAME),
]  # fmt: skip
