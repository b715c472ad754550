"""pyaclnn compare, on two files as people save them."""

import json
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from support.data import BF16, E4M3, f32, normal
from support.processes import run_python

from pyaclnn import HiFloat8Array
from pyaclnn.testing import compare


@pytest.fixture
def compare_files(command):
    return lambda line: command(f"compare {line}")


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, E4M3, np.int16])
def test_files(compare_files, dtype):
    golden = (4 * normal((3, 40))).astype(dtype)
    np.save("golden.npy", golden)
    golden.tofile("same.bin")
    golden[::-1].tofile("other.bin")
    named = f"--dtype {golden.dtype}"
    assert compare_files(f"same.bin golden.npy --standard exact {named if dtype is E4M3 else ''}")[0] == 0
    status, text = compare_files(f"other.bin same.bin {named} --shape 3x40 --json")
    assert status == 1 and json.loads(text) == compare(golden[::-1], golden).to_dict()


def test_hifloat8_files_and_plots(compare_files, tmp_path):
    values = HiFloat8Array.encode(normal((5, 6, 7)))
    values.codes.tofile("actual.bin")
    np.save("golden.npy", values.decode() + f32(0, np.nan, 0, 0, 0, shape=(5, 1, 1)))
    status, text = compare_files("actual.bin golden.npy --dtype HIFLOAT8 --json --plot map.png")
    assert status == 1 and json.loads(text)["nan_mismatches"] == 42 and "NaN," not in text
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_memory_orders_and_byte_orders(compare_files):
    golden = normal((3, 700, 500))
    np.save("fortran.npy", np.asfortranarray(golden).astype(">f4", order="F"))
    golden[2, 650, 499] += 1
    golden.tofile("actual.bin")
    result = json.loads(compare_files("actual.bin fortran.npy --json")[1])
    assert (result["wrong"], result["worst"][0]["index"]) == (1, [2, 650, 499])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("none.bin good.npy", "does not exist"),
        ("short.bin good.npy", "has 10 bytes"),
        ("short.bin short.bin", "--dtype"),
        ("short.bin short.bin --dtype float32", "has 10 bytes"),
        ("short.bin short.bin --dtype real", "must be one of"),
        ("short.bin short.bin --dtype int8 --shape -1", "whole numbers"),
        ("empty.bin empty.bin --dtype int8", "empty"),
        ("objects.npy good.npy", "pickled"),
        ("pickle.npy good.npy", "pickled"),
        ("cut.npy good.npy", "damaged"),
        ("bent.npy good.npy", "damaged"),
        ("good.npy good.npy --shape 2 3", "differs"),
        ("good.npy good.npy --plot nowhere/map.png", "does not exist"),
    ],
)
def test_unusable_input(compare_files, tmp_path, line, cause):
    np.save("good.npy", normal(4))
    np.save("objects.npy", np.array([{}]))
    files = {"short.bin": bytes(10), "empty.bin": b"", "pickle.npy": pickle.dumps(normal(4))}
    files["bent.npy"] = (tmp_path / "good.npy").read_bytes().replace(b"<f4", b",,,")
    for name, content in {**files, "cut.npy": (tmp_path / "good.npy").read_bytes()[:30]}.items():
        (tmp_path / name).write_bytes(content)
    status, text = compare_files(line)
    assert status == 2 and cause in text


def test_large_files_take_little_memory(tmp_path):
    with open(tmp_path / "zeros.bin", "wb") as file:
        file.truncate(400 << 20)
    run_python(f"""
        from pyaclnn.__main__ import main
        assert main(["compare", *["{tmp_path}/zeros.bin"] * 2, "--dtype", "float64"]) == 0
        assert peak_resident_bytes() < 150 << 20
    """)


def save_with_torch(path, value, **options):
    pytest.importorskip("torch").save(value, path, **options)


def as_torch(array):
    return pytest.importorskip("torch").from_numpy(array.astype(np.float32)).bfloat16().requires_grad_()


SAVES = {
    "raw.dat": lambda path, a: a.tofile(path),
    "flat.npy": lambda path, a: np.save(path, a.ravel()),
    "signed.npy": lambda path, a: np.save(path, a.view(np.int16)),
    "unsigned.npy": lambda path, a: np.save(path, a.view(np.uint16).ravel()),
    "one.npz": lambda path, a: np.savez_compressed(path, np.asfortranarray(a)),
    "several.npz": lambda path, a: np.savez(path, x=a[0], y=a.view(np.int16)),
    "one.pt": lambda path, a: save_with_torch(path, as_torch(a)),
    "several.pth": lambda path, a: save_with_torch(path, {"x": as_torch(a[0]), "y": as_torch(a), "step": 3}),
    "torch.bin": lambda path, a: save_with_torch(path, as_torch(a)),
    "old_torch.bin": lambda path, a: save_with_torch(path, as_torch(a), _use_new_zipfile_serialization=False),
    "column.dat": lambda path, a: np.savetxt(path, a.astype(float).ravel(), "%.5g"),
    "text.bin": lambda path, a: np.savetxt(path, a.astype(float).reshape(-1, 5), header="y", footer="end"),
}


@pytest.mark.parametrize("name", SAVES)
def test_each_format_gives_the_verdict_of_the_array(compare_files, name):
    golden = normal((3, 4, 5), np.float64)
    np.save("golden.npy", golden)
    for actual in (golden.astype(BF16), golden[::-1].astype(BF16)):
        SAVES[name](name, actual)
        status, text = compare_files(f"{name} golden.npy --dtype bf16 --key y --json")
        expected = compare(actual, golden)
        assert (status, json.loads(text)) == (int(not expected), expected.to_dict())


TABLE = "1.5,-2,nan\n0.25,1e-03,-inf\n"
TEXTS = {
    **{f"parted by {gap!r}": TABLE.replace(",", gap) for gap in (",", ";", "\t", " ", "   ", ", ", " | ", ",\t")},
    **{f"ended by {end!r}": TABLE.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n", " \n \n")},
    **{f"decimal commas and {gap!r}": TABLE.replace(",", gap).replace(".", ",") for gap in (";", "\t", " ", "\n")},
    "a byte-order mark": "\ufeff" + TABLE,
    "titles": "Résultat 3x3, run 2\n\nsep=,\na,b,c\n" + TABLE,
    "comments": "# 1 2 3\n" + TABLE + "# end\n",
    "quotes": '"1.5","-2","NaN"\n"0.25","0.001","-Inf"',
    "decimal commas in quotes": '"1,5",-2,nan\n"0,25","0,001",-inf',
    "an empty first column": ",1.5,-2,nan\n,0.25,1E-3,-inf",
    "a short last row": "1.5 -2 nan 0.25\n0.001 -inf\n",
    "printed": "[[ 1.5 \N{MINUS SIGN}2.  nan]\n [ 0.25  0.001 -inf]]",
}


@pytest.mark.parametrize("name", ["dump.csv", "dump.dat"])
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text_as_people_save_it(compare_files, text, name):
    np.save("golden.npy", f32(1.5, -2, np.nan, 0.25, 1e-3, -np.inf, shape=(2, 3)))
    Path(name).write_bytes(text.encode())
    assert compare_files(f"{name} golden.npy --standard exact")[0] == 0
    assert compare_files(f"golden.npy {name} --standard exact")[0] == 0


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"1,5\n2,5\n", "", "may be a decimal point, or part two columns"),
        (b"1,234;5\n", "", "may be a decimal point, or mark thousands"),
        (b"1.5;1,234.5\n", "", "line 1: '1,234.5' is not a number"),
        (b"x\n1\n\n#NUM!\n", "", "line 4: '#NUM!' is not a number"),
        (b"1.0,2,3\n4,,6\n", "", "line 2: a cell is empty"),
        (b"y[0] = 1.0\ny[1] = 2.0\n", "--dtype float16", "no line of it holds only numbers"),
        ("1.0\n2.0\n".encode("utf-16"), "--dtype float16", "UTF-16"),
        (b"1 2 3\n4 5 6\n", "--shape 3,2", "transpose"),
        (b"1 2 3\n4 5 6\n", "--shape 7", "has 6 numbers"),
        (b"\nN/A 2 3\n4 5 6\n", "--shape 2,3", "above line 3 was taken for a title"),
        (b"1\n2.5\n", "--dtype int32", "2.5, which is no value of int32"),
    ],
)
def test_text_that_is_unclear(compare_files, content, options, cause):
    Path("dump.dat").write_bytes(content)
    status, text = compare_files(f"dump.dat dump.dat {options}")
    assert status == 2 and cause in text


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("out: [[1. 2.]\n [3. 4.]]", "out: [[1. 9.]\n [3. 4.]]"),
        ("-nan(ind) 1.5\n3.5 4.5\n", "-nan(ind) 9.5\n3.5 4.5\n"),
        ("NA,1.5\n3.5,4.5\n", "NA,9.5\n3.5,4.5\n"),
        (",1.5,2.5\n", "1.5,2.5,\n"),
        ("1.5,2.5\n,\n3.5,4.5\n", ",\n1.5,2.5\n3.5,4.5\n"),
    ],
)
def test_texts_that_differ_in_what_is_left_out_never_pass(compare_files, first, second):
    Path("first.txt").write_text(first), Path("second.txt").write_text(second)
    assert compare_files("first.txt second.txt")[0] in (1, 2)
    status, text = compare_files("first.txt first.txt")
    assert status == 0 and ("Warning: first.txt, line" in text) == ("nan" not in first)


def test_the_other_file_tells_a_column_of_decimals_from_two_columns(compare_files):
    Path("dump.csv").write_text("1,5\n2,5\n")
    for values in ([1.5, 2.5], [[1, 5], [2, 5]]):
        np.save("golden.npy", values)
        assert compare_files("dump.csv golden.npy")[0] == 0


def test_text_keeps_large_integers_and_a_goldens_digits(compare_files):
    np.save("large.npy", [2**60 + 1])
    np.save("third.npy", np.float16([1 / 3]))
    for number, status in ((2**60 + 1, 0), (2**60, 1)):
        Path("dump.txt").write_text(str(number))
        assert compare_files("dump.txt large.npy")[0] == status
    np.savetxt("golden.txt", [1 / 3])
    assert compare_files("third.npy golden.txt --rtol 1e-5 --atol 0")[0] == 1


def test_text_is_not_read_as_raw_floats_nor_the_reverse(compare_files):
    for name, value in (("one.dat", 1), ("nine.dat", 9)):
        np.savetxt(name, np.full(1000, value), "%.5f")
    assert compare_files("one.dat nine.dat --dtype float32")[0] == compare_files("one.dat nine.dat")[0] == 1
    for content in (b"\n5" * 50, b"11" * 50, b"ABCDEF", b"5 \xa1\xbc\x90\x3b\xe0\xb9"):
        Path("raw.bin").write_bytes(content)
        np.save("golden.npy", np.frombuffer(content, np.float16))
        assert compare_files("raw.bin golden.npy --standard exact")[0] == 0


def test_a_failure_that_another_reading_would_cure_is_no_verdict(compare_files):
    golden = normal(500, np.float64)
    np.save("golden.npy", golden)
    np.save("codes.npy", golden.astype(BF16).view(np.int16))
    np.savetxt("half.txt", golden.astype(BF16).astype(float), "%.6f")
    np.savetxt("float.txt", golden * 1.005)
    for line in ("codes.npy golden.npy", "golden.npy codes.npy", "half.txt golden.npy"):
        status, text = compare_files(line)
        assert status == 2 and "dtype" in text
    assert compare_files("codes.npy golden.npy --dtype int16")[0] == compare_files("float.txt golden.npy")[0] == 1


def test_text_with_too_few_decimals_is_no_verdict(compare_files):
    np.save("golden.npy", normal(500))
    for error, status, words in ((0, 2, "has 3 decimals, too few"), (0.01, 1, "FAIL")):
        np.savetxt("dump.txt", normal(500) + error, "%.3f")
        result = compare_files("dump.txt golden.npy --dtype float32")
        assert result[0] == status and words in result[1]


@pytest.mark.parametrize(("stated", "given"), [(BF16, "float16"), (np.float16, "bfloat16"), (np.float32, "float16")])
def test_a_stated_floating_dtype_is_never_reinterpreted(compare_files, stated, given):
    np.save("dump.npy", normal(50, stated))
    np.savez("dump.npz", normal(50, stated))
    np.save("golden.npy", normal(50, stated).astype(float))
    for name in ("dump.npy", "dump.npz"):
        status, text = compare_files(f"{name} golden.npy --dtype {given} --json")
        assert status == 0 and json.loads(text)["precision"] == np.dtype(stated).name


def test_tolerances_and_warnings(compare_files):
    np.save("golden.npy", (normal(100) * 1e-3).astype(BF16))
    np.zeros(100, BF16).tofile("zeros.bin")
    status, text = compare_files("zeros.bin golden.npy")
    assert status == 1 and "The vendor's mixed tolerance would pass it." in text
    status, text = compare_files("zeros.bin golden.npy --standard mixed")
    assert status == 0 and "zeros would pass" in text
    assert compare_files("zeros.bin golden.npy --rtol 0.01 --atol 1e-5")[0] == 1


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_archives_that_cannot_be_used(compare_files):
    np.savez("two.npz", x=normal(4), y=normal(4))
    np.savez("trap.npz", np.array([Trap()]))
    Path("cut.npz").write_bytes(Path("two.npz").read_bytes()[:200])
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "")
    np.savetxt("text.gz", normal(4))
    save_with_torch("trap.pt", Trap())
    Path("bent.pt").write_bytes(b"XX" + Path("trap.pt").read_bytes()[2:].replace(b"PK\1\2", b"PK\0\0"))
    for name, cause in {
        "two.npz": "holds x, y; choose one with --key",
        "two.npz --key z": "but not z",
        "trap.npz": "cannot be read",
        "cut.npz": "cut short",
        "book.xlsx": "workbook",
        "text.gz": "a format that is not read",
        "bent.pt": "is damaged",
        "trap.pt": "more than tensors",
    }.items():
        status, text = compare_files(f"{name.split()[0]} {name}")
        assert status == 2 and cause in text and not Path("sprung").exists()


def test_without_pytorch(compare_files, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    Path("dump.pt").write_bytes(b"?")
    assert compare_files("dump.pt dump.pt") == (
        2,
        "pyaclnn compare: reading dump.pt needs PyTorch; install it, or save the tensor as .npy\n",
    )


def test_one_wrong_element_in_millions_shows_in_the_plot(compare_files):
    golden = np.ones((4, 1000, 1000), np.float16)
    np.save("golden.npy", golden)
    golden[2, 500, 999] = 3
    np.save("actual.npy", golden)
    assert compare_files("actual.npy golden.npy --plot map.png")[0] == 1
    red, green, blue, _ = np.moveaxis(imread("map.png"), -1, 0)
    assert np.count_nonzero((red > 0.9) & (green < 0.1) & (blue < 0.1)) > 60
