"""pyaclnn info: the settings in use, and the operators that a product has."""

import argparse

import pyaclnn
from pyaclnn._cases.fields import Field
from pyaclnn._cases.model import DTYPE_NAMES
from pyaclnn._cases.reading import OPERATORS, read_operator
from pyaclnn._library import lib

_PORTABLE_WARNING = (
    "the portable instruction set is about 20 times slower than the vector ones; "
    "unset ACLNN_REF_ISA, or use a CPU or virtual machine that has AVX2, FMA and F16C"
)


def _print_settings() -> None:
    facts = {
        "version": pyaclnn.__version__,
        "instruction set": pyaclnn.get_isa(),
        "threads": pyaclnn.get_threads(),
        "target": pyaclnn.get_soc(),
        "library": pyaclnn.get_library(),
    }
    if facts["instruction set"] == "portable":
        facts["warning"] = _PORTABLE_WARNING
    print("\n".join(f"{name}: {value}" for name, value in facts.items()))


def _dtypes_of(name: str) -> list[str]:
    bits = lib.aclrefGetOperatorDtypes(name.encode())
    return [dtype for code, dtype in sorted(DTYPE_NAMES.items()) if code >= 0 and bits >> code & 1]


def _info(arguments: argparse.Namespace) -> int:
    if arguments.soc:
        pyaclnn.set_soc(arguments.soc)
    if not arguments.operators and not arguments.names:
        _print_settings()
        return 0
    asked = [read_operator(Field("the name", "", name)).name for name in arguments.names]
    target = pyaclnn.get_soc()
    for name in asked or sorted(operator.name for operator in OPERATORS.values()):
        print(f"{name}: {', '.join(_dtypes_of(name)) or f'absent on {target}'}")
    return int(not all(map(_dtypes_of, asked)))


def add_info(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="OPERATOR", help="show its dtypes; exit with 1 if the product lacks it"
    )
    parser.add_argument("--operators", action="store_true", help="list every operator with its dtypes")
    parser.add_argument("--soc", help="the product, such as Ascend910B3; default: ACLNN_REF_SOC")
    parser.set_defaults(run=_info)
