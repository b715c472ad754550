"""The pyaclnn command: build flags, the settings in use, the toolkit folder, and comparing files."""

import argparse
import shlex
import sys
from collections.abc import Sequence

import pyaclnn
from pyaclnn import _toolkit
from pyaclnn._library import package_file
from pyaclnn.testing import _command

_UNUSABLE = 2
_PORTABLE_WARNING = (
    "the portable instruction set is about 20 times slower than the vector ones; "
    "unset ACLNN_REF_ISA, or use a CPU or virtual machine that has AVX2, FMA and F16C"
)


def _build_settings() -> dict[str, str]:
    include, library = pyaclnn.get_include(), package_file("lib", "libaclnn_ref.so").parent
    return {
        "cflags": f"-I{include} -I{include}/aclnn -I{include}/aclnnop",
        "libs": f"-L{library} -Wl,-rpath,{library} -laclnn_ref",
        "pkgconfigdir": str(package_file("lib", "pkgconfig", "aclnn_ref.pc").parent),
        "cmakedir": str(package_file("lib", "cmake", "aclnn_ref", "aclnn_ref-config.cmake").parent),
    }


def _info(_: argparse.Namespace) -> int:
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
    return 0


def _make_toolkit(arguments: argparse.Namespace) -> int:
    root = _toolkit.lay_out(arguments.folder)
    print(f"The toolkit is ready. To use it: source {shlex.quote(str(root / 'set_env.sh'))}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pyaclnn", description=pyaclnn.__doc__)
    for name, meaning in {
        "cflags": "the compiler's flags",
        "libs": "the linker's flags",
        "pkgconfigdir": "the folder for PKG_CONFIG_PATH",
        "cmakedir": "the folder for aclnn_ref_DIR",
    }.items():
        parser.add_argument(f"--{name}", dest="asked", action="append_const", const=name, help=f"print {meaning}")
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("info", help="show the version, instruction set, threads and target").set_defaults(run=_info)
    toolkit = commands.add_parser("toolkit", help="lay out a folder shaped like the vendor's toolkit")
    toolkit.add_argument("folder", metavar="DIR", help="a new or empty folder, or one that this command made")
    toolkit.set_defaults(run=_make_toolkit)
    _command.add_arguments(commands.add_parser("compare", help="judge a result file against a golden one"))
    return parser


def main(words: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(words)
    if arguments.asked:
        settings = _build_settings()
        print(" ".join(settings[name] for name in arguments.asked))
        return 0
    if not arguments.command:
        parser.error("give a command or a flag")
    try:
        return int(arguments.run(arguments))
    except (OSError, ValueError, TypeError, ImportError, pyaclnn.AclnnError) as error:
        print(f"pyaclnn {arguments.command}: {error}", file=sys.stderr)
        return _UNUSABLE


if __name__ == "__main__":
    sys.exit(main())
