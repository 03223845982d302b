"""Finding what kind of file an input is, by its content, and reading it with the reader of that kind."""

import io
import re
from dataclasses import dataclass, replace
from functools import cache as remember
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nn import limits
from nn.data import arrays
from nn.data.table import Table
from nn.errors import Error
from nn.files import cache
from nn.files.streams import unpacked

if TYPE_CHECKING:
    import zipfile

START_BYTES = 4096
IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0\0\0\0|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftyp(hei|hev|mif|msf|avi)"
    rb"|P[1-6]\s+[#\d][^,;]*\n\d",
    re.DOTALL,
)
NOT_READ = {  # by how the file starts
    rb"\s*(?i:<!doctype|<html|<\?xml|<head)": "a web page (HTML), not data; the download probably failed",
    rb"version https://git-lfs": "a Git LFS pointer, not the data; run git lfs pull",
    rb"(\s*%.*\n)*\s*(?i:@relation)": "an ARFF file; keep the lines after @data as a CSV file",
    rb"(#.*\n)*[-+\d.]+( +\d+:[-+\d.e]+){2,}": "a LIBSVM file; load it with scikit-learn's load_svmlight_file",
    rb'\s*(\[\s*[\[{]|\{\s*")': "a JSON file; save the table as CSV",
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code and is never loaded; save the arrays with np.savez",
    rb"\x89HDF": "an HDF5 file; save the arrays with np.savez",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file; save it with -v7",
    rb"ARROW1|FEA1": "an Arrow or Feather file; save it as Parquet or CSV",
    rb"SQLite format": "an SQLite database; export the table as CSV",
    rb"RD[XA][23]\n|X\n\0\0": "an R data file; save the table with write.csv",
    rb"%PDF": "a PDF document; save the table as CSV",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": "a bzip2, xz, 7z, RAR or Zstandard archive; unpack it",
    rb"(?s:.{257})ustar": "a tar archive; unpack it",
    rb'(?s:.{4})\0\0\0\0\{"': "a safetensors model, not samples",
}


@dataclass(frozen=True)
class Request:
    """What is wanted of a file, which may hold several things."""

    dtype: np.dtype
    part: str = "train"  # or "test"
    labels: bool = False  # whether it is read for its labels alone
    header: bool | None = None  # what the user said, if anything


@dataclass(frozen=True)
class Picture:
    name: str  # for messages and predictions
    source: "Path | zipfile.Path | bytes"
    label: str | None = None

    def open(self) -> Any:
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb")


@dataclass(frozen=True)
class Album:
    """Image files that have not been opened yet."""

    pictures: list[Picture]
    notes: tuple[str, ...] = ()
    named: bool = True  # false if they were cells of a table, with no file names


@dataclass(frozen=True)
class Pair:
    """Samples and labels that one file holds as two arrays."""

    samples: Table
    labels: Table


Content = Table | Album | Pair


def read(path: Path, request: Request, cached: bool = True) -> Content:
    if path.is_dir():
        from nn.data import folders

        return folders.album(path, request.part)
    before = path.stat()
    limits.check(before.st_size, limits.UNPACKED_BYTES, "bytes")
    if not cached or not path.is_file():  # a pipe can be read only once
        return _read_file(path, request)
    name = cache.key(_readers_key(), cache.file_key(path), request)
    if stored := cache.get(name):
        return Table.from_bytes(stored)
    content, after = _read_file(path, request), path.stat()
    if isinstance(content, Table) and (before.st_mtime_ns, before.st_size) == (after.st_mtime_ns, after.st_size):
        cache.put(name, content.to_pieces())
    return content


@remember
def _readers_key() -> str:
    return cache.source_key(Path(__file__).parent)


def _read_file(path: Path, request: Request) -> Content:
    with path.open("rb") as file:
        return read_stream(file, Picture(str(path), path), request)


def read_stream(file: Any, itself: Picture, request: Request) -> Content:
    """`itself` is the file as a picture, should it be one."""
    stream = unpacked(file)
    start = stream.peek(START_BYTES)[:START_BYTES]
    if start.startswith(arrays.NPY_MAGIC):
        return arrays.read_npy(stream, request.dtype)
    if IMAGE.match(start):
        return Album([itself if file.seekable() else replace(itself, source=stream.read())])
    if start.startswith(arrays.IDX_MAGIC):
        return arrays.read_idx(stream, request.dtype)
    for sign, what in NOT_READ.items():
        if re.match(sign, start):
            raise Error(f"this is {what}")
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PAR1", b"MATLAB", b"\xd0\xcf\x11\xe0")):
        from nn.data import containers

        return containers.read(stream, start, itself, request)
    from nn.data import text

    return text.read(stream, request.dtype, request.header, row_as_column=request.labels)
