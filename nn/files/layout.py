"""Working out what a table's columns mean: row numbers, labels and features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nn import limits
from nn.errors import Error
from nn.files.dialect import LABEL_NAMES
from nn.files.labels import as_labels, numbers_with_a_fault
from nn.files.table import Table, index_columns
from nn.rows import Rows


@dataclass(frozen=True)
class Expectation:
    """What is known about a file of samples before it is read."""

    features: int | None = None  # NInput
    label_column: str | None = None  # a name, a number from 1, "first" or "last"
    needs_labels: bool = False
    test: bool = False  # a test file may lack the label column
    image_shape: tuple[int, int, int] | None = None
    digit_size: float | None = None  # if set, an image is a photo of a digit, to be made this large
    names: Sequence[str] = ()  # of the training file's features
    label_hints: Sequence[str] = ()  # where the training file's labels were


@dataclass(frozen=True)
class Samples:
    source: str  # for messages
    rows: Rows
    labels: np.ndarray | None = None  # whole numbers or text
    names: list[str] = field(default_factory=list)  # of the features, if the file had a header
    image_shape: tuple[int, int, int] | None = None
    label_hints: list[str] = field(default_factory=list)  # the name of the labels' column, and "first" or "last"
    notes: tuple[str, ...] = ()  # what was assumed
    files: list[str] = field(default_factory=list)  # if the samples are images; their values are then bytes


def samples_of(table: Table, source: str, expected: Expectation) -> Samples:
    """Split a table into features and labels."""
    width = table.rows.width
    if expected.test and width != expected.features == len(table.rows) * width and not table.texts:
        return Samples(source, Rows.from_dense(table.rows.dense().reshape(1, -1), table.rows.values.dtype))
    label, features = _by_name(table, expected) or _by_place(table, expected)
    for j in features:
        if j in table.texts:
            raise Error(table.text_faults[j])
    if not features or len(features) != (expected.features or len(features)):
        beside = " beside the labels" if label is not None else ""
        raise Error(f"there are {len(features)} values a sample{beside}, but NInput is {expected.features or 'auto'}")

    def name(j: int) -> str:
        return f'"{table.header[j]}"' if table.header and table.header[j] else str(j + 1)

    unused = sorted(set(range(width)) - {*features})
    notes = ["the first line taken as a header"] * (bool(table.header) and table.header[-1].isdigit())
    notes += [f"labels in column {name(j)}" if j == label else f"column {name(j)} ignored" for j in unused[:4]]
    labels, hints = None, []
    if label is not None:
        labels = as_labels(table.column(label))
        hints = table.header[label : label + 1] + ["first"] * (label < features[0]) + ["last"] * (label > features[-1])
    names = [table.header[j] for j in features] if table.header else []
    return Samples(source, table.rows.without(unused), labels, names, table.image_shape, hints, tuple(notes))


def _by_name(table: Table, expected: Expectation) -> tuple[int | None, list[int]] | None:
    """The label column and the features of a file whose header has all the training file's features."""
    header, wanted = [name.casefold() for name in table.header], {name.casefold() for name in expected.names}
    features = [j for j, name in enumerate(header) if name in wanted]
    if not wanted or len(features) != len(expected.names) or expected.label_column or expected.names[-1].isdigit():
        return None
    known = {hint.casefold() for hint in expected.label_hints} | LABEL_NAMES
    return next((j for j, name in enumerate(header) if name in known - wanted), None), features


def _by_place(table: Table, expected: Expectation) -> tuple[int | None, list[int]]:
    index = index_columns(table) if table.rows.width != expected.features else []
    columns = [j for j in range(table.rows.width) if j not in index]
    label = _label_column(table, columns, expected) if columns else None
    features = [j for j in columns if j != label]
    numbers = [j for j in features if j not in table.texts]  # a column of remarks may stand beside them
    return label, numbers if table.header and len(numbers) == expected.features else features


def _label_column(table: Table, columns: list[int], expected: Expectation) -> int | None:
    named = [j for j in columns if table.header and table.header[j].lower() in LABEL_NAMES]
    if len(named) > 1:  # x, y, label
        named = [j for j in named if table.header[j].lower() != "y"]
    if len(columns) == expected.features and not expected.needs_labels and (len(columns) < 16 or not named):
        return None
    if expected.label_column:
        return _chosen_column(table, columns, expected.label_column)
    if len(named) == 1 and (expected.needs_labels or expected.features or table.header[named[0]].lower() != "y"):
        return named[0]
    if expected.features:
        if len(columns) == expected.features:
            raise Error(f"NInput is {expected.features} and so is the number of columns, which leaves none for labels")
        if len(columns) != expected.features + 1:
            if expected.needs_labels and len(columns) - len(table.texts) == expected.features:
                raise Error("several columns of text could be the labels; name one with --label-column")
            return None
    elif not expected.needs_labels and (len(columns) < 17 or math.isqrt(len(columns) - 1) ** 2 != len(columns) - 1):
        return None
    return _guess(table, columns, expected)


def _chosen_column(table: Table, columns: list[int], choice: str) -> int:
    header = [name.casefold() for name in table.header]
    if choice.casefold() in header:
        return header.index(choice.casefold())
    if choice in ("first", "last", "-1"):
        return columns[0 if choice == "first" else -1]
    if choice.isdecimal() and 1 <= int(choice) <= table.rows.width:
        return int(choice) - 1
    raise Error(f"there is no column {choice!r}; --label-column takes a name, first, last, or 1 to {table.rows.width}")


def _guess(table: Table, columns: list[int], expected: Expectation) -> int | None:
    """Labels are the one column of text, or whichever end of the table looks like classes."""
    texts = [j for j in columns if j in table.texts and not numbers_with_a_fault(table.texts[j])]
    if len(texts) == 1:
        return texts[0]
    if table.texts:
        return None  # the caller reports the cell
    commonest, most = {}, min(limits.CLASSES, max(50, len(table.rows) - 1))
    for j in {columns[0], columns[-1]}:
        values, counts = np.unique(table.column(j), return_counts=True)
        if (values == np.round(values)).all() and len(values) <= most and values.any():
            commonest[j] = counts.max() / counts.sum()
    varied = [j for j in commonest if commonest[j] < 0.9]  # a corner pixel is nearly always blank
    clear = len(commonest) == 1 or (len(varied) == 1 and len(columns) > 16)
    usual = [columns[end] for end, hint in ((0, "first"), (-1, "last")) if hint in expected.label_hints]
    if usual and not (clear and varied and len(table.rows) > 20):  # a few rows say less than the training file did
        return usual[0]
    if clear:
        return (varied or list(commonest))[0]
    if not commonest and not expected.needs_labels:
        return None
    problem = (
        "both the first and the last column could be"
        if commonest
        else "neither the first nor the last column looks like"
    )
    raise Error(f"{problem} the labels of its {len(columns)} columns; name the column with --label-column")
