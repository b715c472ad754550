"""The shape of the source: its layers, its declarations, and what it takes to add an operator."""

import graphlib
import re
import shutil
import sys

import pytest
from c_glue import family_source
from c_headers import forwarding_headers
from formulas import formula_sources
from model import DeclarationError, load_operators, snake_case
from support.processes import ROOT, run

# A folder includes only itself and those before it. A family of kernels or of operators comes last among its own.
LAYERS = ["core", "kernels/simd", "kernels/engine", "kernels", "runtime/checker", "runtime/state", "runtime/streams"]
LAYERS += ["runtime/call", "runtime/api", "ops/shared", "ops", "hccl/net", "hccl/engine", "hccl/api"]


def includes():
    for path in sorted((ROOT / "csrc").rglob("*.[ch]")):
        for header in re.findall(r'#include "((?:core|kernels|runtime|ops|hccl/[a-z]+)/[^"]+)"', path.read_text()):
            yield path.relative_to(ROOT / "csrc").as_posix(), header


def layer_of(path):
    return LAYERS.index(max((layer for layer in LAYERS if path.startswith(layer + "/")), key=len))


def test_includes_go_downwards():
    assert [(file, header) for file, header in includes() if layer_of(header) > layer_of(file)] == []


def test_operators_do_not_look_inside_the_runtime():
    inside = [
        (file, header) for file, header in includes() if file.startswith("ops/") and header.startswith("runtime/")
    ]
    assert {header for _, header in inside} == {"runtime/call/call.h"}


def test_libhccl_reaches_the_other_library_through_one_header():
    used = {header for file, header in includes() if file.startswith("hccl/")}
    assert {header for header in used if not header.startswith(("core/", "hccl/"))} == {"runtime/api/for_hccl.h"}


def test_no_two_modules_need_each_other():
    modules = graphlib.TopologicalSorter()
    for file, header in includes():
        if file[:-2] != header[:-2]:
            modules.add(file[:-2], header[:-2])
    assert len(list(modules.static_order())) > 50


def test_the_tables_and_the_record_of_prototypes_are_up_to_date():
    assert run(sys.executable, "-B", ROOT / "codegen/records.py", "--check", check=False).stderr == ""


def test_python_names():
    names = ["NLLLoss2d", "SWhere", "MaxUnpool3dBackward", "GeluV2", "x1Ref", "keepDims", "from"]
    expected = ["nll_loss2d", "s_where", "max_unpool3d_backward", "gelu_v2", "x1_ref", "keep_dims", "from_"]
    assert list(map(snake_case, names)) == expected


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ('op("const aclTensor* self, aclTensor *out")', "has no known type"),
        ('op("const aclTensor *self, aclTensor *y")', "it has no output"),
        ('op([Updated("bool self"), "aclTensor *out"])', "self is not one of its tensors"),
        ('op([In("bool self", optional=True), "aclTensor *out"])', "self is not a parameter that can be NULL"),
        ('op(["int n", Out("aclTensor *out", only_if="n")])', "n is not one of its bools"),
        ('op(["int n", Out("aclTensorList *out", length_of="n")])', "n is not one of its lists or arrays"),
        ('op([In("aclTensor *x", "[N]"), "aclTensor *out"])', "out needs a shape"),
        ('op([In("aclTensor *x", "[n + 1]"), Out("aclTensor *y", "[]")])', "which is no extent"),
        ('op([In("aclTensor *x", "[N]"), Out("aclTensor *y", "[M]")])', "no required input settles y"),
        ('op([In("aclTensor *x", "[..., N...]"), Out("aclTensor *y", "[]")])', "do not settle the shape of x"),
        ('op([In("aclTensor *x", "[N]"), Out("aclTensor *y", "[N]", like="z")])', "z is not one of its parameters"),
        ('op([In("aclTensor *x", "[N]"), Out("aclTensor *y", "[N]")], limits={"M": (0, 1)})', "is in no shape"),
        ('op("const aclTensor *self, int n, aclTensor *out", formula="X")', "a formula needs"),
        ('op(UNARY, formula="sqr")', "no group has a function formula_sqr"),
        ('op(UNARY, formula="mul")', "formula_mul takes 2 inputs"),
        ('op(UNARY, formula="bit_not")', "is not compiled for f32 or f64"),
        ('op("aclTensor *out"), op("aclTensor *out")', "declared twice"),
        ('InPlace("aclnnX", "aclTensor *selfRef", "aclnnY")', "aclnnY is not declared before it"),
        ('op("aclTensor *x, int n, aclTensor *out"), InPlace("aclnnY", "aclTensor *x", "aclnnX")', "the inputs of"),
    ],
)
def test_a_wrong_declaration_is_explained(tmp_path, entries, words):
    (tmp_path / "declare.py").write_text(
        "from declaration import *\nfrom parameters import *\n"
        "def op(prototype, **facts): return Op('aclnnX', prototype, 'x.h', 'nn', 'x', FLOATS, **facts)\n"
        f"OPERATORS = [{entries}]"
    )
    with pytest.raises(DeclarationError, match=words):
        operators = load_operators([tmp_path / "declare.py"])
        family_source("x", operators)
        formula_sources(operators)


def test_a_header_that_is_only_included_gives_way_to_its_operator(tmp_path):
    (tmp_path / "declare.py").write_text(
        "from declaration import *\nOPERATORS = [Op('aclnnGer', BINARY, 'aclnn_ger.h', 'math', 'x', FLOATS)]"
    )
    headers = forwarding_headers(load_operators([tmp_path / "declare.py"]))
    assert "aclnn_sum.h" in headers and "aclnn_ger.h" not in headers


def items_of_each_list(text):
    """The comma-separated items between each pair of braces that holds no statement."""
    text = re.sub(r'/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|\\\n', "", text, flags=re.S)
    innermost = re.compile(r"([({\[])([^(){}\[\]]*)[)}\]]")
    while groups := innermost.findall(text):
        yield from (inner.split(",") for bracket, inner in groups if bracket == "{" and ";" not in inner)
        text = innermost.sub(lambda group: ";" * (";" in group[2]) + "x", text)


def test_no_initialiser_mixes_names_and_positions():
    for path in sorted((ROOT / "csrc").rglob("*.[ch]")):
        for items in items_of_each_list(path.read_text()):
            are_named = {item.strip()[0] == "." or "_FIELDS" in item for item in items if item.strip()}
            assert len(are_named) < 2, (path, items)


USE_THE_PROBE = """
import numpy as np
from pyaclnn import ops

x = [np.float32([1, 2]), np.float16([[3]])]
out, first = ops.probe(x, [2, 0.5], [1, 0], "negated", [True])
assert [array.tolist() for array in (*out, first)] == [[-1, -3], [[-1.5]], [1, 2]] and out[1].dtype == np.float16
assert ops.probe(x, [2, 2], [0, 0], "plain", [False], 1, out=(x, None)) == (x, None) and x[0].tolist() == [3, 5]

values, places = ops.probe_select(np.float32([0, 5, 0, 6]), out=(np.empty(4, np.float32), np.empty((4, 1), np.int64)))
assert (values.tolist(), places.tolist()) == ([5, 6], [[1], [3]])
"""


def add_the_probe_as_a_family(tree):
    """No operator of the library has its kinds of argument yet, so this is where Python meets them."""
    shutil.copytree(tree / "tests/c/probe", tree / "csrc/ops/probe")
    for file, old, new in [
        ("meson.build", "families = [", "families = ['probe', "),
        ("csrc/ops/meson.build", "files(", "files('probe/probe.c', "),
        ("csrc/ops/probe/probe.c", '"probe.generated.h"', '"ops/probe.generated.h"'),
    ]:
        (tree / file).write_text((tree / file).read_text().replace(old, new))


def apply_diff(tree, file, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] in marks) for marks in (" ", " +"))
    text = (tree / file).read_text() if old else ""
    assert text.count(old) == 1
    (tree / file).write_text(text.replace(old, new))


@pytest.mark.installs
def test_the_manuals_way_of_adding_an_operator(tmp_path):
    tree, python = tmp_path / "tree", tmp_path / "env/bin/python"
    shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    page = (ROOT / "docs/architecture.md").read_text()
    steps = re.findall(r"(?:\]\(\.\./|`)([\w/.]+)[)`]:\n\n```diff\n(.*?)```", page, re.S)
    assert len(steps) == page.count("```diff")
    (formula,) = [step for step in steps if "formula_square" in step[1]]
    for step in steps:
        apply_diff(tree, *step)

    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "dependencies.pth").write_text(pytest.__path__[0].removesuffix("pytest"))
    options = "optimization=1", "tests=true", "instruction_sets=portable"
    settings = "-Cbuild-dir=build", *(f"-Csetup-args=-D{option}" for option in options)
    run(python, "-m", "pip", "install", "--no-build-isolation", "--no-deps", "-Ie", ".", *settings, cwd=tree)
    chosen = "aclnnUnitRows or aclnnSquare or has_a_reference"
    assert "45 passed" in run(python, "-m", "pytest", "tests/ops", "-k", chosen, cwd=tree).stdout
    run(python, "codegen/records.py", cwd=tree)
    assert "| `out` | Output | `[..., H]` | That of x |" in (tree / "docs/reference/norm.md").read_text()
    run("ninja", "-C", "build", "tests/c/hashes", cwd=tree)
    hashes = run(tree / "build/tests/c/hashes", tree / "tests/c/expected_hashes.txt", "--missing").stdout
    assert re.findall(r"(\w+) brief", hashes) == ["aclnnSquare", "aclnnUnitRows"]

    apply_diff(tree, formula[0], formula[1].replace("square", "unused"))
    rebuilt = re.findall(
        r"Compiling C object \S+?([a-z]+)(?:_\w\d\d)?\.generated\.c\.o|Compiling C object (\S+)",
        run("ninja", "-C", "build", cwd=tree).stdout,
    )
    assert set(rebuilt) == {("arithmetic", ""), ("formulas", "")}

    plan = tree / "csrc/ops/norm/unit_rows.c"
    plan.write_text(plan.read_text().replace("FORMULA(sqrt)", "FORMULA(sqr)"))
    assert "formula_sqr_row" in run("ninja", "-C", "build", cwd=tree, check=False).stdout
    plan.write_text(plan.read_text().replace("FORMULA(sqr)", "FORMULA(sqrt)"))

    add_the_probe_as_a_family(tree)
    run("meson", "configure", "build", "-Dtests=false", cwd=tree)
    run(python, "-c", USE_THE_PROBE, cwd=tmp_path, ACLNN_REF_CHECK="abort")
