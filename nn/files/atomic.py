"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nn.errors import Error

PAUSES = (0.01, 0.05, 0.2, 0.5)  # seconds: on Windows a virus scanner holds a new file for a moment
NAME_KEPT = 100  # characters of a name, which leaves room under the system's limit for what is added


def draft(path: Path, pieces: Iterable[Any]) -> Path:
    """Write some bytes-like pieces to a new, hidden file beside `path`."""
    hidden = path.with_name(f".{path.name[:NAME_KEPT]}.{os.urandom(4).hex()}")
    try:
        with hidden.open("xb") as file:
            for piece in pieces:
                file.write(piece)
    except BaseException:
        with suppress(OSError):
            hidden.unlink()
        raise
    return hidden


def replace(path: Path, new: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.copymode(path, new)
    for pause in PAUSES:
        with suppress(PermissionError):
            new.replace(path)
            return
        time.sleep(pause)
    new.replace(path)


def write(path: Path, pieces: Iterable[bytes], objection: str | None = None, rescue: bool = True) -> None:
    """If there is an objection, or the target is locked as a spreadsheet locks it, keep the result by another name."""
    target, new = Path(os.path.realpath(path)), None
    try:
        if is_device(path):
            with path.open("wb") as device:
                device.writelines(pieces)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        new = draft(target, pieces)
        if objection is None:
            replace(target, new)
            return
    except OSError as problem:
        objection = f"cannot be written ({problem.strerror})"
    kept = _rescue(target, new, pieces) if rescue else None
    if new:
        new.unlink(missing_ok=True)
    raise Error(f"{path}: {objection}" + (f"; the result is kept in {kept}" if kept else ""))


def is_device(path: Path) -> bool:
    """Such as /dev/null or a pipe, which is written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _rescue(target: Path, written: Path | None, pieces: Iterable[bytes]) -> Path | None:
    from tempfile import gettempdir

    name = f"kept-{os.urandom(3).hex()}-{target.name[-NAME_KEPT:]}"
    with suppress(OSError):
        if written:
            return written.rename(target.with_name(name))
        if isinstance(pieces, list):  # a stream of pieces may be partly spent
            elsewhere = Path(gettempdir(), name)
            with open(elsewhere, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(pieces)
            return elsewhere
    return None
