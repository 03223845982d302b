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
TABLE = re.compile(r"[^.]*|.*\.(csv|tsv|txt|dat|out|gz|npy|npz|xlsx|parquet|mat)", re.IGNORECASE)
NO_TABLE = re.compile(r"readme|licen[sc]e|makefile|requirements", re.IGNORECASE)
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
    if not path.is_dir() and path.suffix.lower() != ".zip":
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
    if (file.parts and not file.parts[-1].lower().endswith(".zip")) or depth == DEEPEST_ARCHIVE:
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
    if not _is_a_class(entries):
        yield from _of_one_student(path, files, key)
        return
    for name, held in sorted(entries.items()):
        if held[0].parts:
            yield from _of_one_student(path / name, held, key)
        elif _could_be_a_table(name):
            yield HandIn(path / name, held[0])


def _by_entry(files: list[File]) -> dict[str, list[File]]:
    """Each file, folder and archive at the top, with the files that it is or holds."""
    entries = defaultdict(list)
    for file in files:
        entries[file.parts[0]].append(File(file.parts[1:], file.open, file.fault))
    return entries


def _is_a_class(entries: dict[str, list[File]]) -> bool:
    """One student's work has its code or its predictions at the top, or else has predictions in only one place."""
    loose = [name for name, held in entries.items() if not held[0].parts]
    archives = [name for name in entries if name.lower().endswith(".zip")]
    with_predictions = [name for name, held in entries.items() if any(_is_named_so(file.parts) for file in held)]
    if len(set(archives) & set(with_predictions)) > 1:
        return True
    if any(name.lower().endswith((".py", ".ipynb")) or name.lower().startswith("pred") for name in loose):
        return False
    if len(loose) == len(entries):
        return sum(map(_could_be_a_table, loose)) > 1
    return len(with_predictions) + len(set(archives) - set(with_predictions)) > 1


def _could_be_a_table(name: str) -> bool:
    return bool(TABLE.fullmatch(name)) and not NO_TABLE.match(name)


def _is_named_so(parts: tuple[str, ...]) -> bool:
    return bool(parts) and _could_be_a_table(parts[-1]) and bool(NAMED_FOR_PREDICTIONS.search(parts[-1]))


def _of_one_student(path: Path, files: list[File], key: Path) -> Iterator[HandIn]:
    """The file is chosen by its name and place, never by its accuracy. If those leave several, each gets a row."""
    tables = [file for file in files if _could_be_a_table(file.parts[-1])]
    chosen = [file for file in tables if _is_named_so(file.parts)] or (tables if len(tables) == 1 else [])
    chosen = [file for file in chosen if _test_number(file.parts[-1]) == _test_number(key.name)] or chosen
    if not chosen:
        faults = (file.fault for file in files if file.fault)
        yield HandIn(path, None, next(faults, "it holds no file with a name such as PredictTestY.csv.gz"))
    nearest = min((len(file.parts) for file in chosen), default=0)  # a sweep's many files lie deeper
    for file in sorted((file for file in chosen if len(file.parts) == nearest), key=lambda file: file.parts):
        yield HandIn(path, file, f"file {'/'.join(file.parts)}")


def _test_number(name: str) -> str:
    """PredictTestY2 is for the second test set, whose labels are TestDigitY2."""
    found = re.search(r"(?<=[XY])[2-9](?=\.|$)", name, re.IGNORECASE)
    return found[0] if found else ""
