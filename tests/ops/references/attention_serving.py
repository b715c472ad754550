"""Inference attention with packing, paging, ropes and sinks, computed for each sequence alone from dense keys."""

from types import SimpleNamespace

import numpy as np

from .attention import PATTERN
from .attention_inference import Inference, attend, inputs
from .named import arguments_of, by_names
from .ref import Ref

V3, V4, V5 = (f"aclnnFusedInferAttentionScoreV{version}" for version in (3, 4, 5))


def as_bsnd(x, layout, heads):
    if "H" in layout:
        return x.reshape(*x.shape[:2], heads, -1)
    letters = layout.replace("T", "S")
    x, letters = (x, letters) if "B" in letters else (x[None], "B" + letters)
    return x.transpose([letters.index(axis) for axis in "BSND"])


def from_bsnd(x, layout):
    if "H" in layout:
        return x.reshape(*x.shape[:2], -1)
    return (
        x[0].transpose(["TND".index(axis) for axis in layout])
        if "T" in layout
        else x.transpose(["BSND".index(axis) for axis in layout])
    )


def cache_rows(cache, heads):
    """As [blocks, size, heads, features]."""
    rows = cache if cache.ndim == 3 else np.moveaxis(cache, -2, 1)
    return rows.reshape(*rows.shape[:2], heads, -1)


def keys_of_each(a, tensor, layout, count):
    heads, lengths = a.num_key_value_heads or a.num_heads, a.actual_seq_lengths_kv_optional
    if a.block_table_optional is not None:
        rows, size = cache_rows(tensor, heads), a.block_size
        places = (np.arange(length) for length in lengths * (count // len(lengths)))
        return [rows[blocks[j // size], j % size] for blocks, j in zip(a.block_table_optional, places, strict=True)]
    x = as_bsnd(tensor, layout, heads)
    if "T" in layout:
        return np.split(x[0], lengths)[:-1]
    return [own[: lengths[i] if lengths else None] for i, own in enumerate(x)]


def attend_one(a, q, k, v, is_packed):
    """For tensors of [positions, heads, features]."""
    k, v = (x.repeat(a.num_heads // x.shape[1], 1) for x in (k, v))
    weights = np.exp(np.einsum("ind,jnd->nij", q, k) * a.scale_value)
    beyond = np.arange(len(k)) - np.arange(len(q))[:, None] - (len(k) - len(q))
    if a.sparse_mode > 2 and (is_packed or len(q) > 1):
        weights *= beyond <= 0 if a.sparse_mode == 3 else (beyond >= -a.pre_tokens) & (beyond <= a.next_tokens)
    sinks = getattr(a, "learnable_sink_optional", None)
    total = weights.sum(-1).T[..., None] + (0 if sinks is None else np.exp(sinks)[:, None])
    no_data = np.inf if is_packed or len(q) > 1 else float(np.float32(-3.4e38))
    divisor = np.where(total, total, 1)
    return np.einsum("nij,jnd->ind", weights, v) / divisor, np.where(total, np.log(divisor), no_data)


def serve(a):
    layout, result = a.input_layout.split("_")[0], a.input_layout.split("_")[-1]
    is_packed, ropes = "T" in layout, getattr(a, "query_rope_optional", None) is not None
    q = np.concatenate(
        [as_bsnd(x, layout, a.num_heads) for x in [a.query, *([a.query_rope_optional] if ropes else [])]], -1
    )
    queries = np.split(q[0], a.actual_seq_lengths_optional)[:-1] if is_packed else list(q)
    keys, values = (keys_of_each(a, x[0], layout, len(queries)) for x in (a.key, a.value))
    if ropes:
        keys = [
            np.concatenate(pair, -1)
            for pair in zip(keys, keys_of_each(a, a.key_rope_optional, layout, len(queries)), strict=True)
        ]
    outs, log_sums = zip(
        *(attend_one(a, *own, is_packed) for own in zip(queries, keys, values, strict=True)), strict=True
    )
    if is_packed:
        return from_bsnd(np.concatenate(outs)[None], result), np.concatenate(log_sums)
    return from_bsnd(np.array(outs), result), np.array(log_sums).swapaxes(1, 2)


def problem(t, layout, queries, keys, heads=(4, 2), sizes=(64, 64), cache=0, block=16, ropes=False, mode=0, **more):
    """`queries` and `keys` have each sequence's length, and `cache` is the rank of a paged one."""
    own, is_packed = layout.split("_")[0], "T" in layout
    needs = [-(-length // block) for length in keys]

    def dense(lengths, count, size):
        shape = (1, sum(lengths)) if is_packed else (len(lengths), max(lengths))
        return np.ascontiguousarray(from_bsnd(t(*shape, count, size), own))

    def of_keys(size):
        inner = {3: (block, heads[1] * size), 4: (heads[1], block, size), 5: (heads[1], size // 16, block, 16)}
        return t(sum(needs) + 2, *inner[cache]) if cache else dense(keys, heads[1], size)

    given = {
        "query": dense(queries, heads[0], sizes[0]), "key": [of_keys(sizes[0])], "value": [of_keys(sizes[1])],
        "actual_seq_lengths_optional": np.cumsum(queries).tolist() if is_packed else None,
        "actual_seq_lengths_kv_optional": np.cumsum(keys).tolist() if is_packed and not cache else keys,
        "num_heads": heads[0], "num_key_value_heads": heads[1], "scale_value": 0.25 / sizes[0] ** 0.5,
        "input_layout": layout, "sparse_mode": mode, "softmax_lse_flag": True,
        "atten_mask_optional": t.as_it_is(PATTERN) if mode else None,
    }  # fmt: skip
    if cache:
        table = np.full((len(keys), max(needs) + 1), -7, np.int32)
        table[np.arange(table.shape[1]) < np.array(needs)[:, None]] = t.rng.permutation(sum(needs) + 2)[2:]
        given |= {"block_table_optional": t.as_it_is(table), "block_size": block}
    if ropes:
        given |= {"query_rope_optional": dense(queries, heads[0], 64), "key_rope_optional": of_keys(64)}
    return given | more


def problems(t):
    """Both families of products take these. They mix decoding with prompts, and cross tiles and blocks."""
    yield problem(t, "TND", [5, 0, 1, 70, 2], [9, 4, 300, 70, 0], mode=3)
    yield problem(t, "NTD_TND", [5, 7], [9, 3], sizes=(192, 128))
    yield problem(t, "TND", [1, 40, 1], [300, 150, 0], cache=3, mode=4, pre_tokens=37)
    yield problem(t, "TND", [1], [700], (2, 1), cache=4, block=48)
    yield problem(t, "BSH_BNSD", [1, 1], [130, 9], cache=5, block=32)
    yield problem(t, "BSND_BNSD", [3, 3], [130, 9], cache=3, block=128, mode=3)
    yield problem(t, "BNSD_NBSD", [1, 1], [40, 9], (2, 1), (512, 512), cache=4, ropes=True)
    yield problem(t, "TND_NTD", [2, 1], [40, 9], (8, 1), (512, 512), cache=5, ropes=True, mode=3)
    yield problem(t, "BSND", [5, 5], [20, 9], sizes=(128, 128), ropes=True)


def with_sinks(t, dtype):
    sinks = {"learnable_sink_optional": (t(4) + 3).astype(dtype)}
    yield problem(t, "TND", [5, 1, 70, 2], [9, 300, 70, 0], mode=4, pre_tokens=3, **sinks)
    yield problem(t, "TND", [1, 1], [0, 0], cache=3, **sinks)


def cases(name, sink_dtype=None):
    def make(t):
        sinks = with_sinks(t, sink_dtype or t.dtype) if name != V3 else []
        return [arguments_of(name, **given) for given in [*sinks, *problems(t)]]

    return make


def prompt(q, k, v, shift, mask, queries, keys, *rest):
    s = Inference(shift, mask, queries, keys, *rest[5:])
    if s.layout != "TND":
        return attend(q, [k], [v], s)[0]
    return serve(as_fused(s, query=q, key=[k], value=[v], actual_seq_lengths_optional=queries))[0]


def as_fused(s, block_table_optional=None, **more):
    return SimpleNamespace(
        num_heads=s.heads, num_key_value_heads=s.key_heads, scale_value=s.scale, input_layout=s.layout,
        sparse_mode=s.mode,
        actual_seq_lengths_kv_optional=s.key_lengths, block_table_optional=block_table_optional, **more,
    )  # fmt: skip


def prompts(t):
    dense = [inputs(t, Inference(shift=t(1, 4, 9, 20), mask=t.mask(2, 9, 20), after=0, key_lengths=[20, 7]), 9, 20)]
    packed = Inference(mask=t.as_it_is(PATTERN), mode=3, layout="TND", query_lengths=[5, 12], key_lengths=[9, 16])
    both = [*dense, (t(12, 4, 16), [t(16, 2, 16)], [t(16, 2, 16)], packed)]
    return [(q, *k, *v, *s[:4], *[None] * 5, *s[4:]) for q, k, v, s in both]


def decode(q, keys, values, shift, mask, lengths, *rest):
    table, _, heads, scale, layout, key_heads, block, _ = rest[7:]
    s = Inference(shift, mask, None, lengths, heads, scale, layout=layout, key_heads=key_heads)
    if table is None:
        return attend(q, keys, values, s)[0]
    return serve(as_fused(s, table, query=q, key=keys, value=values, block_size=block))[0]


def decodings(t):
    q, keys, values, s = inputs(t, Inference(mask=t.mask(2, 140), key_lengths=[140, 7], layout="BSH"), 1, 140)
    paged = SimpleNamespace(**problem(t, "BSND", [1, 1], [130, 9], cache=3))
    return [
        (q, keys, values, None, s.mask, s.key_lengths, *[None] * 9, 4, s.scale, "BSH", 2, 0, 1),
        (paged.query, paged.key, paged.value, None, None, [130, 9], *[None] * 7, paged.block_table_optional, None, 4,
         paged.scale_value, "BSND", 2, 16, 0),
    ]  # fmt: skip


FACTS = {"ulps": 32, "roundings": 0.5, "extremes": False}

REFERENCES = [
    *(Ref(name, by_names(name, serve), cases=cases(name), takes_any_data=False, **FACTS) for name in (V3, V4, V5)),
    Ref("aclnnPromptFlashAttentionV3", prompt, cases=prompts, **FACTS),
    Ref("aclnnIncreFlashAttentionV4", decode, cases=decodings, **FACTS),
]
