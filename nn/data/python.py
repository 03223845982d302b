"""Samples from a Python caller. A data frame has a schema as a file does; an array's columns are all features."""

import warnings
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from nn.data import answers, frames, matching, orientation, roles
from nn.data.preparation import Preparation
from nn.data.samples import Samples, samples_of
from nn.data.schema import FEATURES, Layout, Role, Schema, titles
from nn.data.table import Table
from nn.errors import Error
from nn.files.streams import naming
from nn.settings import Job, Settings


@dataclass(frozen=True)
class Verbatim:
    """Labels that are not read as a file's are, where 01 is 1, Oak is oak, and NA is a gap."""

    values: np.ndarray  # whole numbers or text
    classes: list


def training_samples(x: Any, y: Any, settings: Settings) -> Samples:
    with naming("x"):
        table = _table(x, settings, in_place=False)
        settled = roles.of_features(table) if table.has_names or table.texts else [Role.NUMBER] * table.width
        if unused := [j for j, role in enumerate(settled) if role not in FEATURES]:
            warnings.warn(f"x: {titles(table, unused)} ignored, as ids, free text or empty", stacklevel=4)
        schema = Schema.fit(table, settled, fill=settings.missing == "fill")
        samples = samples_of("x", table, schema, replace(Layout.of(settled), id=None), settings)
    return replace(samples, labels=labels(y, len(table)))


def later_samples(
    x: Any, y: Any, preparation: Preparation, settings: Settings, source: str = "x", to_train: bool = False
) -> Samples:
    schema = preparation.schema
    with naming(source):
        table = _table(x, settings, in_place=not to_train)
        if table.has_names or table.width == len(schema.roles) > len(schema.features):
            layout = replace(matching.match(table, schema, preparation.classes, Job()), id=None)
        elif table.width == len(schema.features):
            layout = Layout(list(range(table.width)))
        else:
            raise Error(f"each sample has {table.width} values, but the model takes {len(schema.features)}")
        samples = samples_of(source, table, schema, layout, settings)
        samples = orientation.as_in_training(samples, preparation)
    return samples if y is None else replace(samples, labels=labels(y, len(table), preparation.classes))


def _table(x: Any, settings: Settings, in_place: bool) -> Table:
    if isinstance(x, str | PathLike):
        raise Error("this is a file's name; nn.read gives its samples")
    table = frames.as_table(x, np.dtype(settings.precision), in_place)
    if len(shape := getattr(x, "shape", None) or np.shape(x)) < 2:
        raise Error(f"its shape is {shape}, but there must be a row for each sample")
    return table


def labels(y: Any, count: int, classes: list | None = None) -> np.ndarray:
    with naming("the labels"):
        found = y.values if isinstance(y, Verbatim) else _read_labels(y, classes)
        if len(found) != count:
            raise Error(f"there are {len(found):,} for {count:,} samples")
        return found


def _read_labels(y: Any, classes: list | None) -> np.ndarray:
    if y is None:
        raise Error("there are none")
    table = frames.as_table(y, answers.FLOAT64)
    if len(table) > 1 and table.width > 1 and not table.has_names and not answers.is_one_hot(table):
        raise Error(f"they have {table.width} columns, but must be one column or one-hot rows")
    return answers.of_table(table, Job(), classes).values
