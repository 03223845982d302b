"""Labels as whole numbers or names, from a column, a row, or one-hot rows."""

import re

import numpy as np

from nn.errors import Error
from nn.files.dialect import LABEL_NAMES, MISSING, quoted
from nn.files.outputs import as_cell
from nn.files.table import Table, counts_up, index_columns


def numbers_with_a_fault(cells: list[str]) -> bool:
    words = [cell for cell in cells if not cell.lstrip("+-").replace(".", "").isdigit()]
    return 0 < len(words) == len(set(words)) <= len(cells) // 5 and len(words) <= 3


def as_labels(values: np.ndarray) -> np.ndarray:
    """Labels as whole numbers or as text."""
    if values.dtype.kind in "US":
        kinds = np.unique(values).tolist()
        faults = [kind for kind in kinds if kind.lower() in MISSING or "\ufffd" in kind or "\n" in kind]
        if numbers_with_a_fault(values.tolist()):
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
