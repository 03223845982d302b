"""A checked, scaled training set and test set, from files or from arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from nn.errors import Error
from nn.files import arrays, cache, reader
from nn.files.labels import labels_of
from nn.files.layout import Expectation, Samples
from nn.files.outputs import same_file
from nn.files.streams import naming
from nn.preparation import Preparation
from nn.rows import Rows
from nn.settings import Job, Settings


@dataclass(frozen=True)
class Dataset:
    rows: Rows
    neurons: np.ndarray | None  # the output neuron that should win, for each sample

    @cached_property
    def key(self) -> str:
        return cache.content_key(
            self.rows.starts,
            self.rows.columns,
            self.rows.values,
            np.asarray(-1 if self.neurons is None else self.neurons),
        )


@dataclass(frozen=True)
class Problem:
    preparation: Preparation
    train: Dataset
    test: Dataset | None
    notes: list[str]  # a line for each file, saying what was assumed

    def key(self) -> str:
        return cache.key(self.preparation, self.train.key, self.test and self.test.key)


def load(job: Job, settings: Settings, cached: bool = True, preparation: Preparation | None = None) -> Problem:
    """Read a job's files. A model that is being resumed brings its own preparation."""
    assert job.train_x
    assert job.train_y
    dtype, together = np.dtype(settings.precision), same_file(job.train_x, job.train_y)
    expected = Expectation(job.inputs, job.label_column, together, image_shape=settings.shape)
    train = reader.read_samples(job.train_x, expected, dtype, cached)
    if not together:
        train = reader.with_labels(train, job.train_y, False, cached)
    if train.labels is None:
        raise Error(
            f"{job.train_x}: it holds no labels; in a folder, every image must be in the subfolder of its class"
        )
    if preparation and job.outputs not in (None, len(preparation.classes)):
        raise Error(f"NOutput is {job.outputs}, but the model has {len(preparation.classes)} outputs")
    if train.files and settings.scale == "auto":
        settings = replace(settings, scale="255")
    with naming(job.train_y):
        preparation = preparation or Preparation.fit(train, settings, job.outputs)
    test = None
    if job.test_x:
        test = read_test(job.test_x, job.test_labels, preparation.expectation(job.label_column), dtype, cached)
    return assemble(train, test, preparation)


def read_test(x: Path, y: Path | None, expected: Expectation, dtype: np.dtype, cached: bool = True) -> Samples:
    """Test samples with the labels that were named, else those that they carry, else those of a sibling file."""
    samples = reader.read_samples(x, expected, dtype, cached)
    if y is None and samples.labels is None:
        y = next((path for path in reader.sibling_labels(x) if path.is_file()), None)
    if y and not (same_file(x, y) and samples.labels is not None):
        samples = reader.with_labels(samples, y, True, cached)
        return replace(samples, notes=(*samples.notes, f"labels from {y}"))
    return samples if samples.labels is not None else replace(samples, notes=(*samples.notes, "no labels found"))


def assemble(train: Samples, test: Samples | None, preparation: Preparation) -> Problem:
    training_set = dataset(train, preparation)
    assert training_set.neurons is not None
    if (training_set.neurons < 0).any():
        raise Error(f"{train.source}: it has labels that the model does not know")
    remarks, used = [preparation.scaling.describe()], np.count_nonzero(np.bincount(training_set.neurons))
    if used < len(preparation.classes):
        remarks.append(f"{used} different labels for {len(preparation.classes)} outputs")
    notes, test_set = [summary(train, *remarks)], None
    if test:
        test_set = dataset(test, preparation)
        unknown = 0 if test_set.neurons is None else int((test_set.neurons < 0).sum())
        notes.append(
            summary(test, *[f"{unknown:,} have labels that training lacks, and count as wrong"] * (unknown > 0))
        )
    return Problem(preparation, training_set, test_set, notes)


def dataset(samples: Samples, preparation: Preparation) -> Dataset:
    with naming(samples.source):
        return Dataset(
            preparation.scale(samples), None if samples.labels is None else preparation.neurons(samples.labels)
        )


def summary(samples: Samples, *remarks: str) -> str:
    count = f"{len(samples.rows):,} sample{'s' * (len(samples.rows) > 1)}"
    return f"{samples.source}: {', '.join([count, *samples.notes, *remarks])}"


def from_arrays(x: Any, y: Any, dtype: np.dtype, source: str = "x") -> Samples:
    """Samples from arrays, lists or data frames, checked as files are."""
    with naming(source):
        try:
            array = np.asarray(x.toarray() if hasattr(x, "toarray") else x)
            array = array.astype(np.float64) if array.dtype.kind in "OUS" else array
        except (TypeError, ValueError) as problem:
            raise Error(f"this is not a table of numbers ({problem})") from None
        if array.ndim < 2:
            raise Error(f"its shape is {array.shape}, but there must be a row for each sample")
        table = arrays.from_array(array, dtype)
    labels = None if y is None else labels_from_array(y, len(array))
    return Samples(source, table.rows, labels, _names(x), table.image_shape)


def _names(frame: Any) -> list[str]:
    return [str(name) for name in getattr(frame, "columns", [])]


def labels_from_array(y: Any, count: int) -> np.ndarray:
    with naming("the labels"):
        array = np.asarray(y)
        if array.dtype.kind == "O":
            array = np.array(
                [value if isinstance(value, str | Real | np.bool_) else np.nan for value in array.flat]
            ).reshape(array.shape)
        table = replace(arrays.from_array(array, reader.FLOAT64), header=_names(y))
        labels = labels_of(table, count).values
        if len(labels) != count:
            raise Error(f"there are {len(labels):,} for {count:,} samples")
        return labels
