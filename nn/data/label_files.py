"""Labels that come in a file of their own: finding it, and joining it to the samples."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nn.data import answers
from nn.data.answers import Answers
from nn.data.formats import Pair
from nn.data.ids import Ids
from nn.data.samples import Samples
from nn.data.table import Table
from nn.errors import Error
from nn.files.streams import naming
from nn.settings import Job


@dataclass(frozen=True)
class LabelFile:
    path: Path
    readings: list[Answers]


def read(path: Path, job: Job, part: str, cached: bool, classes: list | None = None) -> LabelFile:
    with naming(path):
        return LabelFile(path, answers.read(path, job, part, cached, classes))


def taken_apart(
    content: Table | Pair, path: Path, given: LabelFile | None, classes: list | None
) -> tuple[Table, LabelFile | None]:
    if isinstance(content, Table):
        return content, given
    return content.samples, given or LabelFile(path, [answers.of_table(content.labels, Job(), classes)])


def joined(samples: Samples, given: LabelFile | None, job: Job) -> Samples:
    if given is None:
        return samples
    found = paired(given, samples.ids, len(samples.rows), samples.source, samples.numbered_header or bool(job.header))
    return replace(samples, labels=agreed(samples.labels, found, given))


def paired(given: LabelFile, ids: Ids | None, count: int, source: str, has_header: bool) -> np.ndarray:
    """A first line of 0 is a header only if the samples' file has pandas's too, or the user says so."""
    readings = [reading for reading in given.readings if has_header or not reading.skips_a_zero] or given.readings
    with naming(given.path):
        return answers.paired(readings, ids, count, source, of_samples=True).values


def agreed(own: np.ndarray | None, found: np.ndarray, given: LabelFile) -> np.ndarray:
    if own is not None and not np.array_equal(own.astype(str), found.astype(str)):
        raise Error(f"its labels differ from those in {given.path}; name it twice to use its own")
    return found


def siblings(path: Path) -> list[Path]:
    """Where the labels of a file of samples would be: TestDigitX gives TestDigitY, and images-idx3 labels-idx1."""
    for pattern, word in (
        ("images(.)idx3", r"labels\1idx1"),
        ("X(?=[^X]*$)", "Y"),
        (r"(?<![a-z.])x|x(?=\d*\.)", "y"),
        ("images", "labels"),
    ):
        name = re.sub(pattern, word, path.name, count=1)
        if name != path.name:
            return packed_or_not(path.with_name(name))
    return []


def packed_or_not(path: Path) -> list[Path]:
    return [path, path.with_suffix("") if path.suffix == ".gz" else path.with_name(f"{path.name}.gz")]
