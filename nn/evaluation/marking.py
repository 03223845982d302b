"""Marking prediction files against the true labels."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nn.data import answers, header, labels, names
from nn.data.answers import Answers
from nn.data.table import Table
from nn.errors import Error, some_of
from nn.evaluation.hand_ins import HandIn
from nn.files import cache
from nn.files.streams import naming
from nn.settings import Job


@dataclass(frozen=True)
class Mark:
    path: Path
    accuracy: float | None  # None if the notes say what is wrong
    notes: list[str]
    predictions: str = ""  # a hash of them


@dataclass(frozen=True)
class Key:
    path: Path
    readings: list[Answers]  # two if its first line may be a header; a prediction file's length then settles it
    job: Job

    @classmethod
    def read(cls, path: Path, job: Job) -> "Key":
        with naming(path):
            readings = answers.read(path, job, "test", cached=False)
        if job.header:
            return cls(path, readings, job)
        return cls(path, [reading for reading in readings if not reading.skips_a_zero] or readings, job)

    def marks(self, hand_ins: list[HandIn]) -> list[Mark]:
        """With a note on each that is the same as another, however its file is laid out."""
        marks, alike = list(map(self._mark, hand_ins)), defaultdict(list)
        for mark in marks:
            alike[mark.predictions].append(mark)
        for same in (same for predictions, same in alike.items() if predictions):
            for mark in same:
                if mark.accuracy == 1:
                    mark.notes.append("identical to the answers")
                elif len(same) > 1:
                    other = same[1] if mark is same[0] else same[0]
                    more = f" and {len(same) - 2:,} more" if len(same) > 2 else ""
                    name = other.notes[0] if other.path == mark.path and other.notes else other.path.absolute()
                    mark.notes.append(f"identical to {name}{more}")
        return marks

    def _mark(self, hand_in: HandIn) -> Mark:
        path, notes = hand_in.path, [hand_in.note] if hand_in.note else []
        if hand_in.file is None:
            return Mark(path, None, notes)
        try:
            with naming(path), hand_in.file.open() as file:
                truth, guesses = self._paired(answers.read_predictions(file, path))
                accuracy, said, remarks = _accuracy(truth, guesses)
                was_picked_from_several = guesses.column and not self.job.label_column
                if accuracy == 1 and was_picked_from_several and not names.is_prediction(guesses.column):
                    raise Error(f'column "{guesses.column}" may be a copy of the answers; pass --label-column')
                return Mark(path, accuracy, notes + remarks, cache.content_key(said))
        except Error as problem:
            return Mark(path, None, [*notes, str(problem).removeprefix(f"{path}: ")])

    def _paired(self, table: Table) -> tuple[Answers, Answers]:
        def with_predictions(truth: Answers) -> tuple[Answers, Answers]:
            predictions = answers.as_predictions(table, self.job, truth)
            return truth, answers.paired(predictions, truth.ids, len(truth.values), str(self.path), of_samples=False)

        pairs, _ = header.those_that_fit(self.readings, with_predictions)
        if len(pairs) > 1 and not self.job.header:
            raise header.in_doubt(list(self.readings[-1].first_row))
        return pairs[-1]


def _accuracy(truth: Answers, guesses: Answers) -> tuple[float, np.ndarray, list[str]]:
    classes, right = labels.distinct_values(truth.values)
    said, notes = labels.class_numbers(guesses.values, classes.tolist()), []
    if (said < 0).all():
        theirs, ours = (some_of(np.unique(each.values).tolist()) for each in (guesses, truth))
        raise Error(f"none of its predictions ({theirs}) is among the labels ({ours})")
    if guesses.first_row:
        notes.append("its first line was taken as a header")
    if guesses.column:
        notes.append(f'column "{guesses.column}"')
    if strange := np.count_nonzero(said < 0):
        notes.append(f"{strange:,} predictions are not among the labels")
    return float((said == right).mean()), said, notes
