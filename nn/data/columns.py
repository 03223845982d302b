"""What a column's values say of it: numbers, categories or free text, and whether it could be ids or labels."""

import math
import re
from enum import Enum, auto

import numpy as np

from nn import limits
from nn.data import bulk, cells
from nn.data.table import Table, Text
from nn.errors import AmbiguousError, Error

MOST_CATEGORIES = 200  # enough for the world's countries
MOST_STRAY_WORDS = 3  # with more kinds of word among whole numbers, a column holds codes, such as ticket numbers
MOST_STEPS = 10  # of a scale such as 2, 3, 4, "5 or more"
ROWS_TO_SCREEN = 64  # a look at these rules out most columns, without reading them whole
STRAY = 0.05  # of the rows: so few fractions among whole numbers are slips of the hand
DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{2,4}")
WITH_UNIT = re.compile(r"\(?[-+]?[\d.,]+ ?[^\d\s]{1,8}")


class Kind(Enum):
    NUMBERS = auto()
    CATEGORIES = auto()
    FREE_TEXT = auto()


def kind(table: Table, column: int) -> Kind:
    if column not in table.texts or holds_numbers(table, column, MOST_STEPS):
        return Kind.NUMBERS
    text = table.texts[column]
    filled = text.counts[~gaps(text)]
    if are_ticks(text.words):
        return Kind.CATEGORIES
    words_repeat, mostly_filled = 2 * len(filled) <= filled.sum() + 1, 2 * filled.sum() >= len(table)
    return Kind.CATEGORIES if words_repeat and mostly_filled and len(filled) <= MOST_CATEGORIES else Kind.FREE_TEXT


def are_ticks(words: list[str]) -> bool:
    """Whether a column has only one mark, such as x, and empty cells."""
    marks = {word.lower() for word in words if word}
    return len(marks) == 1 and marks <= cells.TICKS


def are_dates(text: Text) -> bool:
    return all(DATE.match(word) or word in cells.GAPS for word in text.words)


def go_together(table: Table, first: int, second: int) -> bool:
    """Whether each value of one column always comes with the same value of the other."""
    one, other = table.text(first), table.text(second)
    return len(one.words) == len(other.words) == len(set(zip(one.codes.tolist(), other.codes.tolist(), strict=True)))


def holds_numbers(table: Table, column: int, most_steps: int) -> bool:
    """Whether a column of text is meant as numbers. Its words are then faults."""
    text = table.texts[column]
    values = [_either_way(word) for word in text.words]
    is_word = np.array([value is None for value in values])
    is_number = ~is_word & ~np.isnan(np.array(values, float))
    word_counts, number_counts = text.counts[is_word], text.counts[is_number]
    if not is_word.any():
        return bool(is_number.any() or gaps(text).all())
    if word_counts.sum() > number_counts.sum():
        return False
    if not all(value.is_integer() for value, wanted in zip(values, is_number, strict=True) if wanted and value):
        return True
    if len(word_counts) > MOST_STRAY_WORDS:
        return False
    as_common_as_a_number = word_counts.min() > max(1, bulk.median(number_counts) / 2)
    return not (as_common_as_a_number and len(number_counts) <= most_steps)


def _either_way(word: str) -> float | None:
    value = cells.number(word)
    return cells.number(word, ",") if value is None else value


def gaps(text: Text) -> np.ndarray:
    """Which of the words are gaps."""
    return np.array([word in cells.GAPS for word in text.words])


def numbers(table: Table, column: int) -> np.ndarray:
    """A column that must hold numbers, with NaN for its gaps."""
    if column not in table.texts:
        return table.numbers.column(column)
    text = table.texts[column]
    decimal = table.decimal or cells.decimal_mark(text.words)
    values = [cells.number(word, decimal or ".") for word in text.words]
    if None in values:
        row = text.first_row([value is None for value in values])
        raise Error(f"{table.place(row, column)}: {cells.quoted(text.words[text.codes[row]])} is not a number")
    if decimal is None and any(unclear := ["," in word for word in text.words]):
        row = text.first_row(unclear)
        raise AmbiguousError(
            f"{table.place(row, column)}: the comma in {text.words[text.codes[row]]} may mark decimals or thousands; "
            "save plain numbers"
        )
    return np.asarray(np.array(values, float)[text.codes])


def has_units(text: Text) -> bool:
    """Whether free text is really numbers with their units, such as 5 kg."""
    return bool(2 * text.counts[[bool(WITH_UNIT.fullmatch(word)) for word in text.words]].sum() > len(text.codes))


def empty(table: Table) -> set[int]:
    """The columns that hold only gaps."""
    first_row = table.numbers.take(np.arange(1))[0]
    found = {j for j in np.flatnonzero(np.isnan(first_row)).tolist() if j not in table.texts}
    found = {j for j in found if np.isnan(table.numbers.column(j)).all()}
    return found | {j for j, text in table.texts.items() if gaps(text).all()}


def all_different(table: Table) -> list[int]:
    """The columns of whole numbers or words in which every row has its own."""
    top = np.sort(table.numbers.take(np.arange(min(len(table), ROWS_TO_SCREEN))), axis=0)
    passing = (top == np.round(top)).all(0) & (top[1:] != top[:-1]).all(0)
    return [
        j
        for j in sorted({*np.flatnonzero(passing).tolist(), *table.texts})
        if (counts := class_sizes(table, j)) is not None and len(counts) == len(table)
    ]


def class_sizes(table: Table, column: int) -> np.ndarray | None:
    """How many rows each value has, leaving out the gaps. None if they are fractions, which name nothing."""
    if column in table.texts:
        text = table.texts[column]
        numbers = (cells.plain_number(word, table.decimal or ".") for word in text.words)
        if any(value is not None and math.isfinite(value) and not value.is_integer() for value in numbers):
            return None
        return np.asarray(text.counts[~gaps(text)])
    values = table.numbers.column(column)
    values = values[~np.isnan(values)]
    are_fractions = np.count_nonzero(values != np.round(values)) > STRAY * len(values)
    return None if are_fractions else np.unique(values, return_counts=True)[1]


def could_be_classes(sizes: np.ndarray | None) -> bool:
    """There are at least two, and the typical one has several rows."""
    if sizes is None or not 2 <= len(sizes) <= limits.CLASSES:
        return False
    return bool(2 * (sizes == 1).sum() <= sizes.sum() and 2 * len(sizes) <= sizes.sum() + 1)


def one_hot_run(table: Table, columns: list[int]) -> list[int]:
    """The first few of these columns, if every row has a 1 in exactly one of them and 0 in the others."""
    ones = np.zeros(len(table))
    for count, column in enumerate(columns[: limits.CLASSES], 1):
        if column in table.texts and not all(cells.number(word) in (0, 1) for word in table.texts[column].words):
            break
        values = numbers(table, column)
        ones += values
        if not np.isin(values, (0, 1)).all() or ones.max() > 1 or (count > 1 and not values.any()):
            break
        if ones.all():
            return columns[:count] if count > 1 else []
    return []
