"""Ids and file names, and pairing the rows of two files by them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from nn.data import cells, names
from nn.data.table import Table
from nn.errors import Error

IMAGE_ENDING = re.compile(r"\.(png|jpe?g|jfif|jpe|bmp|gif|tiff?|webp|hei[cf]|avif|p[bgpn]m)$", re.IGNORECASE)
DEEPEST_PATH = 4  # folders and file name: enough to tell any two images of a data set apart


@dataclass(frozen=True)
class Ids:
    values: list[str]
    name: str = ""  # of their column
    is_index: bool = False  # pandas's or R's column under an empty name, which nobody chose to write
    index: list[str] = field(default_factory=list)  # that column, if the file has one

    @classmethod
    def of(cls, table: Table, column: int) -> "Ids":
        text = table.text(column)
        if any(garbled := ["\ufffd" in word for word in text.words]):
            raise Error(f"{table.place(text.first_row(garbled), column)}: this id is garbled; save the file as UTF-8")
        has_index = bool(table.header) and names.is_blank(table.header[0])
        is_index = bool(table.header) and names.is_blank(table.header[column])
        return cls(text.tolist(), table.name(column), is_index, table.text(0).tolist() if has_index else [])

    @property
    def is_kaggles(self) -> bool:
        """Kaggle's ImageId is by definition the number of a row of the test file."""
        return names.plain(self.name) in ("image id", "imageid") and _count(sorted(self.values, key=natural_order))

    @property
    def are_row_numbers(self) -> bool:
        return (self.is_index or not self.name or self.is_kaggles) and _count(self.values)


def _count(values: list[str]) -> bool:
    return values[0] in ("0", "1") and all(value == str(n) for n, value in enumerate(values, int(values[0])))


def is_image_name(name: str) -> bool:
    return bool(IMAGE_ENDING.search(name))


def natural_order(name: str) -> str:
    """The order in which people number things: 2.png before 10.png."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def order(own: Ids | None, wanted: Ids | None, other: str, of_samples: bool) -> np.ndarray | None:
    """Which of a file's rows goes with each row of the `other` file, or None if they go by position."""
    if own and wanted:
        if not _merely_count(own, wanted) and (found := _matched(own.values, wanted.values)) is not None:
            return found
        are_of_one_kind = own.is_index == wanted.is_index
        if are_of_one_kind and not (own.are_row_numbers or wanted.are_row_numbers):
            raise Error(f"its ids are not those of {other}: {_difference(own.values, wanted.values)}")
        if own.index and own.index == wanted.index:
            return None
    return _with_ids_on_one_side(own, wanted, other, of_samples)


def _merely_count(own: Ids, wanted: Ids) -> bool:
    """Row numbers that happen to be the other file's ids say nothing of which row is which."""
    if own.is_index and wanted.are_row_numbers:
        return True
    return own.are_row_numbers and (own.is_index or not own.name)


def _with_ids_on_one_side(own: Ids | None, wanted: Ids | None, other: str, of_samples: bool) -> np.ndarray | None:
    """Position is safe if sorting by the ids would change nothing."""
    if wanted and not _in_order(wanted.values) and not (of_samples and wanted.is_index):
        advice = "add them, or pass --ignore-column to go by position" if of_samples and wanted.name else "add them"
        raise Error(f"it lacks the ids or file names of {other}, whose rows are in no clear order; {advice}")
    if own and own.is_kaggles:
        return np.argsort([int(value) for value in own.values])
    if own and not _in_order(own.values):
        raise Error(f"its ids are in no clear order, and {other} does not have them; give both files the same ids")
    return None


def _in_order(values: list[str]) -> bool:
    """1, 10, 2 is not: a sort that took numbers for text has moved the rows."""
    if not all(a < b for a, b in pairwise(map(natural_order, values))):
        return False
    # Programs list img2.png and img10.png in either order, but a file that is named by a number alone has that row.
    is_in_both_orders = all(a < b for a, b in pairwise(values))
    return not is_image_name(values[0]) or is_in_both_orders or _count([_tail(value, 1) for value in values])


def _matched(own: list[str], wanted: list[str]) -> np.ndarray | None:
    if own == wanted:
        return np.arange(len(own))
    for spelling in _spellings() if len(own) == len(wanted) else ():
        row_of, keys = {spelling(value): row for row, value in enumerate(own)}, list(map(spelling, wanted))
        if len(row_of) == len(own) and row_of.keys() == set(keys):
            return np.array([row_of[key] for key in keys])
    return None


def _spellings() -> Iterator[Callable[[str], str]]:
    """Exactly, then by the file's name alone, then with more and more of its folders."""
    yield str
    for depth in range(1, DEEPEST_PATH + 1):
        yield lambda value, depth=depth: _tail(value, depth)  # type: ignore[misc]


def _tail(value: str, depth: int) -> str:
    """The last parts of a path, without an image's ending, a number's zeros, or the apostrophe of a guarded cell."""
    tail = "/".join(re.split(r"[/\\]", IMAGE_ENDING.sub("", cells.tidy(value).removeprefix("'")))[-depth:])
    number = re.fullmatch(r"0*(\d+)(\.0*)?", tail)
    return number[1] if number else tail


def _difference(own: list[str], wanted: list[str]) -> str:
    ours, theirs = ({_tail(value, 1): value for value in each} for each in (own, wanted))
    if lacking := [value for key, value in theirs.items() if key not in ours]:
        return f"it lacks {cells.quoted(lacking[0])}" + (f" and {len(lacking) - 1:,} more" if lacking[1:] else "")
    if extra := [value for key, value in ours.items() if key not in theirs]:
        return f"{cells.quoted(extra[0])} is only here"
    return "some come twice, or are in other folders"
