"""Working out what a table's columns mean: row numbers, labels and features."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from nn import limits
from nn.errors import Error
from nn.files.dialect import LABEL_NAMES, MISSING, quoted
from nn.files.outputs import as_cell
from nn.files.table import Table
from nn.rows import Rows

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
INDEX_NAME = re.compile(r"|unnamed: \d+(\.\d+)?|id|image_?id|index|row_?id|file(name)?", re.IGNORECASE)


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


def index_columns(table: Table) -> list[int]:
    """The columns that only number or name the rows."""
    if table.header:
        edges = sorted({0, min(1, table.rows.width - 1), table.rows.width - 1})
        return [j for j in edges if INDEX_NAME.fullmatch(table.header[j]) and table.rows.width > 1]
    counts = table.rows.width > 1 and len(table.rows) > 50 and 0 not in table.texts and counts_up(table.column(0))
    return [0] if counts else []


def counts_up(column: np.ndarray) -> bool:
    return bool(column[0] in (0, 1) and (np.diff(column) == 1).all())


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
    texts = [j for j in columns if j in table.texts and not _numbers_with_a_fault(table.texts[j])]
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


def _numbers_with_a_fault(cells: list[str]) -> bool:
    words = [cell for cell in cells if not cell.lstrip("+-").replace(".", "").isdigit()]
    return 0 < len(words) == len(set(words)) <= len(cells) // 5 and len(words) <= 3


def as_labels(values: np.ndarray) -> np.ndarray:
    """Labels as whole numbers or as text."""
    if values.dtype.kind in "US":
        kinds = np.unique(values).tolist()
        faults = [kind for kind in kinds if kind.lower() in MISSING or "\ufffd" in kind or "\n" in kind]
        if _numbers_with_a_fault(values.tolist()):
            faults += [kind for kind in kinds if not kind.isdigit()]
        if faults:
            advice = "; save the file as UTF-8" if "\ufffd" in faults[0] else ""
            raise Error(
                f"label {(values == faults[0]).argmax() + 1}, {quoted(faults[0])}, is not a usable label{advice}"
            )
        spellings: dict[str, str] = {}
        for kind in kinds:
            if (other := spellings.setdefault(kind.casefold().rstrip("."), kind)) != kind and len(kind) > 2:
                raise Error(
                    f"the labels {quoted(other)} and {quoted(kind)} may be one class or two; spell them alike or apart"
                )
        escaped = [
            kind for kind in kinds if kind[0] == "'" and as_cell(kind[1:]) == kind
        ]  # as our own files guard them
        return np.where(np.isin(values, escaped), np.char.lstrip(values, "'"), values) if escaped else values
    exact = 2.0**24 if values.dtype == np.float32 else 2.0**53
    unusable = (values != np.round(values)) | (np.abs(values) >= exact)
    if unusable.any():
        at = unusable.argmax()
        raise Error(f"label {at + 1} is {values[at]:g}, but labels are names or whole numbers below {exact:,.0f}")
    return values.astype(np.int64)


def labels_of(table: Table, count: int | None = None, scores: bool = False) -> np.ndarray:
    """The labels in a file of labels: a column, a row, or one-hot rows. With `scores`, any row of scores."""
    index = index_columns(table)
    if not index and table.rows.width == 2 and len(table.rows) > 2:
        names = table.texts.get(0)
        index = [0] if (len(set(names)) == len(names) if names else counts_up(table.column(0))) else []
    columns = [j for j in range(table.rows.width) if j not in index] or [table.rows.width - 1]
    named = [j for j in columns if table.header and table.header[j].lower() in LABEL_NAMES]
    if len(columns) == 1 or len(named) == 1:
        labels = as_labels(table.column((named or columns)[0]))
        return labels[_order_by_id(table, index[0])] if scores and index else labels
    if faulty := [j for j in columns if j in table.texts]:
        raise Error(table.text_faults[faulty[0]])
    rows = table.rows.without(index)
    if len(rows) == 1 and count != 1:
        return as_labels(rows.dense()[0])
    one_hot = (np.diff(rows.starts) == 1).all() and (rows.values == 1).all()
    if not one_hot and not scores:
        raise Error(f"it has {len(columns)} columns, but labels are one column, one row or one-hot rows")
    winners = np.concatenate([block.dense().argmax(1) for block in rows.blocks()])
    return _class_names([table.header[j] for j in columns])[winners] if table.header else winners


def _order_by_id(table: Table, column: int) -> np.ndarray:
    """Kaggle matches predictions to samples by ImageId, not by their place in the file."""
    if not table.header or not table.header[column].lower().endswith("id") or column in table.texts:
        return np.arange(len(table.rows))
    ids = table.column(column)
    if len(np.unique(ids)) < len(ids):
        raise Error(f"its {table.header[column]} column has repeats")
    return np.argsort(ids)


def _class_names(header: list[str]) -> np.ndarray:
    """The classes that head one-hot columns: 0, 1, 2 or label_0, label_1, or names. R's V1, V2 only count columns."""
    numbers = [re.fullmatch(r"(.*[_ ])?(-?\d+)", name) for name in header]
    if all(numbers):
        return np.array([int(number[2]) for number in numbers if number])
    if all(name[-1:].isdigit() for name in header):
        return np.arange(len(header))
    prefix = header[0].partition("_")[0] + "_"
    return np.array(
        [name[len(prefix) :] for name in header] if all(name.startswith(prefix) for name in header) else header
    )
