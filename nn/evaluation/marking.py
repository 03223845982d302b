"""Marking prediction files against the true labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nn.data import answers, header, labels, names
from nn.data.answers import Answers
from nn.data.table import Table
from nn.errors import Error, some_of
from nn.files.streams import naming
from nn.settings import Job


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

    def mark(self, path: Path) -> tuple[float | None, str]:
        """A file's accuracy and any remark, or None and what is wrong with it."""
        try:
            with naming(path):
                truth, guesses = self._paired(answers.read_predictions(path))
                accuracy, note = _accuracy(truth, guesses)
                was_picked_from_several = guesses.column and not self.job.label_column
                if accuracy == 1 and was_picked_from_several and not names.is_prediction(guesses.column):
                    raise Error(f'column "{guesses.column}" may be a copy of the answers; pass --label-column')
                return accuracy, note
        except Error as problem:
            return None, str(problem).removeprefix(f"{path}: ")

    def _paired(self, table: Table) -> tuple[Answers, Answers]:
        def with_predictions(truth: Answers) -> tuple[Answers, Answers]:
            predictions = answers.as_predictions(table, self.job, truth)
            return truth, answers.paired(predictions, truth.ids, len(truth.values), str(self.path), of_samples=False)

        pairs, _ = header.those_that_fit(self.readings, with_predictions)
        if len(pairs) > 1 and not self.job.header:
            raise header.in_doubt(list(self.readings[-1].first_row))
        return pairs[-1]


def _accuracy(truth: Answers, guesses: Answers) -> tuple[float, str]:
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
    return float((said == right).mean()), "; ".join(notes)
