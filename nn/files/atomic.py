"""Writing a file so that it is either whole or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nn.errors import Error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a new file that takes the place of `path` once the block ends well."""
    partial = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}")
    try:
        with partial.open("xb") as file:
            yield file
        with suppress(FileNotFoundError):
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    """Write a result. If the target is locked, as a spreadsheet locks it, keep the result under another name."""
    try:
        if path.exists() and not path.is_file() and not path.is_dir():  # a device or a pipe must not be replaced
            path.write_bytes(content)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path.resolve()) as file:
            file.write(content)
    except OSError as problem:
        raise Error(f"{path}: cannot be written ({problem.strerror}){_rescue(path, content)}") from None


def _rescue(path: Path, content: bytes) -> str:
    from tempfile import NamedTemporaryFile

    for folder in (path.parent, None):
        with (
            suppress(OSError),
            NamedTemporaryFile(prefix="kept-", suffix=f"-{path.name}", dir=folder, delete=False) as file,
        ):
            file.write(content)
            file.flush()
            return f"; the result is kept in {file.name}"
    return ""
