"""Finding each student's prediction file in folders and zip archives.

A folder or an archive is either one student's hand-in, or a class, in which each entry is a student's.
"""

import io
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from nn import limits
from nn.data import folders
from nn.errors import Error
from nn.files.guard import same_file
from nn.files.streams import naming

NAMED_FOR_PREDICTIONS = re.compile(r"pred|submission", re.IGNORECASE)
TABLE = re.compile(r"[^.]*|.*\.(csv|tsv|txt|dat|out|gz|npy|npz|xlsx|parquet|mat|7z|rar)", re.IGNORECASE)
NO_TABLE = re.compile(r"readme|licen[sc]e|makefile|requirements|(train|test)digit", re.IGNORECASE)
FOR_A_TEST_SET = re.compile(r"(test|digit)_?y", re.IGNORECASE)
SECOND = re.compile(r"y[_-]?2(?!\d)|[a-z_]2\.", re.IGNORECASE)
CODE = (".py", ".ipynb")
NOT_THE_STUDENTS = ("site-packages", "node_modules", "__pycache__")
DEEPEST_ARCHIVE = 3  # a class's download holds each student's zip, and that may hold ours
ARCHIVE_BYTES = 1 << 30  # of one inside another, which is held in memory
MOST_FILES = 1_000_000


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]  # its path, from the folder or the archive that is being looked at
    open: Callable[[], Any]
    fault: str = ""  # for an archive that cannot be opened


@dataclass(frozen=True)
class HandIn:
    """A row of the marks."""

    path: Path
    file: File | None  # None if there is nothing to mark
    note: str = ""


def found_in(path: Path, key: Path, leave_out: list[Path]) -> list[HandIn]:
    """`key` is the file of the true labels."""
    if not path.is_dir() and not _is_a_zip(path.name):
        return [HandIn(path, File((), partial(path.open, "rb")))]
    files = []
    for file in _in_folder(path, leave_out) if path.is_dir() else _unpacked(File((), partial(path.open, "rb"))):
        files.append(file)
        limits.check(len(files), MOST_FILES, f"files in {path}")
    return list(_hand_ins(path, files, key))


def _in_folder(folder: Path, leave_out: list[Path]) -> Iterator[File]:
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = filter(_is_the_students, subfolders)
        for path in (Path(place, name) for name in filter(_is_the_students, names)):
            if path.is_file() and not any(same_file(path, other) for other in leave_out):
                yield from _unpacked(File(path.relative_to(folder).parts, partial(path.open, "rb")))
        if not subfolders and not names:  # a student who handed in nothing still gets a row
            yield File((*Path(place).relative_to(folder).parts, "."), io.BytesIO)


def _is_the_students(name: str) -> bool:
    return not folders.is_hidden(name) and name not in NOT_THE_STUDENTS


def _unpacked(file: File, depth: int = 0) -> Iterator[File]:
    """The file itself or, if it is a zip archive, those inside it."""
    if (file.parts and not _is_a_zip(file.parts[-1])) or depth == DEEPEST_ARCHIVE:
        yield file
        return
    try:
        with naming(""), _archive(file, depth) as archive:
            members = {member: tuple(re.split(r"[/\\]", member)) for member in archive.namelist()}
    except Error as problem:
        yield File((*file.parts, "."), io.BytesIO, str(problem).removeprefix(": "))
        return
    for member, parts in members.items():
        if all(parts) and all(map(_is_the_students, parts)):
            yield from _unpacked(File((*file.parts, *parts), partial(_member, file, depth, member)), depth + 1)


@contextmanager
def _archive(file: File, depth: int) -> Iterator[zipfile.ZipFile]:
    """An archive inside another is first read into memory, as finding its members takes much seeking."""
    try:
        with file.open() as stream:
            content = stream.read(ARCHIVE_BYTES + 1) if depth else b""
            limits.check(len(content), ARCHIVE_BYTES, "bytes in an archive inside another")
            with zipfile.ZipFile(io.BytesIO(content) if depth else stream) as archive:
                yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as problem:
        raise Error(f"this zip archive is truncated, damaged or locked ({problem})") from None


@contextmanager
def _member(file: File, depth: int, name: str) -> Iterator[Any]:
    with _archive(file, depth) as archive, archive.open(name) as stream:
        limits.check(archive.getinfo(name).file_size, ARCHIVE_BYTES, "bytes")
        yield io.BufferedReader(stream)


def _hand_ins(path: Path, files: list[File], key: Path) -> Iterator[HandIn]:
    entries = _by_entry(files)
    while len(entries) == 1 and all(file.parts[1:] for file in files):  # as when an archive holds just one folder
        ((name, files),) = entries.items()
        path, entries = path / name, _by_entry(files)
    if not _is_a_class(entries, key):
        yield from _of_one_student(path, files, key)
        return
    for name, held in sorted(entries.items()):
        if held[0].parts:
            yield from _of_one_student(path / name, held, key)
        elif _could_be_a_table(name) and _is_for(key, name):
            yield HandIn(path / name, held[0])


def _by_entry(files: list[File]) -> dict[str, list[File]]:
    """Each file, folder and archive at the top, with the files that it is or holds."""
    entries = defaultdict(list)
    for file in files:
        entries[file.parts[0]].append(File(file.parts[1:], file.open, file.fault))
    return entries


def _is_a_class(entries: dict[str, list[File]], key: Path) -> bool:
    """A class has two or more entries that could be a student's. Code beside predictions is one student's work."""
    tables = [name for name, held in entries.items() if not held[0].parts and _could_be_a_table(name)]
    if any(name.lower().endswith(CODE) for name in entries):
        if any(map(NAMED_FOR_PREDICTIONS.search, tables)):
            return False
        tables = []  # they are the code's data
    holders = [name for name, held in entries.items() if held[0].parts and (_is_a_zip(name) or _candidates(held))]
    return len(holders) + sum(_is_for(key, name) for name in tables) > 1


def _is_a_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _could_be_a_table(name: str) -> bool:
    return bool(TABLE.fullmatch(name)) and not NO_TABLE.match(name)


def _candidates(files: list[File]) -> list[File]:
    """The tables that are named as predictions are, or else the only table."""
    tables = [file for file in files if _could_be_a_table(file.parts[-1])]
    named = [file for file in tables if NAMED_FOR_PREDICTIONS.search(file.parts[-1])]
    as_the_sheet_asks = [file for file in named if FOR_A_TEST_SET.search(file.parts[-1])]
    return as_the_sheet_asks or named or (tables if len(tables) == 1 else [])


def _of_one_student(path: Path, files: list[File], key: Path) -> Iterator[HandIn]:
    """The file is chosen by its name and place, never by its accuracy. If those leave several, each gets a row."""
    candidates = _candidates(files)
    chosen = [file for file in candidates if _is_for(key, file.parts[-1])]
    if candidates and not chosen:
        yield HandIn(path, None, f"{candidates[0].parts[-1]} is named for another test set than {key.name}")
    elif not chosen:
        faults = (file.fault for file in files if file.fault)
        yield HandIn(path, None, next(faults, "it holds no file with a name such as PredictTestY.csv.gz"))
    depth = min((len(file.parts) for file in chosen), default=0)  # a sweep's many files lie deeper
    nearest = sorted((file for file in chosen if len(file.parts) == depth), key=lambda file: file.parts)
    others = f", and not {len(chosen) - len(nearest):,} in deeper folders" if len(chosen) > len(nearest) else ""
    for file in nearest:
        yield HandIn(path, file, f"file {'/'.join(file.parts)}{others}")


def _is_for(key: Path, name: str) -> bool:
    """The course's PredictTestY2 is for its second test set, whose labels have a 2 too."""
    if not FOR_A_TEST_SET.search(name):
        return True
    return bool(SECOND.search(name)) == bool(SECOND.search(key.name))
