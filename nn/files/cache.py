"""The user's cache folder: parsed inputs and compiled code.

An entry is one file, named by a hash of everything that it depends on. It ends in a checksum and appears by
a rename, so runs can share the folder without locks, and any fault is only a miss.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path
from xxhash import xxh3_128

from nn.files import atomic

PROGRAM = "neural-network-trainer"
MOST_BYTES = 2 << 30
SMALL_BYTES = 1 << 20  # listing the folder takes longer than writing such an entry, so only one in 16 does it
SUFFIX = ".nncache"


def folder() -> Path:
    return Path(os.environ.get("NN_CACHE_DIR") or user_cache_path(PROGRAM, appauthor=False))


def key(*parts: object) -> str:
    return xxh3_128(repr(parts).encode()).hexdigest()


def source_key(package: Path) -> str:
    """A hash of the modules under a folder, so that what they made is remade when they change. Backups don't count."""
    sources = (path.relative_to(package) for path in package.rglob("*.py"))
    modules = sorted(path.as_posix() for path in sources if all(map(str.isidentifier, path.with_suffix("").parts)))
    return xxh3_128(b"".join((package / name).read_bytes().replace(b"\r", b"") for name in modules)).hexdigest()


def content_key(*arrays: np.ndarray) -> str:
    return key([(array.dtype.str, xxh3_128(np.ascontiguousarray(array).data).digest()) for array in arrays])


def file_key(path: Path) -> str:
    digest = xxh3_128()
    with path.open("rb") as file:
        while piece := file.read(1 << 18):
            digest.update(piece)
    return digest.hexdigest()


def get(name: str) -> memoryview | None:
    path = folder() / (name + SUFFIX)
    try:
        content = np.fromfile(path, np.uint8).data
    except OSError:
        return None
    if xxh3_128(content[:-16]).digest() != content[-16:]:
        return None
    with suppress(OSError):
        os.utime(path)  # the least recently used entries go first
    return content[:-16]


def put(name: str, pieces: Sequence[Any]) -> None:
    """Store the concatenation of some bytes-like pieces."""
    checksum, path = xxh3_128(), folder() / (name + SUFFIX)
    for piece in pieces:
        checksum.update(piece)
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        atomic.draft(path, [*pieces, checksum.digest()]).replace(path)
        if sum(memoryview(piece).nbytes for piece in pieces) > SMALL_BYTES or name.startswith("0"):
            _trim()


def _trim() -> None:
    entries = [(path.stat(), path) for path in folder().glob(f"*{SUFFIX}*")]  # with what killed runs left behind
    kept = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        if kept + status.st_size > MOST_BYTES:
            path.unlink()
        else:
            kept += status.st_size
