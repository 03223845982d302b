"""Labels as whole numbers or names: from a column, a row, one-hot rows or scores."""

import re

import numpy as np

from nn import limits
from nn.data import cells, columns
from nn.data.table import Table, Text
from nn.errors import Error, some_of
from nn.files.outputs import as_cell

MISSING = "the label is missing; fill in every row's, or delete the row"


def of_columns(table: Table, chosen: list[int], classes: list | None = None) -> np.ndarray:
    """One column holds the labels themselves. Of several, the highest in each row wins."""
    if len(chosen) == 1:
        return _of_column(table, chosen[0])
    if table.texts.keys().isdisjoint(chosen):
        blocks = list(map(_winners, table.numbers.select(chosen).blocks()))
    else:
        blocks = [_winners(np.stack([columns.numbers(table, j) for j in chosen], axis=1))]
    winners = np.concatenate(blocks)
    if (winners < 0).any():
        raise Error(f"{table.place(int(winners.argmin()), chosen[0])}: this row has a gap")
    return np.asarray(_classes_of(table, chosen, classes)[winners])


def _winners(block: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(block).any(1), -1, block.argmax(1))


def _of_column(table: Table, column: int) -> np.ndarray:
    text = table.texts.get(column)
    has_numbers = text is not None and any(
        cells.plain_number(word, table.decimal or ".") is not None for word in text.words
    )
    if text is not None and not (has_numbers and columns.holds_numbers(table, column, limits.CLASSES)):
        return _names(table, column, text)
    values = columns.numbers(table, column).astype(float)
    unusable = (values != np.round(values)) | (np.abs(values) >= cells.EXACT_IN_FLOAT64)
    if unusable.any():
        row = int(unusable.argmax())
        if np.isnan(values[row]):
            raise Error(f"{table.place(row, column)}: {MISSING}")
        raise Error(
            f"{table.place(row, column)}: the label is {values[row]:g}, but labels are classes, "
            "given as names or whole numbers, and not a quantity"
        )
    return values.astype(np.int64)


def _names(table: Table, column: int, text: Text) -> np.ndarray:
    for code, word in enumerate(text.words):
        if fault := _fault(word):
            raise Error(f"{table.place(text.first_row(np.arange(len(text.words)) == code), column)}: {fault}")
    # Our own files put an apostrophe before a label that a spreadsheet would run.
    words = [word[1:] if as_cell(word[1:]) == word else word for word in text.words]
    return np.asarray(np.array(words)[text.codes])


def _fault(word: str) -> str | None:
    if word in cells.GAPS:
        return MISSING
    if "\ufffd" in word:
        return f"the label {cells.quoted(word)} is garbled; save the file as UTF-8"
    if "\n" in word:
        return f"the label {cells.quoted(word)} runs over several lines"
    if len(word) > limits.LABEL_CHARACTERS:
        return f"the label {cells.quoted(word)} is longer than the limit of {limits.LABEL_CHARACTERS} characters"
    return None


def of_folders(names: list[str]) -> np.ndarray:
    """Subfolders named 0 to 9 give numbers, but 01 stays a name."""
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})", name, re.ASCII) for name in set(names)):
        return np.array(names).astype(np.int64)
    if "" in names:
        raise Error(f"row {names.index('') + 1}: the label is missing")
    return np.array([cells.tidy(name) for name in names])


def _classes_of(table: Table, chosen: list[int], classes: list | None) -> np.ndarray:
    """The class of each of some one-hot or score columns: by their names, or else in the order of the known classes."""
    header = [table.header[j] for j in chosen] if table.header else []
    if not header:
        return _in_order(len(chosen), classes)
    titles = np.array(_unprefixed(header))
    numbered = [re.fullmatch(r".*?((?<![^_ ])-?\d{1,15}|\d{1,15})(\.0)?", name) for name in header]
    for names in np.array(header), titles:
        if classes and (class_numbers(np.array(classes), names.tolist()) >= 0).all():
            return names
    if not all(numbered):
        return titles
    numbers = np.array([int(parts[1]) for parts in numbered if parts])
    are_classes = (class_numbers(np.array(classes), numbers.tolist()) >= 0).all() if classes else header[0] != "V1"
    only_count = (np.diff(numbers) == 1).all() and numbers[0] in (0, 1)
    return _in_order(len(chosen), classes) if only_count and not are_classes else numbers


def _in_order(count: int, classes: list | None) -> np.ndarray:
    """A small test set may lack some of the classes."""
    if classes and len(classes) == count:
        return np.array(classes)
    if not classes or (isinstance(classes[0], int) and 0 <= classes[0] <= classes[-1] < count):
        return np.arange(count)
    if isinstance(classes[0], int) and 1 <= classes[0] <= classes[-1] == count:
        return np.arange(1, count + 1)
    raise Error(f"it has {count} columns for {len(classes)} classes; head each with the name of its class")


def _unprefixed(header: list[str]) -> list[str]:
    """species_oak and species_ash give oak and ash."""
    prefix = header[0].partition("_")[0] + "_"
    return [name.removeprefix(prefix) for name in header] if all(name.startswith(prefix) for name in header) else header


def class_numbers(labels: np.ndarray, classes: list) -> np.ndarray:
    """Each label's place among the classes, or -1. Oak counts as oak, True as 1, and 07 as 7."""
    kinds, which = distinct_values(labels)
    exactly = {str(label): number for number, label in enumerate(classes)}
    loosely = {_loosely(str(label)): number for number, label in enumerate(classes)}
    found = [exactly.get(kind, loosely.get(_loosely(kind), -1)) for kind in map(str, kinds.tolist())]
    return np.asarray(np.array(found, np.int32)[which])


def distinct_values(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those that occur, in order, and each label's place among them. Small numbers need no sorting."""
    if labels.dtype.kind in "iu" and len(labels) and labels.min() >= 0 and labels.max() < len(labels):
        occurs = np.bincount(labels) > 0
        return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[labels]
    return np.unique(labels, return_inverse=True)


def _loosely(label: str) -> str:
    value = cells.BOOLEANS.get(label.lower(), cells.plain_number(label))
    return cells.folded(label) if value is None else cells.written(value)


def distinct(found: np.ndarray) -> list:
    """The classes, in order. Oak and oak are one, in its commoner spelling."""
    kinds, counts = np.unique(found, return_counts=True)
    spellings: dict[str, object] = {}
    for label in kinds[np.argsort(-counts, kind="stable")].tolist():
        spellings.setdefault(cells.folded(str(label)), label)
    words = {word.lower() for word in spellings}
    if words <= {"yes", "y", "no", "n"} and len(words) > len({word[0] for word in words}):
        raise Error(f"the labels {some_of(sorted(words))} may be two classes; spell yes and no in one way each")
    return sorted(spellings.values())
