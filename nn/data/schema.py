"""Each column's role, as settled on the training file, and how a table with those roles becomes numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from nn import limits
from nn.data import bulk, cells, columns, rows
from nn.data.rows import Rows
from nn.data.table import Table, Text
from nn.errors import Error, counted, some_of

WIDEST_WITH_FILLS = 256  # a wider table holds pixels, which have no gaps, so its medians are not worth their time
ROWS_FOR_FILLS = 2000  # enough for a median that may never be used


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    LABEL = "label"
    ID = "id"
    IGNORED = "ignored"


FEATURES = (Role.NUMBER, Role.CATEGORY)


@dataclass(frozen=True)
class Layout:
    """Where one file has the columns that matter."""

    features: list[int]  # in the training file's order
    labels: list[int] = field(default_factory=list)  # one column, or several if they are one-hot
    id: int | None = None

    @classmethod
    def of(cls, roles: list[Role]) -> "Layout":
        return cls(
            features=[j for j, role in enumerate(roles) if role in FEATURES],
            labels=[j for j, role in enumerate(roles) if role is Role.LABEL],
            id=roles.index(Role.ID) if Role.ID in roles else None,
        )

    def describe(self, table: Table) -> list[str]:
        notes = []
        if len(self.labels) == 1:
            notes.append(f"labels in column {table.title(self.labels[0])}")
        elif self.labels:
            notes.append(f"one-hot labels in columns {table.title(self.labels[0])} to {table.title(self.labels[-1])}")
        if ignored := sorted(set(range(table.width)) - {*self.features, *self.labels, self.id}):
            notes.append(f"{titles(table, ignored)} ignored")
        return notes


def titles(table: Table, chosen: list[int]) -> str:
    return ("column " if len(chosen) == 1 else "columns ") + some_of([table.title(j) for j in chosen], most=12)


@dataclass(frozen=True)
class Schema:
    roles: list[Role]  # of the training file's columns
    names: list[str] = field(default_factory=list)  # of those, if they had any
    categories: dict[int, list[str]] = field(default_factory=dict)  # by column; each word gets an input of its own
    fills: list[Any] = field(default_factory=list)  # for each feature: its median, or its commonest word
    transposed: bool | None = None  # whether a row held an image column by column, if anything said so

    @classmethod
    def fit(cls, table: Table, roles: list[Role], fill: bool) -> "Schema":
        names = table.header if table.has_names else []
        categories = {j: _categories(table, j) for j, role in enumerate(roles) if role is Role.CATEGORY}
        schema = cls(roles, names, categories)
        limits.check(schema.inputs, limits.COLUMNS, "inputs")
        if not fill and len(roles) > WIDEST_WITH_FILLS:
            return schema
        return replace(schema, fills=_fills(table, schema, len(table) if fill else ROWS_FOR_FILLS))

    @property
    def features(self) -> list[int]:
        return Layout.of(self.roles).features

    @property
    def inputs(self) -> int:
        return len(self.features) + sum(len(words) - 1 for words in self.categories.values())

    @property
    def input_names(self) -> list[str]:
        """Such as "stem" or "soil=clay". A column without a name has its number."""
        titles = {j: self.names[j] if self.names else str(j + 1) for j in self.features}
        words = {j: [f"={word}" for word in self.categories.get(j, [])] or [""] for j in titles}
        return [title + word for j, title in titles.items() for word in words[j]]

    @property
    def one_hot_inputs(self) -> np.ndarray:
        """Which of the inputs come from categories."""
        is_category = [j in self.categories for j in self.features]
        return np.repeat(is_category, [len(self.categories.get(j, [0])) for j in self.features])

    def encode(self, table: Table, layout: Layout, fill: bool, dtype: np.dtype) -> tuple[Rows, list[str]]:
        """The inputs of each sample, before scaling, and notes on what was done to get them."""
        numbers = table.numbers.select(layout.features)
        is_plain = not self.categories and table.texts.keys().isdisjoint(layout.features)
        if is_plain and max(map(abs, numbers.bounds)) <= float(np.finfo(dtype).max):  # a gap makes the bounds NaN
            return numbers, []
        encoder = _Encoder(self, table, layout, fill)
        return rows.join(rows.compact(block, dtype) for block in encoder.blocks(numbers, dtype)), encoder.notes()


def _categories(table: Table, column: int) -> list[str]:
    """Each category in its commonest spelling."""
    text, spellings = table.texts[column], dict[str, str]()
    for code in np.argsort(-text.counts, kind="stable").tolist():
        if text.words[code] not in cells.GAPS:
            spellings.setdefault(cells.folded(text.words[code]), text.words[code])
    return sorted(spellings.values())


def _fills(table: Table, schema: Schema, count: int) -> list[Any]:
    some, fills = table.numbers.take(np.arange(0, len(table), -(-len(table) // count))), list[Any]()
    for j in schema.features:
        if j in schema.categories:
            text = table.texts[j]
            fills.append(text.words[np.where(columns.gaps(text), 0, text.counts).argmax()])
        else:
            values = (columns.numbers(table, j) if j in table.texts else some[:, j]).astype(float)
            values = values[np.isfinite(values)]
            fills.append(float(bulk.median(values)) if len(values) else 0.0)
    return fills


class _Encoder:
    """Turns text into numbers, categories into one-hot inputs, and gaps into their fills or an error."""

    def __init__(self, schema: Schema, table: Table, layout: Layout, fill: bool) -> None:
        self.schema, self.table, self.layout, self.fill = schema, table, layout, fill
        self.filled, self.unknown = 0, list[str]()
        self.converted: dict[int, np.ndarray] = {}  # by feature: its numbers, or the numbers of its categories
        self.sizes: dict[int, int] = {}  # by feature: how many categories it has
        self.fills = list(schema.fills)
        for feature, (trained, column) in enumerate(zip(schema.features, layout.features, strict=True)):
            if trained in schema.categories:
                self._number_categories(feature, table.text(column), schema.categories[trained])
            elif column in table.texts:
                self.converted[feature] = columns.numbers(table, column)

    def _number_categories(self, feature: int, text: Text, known: list[str]) -> None:
        column, gaps = self.layout.features[feature], columns.gaps(text)
        if any(garbled := ["\ufffd" in word for word in text.words]):
            raise Error(f"{self.table.place(text.first_row(garbled), column)}: this is garbled; save the file as UTF-8")
        number_of = {cells.folded(word): number for number, word in enumerate(known)}
        found = np.array([number_of.get(cells.folded(word), len(known)) for word in text.words], float)
        unknown = (found == len(known)) & ~gaps
        words = [word for word, is_unknown in zip(text.words, unknown, strict=True) if is_unknown]
        if text.counts[unknown].sum() > max(1, len(text.codes) / 2):
            raise Error(
                f"column {self.table.title(column)} holds {some_of(list(map(cells.quoted, words)))}, "
                f"but in training it held {some_of(list(map(cells.quoted, known)))}"
            )
        self.unknown += words
        gaps &= not columns.are_ticks(known)
        self.converted[feature], self.sizes[feature] = np.where(gaps, np.nan, found)[text.codes], len(known)
        if self.fills:
            self.fills[feature] = number_of[cells.folded(self.fills[feature])]

    def blocks(self, numbers: Rows, dtype: np.dtype) -> Iterator[np.ndarray]:
        step = max(1, rows.BLOCK_VALUES // self.schema.inputs)
        for first in range(0, len(numbers), step):
            block = numbers.between(first, first + step).dense().astype(float)
            for feature, values in self.converted.items():
                block[:, feature] = values[first : first + step]
            self._check_size(block, first, dtype)
            self._fill_gaps(block, first)
            parts, done = [], 0
            for feature, size in self.sizes.items():  # a category that training never saw gets all zeros
                parts += [block[:, done:feature], block[:, feature, None] == np.arange(size)]
                done = feature + 1
            yield np.hstack([*parts, block[:, done:]])

    def _check_size(self, block: np.ndarray, first: int, dtype: np.dtype) -> None:
        if (too_large := np.abs(block) > float(np.finfo(dtype).max)).any():
            raise Error(f"{self._place(too_large, first)}: {block[too_large][0]:g} is too large to compute with")

    def _fill_gaps(self, block: np.ndarray, first: int) -> None:
        if not (gaps := np.isnan(block)).any():
            return
        if not (self.fill and self.fills):
            advice = "pass --missing fill" if self.fills or not self.fill else "train the model with --missing fill"
            raise Error(
                f"{self._place(gaps, first)}: the value is missing (empty, ?, NA or NaN); "
                f"{advice} to use the training set's median or commonest value"
            )
        self.filled += int(gaps.sum())
        np.copyto(block, np.array(self.fills, float), where=gaps)

    def _place(self, faults: np.ndarray, first: int) -> str:
        row, feature = np.argwhere(faults)[0].tolist()
        return self.table.place(first + row, self.layout.features[feature])

    def notes(self) -> list[str]:
        notes = []
        if self.sizes:
            categories = titles(self.table, [self.layout.features[feature] for feature in self.sizes])
            notes.append(f"{categories} one-hot encoded, which makes {self.schema.inputs:,} inputs")
        if self.filled:
            notes.append(f"{counted(self.filled, 'gap')} filled")
        if self.unknown:
            notes.append(
                f"categories that training lacks left blank ({some_of(list(map(cells.quoted, self.unknown)))})"
            )
        return notes
