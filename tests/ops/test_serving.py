"""Packed and paged attention beyond its oracles: its bits, what it never reads, and its workspace."""

import numpy as np
import pytest
from references import attention, attention_packed
from references.attention import PATTERN, Settings
from references.attention_serving import V3, V4, V5, keys_of_each, problem, problems, serve, with_sinks
from references.calls import assert_all_same, call
from references.maker import OPERATORS, Maker
from references.named import arguments_of, by_names
from support.data import A2, A5, BF16, assert_near, assert_same, refused
from support.device import NULL, ints, ok, tensor

import pyaclnn
from pyaclnn import ffi, lib, ops

LENGTHS, TABLE = "actual_seq_lengths_kv_optional", "block_table_optional"


def run(given, name=V4):
    return call(OPERATORS[name], arguments_of(name, **given))


def test_950_takes_the_problems_of_the_references():
    pyaclnn.set_soc(A5)
    t = Maker(np.float16, 0)
    for given in [*problems(t), *with_sinks(t, np.float16)]:
        results = run(given, V5)
        pyaclnn.set_soc(None)
        assert_all_same(results, run(given, V5))
        pyaclnn.set_soc(A5)


def unpaged(given):
    a = by_names(V4, lambda a: a)(*arguments_of(V4, **given))
    count = len(given[LENGTHS])
    tensors = {name: [np.concatenate(keys_of_each(a, given[name][0], "TND", count))] for name in ("key", "value")}
    if "key_rope_optional" in given:
        tensors["key_rope_optional"] = np.concatenate(keys_of_each(a, a.key_rope_optional, "TND", count))
    return given | tensors | {TABLE: None, LENGTHS: np.cumsum(given[LENGTHS]).tolist()}


@pytest.mark.parametrize("ropes", [False, True])
@pytest.mark.parametrize(("cache", "block"), [(3, 16), (4, 48), (5, 32), (3, 256)])
def test_paging_changes_no_bit_and_reads_only_the_live_rows(cache, block, ropes):
    lengths = [300, 17, 140]
    given = problem(
        Maker(BF16, 0),
        "TND",
        [1, 9, 2],
        lengths,
        sizes=(128, 128),
        cache=cache,
        block=block,
        ropes=ropes,
        mode=4,
        pre_tokens=205,
    )
    expected = run(unpaged(given))
    is_live = np.zeros((len(given["key"][0]), block), bool)
    for blocks, length in zip(given[TABLE], lengths, strict=True):
        is_live[blocks[np.arange(length) // block], np.arange(length) % block] = True
    for array in [*given["key"], *given["value"], *([given["key_rope_optional"]] if ropes else [])]:
        np.moveaxis(array, 1 if cache == 3 else -2, 1)[~is_live] = np.nan
    assert_all_same(run(given), expected)


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_threads_share_the_keys_of_a_few_packed_sequences(threads):
    given = problem(Maker(BF16, 0), "TND", [1, 0, 2], [900, 5, 130], (2, 1), cache=3)
    pyaclnn.set_threads(1)
    expected = run(given)
    pyaclnn.set_threads(threads)
    assert_all_same(run(given), expected)


@pytest.mark.parametrize("layout", ["TND", "BSND"])
@pytest.mark.parametrize("block", [-1, 12, 2**31 - 1])
def test_a_bad_block_fails_the_launch_before_anything_is_written(layout, block):
    given = problem(Maker(np.float16, 0), layout, [1, 1], [130, 9], cache=3)
    given[TABLE][1, 0] = block
    out = np.ones_like(given["query"])
    with refused(161002, rf"blockTableOptional\[1, 0\] is {block}; it must be from 0 to 11"):
        call(OPERATORS[V3], arguments_of(V3, **given), out=(out, None))
    assert (out == 1).all()


def test_blocks_that_have_left_the_window_may_be_anything():
    given = problem(Maker(np.float16, 0), "TND", [1], [130], cache=3, mode=4, pre_tokens=17)
    expected = run(given)
    given[TABLE][0, :7] = -1
    assert_all_same(run(given), expected)
    given[TABLE][0, 7] = -1
    with refused(161002, r"\[0, 7\] is -1"):
        run(given)


def test_a_query_past_its_length_has_no_sink():
    t = Maker(np.float16, 0)
    given = problem(t, "BSND", [3, 3], [5, 5], learnable_sink_optional=t(4))
    expected = by_names(V4, serve)(*arguments_of(V4, **given))[1]
    expected[0, :, 2] = np.inf
    np.testing.assert_allclose(run(given | {"actual_seq_lengths_optional": [2, 3]})[1], expected, atol=2e-2)


def workspace(function, queries, keys, blocks=64, width=40):
    query, cache = tensor([queries[-1], 4, 64], dtype="FLOAT16"), [blocks, 16, 128]
    caches = [lib.aclCreateTensorList([tensor(cache, dtype="FLOAT16")], 1) for _ in range(2)]
    table = tensor([len(keys), width], dtype="INT32")
    inputs = query, *caches, NULL, NULL, ints(*queries), ints(*keys), *[NULL] * 7, table, *[NULL] * 12
    size, executor = ffi.new("uint64_t *"), ffi.new("aclOpExecutor **")
    settings = 4, 1.0, 0, 0, b"TND", 2, 0, 0, 16, 0, False, 0, 0
    ok(
        getattr(lib, V3 + function)(
            *inputs, *settings, tensor([queries[-1], 4, 64], dtype="FLOAT16"), NULL, size, executor
        )
    )
    ok(lib.aclDestroyAclOpExecutor(executor[0]))
    return size[0]


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("tokens", [2, 3, 100])
def test_the_largest_workspace_suits_any_lengths(tokens, threads):
    pyaclnn.set_threads(threads)
    most = workspace("GetMaxWorkspaceSize", [1, tokens], [0, 0])
    sizes = [
        workspace("GetWorkspaceSize", [first, tokens], keys)
        for first in (0, 1, tokens // 2)
        for keys in ([1, 1], [640, 640], [3, 600])
    ]
    assert max(sizes) <= most <= 8 * max(sizes)


def test_the_workspace_follows_the_live_keys_and_not_the_cache():
    assert workspace("GetWorkspaceSize", [1, 50], [99, 300]) == workspace(
        "GetWorkspaceSize", [1, 50], [99, 300], 2**30, 2**20
    )
    sizes = [workspace("GetWorkspaceSize", [length], [length], 2**20, 2**16) for length in (2**14, 2**17)]
    assert sizes[1] <= 8 * sizes[0]


def v4_forward(q, k, v, query_ends, key_ends, s, layout):
    arguments = list(attention.forward_v4_arguments(q, k, v, s))
    arguments[14:16], arguments[28] = (query_ends, key_ends), layout
    return ops.flash_attention_score_v4(*arguments)


def v4_backward(*problem, layout):
    *tensors, query_ends, key_ends, s = problem
    arguments = list(attention.backward_v4_arguments(*tensors, s))
    arguments[21:23], arguments[31] = (query_ends, key_ends), layout
    return ops.flash_attention_score_grad_v4(*arguments)


@pytest.mark.parametrize("soc", [None, A5])
@pytest.mark.parametrize("layout", ["", "same_as_input"])
def test_the_fourth_version_packs_too_and_draws_its_own_dropout(layout, soc):
    pyaclnn.set_soc(soc)
    t = Maker(np.float32, 0)
    for *inputs, s in attention_packed.problems(t):
        s = s._replace(drop_mask=None, keep=0.75, seed=5, offset=40)
        wide = [x.astype(float) for x in inputs[:3]]
        expected = attention_packed.packed_forward(*wide, *inputs[3:], s, bool(layout))
        for found, values in zip(v4_forward(*inputs, s, layout), expected, strict=True):
            assert_near(found, values, ulps=64)
        saved = attention_packed.with_saved(t, *inputs, s, by_token=bool(layout))
        expected = attention_packed.packed_backward(*(x.astype(float) for x in saved[:7]), *saved[7:], bool(layout))
        for found, values in zip(v4_backward(*saved, layout=layout), expected[:3], strict=False):
            assert_near(found, values, ulps=256)


def test_a_packed_sequence_has_the_bits_that_it_has_alone():
    pyaclnn.set_soc(A2)
    t, s = Maker(BF16, 0), Settings(mask=PATTERN, mode=3, layout="TND")
    q, k, v = t(80, 4, 24), t(300, 2, 24), t(300, 2, 24)
    packed = ops.flash_attention_var_len_score(*attention_packed.forward_arguments(q, k, v, [9, 80], [100, 300], s))
    alone = ops.flash_attention_score(
        *attention.forward_arguments(q[None, 9:], k[None, 100:], v[None, 100:], s._replace(layout="BSND"))
    )
    assert_same(packed[3][9:], alone[3][0])
    assert_same(packed[1][9:].ravel(), alone[1].ravel())
