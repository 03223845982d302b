"""Files that are read for their labels alone: a training set's, the right answers of a test, or predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nn.data import columns, formats, header, ids, labels, names, roles
from nn.data.formats import Album, Pair, Picture, Request
from nn.data.ids import Ids
from nn.data.rows import compact
from nn.data.schema import Role, titles
from nn.data.table import Table
from nn.errors import AmbiguousError, Error, counted
from nn.settings import Job

FLOAT64 = np.dtype(np.float64)
SUM_TOLERANCE = 0.02  # probabilities that were rounded to two places still sum to 1 within this


@dataclass(frozen=True)
class Answers:
    values: np.ndarray
    ids: Ids | None = None
    column: str = ""  # the name of the labels' column
    first_row: tuple[str, ...] = ()  # if that was taken as a header, though it could have been a label

    @property
    def skips_a_zero(self) -> bool:
        """pandas heads a column of labels with 0, and one list of digits in ten starts so."""
        return self.first_row == ("0",)


def read(path: Path, job: Job, part: str, cached: bool, classes: list | None = None) -> list[Answers]:
    """Each way of reading a file of true labels."""
    content = formats.read(path, Request(FLOAT64, part, labels=True), cached)
    if isinstance(content, Album):
        return [of_album(content)]
    assert not isinstance(content, Pair)
    return _each_reading(content, job.header, lambda table: of_table(table, job, classes))


def read_predictions(file: Any, path: Path) -> Table:
    content = formats.read_stream(file, Picture(str(path), path), Request(FLOAT64, "test", labels=True))
    if not isinstance(content, Table):
        raise Error("it holds images, not predictions")
    return content


def as_predictions(table: Table, job: Job, truth: Answers) -> list[Answers]:
    """Each way of reading a table as predictions. A first line that is no class of the truth is a header."""
    classes = labels.distinct_values(truth.values)[0].tolist()
    table = _as_column(table) if len(table) == 1 and len(truth.values) > 1 else table
    readings = _each_reading(table, job.header, lambda each: _predictions(each, job, classes, truth.column))
    return readings[1:] if readings[1:] and labels.class_numbers(readings[0].values[:1], classes)[0] < 0 else readings


def _each_reading(table: Table, said: bool | None, interpret: Callable[[Table], Answers]) -> list[Answers]:
    tables = header.readings(table)
    if said and not tables[-1].header and table.first_row and len(table) > 1:
        tables.append(table.with_header())

    def interpreted(each: Table) -> Answers:
        return replace(interpret(each), first_row=tuple(each.header) if len(tables) > 1 else ())

    return header.those_that_fit(tables[:1] if said is False else tables, interpreted)[0]


def of_album(album: Album) -> Answers:
    folders = [picture.label for picture in album.pictures if picture.label is not None]
    if not folders:
        raise Error("it holds no labels; in a folder, every image must be in the subfolder of its class")
    return Answers(labels.of_folders(folders), Ids([each.name for each in album.pictures]) if album.named else None)


def of_table(table: Table, job: Job, classes: list | None = None) -> Answers:
    if len(table) == 1 and not table.header and not is_one_hot(table):
        table = _as_column(table)
    found, free = _without_ids(table, job)
    chosen = _chosen(table, job, free)
    if chosen is None:
        named = names.labels_among({j: table.name(j) for j in free})
        candidates = [[j] for j in named] or roles.label_candidates(table, free)
        if not candidates:
            raise Error(f"it has {len(free)} columns, but labels are one column, one row or one-hot rows")
        chosen = _the_one(table, candidates, "labels")
    return Answers(labels.of_columns(table, chosen, classes), found, table.name(chosen[0]))


def _predictions(table: Table, job: Job, classes: list, answers_column: str) -> Answers:
    found, free = _without_ids(table, job)
    if job.label_column and job.label_column.casefold() == answers_column.casefold() and len(free) > 1:
        job = replace(job, label_column=None)  # it was meant for the answers, of which such a column is a copy
    own = free if job.label_column else [j for j in free if not names.is_truth(table.name(j))] or free
    named = [j for j in own if names.is_prediction(table.name(j))]
    named = [j for j in named if _holds_classes(table, j, classes)] or named
    if len(named) == 1 and not job.label_column:
        chosen = named
    elif (chosen_by_option := _chosen(table, job, own)) is not None:
        chosen = chosen_by_option
    elif _are_scores(table, own, classes):
        chosen = own
    elif candidates := [[j] for j in own if _holds_classes(table, j, classes)]:
        chosen = _the_one(table, candidates, "predictions")
    else:
        raise Error(f"none of its {len(free)} columns holds the classes, nor is there a score for each")
    return Answers(
        labels.of_columns(table, chosen, classes), found, table.name(chosen[0]) if len(chosen) == 1 < len(free) else ""
    )


def _as_column(table: Table) -> Table:
    if table.texts or table.header:
        return table
    return Table(compact(table.numbers.dense().reshape(-1, 1), FLOAT64), notes=table.notes)


def _without_ids(table: Table, job: Job) -> tuple[Ids | None, list[int]]:
    """The ids, and the other columns. Beside labels, a column whose values all differ is ids whatever its name."""
    if table.width == 1:
        return None, [0]
    everything = list(range(table.width))
    known = {} if job.id_column is None else {roles.find_column(table, job.id_column, everything): Role.ID}
    settled = roles.by_names(table, {j: role for j, role in known.items() if j is not None})
    has_two_left = table.width - len(settled) == 2
    settled = max(
        (choice for choice, is_usual in roles.id_choices(table, settled) if is_usual or has_two_left), key=len
    )
    free = [j for j in everything if j not in settled]
    repeating = [j for j in free if names.says_id(table.name(j)) or (len(free) == 2 and names.is_file(table.name(j)))]
    if Role.ID not in settled.values() and repeating and len(free) > 1:
        settled[repeating[0]] = Role.ID
        free.remove(repeating[0])
    if not free:
        raise Error("it holds no labels")
    return next((Ids.of(table, j) for j, role in settled.items() if role is Role.ID), None), free


def _chosen(table: Table, job: Job, free: list[int]) -> list[int] | None:
    """The labels' columns, if there is no choice or an option makes it."""
    if len(free) == 1 or is_one_hot(table, free):
        return free
    column = roles.find_column(table, job.label_column, free) if job.label_column else None
    if job.label_column and column is None:
        raise Error(f"there is no column {job.label_column!r}")
    return [column] if column in free else None


def is_one_hot(table: Table, free: list[int] | None = None) -> bool:
    free = free or list(range(table.width))
    if not table.texts.keys().isdisjoint(free):
        return len(columns.one_hot_run(table, free)) == len(free)
    if len(free) == 2 and any(names.is_prediction(table.name(j)) for j in free):
        return False  # answers beside predictions that are all wrong
    blocks = table.numbers.select(free).blocks()
    return len(free) > 1 and all(np.isin(block, (0, 1)).all() and (block.sum(1) == 1).all() for block in blocks)


def _holds_classes(table: Table, column: int, classes: list) -> bool:
    if columns.class_sizes(table, column) is None:
        return False
    text = table.text(column)
    return bool(2 * text.counts[labels.class_numbers(np.array(text.words), classes) >= 0].sum() > len(table))


def _are_scores(table: Table, free: list[int], classes: list) -> bool:
    """A column for each class, none of which is a list of labels, as the first is in "label, confidence"."""
    if len(free) < len(classes) or any(columns.kind(table, j) is not columns.Kind.NUMBERS for j in free):
        return False
    top = np.stack([columns.numbers(table.top(), j) for j in free], axis=1).astype(float)
    if (np.abs(top.sum(1) - 1) < SUM_TOLERANCE * len(free) / 2).all():
        return True
    whole = [free[j] for j in np.flatnonzero((top == np.round(top)).all(0) & (np.ptp(top, axis=0) > 0))]
    return not any(_holds_classes(table, j, classes) for j in whole) and bool((top != np.round(top)).any())


def _the_one(table: Table, candidates: list[list[int]], what: str) -> list[int]:
    if len(candidates) > 1:
        several = titles(table, [j for chosen in candidates for j in chosen])
        raise AmbiguousError(f"its {what} could be in any of {several}; name one with --label-column")
    return candidates[0]


def paired(readings: list[Answers], wanted: Ids | None, count: int, other: str, of_samples: bool) -> Answers:
    """The reading that goes with the `count` rows of the `other` file, put in their order."""
    reading = next((each for each in readings if len(each.values) == count), readings[0])
    both_have_ids = all(each and not each.are_row_numbers for each in (reading.ids, wanted))
    if len(reading.values) == count or both_have_ids:  # a missing id says more than two counts
        order = ids.order(reading.ids, wanted, other, of_samples)
        if len(reading.values) == count:
            return reading if order is None else replace(reading, values=reading.values[order])
    own, theirs = ("label", "sample") if of_samples else ("prediction", "label")
    advice = "; if a first line is a header, pass --header" if abs(len(reading.values) - count) == 1 else ""
    raise Error(f"it has {counted(len(reading.values), own)}, but {other} has {counted(count, theirs)}{advice}")
