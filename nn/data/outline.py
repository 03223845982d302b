"""Where a table starts among the lines of a file or the rows of a sheet, and what each line is.

A file is a preamble, at most one header, and samples, with blank lines and comments anywhere. A line that has the
table's width and kinds of value is a sample, and is never dropped.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from nn import limits
from nn.data import cells, names
from nn.data.dialect import COMMENT_MARKS, Record, commonest_width
from nn.errors import Error

CODE = re.compile(r"0\d+|\d{16,}")  # as a number it would lose its leading zeros or its last digits
MEASUREMENT = re.compile(r"[-+]?\d[\d.,]* ?[^\W\d]+")
FEWEST_WORDS_OF_PROSE = 3
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,}")


@dataclass(frozen=True)
class Outline:
    width: int
    number_columns: frozenset[int]
    text_columns: frozenset[int]  # a column that has shown only gaps is in neither
    decimal: str | None
    values: frozenset[tuple[int, str]]  # the words that come again, each with its column: no name or unit does
    header: tuple[str, ...] = ()

    @classmethod
    def of(cls, sample: list[list[str]]) -> "Outline":
        """What the typical row is like."""
        width = commonest_width(sample)
        limits.check(width, limits.COLUMNS, "columns")
        typical = [row for row in sample if len(row) == width]
        columns = [[cell for cell in column if cell not in cells.GAPS] for column in zip(*typical, strict=True)]
        numbers = {j for j, column in enumerate(columns) if _are_numbers(column)}
        texts = {j for j, column in enumerate(columns) if column and (j not in numbers or _are_codes(column))}
        decimal = cells.decimal_mark(row[j] for row in typical for j in numbers)
        seen = Counter((j, cell) for row in set(map(tuple, typical)) for j, cell in enumerate(row))
        values = {(j, cell) for (j, cell), count in seen.items() if count > 1 and cells.is_word(cell)}
        return cls(width, frozenset(numbers), frozenset(texts), decimal, frozenset(values))

    @property
    def used_columns(self) -> int:
        return len(self.number_columns | self.text_columns)

    def words_over_numbers(self, row: list[str]) -> list[int]:
        over_numbers = [(j, cell.strip()) for j, cell in enumerate(row) if j in self.number_columns]
        return [j for j, cell in over_numbers if cells.is_word(cell) and (j, cell) not in self.values]

    def has_a_value(self, row: list[str]) -> bool:
        """Whether it has a word that other rows have too, or a measurement with its unit, such as 8.4cm."""
        measurements = [row[j] for j in self.words_over_numbers(row) if MEASUREMENT.fullmatch(row[j])]
        return bool(measurements) or not self.values.isdisjoint(enumerate(row))

    def numbers_in(self, row: list[str]) -> list[str]:
        return [cell for j, cell in enumerate(row) if j in self.number_columns and cells.is_number(cell.strip())]

    def fitted(self, row: list[str]) -> list[str] | None:
        """The row at the table's width, if it differs only by trailing separators, or by a remark more or less."""
        if len(row) == self.width - 1 and self.width - 1 not in self.number_columns:
            return [*row, ""]
        if len(row) < self.width:
            return None
        last, beyond = self.width - 1, [cell for cell in map(str.strip, row[self.width :]) if cell]
        ends_as_others_do = self.numbers_in([""] * last + [row[last]]) or (last, row[last].strip()) in self.values
        has_a_remark = last > 0 and ends_as_others_do and all(map(cells.is_word, beyond))
        return row[: self.width] if not beyond or has_a_remark else None

    def is_aside(self, row: list[str]) -> bool:
        """Whether a line among the samples is the header again, or prose such as "Source: a survey"."""
        if self.header and row[-1].strip() == self.header[-1] and tuple(map(cells.tidy, row)) == self.header:
            return True
        is_prose = len(row[0].split()) >= FEWEST_WORDS_OF_PROSE and cells.is_word(row[0].split()[0])
        return is_prose and not self.numbers_in(row) and (len(row) < self.width - 1 or 0 in self.number_columns)

    def is_comment(self, row: list[str]) -> bool:
        """A row may start with an id such as #12, or a colour such as #ff0000."""
        first = row[0].lstrip()
        if not first.startswith(COMMENT_MARKS) or SPREADSHEET_ERROR.fullmatch(first):
            return False
        if len(first) == 1 and len(row) == self.width > 1:  # the mark may be a label, as on a keypad
            return not self.is_sample(["", *row[1:]])
        return first.startswith(("# ", "```")) or 0 in self.number_columns or not self.is_sample(row)

    def is_sample(self, row: list[str]) -> bool:
        fitted = self.fitted(row)
        if fitted is None or self.words_over_numbers(fitted):
            return False
        if self.numbers_in(fitted) or any((j, fitted[j]) in self.values for j in self.number_columns):
            return True
        return not self.number_columns and not self.is_lone_cell(fitted)

    def is_lone_cell(self, row: list[str]) -> bool:
        return self.used_columns > 1 and not "".join(row[1:]).strip()

    def is_title(self, row: list[str]) -> bool:
        """Whether a line above the table is prose, not a damaged sample."""
        if len(row) == self.width and not self.is_lone_cell(row) and self.has_a_value(row):
            return False
        words = sum(cells.is_word(cell) for cell in row)
        if self.is_lone_cell(row) or not self.numbers_in(row):
            return words > 0 and (self.is_lone_cell(row) or len(row) != self.width)
        filled = sum(map(bool, row))
        return bool(self.words_over_numbers(row)) and (filled < self.width - 1 or 2 * words > filled)


def _are_numbers(column: list[str]) -> bool:
    """Most cells are, or all in the lower half: a short table may have as many lines above it as rows."""
    is_number = {cell: cells.is_number(cell) for cell in set(column)}
    is_word = {cell: not is_number[cell] and cells.is_word(cell) for cell in is_number}
    numbers, words = (sum(map(kind.__getitem__, column)) for kind in (is_number, is_word))
    return numbers > 0 and (numbers >= words or all(is_number[cell] for cell in column[len(column) // 2 :]))


def _are_codes(column: list[str]) -> bool:
    return len(set(column)) == len(column) and any(map(CODE.fullmatch, column))


@dataclass(frozen=True)
class Start:
    outline: Outline
    header: list[str]
    line: int  # of the first sample
    first_row: list[str]  # that sample, if it might still prove to be a header
    skipped: int  # lines above it that are neither blank nor the header


def find_start(records: Iterable[Record], outline: Outline, header: bool | None) -> Start:
    """`header` is what the user said, if anything."""
    top = _down_to_a_sample(records, outline)
    at = None if header is False else _header_among([row for _, row in top], outline, forced=bool(header))
    titles = [] if at is None else _as_header(top[at][1], outline)
    if at is not None and len(titles) == outline.width + 1:  # most rows leave off the last cell
        outline = replace(outline, width=len(titles))
    for count, (line, row) in enumerate(top):
        if outline.is_comment(row) or (at is not None and count <= at):
            continue
        if at is not None and _is_units(row, outline):
            continue
        if at is None and not outline.is_sample(row) and outline.is_title(row):
            continue
        if at is None and header is None and outline.fitted(row) and (words := outline.words_over_numbers(row)):
            raise Error(
                f"line {line}, column {words[0] + 1}: {cells.quoted(row[words[0]])} is not a number; "
                "if this line names the columns, pass --header"
            )
        if at is None and header:
            return Start(outline, outline.fitted(row) or row, line + 1, [], count)
        undecided = outline.fitted(row) if at is None and header is None else None
        return Start(replace(outline, header=tuple(titles)), titles, line, undecided or [], count - (at is not None))
    raise Error("there is a header but no data")


def _down_to_a_sample(records: Iterable[Record], outline: Outline) -> list[Record]:
    top = []
    for line, row in records:
        top.append((line, [cells.tidy(cell) for cell in row]))
        if outline.is_sample(row) and not outline.is_comment(row):
            break
        limits.check(len(top), limits.PREAMBLE_LINES, "lines above the table")
    return top


def _header_among(rows: list[list[str]], outline: Outline, forced: bool) -> int | None:
    """Of the lines above the samples, the one that names the most columns. Units and group names repeat or lack."""
    merits = {}
    for count, row in enumerate(rows):
        titles = _as_header(row, outline)
        is_last_comment = count + 2 == len(rows)  # where np.savetxt puts its header
        if not titles or (outline.is_comment(row) and not is_last_comment and row[0] != "#"):
            continue
        if (forced and outline.words_over_numbers(titles)) or _names_columns(titles, outline):
            named = {title for title in titles if title}
            merits[count] = (
                not outline.is_comment(row),
                not outline.has_a_value(row),
                len(named),
                any(map(names.is_known, named)),
            )
    return max(merits, key=merits.__getitem__, default=None)


def _as_header(row: list[str], outline: Outline) -> list[str]:
    """A name for each column, if the line has as many as a header may."""
    if row[0].startswith("#") and (row[0] != "#" or len(row) > outline.width):
        row = [row[0].lstrip("# "), *row[1:]] if row[0] != "#" else row[1:]
        return row if len(row) == outline.width and not any(" " in name for name in row) else []
    if len(row) == outline.width + 1 and row[-1] and outline.width > 1:
        return row if names.is_remark(row[-1]) else []
    last_is_blank = outline.width - 1 not in outline.number_columns | outline.text_columns
    if len(row) == outline.width - 1 and len(row) > 1 and not last_is_blank:
        return ["", *row]  # R leaves out the corner above the rows' names
    return outline.fitted(row) or []


def _names_columns(row: list[str], outline: Outline) -> bool:
    words, numbers = outline.words_over_numbers(row), outline.numbers_in(row)
    if not words or 2 * sum(map(bool, row)) <= outline.used_columns - (not row[0]):
        return False
    if len(words) > len(numbers) or any(names.is_known(row[j]) for j in words):
        return True
    return len(numbers) > 1 and are_consecutive(numbers)  # such as years


def _is_units(row: list[str], outline: Outline) -> bool:
    only_dashes = not "".join(row).strip("-")
    has_only_words = bool(outline.words_over_numbers(row)) and not outline.numbers_in(row)
    return only_dashes or (has_only_words and not outline.has_a_value(row))


def are_consecutive(row: list[str]) -> bool:
    return all(cell.isdecimal() for cell in row) and all(int(b) == int(a) + 1 for a, b in pairwise(row))
