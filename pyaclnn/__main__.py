"""The pyaclnn command: running programs, build flags, settings, the toolkit folder, golden values and verdicts."""

import argparse
import shlex
import sys
from collections.abc import Sequence

import pyaclnn
from pyaclnn import _info, _run, _toolkit
from pyaclnn._library import package_file
from pyaclnn.testing import _commands

_UNUSABLE, _INTERRUPTED = 2, 130


def _build_settings() -> dict[str, str]:
    include, library = pyaclnn.get_include(), package_file("lib", "libaclnn_ref.so").parent
    return {
        "cflags": f"-I{include} -I{include}/aclnn -I{include}/aclnnop",
        "libs": f"-L{library} -Wl,-rpath,{library} -laclnn_ref",
        "pkgconfigdir": str(package_file("lib", "pkgconfig", "aclnn_ref.pc").parent),
        "cmakedir": str(package_file("lib", "cmake", "aclnn_ref", "aclnn_ref-config.cmake").parent),
    }


def _print_build_settings(asked: list[str]) -> None:
    settings = _build_settings()
    print(" ".join(settings[name] for name in asked))
    folder = package_file("lib", "libaclnn_ref.so").parents[1]
    if {"cflags", "libs"} & set(asked) and any(character.isspace() for character in str(folder)):
        print(
            f"pyaclnn: {folder} has a space, at which the shell splits these flags; "
            "use `pyaclnn toolkit DIR` and the folders in DIR, or CMake with --cmakedir",
            file=sys.stderr,
        )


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
    _info.add_info(commands.add_parser("info", help="show the settings in use, or the operators of a product"))
    _run.add_run(commands.add_parser("run", help="run a command, such as a torch_npu program, on the library"))
    toolkit = commands.add_parser("toolkit", help="lay out a folder shaped like the vendor's toolkit")
    toolkit.add_argument("folder", metavar="DIR", help="a new or empty folder, or one that this command made")
    toolkit.set_defaults(run=_make_toolkit)
    _commands.add_golden(commands.add_parser("golden", help="write the inputs and goldens of a case file"))
    _commands.add_compare(commands.add_parser("compare", help="judge a dump, or a folder of them, against goldens"))
    _commands.add_verify(commands.add_parser("verify", help="run a case file through another toolkit, and compare"))
    return parser


def main(words: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(words)
    if arguments.asked:
        _print_build_settings(arguments.asked)
        return 0
    if not arguments.command:
        parser.error("give a command or a flag")
    try:
        return int(arguments.run(arguments))
    except (OSError, ValueError, TypeError, ImportError, MemoryError, pyaclnn.AclnnError) as error:
        print(f"pyaclnn {arguments.command}: {str(error) or 'out of memory'}", file=sys.stderr)
        return _UNUSABLE
    except KeyboardInterrupt:
        return _INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
