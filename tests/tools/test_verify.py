"""pyaclnn verify, against this library's own toolkit folder and against faulty builds."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from support.case_files import STARTER, case, glu, tensor, write_cases
from support.data import A2, A5
from support.processes import ROOT, run

TOOLKIT = "a $(toolkit)"  # its name must stay text
MUL = case("Mul", self=tensor(3), other=tensor(3))


@pytest.fixture
def verify(command):
    assert command(f"toolkit '{TOOLKIT}'")[0] == 0
    return lambda line: command(f"verify {line} --toolkit '{TOOLKIT}'")


def export(**variables):
    with Path(TOOLKIT, "set_env.sh").open("a") as script:
        script.write("".join(f"echo noise; export {name}={value}\n" for name, value in variables.items()))


def failed(text):
    return re.findall(r"^FAIL  (\S+)$", text, re.M)


def test_the_same_product_gives_the_same_bits_by_the_documented_api(verify):
    export(ACLNN_REF_SOC=A2, ACLNN_REF_CHECK="abort", ACLNN_REF_PROTECT=1)
    status, text = verify(f"{STARTER} --standard exact")
    assert status == 0 and f"The toolkit is {A2}, and this library is {A2}." in text
    assert text.count("(the same bits)") == 24 and "both refuse it with 161002" in text


def test_another_product_has_other_values(verify):
    export(ACLNN_REF_SOC=A5)
    status, text = verify(f"{STARTER} --soc {A2}")
    assert status == 1 and failed(text) == ["bilinear-backward-with-scales"]
    assert "the vendor's mixed tolerance would fail it" in text  # the two products round to HF32 differently
    assert "glu-backward-bf16-dim-1" in failed(verify(f"{STARTER} --soc {A2} --standard exact")[1])


def test_another_product_has_other_statuses(verify):
    write_cases(glu(self=tensor(4, dtype="BF16")), MUL)
    for ours, theirs, line in ((A2, "Ascend910A", "the toolkit"), ("Ascend910A", A2, "this library")):
        export(ACLNN_REF_SOC=theirs)
        status, text = verify(f"cases.jsonl --soc {ours}")
        assert status == 1 and failed(text) == ["001-Glu"] and f"{line} gives 161002: aclnnGlu: self has dtype" in text


def test_every_kind_of_argument_and_layout(verify):
    export(ACLNN_REF_CHECK="abort")
    status, text = verify(f"{ROOT}/tests/formats/version_1.jsonl --json")
    entries = json.JSONDecoder().raw_decode(text)[0]["cases"]
    assert [entry["passed"] for entry in entries] == [True] * 5 + [False]
    assert status == 2 and "give the outputs" in entries[-1]["problems"][0]
    write_cases(
        case("ReduceSum", self=tensor(2, 3, storage=[10]), dims=[1], keepDims=False, dtype="float16"),
        glu(self=tensor(0, 2)),
    )
    assert verify("cases.jsonl")[0] == 0


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("crash", "crashed (Segmentation fault); its last words: a log line"),
        ("hang", "hung: it gave no answer in 3 s"),
        ("exit", "exited with 3"),
        ("status", "the toolkit gives 507015"),
        ("nothing", "NaN disagreements: 4"),
        ("input", "self: the toolkit wrote to it, though it is an input"),
        ("gap", "out: the toolkit wrote between its elements"),
    ],
)
def test_a_fault_fails_its_case_and_not_the_run(verify, fault, words):
    library = Path(TOOLKIT, "opp/vendors/mine/op_api/lib/libcust_opapi.so")
    library.parent.mkdir(parents=True)
    flags = f"-I{TOOLKIT}/include", f"-L{TOOLKIT}/lib64", "-lnnopbase", "-ldl"
    run(os.environ.get("CC", "cc"), "-shared", "-fPIC", ROOT / "tests/tools/faulty_toolkit.c", *flags, "-o", library)
    export(FAULT=fault)
    write_cases(MUL, glu(out=tensor(2, 2, offset=1)), MUL)
    status, text = verify(f"cases.jsonl --timeout {3 if fault == 'hang' else 600}")
    assert status == 1 and failed(text) == ["002-Glu"] and words in text and "3 cases: 2 passed" in text


def test_sigterm_leaves_no_scratch_folder(verify):
    export(ANY="$(kill $PPID)")
    write_cases(MUL)
    Path("scratch").mkdir()
    done = run("pyaclnn", "verify", "cases.jsonl", "--toolkit", TOOLKIT, check=False, TMPDIR=os.path.abspath("scratch"))
    assert done.returncode == 128 + signal.SIGTERM and os.listdir("scratch") == []


def test_a_toolkit_that_cannot_be_used(verify, command):
    write_cases(MUL)
    assert "is not a toolkit" in command("verify cases.jsonl --toolkit .")[1]
    status, text = verify("cases.jsonl --device 5")
    assert status == 2 and "failed in aclrtSetDevice" in text
    for library in Path(TOOLKIT, "lib64").glob("libopapi*"):
        library.unlink()
    status, text = verify("cases.jsonl")
    assert status == 1 and "lacks aclnnMulGetWorkspaceSize" in text
    Path(TOOLKIT, "lib64/libascendcl.so").unlink()
    Path(TOOLKIT, "lib64/libascendcl.so").write_text("no library")
    status, text = verify("cases.jsonl")
    assert status == 2 and "cannot be loaded" in text
