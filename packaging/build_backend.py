"""meson-python, with the wheel tagged for any Python 3: it holds a plain C library, and no extension module."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import mesonpy
from mesonpy import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    """meson-python takes any compiled file inside a package to depend on the Python that built it."""
    wheel = Path(wheel_directory, mesonpy.build_wheel(wheel_directory, config_settings, metadata_directory))
    retag = [sys.executable, "-m", "wheel", "tags", "--remove", "--python-tag=py3", "--abi-tag=none", str(wheel)]
    return subprocess.check_output(retag, text=True).strip()
