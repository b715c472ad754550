"""The formats that may hold several arrays: NumPy's .npz and PyTorch's .pt. Neither ever runs code from the file."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyaclnn._arrays import Array, as_array

ZIP_MAGIC = b"PK\x03\x04"
_NAMES_SHOWN = 10


class Key(NamedTuple):
    """Which of an archive's arrays is wanted. As a rule, a lone one is taken whatever its name."""

    name: str | None = None
    is_required: bool = False


def _chosen(path: Path, found: Iterable[str], key: Key) -> str:
    names = list(found)
    if key.name in names:
        return key.name
    if len(names) == 1 and not key.is_required:
        return names[0]
    if not names:
        raise ValueError(f"{path} holds no array")
    listed = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
    raise ValueError(f"{path} holds {listed}" + (f", but not {key.name}" if key.name else "; choose one with --key"))


def zip_members(path: Path) -> list[zipfile.ZipInfo]:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise ValueError(f"{path} is an archive that is damaged or cut short: {error}") from error


def unpacked_size(path: Path) -> int:
    with path.open("rb") as file:
        is_zip = file.read(len(ZIP_MAGIC)) == ZIP_MAGIC
    return sum(member.file_size for member in zip_members(path)) if is_zip else path.stat().st_size


def read_npz(path: Path, key: Key) -> Array:
    with np.load(path, allow_pickle=False) as archive:
        name = _chosen(path, archive.files, key)
        try:
            return np.asarray(archive[name])
        except Exception as error:  # the libraries behind it have many kinds for a damaged file
            raise ValueError(f"{name} in {path} cannot be read: {error}") from error


def read_torch(path: Path, key: Key) -> Array:
    try:
        import torch
    except ImportError:
        raise ImportError(f"reading {path} needs PyTorch; install it, or save the tensor as .npy") from None
    try:
        with path.open("rb") as file:
            saved = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # as above
        raise ValueError(f"{path} is damaged, or holds more than tensors, which alone are loaded") from error
    members: Iterable[tuple[Any, Any]] = (
        saved.items()
        if isinstance(saved, Mapping)
        else enumerate(saved if isinstance(saved, list | tuple) else [saved])
    )
    tensors = {str(name): value for name, value in members if isinstance(value, torch.Tensor)}
    tensor = tensors[_chosen(path, tensors, key)]
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_meta or tensor.is_nested:
        raise ValueError(f"{path} holds a sparse, quantised, nested or meta tensor; save a plain one")
    return as_array(str(path), tensor.detach().resolve_neg())
