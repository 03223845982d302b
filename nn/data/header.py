"""Whether a first row that could be a sample is a header all the same.

A header of words above columns of numbers is plain to see, and `outline` has found it. What is left are headers that
number the columns, as pandas's do, and headers above columns of text.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from nn.data import cells, columns, names
from nn.data.outline import are_consecutive
from nn.data.table import Table
from nn.errors import AmbiguousError, Error

LONG_COUNT = 6  # with ten values to choose from, one sample in a million starts 0, 1, 2, 3, 4, 5
ROWS_FOR_A_RANGE = 10  # fewer say little of what a column can hold
Reading = TypeVar("Reading")
Result = TypeVar("Result")


def readings(table: Table) -> list[Table]:
    """The table in each way that fits it: with its first row as a sample, as the header, or both."""
    if len(table) == 1 and any(map(names.is_known, table.first_row)):
        raise Error("there is a header but no data")
    if not table.first_row or len(table) == 1:
        return [table]
    verdict = _is_header(table)
    as_sample = replace(table, first_row=[])
    if verdict is None:
        return [as_sample, table.with_header()]
    return [table.with_header() if verdict else as_sample]


def the_one_that_fits(tables: list[Table], interpret: Callable[[Table], Result]) -> Result:
    """Interpret each reading of a table. One that fails, say on the count of labels, is not the right one."""
    results, undecided = those_that_fit(tables, interpret)
    if len(results) + undecided > 1:
        raise in_doubt(tables[-1].header)
    return results[0]


def those_that_fit(readings: list[Reading], interpret: Callable[[Reading], Result]) -> tuple[list[Result], int]:
    """The results of the readings that do not fail, and how many others only left a question open."""
    results, failures = [], list[Error]()
    for reading in readings:
        try:
            results.append(interpret(reading))
        except Error as failure:
            failures.append(failure)
    undecided = [failure for failure in failures if isinstance(failure, AmbiguousError)]
    if not results:
        raise (undecided or failures)[0]
    return results, len(undecided)


def in_doubt(first_row: list[str]) -> AmbiguousError:
    return AmbiguousError(
        f"the first line, {cells.quoted(', '.join(first_row))}, may name the columns (pass --header) "
        "or be a sample (pass --no-header)"
    )


def _is_header(table: Table) -> bool | None:
    row = table.first_row
    numbers = {j: cell for j, cell in enumerate(row) if cells.is_number(cell)}
    words = {j: text for j, text in table.texts.items() if j not in numbers and row[j] not in cells.GAPS}
    repeated = [j for j, text in words.items() if text.counts[text.codes[0]] > 1]
    known = [j for j in words if names.is_known(row[j]) and j not in repeated]
    if repeated and not known:
        return False  # a name would not come again among the values
    # In a column whose words come again, one that does not is a name, or a class of one sample.
    unlike = [j for j, text in words.items() if j not in repeated and columns.could_be_classes(text.counts)]
    if numbers and not are_consecutive(list(numbers.values())):
        return None if known else False
    if known:
        return None if table.width == 1 and len(words[0].words) == 2 else True  # else one class would be left
    if numbers:
        return _is_count_a_header(table, numbers, bool(unlike))
    if len(unlike) > 1 or (not row[0] and len(row) > 1 and _all_differ(table, 0)):
        return True
    return None if unlike else False


def _is_count_a_header(table: Table, numbers: dict[int, str], beside_a_name: bool) -> bool | None:
    first = int(next(iter(numbers.values())))
    if first == 0 and not table.first_row[0] and _all_differ(table, 0):
        return True  # the empty corner above pandas's index
    below = table.numbers.take(np.arange(1, 2))[0, list(numbers)].astype(float)
    if len(numbers) > 1 and (np.diff(below) == 1).all() and below[0] > first:
        return False  # the next row counts too
    if len(numbers) >= LONG_COUNT:
        return True
    if first != 0:
        return None if beside_a_name and len(numbers) > 1 else False
    foreign = sum(_is_foreign(table, column) for column in numbers) + beside_a_name
    if foreign > 1 and len(table) > ROWS_FOR_A_RANGE:
        return True
    return None if foreign or len(numbers) == table.width else False


def _all_differ(table: Table, column: int) -> bool:
    return len(table.text(column).words) == len(table)


def _is_foreign(table: Table, column: int) -> bool:
    """Whether the first row's whole number is unlike the rest of its column."""
    if column in table.texts:
        return sum(map(cells.is_number, table.texts[column].words)) == 1
    values = table.numbers.column(column).astype(float)
    first, rest = values[0], values[1:]
    mostly_fractions = 2 * np.count_nonzero(rest != np.round(rest)) > len(rest)
    return bool(first not in rest and (mostly_fractions or not rest.min() < first < rest.max()))
