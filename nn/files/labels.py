"""Labels as whole numbers or names, from a column, a row, or one-hot rows."""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np

from nn.errors import Error
from nn.files.dialect import BOOLEANS, LABEL_NAMES, MISSING, is_text, quoted
from nn.files.outputs import as_cell
from nn.files.table import Table, counts_up, index_columns
from nn.rows import Rows

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")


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


@dataclass(frozen=True)
class Labels:
    values: np.ndarray
    keys: list[str] | None = None  # the id or file name beside each, if the file has them

    def in_order_of(self, keys: list[str] | None) -> np.ndarray:
        """The labels of these ids or files. With none to go by, ids that are numbers say the order."""
        if self.keys is None:
            return self.values
        own, wanted = ([_bare(key) for key in each] for each in (self.keys, keys or []))
        place = {key: i for i, key in enumerate(own)}
        if len(place) < len(own):
            if self.keys[0].isdigit():
                raise Error("its column of ids has repeats")
            return self.values
        if place.keys() == set(wanted) and len(wanted) == len(own):
            return self.values[[place[key] for key in wanted]]
        if keys and self.keys[0] != own[0] and keys[0] != wanted[0]:
            odd = min(place.keys() ^ set(wanted), default="")
            raise Error(f"it does not list the same files: {quoted(odd)} is on one side only")
        return (
            self.values[np.argsort(list(map(int, own)))]
            if not keys and all(map(str.isdecimal, self.keys))
            else self.values
        )


def _bare(key: str) -> str:
    """An image file is known by its name alone, without folder or ending."""
    return PureWindowsPath(key).stem if key.lower().endswith(IMAGE_SUFFIXES) else key


def labels_of(table: Table, count: int | None = None, scores: bool = False) -> Labels:
    """The labels in a file of labels: a column, a row, or one-hot rows. With `scores`, any row of scores."""
    index = index_columns(table)
    if not index and table.rows.width == 2 and len(table.rows) > 2:
        names = table.texts.get(0)
        index = [0] if (len(set(names)) == len(names) if names else counts_up(table.column(0))) else []
    keyed = [j for j in index if j in table.texts or (table.header and table.header[j].lower().endswith("id"))]
    keys = table.texts.get(keyed[0]) or [f"{key:.0f}" for key in table.column(keyed[0]).tolist()] if keyed else None
    return Labels(_values(table, index, count, scores), keys)


def _values(table: Table, index: list[int], count: int | None, scores: bool) -> np.ndarray:
    columns = [j for j in range(table.rows.width) if j not in index] or [table.rows.width - 1]
    texts = [j for j in columns if j in table.texts]
    named = [j for j in columns if table.header and table.header[j].lower() in LABEL_NAMES]
    for candidates in columns, named, [j for j in texts if all(map(is_text, table.texts[j]))]:
        if len(candidates) == 1:
            return as_labels(table.column(candidates[0]))
    if texts == columns and {cell.lower() for j in texts for cell in set(table.texts[j])} <= BOOLEANS:
        rows = Rows.from_dense(np.char.lower(np.transpose([table.texts[j] for j in texts])) == "true", float)
    elif texts:
        raise Error(table.text_faults[texts[0]])
    else:
        rows = table.rows.without(index)
    if len(rows) == 1 and count != 1:
        return as_labels(rows.dense()[0])
    one_hot = (np.diff(rows.starts) == 1).all() and (rows.values == 1).all()
    if not one_hot and not scores:
        raise Error(f"it has {len(columns)} columns, but labels are one column, one row or one-hot rows")
    winners = np.concatenate([block.dense().argmax(1) for block in rows.blocks()])
    return _class_names([table.header[j] for j in columns])[winners] if table.header else winners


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
