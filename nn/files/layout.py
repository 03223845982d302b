"""Working out what a table's columns mean: row numbers, labels and features."""

import math
from dataclasses import dataclass, field

import numpy as np

from nn import limits
from nn.errors import Error
from nn.files.dialect import LABEL_NAMES
from nn.files.labels import as_labels, numbers_with_a_fault
from nn.files.table import Table, index_columns
from nn.rows import Rows

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Expectation:
    """What is known about a file of samples before it is read."""

    features: int | None = None  # NInput
    label_column: str | None = None  # a name, a number from 1, "first" or "last"
    needs_labels: bool = False
    test: bool = False  # a test file may lack the label column
    image_shape: tuple[int, int, int] | None = None
    digit_size: float | None = None  # if set, an image is a photo of a digit, to be made this large


@dataclass(frozen=True)
class Samples:
    source: str  # for messages
    rows: Rows
    labels: np.ndarray | None = None  # whole numbers or text
    names: list[str] = field(default_factory=list)  # of the features, if the file had a header
    image_shape: tuple[int, int, int] | None = None
    label_column: str | None = None  # where the labels were, in the terms of `Expectation`
    notes: tuple[str, ...] = ()  # what was assumed
    files: list[str] = field(default_factory=list)  # if the samples are images; their values are then bytes


def samples_of(table: Table, source: str, expected: Expectation) -> Samples:
    """Split a table into features and labels."""
    index = index_columns(table) if table.rows.width != expected.features else []
    columns = [j for j in range(table.rows.width) if j not in index]
    label = _label_column(table, columns, expected) if columns else None
    features = [j for j in columns if j != label]
    remarks = [j for j in features if j in table.texts]
    if remarks and not (table.header and len(features) - len(remarks) == expected.features):
        raise Error(table.text_faults[remarks[0]])
    features = [j for j in features if j not in remarks]
    if not features or len(features) != (expected.features or len(features)):
        beside = " beside the labels" if label is not None else ""
        raise Error(f"there are {len(features)} values a sample{beside}, but NInput is {expected.features or 'auto'}")

    notes, labels, place = ["row numbers ignored"] * bool(index), None, None
    notes += [f'text in column "{table.header[j]}" ignored' for j in remarks]
    if label is not None:
        labels = as_labels(table.column(label))
        edge = {columns[0]: "first", columns[-1]: "last"}.get(label)
        place = edge or (table.header[label] if table.header else str(label + 1))
        notes.append(f'labels in column "{table.header[label]}"' if table.header else f"labels in column {label + 1}")
    rows = table.rows.without([*index, *remarks] if label is None else [*index, *remarks, label])
    names = [table.header[j] for j in features] if table.header else []
    return Samples(source, rows, labels, names, table.image_shape, place, tuple(notes))


def _label_column(table: Table, columns: list[int], expected: Expectation) -> int | None:
    named = [j for j in columns if table.header and table.header[j].lower() in LABEL_NAMES]
    if len(named) > 1:  # x, y, label
        named = [j for j in named if table.header[j].lower() != "y"]
    if len(columns) == expected.features and not expected.needs_labels and (len(columns) < 16 or not named):
        return None
    if expected.label_column and not (expected.test and len(named) == 1 and expected.label_column in ("first", "last")):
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
    if choice in table.header:
        return table.header.index(choice)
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
    commonest = {}
    for j in {columns[0], columns[-1]}:
        values, counts = np.unique(table.column(j), return_counts=True)
        if (values == np.round(values)).all() and len(values) <= limits.CLASSES and values.any():
            commonest[j] = counts.max() / counts.sum()
    varied = [j for j in commonest if commonest[j] < 0.9]  # a corner pixel is nearly always blank
    if len(commonest) == 1 or (len(varied) == 1 and len(columns) > 16):
        return (varied or list(commonest))[0]
    if not commonest and not expected.needs_labels:
        return None
    problem = (
        "both the first and the last column could be"
        if commonest
        else "neither the first nor the last column looks like"
    )
    raise Error(f"{problem} the labels of its {len(columns)} columns; name the column with --label-column")
