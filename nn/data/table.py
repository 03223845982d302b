"""What any table is read into, before its columns have a meaning."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nn import limits
from nn.data import cells, names, rows
from nn.data.rows import DenseRows, Rows, SparseRows

Shape = tuple[int, int, int]  # height, width, channels


@dataclass(frozen=True)
class Text:
    """A column of text. Row i holds words[codes[i]], so a word is stored once however often it comes."""

    words: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, column: Iterable[str]) -> "Text":
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(cell, len(seen)) for cell in column], np.int32)
        return cls(list(seen), codes)

    @classmethod
    def of_numbers(cls, column: np.ndarray) -> "Text":
        values, codes = np.unique(column, return_inverse=True)
        return cls([cells.written(value) for value in values.tolist()], codes.astype(np.int32))

    def respelt(self, words: Iterable[str]) -> "Text":
        """With a new spelling for each word. Those that become alike are merged."""
        merged = Text.of(words)
        return Text(merged.words, merged.codes[self.codes])

    def without_first(self) -> "Text":
        used, codes = np.unique(self.codes[1:], return_inverse=True)
        return Text([self.words[code] for code in used.tolist()], codes.astype(np.int32))

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each word comes."""
        return np.bincount(self.codes, minlength=len(self.words))

    def first_row(self, wanted: Sequence[bool] | np.ndarray) -> int:
        """The first row whose word is one of those marked."""
        return int(np.asarray(wanted)[self.codes].argmax())

    def tolist(self) -> list[str]:
        return [self.words[code] for code in self.codes.tolist()]


@dataclass(frozen=True)
class Table:
    numbers: Rows  # a gap is NaN, and a column of text is all zeros
    texts: dict[int, Text] = field(default_factory=dict)  # by column
    header: list[str] = field(default_factory=list)
    first_row: list[str] = field(default_factory=list)  # as written, while it might still prove to be a header
    lines: np.ndarray | None = None  # the line of the file on which each row starts
    decimal: str | None = None  # the file's decimal mark, if it shows one
    image_shape: Shape | None = None  # if each row was stored as an image
    notes: tuple[str, ...] = ()  # what was skipped or chosen

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> int:
        return self.numbers.width

    @cached_property
    def has_names(self) -> bool:
        return bool(self.header) and not names.only_count(self.header)

    def name(self, column: int) -> str:
        return self.header[column] if self.has_names else ""

    def text(self, column: int) -> Text:
        """Any column, as text."""
        return self.texts[column] if column in self.texts else Text.of_numbers(self.numbers.column(column))

    def title(self, column: int) -> str:
        """A column, as a message calls it."""
        return f'"{self.name(column)[: cells.LONGEST_QUOTED]}"' if self.name(column) else str(column + 1)

    def place(self, row: int, column: int) -> str:
        """A cell, as a message calls it."""
        down = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{down}, column {column + 1}" + (f" ({self.title(column)})" if self.name(column) else "")

    def top(self, count: int = 1000) -> "Table":
        """The first rows."""
        texts = {column: Text(text.words, text.codes[:count]) for column, text in self.texts.items()}
        return replace(self, numbers=self.numbers.between(0, count), texts=texts)

    def in_counting_order(self) -> "Table":
        """Columns named V3, V1, V2 as V1, V2, V3. Such names give a place, and nothing more."""
        order = sorted(range(len(self.header)), key=lambda j: (len(self.header[j]), self.header[j]))
        header = [self.header[j] for j in order]
        if not self.has_names or not names.only_count(header):
            return self
        texts = {new: self.texts[old] for new, old in enumerate(order) if old in self.texts}
        return replace(self, numbers=self.numbers.select(order), texts=texts, header=header)

    def with_header(self) -> "Table":
        """The table whose first row is its header."""
        return replace(
            self,
            numbers=self.numbers.between(1, len(self)),
            texts={column: text.without_first() for column, text in self.texts.items()},
            header=self.first_row,
            first_row=[],
            lines=None if self.lines is None else self.lines[1:],
            notes=(*self.notes, "the first line taken as a header"),
        )

    def to_pieces(self) -> list[Any]:
        """The table as bytes-like pieces, for the cache: its facts as JSON, then its arrays."""
        numbers = self.numbers
        arrays = {"values": numbers.values} | {str(column): text.codes for column, text in self.texts.items()}
        if isinstance(numbers, SparseRows):
            arrays |= {"starts": numbers.starts, "columns": numbers.columns}
        if self.lines is not None:
            arrays["lines"] = self.lines
        by_size = sorted(arrays, key=lambda name: -arrays[name].itemsize)  # so that each is aligned
        facts = {name: getattr(self, name) for name in ("width", "header", "first_row", "decimal", "image_shape")}
        facts["notes"], facts["words"] = self.notes, {column: text.words for column, text in self.texts.items()}
        facts["arrays"] = [(name, arrays[name].dtype.str, arrays[name].shape) for name in by_size]
        text = json.dumps(facts)
        text += " " * (-len(text) % 8)
        return [len(text).to_bytes(8), text.encode(), *(np.ascontiguousarray(arrays[name]).data for name in by_size)]

    @classmethod
    def from_bytes(cls, content: memoryview) -> "Table":
        offset = 8 + int.from_bytes(content[:8])
        facts, arrays = json.loads(bytes(content[8:offset])), {}
        for name, dtype, shape in facts["arrays"]:
            arrays[name] = np.ndarray(shape, dtype, content, offset)
            offset += arrays[name].nbytes
        numbers: Rows = DenseRows(arrays["values"])
        if "starts" in arrays:
            numbers = SparseRows(arrays["starts"], arrays["columns"], arrays["values"], facts["width"])
        return cls(
            numbers,
            texts={int(column): Text(words, arrays[column]) for column, words in facts["words"].items()},
            header=facts["header"],
            first_row=facts["first_row"],
            lines=arrays.get("lines"),
            decimal=facts["decimal"],
            image_shape=facts["image_shape"] and tuple(facts["image_shape"]),
            notes=tuple(facts["notes"]),
        )


def of_columns(columns: Sequence[np.ndarray | Text], dtype: np.dtype) -> Table:
    limits.check(len(columns), limits.COLUMNS, "columns")
    texts = {j: column for j, column in enumerate(columns) if isinstance(column, Text)}
    count = len(columns[0].codes if isinstance(columns[0], Text) else columns[0])
    blank = np.zeros(count, np.uint8)
    numbers = np.stack([blank if isinstance(column, Text) else column for column in columns], axis=1)
    return Table(rows.compact(numbers, dtype), texts)


def join(pieces: Iterable[Table]) -> Table:
    """Pieces of a table, one under another. A column that has text in any piece is text in all."""
    outlines: list[tuple[int, dict[int, Text], np.ndarray | None]] = []

    def numbers_of_each() -> Iterator[Rows]:
        characters = 0
        for piece in pieces:
            outlines.append((len(piece), piece.texts, piece.lines))
            characters += sum(int(text.counts @ list(map(len, text.words))) for text in piece.texts.values())
            limits.check(characters, limits.TEXT_CHARACTERS, "characters of text")
            yield piece.numbers

    numbers, texts = rows.join(numbers_of_each()), {}
    for column in sorted({column for _, some, _ in outlines for column in some}):
        words, codes, first = list[str](), [], 0
        for count, some, _ in outlines:
            part = some.get(column) or Text.of_numbers(numbers.between(first, first + count).column(column))
            codes.append(part.codes + len(words))
            words += part.words
            first += count
        texts[column] = Text(words, np.concatenate(codes)).respelt(map(cells.tidy, words))
    lines = [lines for _, _, lines in outlines if lines is not None]
    return Table(numbers, texts, lines=np.concatenate(lines) if lines else None)
