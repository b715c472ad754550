"""Unmodified llama.cpp, from the environment that `make clients` sets up. Its own CPU code is the oracle."""

import doctest
import re

import pytest
from support.data import A2
from support.processes import ROOT, run
from support.ranks import TOOLKIT

pytestmark = pytest.mark.clients

# Beside quantised weights, the CPU rounds the activations to 8 bits.
LIMITS = {"F16": 4e-3, "BF16": 2e-2, "Q8_0": 4e-2, "Q4_0": 4e-2}


def decode(folder, architecture, kind, **settings):
    """Holds the logits to their limit, and returns the library's lines."""
    client = ROOT / "build/llama-lean/bin/python", ROOT / "tests/clients/tiny_llama.py", folder, architecture, kind
    done = run("pyaclnn", "run", "--check", "--", *client, ACLNN_REF_PROTECT="1", **settings)
    plain, flash = map(float, done.stdout.split())
    assert 0 < plain < LIMITS[kind] and 0 < flash < LIMITS[kind]
    assert done.stderr.count("offloaded 3/3 layers") == 2
    return re.findall(r"aclnn_ref: .*", done.stderr)


@pytest.mark.parametrize("architecture", ["llama", "qwen2", "experts"])
@pytest.mark.parametrize("kind", LIMITS)
def test_the_logits_agree_and_the_checker_is_silent(tmp_path, architecture, kind):
    assert decode(tmp_path, architecture, kind, GGML_CANN_WEIGHT_NZ="off") == []


def test_the_same_holds_without_graphs(tmp_path):
    assert decode(tmp_path, "llama", "Q4_0", GGML_CANN_ACL_GRAPH="off") == []


def test_rotary_and_flash_attention_are_the_librarys(tmp_path):
    lines = decode(tmp_path, "llama", "Q8_0", ACLNN_REF_TRACE="1")
    called = {line.split()[2].split("(")[0] for line in lines}
    assert called >= {
        "aclnnFusedInferAttentionScoreV2",
        "aclnnRotaryPositionEmbedding",
        "aclnnWeightQuantBatchMatmulV2",
    }


@pytest.mark.parametrize("kind", ["F16", "Q8_0"])
def test_a_recorded_run_verifies_and_makes_no_nan(tmp_path, kind):
    file = tmp_path / "calls.jsonl"
    settings = {"ACLNN_REF_RECORD": str(file), "ACLNN_REF_FIND_NAN": "1", "ACLNN_REF_IGNORE": "stream-race"}
    assert decode(tmp_path, "llama", kind, **settings) == []
    verdicts = run("pyaclnn", "verify", file, "--toolkit", TOOLKIT, ACLNN_REF_SOC=A2).stdout
    assert "FusedInferAttention" in verdicts and "refuse" not in verdicts


def test_converted_weights_agree_and_have_only_the_race_of_the_guide(tmp_path):
    shown = re.search(r"^aclnn_ref: .*?(?=```)", (ROOT / "docs/llama-cpp.md").read_text(), re.S | re.M)[0]
    found, flags = "\n".join(decode(tmp_path, "llama", "F16")), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert found.count("\n") == 1 and doctest.OutputChecker().check_output(shown, found, flags)
