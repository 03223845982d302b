"""Files that hold several things: zip archives, NumPy's .npz, MATLAB's .mat, workbooks and Parquet."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from nn import limits
from nn.data import arrays, cells, folders, formats, frames, ids, names, text
from nn.data.formats import Content, Pair, Picture, Request
from nn.data.table import Table
from nn.errors import Error, some_of

SAMPLE_WORDS, LABEL_WORDS = "x|images?|imgs?|data|features|fea|inputs?", "y|t|labels?|targets?|gnd"
PROSE = re.compile(r"(readme|licen[sc]e|index$|.*\.(md|names|pdf|html?)$)", re.IGNORECASE)
Shapes = dict[str, tuple[int, ...]]


def read(stream: Any, start: bytes, itself: Picture, request: Request) -> Content:
    """These formats are read from their ends, so one that was gzipped or piped is held in memory."""
    source: Any = itself.source
    if not (isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable()):
        source = io.BytesIO(stream.read(limits.STORED_BYTES + 1))
        limits.check(len(source.getbuffer()), limits.STORED_BYTES, "bytes")
    if start.startswith(b"PAR1"):
        from nn.data import parquet

        with _damage("Parquet file"):
            return parquet.read(source, itself.name, request)
    if start.startswith(b"MATLAB"):
        return _matlab(source, request)
    if not start.startswith(b"PK"):
        return _workbook(source, request)
    with _damage("zip archive"):
        return _zip(source, itself.name, request)


@contextmanager
def _damage(what: str, *more: type[Exception]) -> Iterator[None]:
    """Each library has its own errors for a damaged file."""
    damage: tuple[Any, ...] = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, TypeError, OSError, *more)
    try:
        yield
    except Error:
        raise
    except damage as problem:
        raise Error(f"this {what} is truncated, damaged or locked ({problem})") from None


def _zip(source: Any, name: str, request: Request) -> Content:
    archive = zipfile.ZipFile(source)  # it stays open while its pictures are wanted
    unpacked_bytes = sum(member.file_size for member in archive.infolist())
    limits.check(unpacked_bytes, limits.UNPACKED_BYTES, "bytes, unpacked,")
    members = [
        each for each in archive.namelist() if each[-1] != "/" and not any(map(folders.is_hidden, each.split("/")))
    ]
    if "[Content_Types].xml" in members or "mimetype" in members:
        limits.check(unpacked_bytes, limits.SHEET_BYTES, "bytes in a workbook")
        return _workbook(source, request)
    if any(each.endswith("data.pkl") for each in members):
        raise Error("this is a PyTorch pickle, which could run code and is never loaded; save the arrays with np.savez")
    if members and all(each.endswith(".npy") for each in members):
        return _npz(archive, members, request)
    if 2 * sum(map(ids.is_image_name, members)) > len(members):
        return folders.zipped_album(archive, members, name, request.part)
    tables = [each for each in members if not PROSE.match(PurePosixPath(each).name) and not ids.is_image_name(each)]
    member = _of_part(tables, request.part)
    if member is None:
        raise Error(f"this archive holds {some_of(tables) or 'no table'}; unpack it, and name the file to read")
    with io.BufferedReader(archive.open(member)) as file:  # type: ignore[type-var]
        if file.peek(2).startswith(b"PK") and not member.endswith((".xlsx", ".npz")):
            raise Error("this archive holds another; unpack it")
        return _noted(formats.read_stream(file, Picture(f"{name}/{member}", b""), request), f"file {member}")


def _of_part(choices: list[str], part: str) -> str | None:
    """The only one, or the only one that is named for the training or the test set."""
    if len(choices) == 1:
        return choices[0]
    for word in folders.PARTS[part]:
        if named := [name for name in choices if word in names.words(PurePosixPath(name).name)]:
            return named[0] if len(named) == 1 else None
    return None


def _main_sheet(sheets: dict[str, Any], part: str) -> str:
    """The one that is named for this set, or else the largest, as the others then hold notes."""
    filled = [name for name, sheet in sheets.items() if sheet.height] or list(sheets)
    if named := _of_part(filled, part):
        return named
    for_the_other = _of_part(filled, "test" if part == "train" else "train")
    others = [name for name in filled if name != for_the_other]
    largest = max(others, key=lambda name: sheets[name].height * sheets[name].width)
    alike = [name for name in others if sheets[name].to_python(nrows=1) == sheets[largest].to_python(nrows=1)]
    if len(alike) > 1:
        raise Error(f"the sheets {some_of(alike)} have the same columns; join them, or name them train and test")
    return largest


def _noted(content: Any, note: str) -> Any:
    return content if isinstance(content, Pair) else replace(content, notes=(note, *content.notes))


def _workbook(source: Any, request: Request) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    with _damage("workbook", CalamineError), source.open("rb") if isinstance(source, Path) else source as file:
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
        name = _main_sheet(sheets, request.part)
        limits.check(math.prod(side + 1 for side in sheets[name].end or ()), limits.SHEET_CELLS, "cells in a sheet")
        values = sheets[name].to_python(skip_empty_area=False)
    rows = [[cells.written(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in values]
    return _noted(text.read_sheet(rows, request.dtype, request.header), f"sheet {cells.quoted(name)}")


def _npz(archive: zipfile.ZipFile, members: list[str], request: Request) -> Content:
    def load(name: str, dtype: np.dtype) -> Table:
        with archive.open(f"{name}.npy") as stream:
            return arrays.read_npy(stream, dtype)

    shapes = {}
    for member in members:
        with archive.open(member) as stream:
            shapes[member.removesuffix(".npy")] = arrays.read_npy_header(stream)[0]
    return _arrays(*_choose_arrays(shapes, request), load, request)


def _matlab(source: Any, request: Request) -> Content:
    from scipy.io import loadmat, matlab, whosmat

    def load(name: str, dtype: np.dtype) -> Table:
        limits.check(math.prod(shapes[name]), limits.STORED_BYTES // 8, "values in an array")
        array = loadmat(source, variable_names=[name])[name]
        array = array.toarray() if hasattr(array, "toarray") else array
        if array.dtype == object:  # a cell array of names
            return frames.as_table(["".join(map(str, np.ravel(cell))) for cell in array.ravel()], dtype)
        if len(array) != count and array.shape[-1] == count:  # MATLAB's users often put the samples last
            array = np.moveaxis(array, -1, 0)
        return arrays.as_table(array, dtype)

    with _damage("MATLAB file", matlab.MatReadError, IndexError):
        shapes = {name: shape for name, shape, kind in whosmat(source) if kind != "struct"}
        x, y = _choose_arrays(shapes, request)
        count = max(shapes[y]) if y else None
        return _arrays(x, y, load, request)


def _arrays(x: str, y: str | None, load: Callable[[str, np.dtype], Table], request: Request) -> Content:
    if request.labels:
        return _noted(load(y or x, request.dtype), f"array {y or x}")
    if y is None:
        return _noted(load(x, request.dtype), f"array {x}")
    return Pair(_noted(load(x, request.dtype), f"arrays {x} and {y}"), load(y, np.dtype(np.float64)))


def _choose_arrays(shapes: Shapes, request: Request) -> tuple[str, str | None]:
    """The names of the samples and of their labels, in the training set or the test set."""
    if len(shapes) == 1:
        return next(iter(shapes)), None
    spelt = {name: re.sub(r"[\W_]", "", name.lower()) for name in shapes}

    def named(words: str, part: str) -> str | None:
        return next((name for name in shapes if re.fullmatch(f"({words}){part}|{part}({words})", spelt[name])), None)

    for part in folders.PARTS[request.part]:
        x, y = named(SAMPLE_WORDS, part), named(LABEL_WORDS, part)
        if x or (y and request.labels):
            return x or "", y
    # The rest goes by shape: np.savez(file, a, b, c, d) gives no names, and scikit-learn orders the four otherwise.
    lists = [name for name, shape in shapes.items() if math.prod(shape) == max(shape, default=0) > 1]
    tables = [name for name, shape in shapes.items() if name not in lists and len(shape) > 1 and min(shape) > 0]
    x, y = named(SAMPLE_WORDS, ""), named(LABEL_WORDS, "")
    others = [name for name in tables if name not in (x, y) and math.prod(shapes[name]) > 1]
    if x and (request.part == "train" or not others):
        one_for_each_sample = [name for name in lists if name != x and max(shapes[name]) == shapes[x][0]]
        if y is None and one_for_each_sample and not request.labels:
            raise Error(f"its array {one_for_each_sample[0]} may hold the labels; name it y, or remove it")
        return x, y
    if all(re.fullmatch(r"arr_\d", name) for name in shapes):
        if len(shapes) == 2 and len(tables) != 0 and shapes["arr_0"][0] == shapes["arr_1"][0]:
            return tables[0], next(name for name in shapes if name != tables[0])
        if len(tables) == len(lists) == 2:
            return tables[request.part == "test"], lists[request.part == "test"]
    wanted = f"x_{request.part} and y_{request.part}"
    raise Error(f"it is not clear which of its arrays ({some_of(list(shapes))}) to read; name them {wanted}")
