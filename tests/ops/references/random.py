"""The references of the random family."""

import numpy as np

from .ref import Ref


def philox(counters, key, rounds=10):
    """Philox4x32 of each row of four words."""
    a, b, c, d = np.array(counters, np.uint64).T
    for turn in range(rounds):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        low, high = (key + turn * 0x9E3779B9) % 2**32, ((key >> 32) + turn * 0xBB67AE85) % 2**32
        a, b, c, d = second >> 32 ^ b ^ low, second % 2**32, first >> 32 ^ d ^ high, first % 2**32
    return np.stack([a, b, c, d], 1)


def words(shape, seed, offset, *more_offset, first_block=0):
    """With two offsets, the seed and the first of them are tensors."""
    seed, offset = (int(np.sum(number)) % 2**64 for number in (seed, int(np.sum(offset)) + sum(more_offset)))
    count = int(np.prod(shape))
    counters = [
        (*divmod(first_block + block, 2**32)[::-1], *divmod(offset, 2**32)[::-1]) for block in range(count // 4 + 1)
    ]
    return philox(counters, seed).ravel()[:count].reshape(shape)


def fractions(shape, *stream):
    return words(shape, *stream) % 2**23 / 2**23


def uniform(x, low, high, *stream):
    return fractions(x.shape, *stream) * (high - low) + low


def normal(x, mean, deviation, *stream):
    first, second = fractions((x.size // 2 + 1, 2), *stream).T
    radius, angle = np.sqrt(-2 * np.log(np.maximum(first, 1e-7))), np.float32(2 * np.pi) * np.float32(second)
    pairs = np.stack([radius * np.sin(angle.astype(float)), radius * np.cos(angle.astype(float))], 1)
    return pairs.ravel()[: x.size].reshape(x.shape) * deviation + mean


def integers(x, low, high, *stream):
    return (words(x.shape, *stream) * (high - low) >> 32).astype(np.int64) + low


def coins(shape, chance, *stream):
    return (words(shape, *stream) + 0.5) / 2**32 < chance


def exponential(x, rate, *stream):
    return -np.log((words(x.shape, *stream) + 0.5) / 2**32) / rate


def mask(shape, dropped, *stream):
    return np.packbits(coins(-(-int(np.prod(shape)) // 128) * 128, 1 - dropped, *stream), bitorder="little")


def masked(x, bits, scale):
    kept = np.unpackbits(bits.astype(np.uint8), bitorder="little")[: x.size].reshape(x.shape)
    return np.where(kept, x * scale, 0)


def permutation(count, *stream):
    keys = words(count, *stream, first_block=2**61) << 32 | words(count, *stream)
    return np.argsort(keys % 2**62, kind="stable")


def classes(weights, count, with_replacement, *stream):
    if not with_replacement:
        return np.argsort(weights / np.log((words(weights.shape, *stream) + 0.5) / 2**32), kind="stable")[:, :count]
    running = np.cumsum(weights, 1)
    return (running[:, None] <= (fractions((len(weights), count), *stream) * running[:, -1:])[..., None]).sum(2)


def from_tensors(*others):
    return lambda: (np.zeros((5, 700), np.float32), *others, np.array([2**40 + 5]), np.array([2**32 - 4]), 12)


def from_numbers(*others):
    return lambda: (np.zeros((5, 701), np.float32), *others, 2**40 + 5, 2**33 + 8)


def bits(t):
    return t.index(256, 48).astype(np.uint8)


def around(mean, deviation, *stream):
    return normal(np.broadcast_arrays(mean, deviation)[0], mean, deviation, *stream)


def any_integers(x, *stream):
    return (words(x.shape, *stream, first_block=2**61) << 32 | words(x.shape, *stream)) % (2**24 + 1)


def randomised_relu(x, noise, low, high, training, *stream):
    slopes = np.where(x > 0, 1, uniform(x, low, high, *stream) if training else (low + high) / 2)
    return slopes if training else noise, x * slopes


def spread():
    return np.linspace(0.5, 2, 701, dtype=np.float32)


def centres():
    return np.linspace(-3, 3, 5 * 701, dtype=np.float32).reshape(5, 701)


IN_FLOAT = {"ulps": 4, "is_float": True}


REFERENCES = [
    Ref("aclnnInplaceUniform", uniform, example=from_numbers(-2, 5)),
    Ref("aclnnInplaceUniformTensor", uniform, example=from_tensors(0, 1)),
    Ref("aclnnInplaceNormal", normal, ulps=4, example=from_numbers(1, 2), is_float=True),
    Ref("aclnnInplaceNormalTensor", normal, ulps=4, example=from_tensors(0, 1), is_float=True),
    Ref("aclnnInplaceRandom", integers, ulps=0,
        cases=lambda t: [(t(5, 701), 0, 2 if t.dtype is np.bool_ else 100, 5, 8)]),
    Ref("aclnnInplaceRandomTensor", integers, ulps=0, example=from_tensors(-50, 7)),
    Ref("aclnnBernoulli", lambda x, *how: coins(x.shape, *how),
        cases=lambda t: [(t(5, 701), p, 5, 8) for p in (0.3, 0, 1)]),
    Ref("aclnnBernoulliTensor", lambda x, *how: coins(x.shape, *how),
        cases=lambda t: [(t(5, 701), np.linspace(0, 1, 701), 5, 8)]),
    Ref("aclnnRandperm", permutation, example=lambda: (1500, 5, 8)),
    Ref("aclnnMultinomial", classes, extremes=False,
        cases=lambda t: [(t.positive(5, 70), 9, again, 5, 8) for again in (False, True)]),
    Ref("aclnnDropoutGenMaskV2", lambda *a: mask(*a[:-1]), example=lambda: ([5, 1701], 0.3, 5, 8, np.float32)),
    Ref("aclnnDropoutGenMaskV2Tensor", lambda *a: mask(*a[:-1]),
        example=lambda: ([300], 0.5, *from_tensors()()[1:], np.float32)),
    Ref("aclnnDropoutDoMask", lambda x, kept, dropped: masked(x, kept, 1 / (1 - dropped)),
        cases=lambda t: [(t(5, 70), bits(t), 0.75)]),
    Ref("aclnnDropoutV3", lambda x, _, p, *stream: (masked(x, kept := mask(x.shape, p, *stream), 1 / (1 - p)), kept),
        cases=lambda t: [(t(5, 701), None, 0.5, 5, 8)]),
    Ref("aclnnDropoutV3Tensor",
        lambda x, _, p, *stream: (masked(x, kept := mask(x.shape, p, *stream), 1 / (1 - p)), kept),
        cases=lambda t: [(t(5, 701), None, 0.5, *from_tensors()()[1:])]),
    Ref("aclnnDropoutV3Grad", masked, cases=lambda t: [(t(5, 70), bits(t), 1.5)]),
    Ref("aclnnNormalFloatFloat", lambda *a: normal(a[-1], *a[:-1]), example=lambda: (1, 2, 5, 8, centres()),
        **IN_FLOAT),
    Ref("aclnnNormalFloatTensor", around, example=lambda: (1, spread(), 5, 8), **IN_FLOAT),
    Ref("aclnnNormalTensorFloat", around, example=lambda: (centres(), 2, 5, 8), **IN_FLOAT),
    Ref("aclnnNormalTensorTensor", around, example=lambda: (centres(), spread(), 5, 8), **IN_FLOAT),
    Ref("aclnnInplaceRandomWithoutFromTo", any_integers, ulps=0, example=from_numbers()),
    Ref("aclnnInplaceRandomWithoutFromToTensor", any_integers, ulps=0, example=from_tensors()),
    Ref("aclnnStatelessExponentialTensor", lambda x, *rest: exponential(x, rest[-1], *rest[:-1]),
        example=lambda: (*from_tensors()(), 1.5)),
    Ref("aclnnSimThreadExponential", lambda x, _, *rest: exponential(x, *rest),
        example=from_numbers(5 * 701, 1.5)),
    Ref("aclnnMultinomialTensor", classes, extremes=False,
        cases=lambda t: [(t.positive(5, 70), 9, again, *from_tensors()()[1:]) for again in (False, True)]),
    Ref("aclnnRReluWithNoise", randomised_relu, ulps=2, roundings=1,
        cases=lambda t: [(t(5, 70), t(5, 70), 0.125, 0.5, training, 5, 8) for training in (False, True)]),
]  # fmt: skip
