"""What any input file is read into, before its columns have a meaning."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nn.rows import Rows

INDEX_NAME = re.compile(r"|unnamed: \d+(\.\d+)?|id|image_?id|index|row_?id|file_?(name)?|image", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    rows: Rows  # a column of text counts as zeros here
    header: list[str] = field(default_factory=list)
    texts: dict[int, list[str]] = field(default_factory=dict)  # by column
    text_faults: dict[int, str] = field(default_factory=dict)  # what to say if such a column should hold numbers
    image_shape: tuple[int, int, int] | None = None

    def column(self, index: int) -> np.ndarray:
        return np.array(self.texts[index]) if index in self.texts else self.rows.column(index)

    def to_pieces(self) -> list[Any]:
        """The table as bytes-like pieces, for the cache."""
        rows = self.rows
        sizes = rows.width, len(rows.starts), len(rows.values), rows.values.dtype.str
        facts = json.dumps([sizes, self.header, [*self.texts.items()], [*self.text_faults.items()], self.image_shape])
        facts += " " * (-len(facts) % 8)  # keeps the arrays aligned
        return [len(facts).to_bytes(8), facts.encode(), rows.starts.data, rows.values.data, rows.columns.data]

    @classmethod
    def from_bytes(cls, content: memoryview) -> "Table":
        offset = 8 + int.from_bytes(content[:8])
        (width, bounds, stored, dtype), header, texts, faults, shape = json.loads(bytes(content[8:offset]))
        starts = np.frombuffer(content, np.int64, bounds, offset)
        values = np.frombuffer(content, dtype, stored, offset + starts.nbytes)
        columns = np.frombuffer(content, np.uint16, stored, offset + starts.nbytes + values.nbytes)
        return cls(Rows(starts, columns, values, width), header, dict(texts), dict(faults), shape and tuple(shape))


def index_columns(table: Table) -> list[int]:
    """The columns that only number or name the rows."""
    last = table.rows.width - 1
    named = [j for j in sorted({0, 1, last}) if last and table.header and INDEX_NAME.fullmatch(table.header[j])]
    unnamed = last and not named and len(table.rows) > (20 if table.header else 50) and 0 not in table.texts
    return [0] if unnamed and counts_up(table.column(0)) else named


def counts_up(column: np.ndarray) -> bool:
    return bool(column[0] in (0, 1) and (np.diff(column) == 1).all())
