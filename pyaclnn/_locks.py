"""Taking turns at a folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def folder_lock(folder: Path, *, waits: bool = True) -> Iterator[None]:
    """It writes nothing, and ends with its process. Unless it `waits`, a folder in use raises BlockingIOError."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
        except BlockingIOError:
            raise BlockingIOError(f"another pyaclnn command is writing to {folder}; wait until it ends") from None
        yield
    finally:
        os.close(descriptor)
