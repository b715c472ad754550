"""pyaclnn info: the settings in use, and the operators that a product has."""

import argparse

import pyaclnn
from pyaclnn._library import lib
from pyaclnn.testing._cases.model import DTYPE_NAMES
from pyaclnn.testing._cases.reading import OPERATORS, find_operator

_PORTABLE_WARNING = (
    "the portable instruction set is many times slower than the vector ones; "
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


def _print_operator(asked: str) -> bool:
    """Returns whether the target has it."""
    operator, guess = find_operator(asked)
    if operator is None:
        print(f"{asked}: absent from this library" + (f"; it has {guess.name}" if guess else ""))
        return False
    dtypes = _dtypes_of(operator.name)
    print(f"{operator.name}: {', '.join(dtypes) or f'absent on {pyaclnn.get_soc()}'}")
    return bool(dtypes)


def _info(arguments: argparse.Namespace) -> int:
    if arguments.soc:
        pyaclnn.set_soc(arguments.soc)
    if not arguments.operators and not arguments.names:
        _print_settings()
        return 0
    found = [_print_operator(name) for name in arguments.names or sorted(each.name for each in OPERATORS.values())]
    return int(bool(arguments.names) and not all(found))


def add_info(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="OPERATOR", help="show its dtypes; exit with 1 if it is absent")
    parser.add_argument("--operators", action="store_true", help="list every operator with its dtypes")
    parser.add_argument("--soc", help="the product, such as Ascend910B3; default: ACLNN_REF_SOC")
    parser.set_defaults(run=_info)
