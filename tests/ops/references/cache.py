"""The references of the cache family, a token at a time."""

import numpy as np
from support import oracles

from .common import EXACT, TAME, UNUSED
from .named import arguments_of, by_names
from .ref import Ref
from .rotary import rotary

PAGED, LATENT = "aclnnScatterPaKvCache", "aclnnKvRmsNormRopeCache"


def scatter_nd(table, indices, updates):
    for row in np.ndindex(indices.shape[:-1]):
        if all(0 <= index < extent for index, extent in zip(indices[row], table.shape, strict=False)):
            table[tuple(indices[row])] = updates[row]
    return table


def scatters(t):
    """Some places repeat, and some are out of range."""
    return [
        (t(9, 70), t.index(11, 20, 1) - 1, t(20, 70)),
        (t(3, 4, 5), np.int32(t.index(5, 2, 6, 3)), t(2, 6)),
        (t(5, 7, 3, 400), t.index(6, 40, 2) - 1, t(40, 3, 400)),
        (t(4, 2), t.index(4, 0, 1), t(0, 2)),
    ]


def scatter_runs(data, starts, updates, axis):
    for own, start, update in zip(data, starts, updates, strict=False):
        np.moveaxis(own, axis - (axis > 0), 0)[start : start + updates.shape[axis]] = np.moveaxis(
            update, axis - (axis > 0), 0
        )
    return data


def runs(t):
    return [
        (t(3, 2, 9, 16), t.index(7, 3), t(3, 2, 3, 16), -2),
        (t(4, 70), np.int32([65, 0]), t(2, 5), 1),
        (t(2, 40, 3, 500), t.index(11, 2), t(2, 30, 3, 500), 1),
    ]


def written(cache, tokens, slots, is_tiled):
    rows = np.moveaxis(cache, -2, 1) if is_tiled else cache
    for token, slot in zip(tokens, slots, strict=True):
        if slot >= 0:
            rows[divmod(slot, rows.shape[1])] = token.reshape(rows.shape[2:])
    return cache


def paged_write(a):
    pairs = (a.key_cache_ref, a.key), (a.value_cache_ref, a.value)
    return tuple(written(*pair, a.slot_mapping, a.cache_mode_optional == "PA_NZ") for pair in pairs)


def paged_writes(t):
    def case(keys, values, mode, tokens=9):
        slots = np.int32(t.index(50, tokens) - 2)
        inputs = {"key": t(tokens, 2, 64), "value": t(tokens, 2, 32), "slot_mapping": slots}
        return arguments_of(
            PAGED, key_cache_ref=t(*keys), value_cache_ref=t(*values), cache_mode_optional=mode, **inputs
        )

    strip = 32 // np.dtype(t.dtype).itemsize
    return [
        case((3, 16, 2, 64), (3, 16, 2, 32), "Norm"),
        case((7, 7, 2, 64), (7, 7, 2, 32), None, 700),
        case((3, 128 // strip, 16, strip), (3, 64 // strip, 16, strip), "PA_NZ"),
        case((3, 2, 64 // strip, 16, strip), (3, 2, 32 // strip, 16, strip), "PA_NZ"),
    ]


def latent_write(a):
    normed = len(a.gamma)
    tokens = rotary(a.kv[..., normed:], a.cos, a.sin, 3), oracles.rms_norm(a.kv[..., :normed], a.gamma, a.epsilon)[0]
    caches, mode = (a.k_cache_ref, a.ckv_cache_ref), a.cache_mode_optional
    for cache, new in zip(caches, tokens, strict=True):
        if mode == "Norm":
            for own, rows, places in zip(cache, new, a.index, strict=True):
                written(own, rows[0], places, False)
        else:
            view = cache.reshape(len(cache), -1, cache.shape[1], 16) if mode == "PA_NZ" else cache
            written(view, new.reshape(-1, new.shape[-1]), a.index, mode == "PA_NZ")
    return *caches, *(() if not a.is_output_kv else (UNUSED, UNUSED) if mode == "Norm" else tokens)


def latent_writes(t):
    def case(mode, index, leading, angles, gives=True):
        caches = [t(*leading, features) for features in (64, 512)]
        caches = [t.as_it_is(cache) if mode == "PA_NZ" else cache for cache in caches]
        inputs = t(2, 1, 21, 576), t(512), t(2, 1, angles, 64), t(2, 1, angles, 64), index, *caches
        return *inputs, *[None] * 4, 1e-6, mode, gives

    return [
        case("PA", t.index(49, 42) - 1, (3, 16, 1), 21),
        case("PA_BNSD", t.index(64, 42), (2, 32, 1), 1, False),
        case("PA_NZ", t.index(49, 42) - 1, (3, 16, 1), 21),
        case("Norm", t.index(31, 2, 21) - 1, (2, 1, 30), 21),
    ]


REFERENCES = [
    Ref("aclnnScatterNdUpdate", scatter_nd, cases=scatters, **EXACT),
    Ref("aclnnInplaceScatterUpdate", scatter_runs, cases=runs, **EXACT),
    Ref(PAGED, by_names(PAGED, paged_write), cases=paged_writes, **EXACT),
    Ref(LATENT, by_names(LATENT, latent_write), ulps=16, cases=latent_writes, **TAME),
]
