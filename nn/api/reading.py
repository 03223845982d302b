"""`nn.read`."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nn.data import reader
from nn.data.samples import Samples
from nn.errors import Error
from nn.files.config import known
from nn.settings import ABOUT_COLUMNS, JOB, SETTINGS, Job, Settings, pick

Name = str | PathLike[str]
ABOUT_VALUES = ("image_shape", "images", "missing", "precision")


class NamedColumns(np.ndarray):
    """An array that knows its columns' names, so that a model can match a file that has them in another order.

    Some of its rows keep the names. Whatever else is made of it has none.
    """

    columns: list[str]

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        are_rows = not isinstance(index, tuple) and np.ndim(part) == 2 and hasattr(self, "columns")
        return _named(part, self.columns) if are_rows else part

    def __array_wrap__(self, result: Any, *_: Any) -> Any:
        return np.asarray(result)[()]


def _named(rows: np.ndarray, names: list[str]) -> NamedColumns:
    array = rows.view(NamedColumns)
    array.columns = names
    return array


def read(
    samples: Name, labels: Name | None = None, *, part: str = "train", **options: Any
) -> tuple[Any, np.ndarray | None]:
    """The samples and the labels, from any file or folder that the command reads: `x, y = nn.read("train.csv")`.

    Without `labels`, they are those that the file itself names or that its sibling file holds, or else None. For a
    column that has no name, give the file twice. The options are the command's, such as `label_column="last"`.
    Of a file or a folder that holds both a training set and a test set, `part="test"` reads the second.
    """
    if not isinstance(samples, str | PathLike) or not isinstance(labels, str | PathLike | None):
        raise Error("nn.read takes the name of a file of samples, and perhaps that of a file of labels")
    if part not in ("train", "test"):
        raise Error(f"part must be train or test, not {part!r}")
    options = known(options, (*ABOUT_COLUMNS, *ABOUT_VALUES))
    job = Job(train_x=Path(samples), train_y=Path(labels) if labels else None, **pick(options, JOB))
    settings = Settings(**pick(options, SETTINGS))
    found = reader.read_training(job, settings, part=part) if labels else reader.read_alone(job, settings, part)
    for fault in found.faults:
        warnings.warn(f"left out: {fault}", stacklevel=2)
    return _as_array(found, settings), found.labels


def _as_array(samples: Samples, settings: Settings) -> Any:
    """In the file's own units. Image files give bytes, and anything else floats."""
    rows = np.array(samples.rows.dense(), np.uint8 if samples.from_pictures else settings.precision)
    if samples.schema.categories:
        return _as_frame(rows, samples)
    height, width, channels = shape = settings.shape or samples.image_shape or (0, 0, 0)
    if rows.shape[1] != height * width * channels:
        return _named(rows, samples.schema.input_names) if samples.schema.names else rows
    return rows.reshape(-1, *shape) if channels > 1 else rows.reshape(-1, height, width)


def _as_frame(rows: np.ndarray, samples: Samples) -> Any:
    """Categories stay words. As one-hot columns, they would be numbered differently in a file that lacks one."""
    import pandas as pd

    schema, columns, done = samples.schema, list[Any](), 0
    for j in schema.features:
        words = schema.categories.get(j)
        values, done = rows[:, done : done + len(words or [0])], done + len(words or [0])
        column = np.where(values.any(1), np.array(words)[values.argmax(1)], "") if words else values[:, 0]
        columns.append(pd.Series(column, name=schema.names[j] if schema.names else len(columns)))
    return pd.concat(columns, axis=1)
