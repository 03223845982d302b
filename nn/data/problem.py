"""A checked, scaled training set and test set."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nn.data import reader
from nn.data.preparation import Preparation
from nn.data.rows import SparseRows
from nn.data.samples import Samples
from nn.data.scaling import Inputs
from nn.errors import Error, some_of
from nn.files import cache
from nn.files.streams import naming
from nn.settings import Job, Settings

SAME_UNITS = "save both in the same units"


@dataclass(frozen=True)
class Dataset:
    inputs: Inputs
    targets: np.ndarray | None  # the output neuron that should win, for each sample
    names: list[str] | None = None  # each sample's id or file name

    @cached_property
    def key(self) -> str:
        """A hash of the samples and their labels."""
        stored = self.inputs.stored
        places = (stored.starts, stored.columns) if isinstance(stored, SparseRows) else ()
        return cache.content_key(*places, stored.values, np.asarray(-1 if self.targets is None else self.targets))


@dataclass(frozen=True)
class Problem:
    preparation: Preparation
    train: Dataset
    test: Dataset | None
    notes: list[str]  # a line for each file, saying what was assumed
    faults: tuple[str, ...] = ()  # a line for each image that was left out

    def key(self) -> str:
        return cache.key(self.preparation, self.train.key, self.test and (self.test.key, self.test.names))


def load(
    job: Job, settings: Settings, cached: bool = True, preparation: Preparation | None = None, fine_tunes: bool = False
) -> Problem:
    """Read a job's files. A model that is resumed, or fine-tuned on new data, brings its own preparation."""
    assert job.train_x
    if preparation is None:
        train = reader.read_training(job, settings, cached)
        with naming(job.train_y):
            preparation = Preparation.fit(train, settings, job.outputs)
    else:
        _check_sizes(replace(job, outputs=None) if fine_tunes else job, preparation)
        as_trained = replace(preparation, look=None) if settings.images == "plain" else preparation
        as_trained = replace(as_trained, classes=[]) if fine_tunes else as_trained
        train = reader.read_later(job.train_x, job.train_y, as_trained, job, settings, cached, part="train")
        if fine_tunes and train.labels is not None:
            with naming(job.train_y):
                preparation = preparation.for_fine_tuning(train, settings, job.outputs)
    test = None
    if job.test_x:
        test = reader.read_later(job.test_x, job.test_labels, preparation, _for_test(job), settings, cached)
    return assemble(train, test, preparation, settings, SAME_UNITS)


def _check_sizes(job: Job, preparation: Preparation) -> None:
    if job.inputs not in (None, preparation.inputs, len(preparation.schema.features)):
        raise Error(f"NInput is {job.inputs}, but the model has {preparation.inputs} inputs")
    if job.outputs not in (None, len(preparation.classes)):
        raise Error(f"NOutput is {job.outputs}, but the model has {len(preparation.classes)} outputs")


def _for_test(job: Job) -> Job:
    """Options that count columns meant the training file's, and the schema has them now. A name may be in any file."""
    by_name = job.label_column and not re.fullmatch(r"first|last|-?\d+", job.label_column)
    return Job(header=job.header, label_column=job.label_column if by_name else None)


def assemble(
    train: Samples, test: Samples | None, preparation: Preparation, settings: Settings, advice: str | None = None
) -> Problem:
    """`advice` is for a test file in other units. Without it, as for a caller's arrays, there is only a warning."""
    scaling = preparation.scaling.for_bytes() if train.from_pictures else preparation.scaling
    if train.labels is None:
        raise Error(f"{train.source}: it holds no labels")
    with naming(train.source):
        targets = preparation.targets(train.labels)
        if (targets < 0).any():
            raise Error(
                f"it has labels that the model does not know ({some_of(np.unique(train.labels[targets < 0]).tolist())})"
            )
    training_set = Dataset(scaling.apply(train.rows, np.dtype(settings.precision)), targets)
    remarks, used = [preparation.scaling.describe()], np.count_nonzero(np.bincount(targets))
    if isinstance(preparation.classes[0], str):  # a misspelt label shows here
        remarks.append(f"{len(preparation.classes):,} classes ({some_of(preparation.classes)})")
    if used < len(preparation.classes):
        remarks.append(f"{used} different labels for {len(preparation.classes)} outputs")
    if not test:
        return Problem(preparation, training_set, None, [train.summary(*remarks)], train.faults)
    test_set = dataset(test, preparation, settings, advice)
    unknown = 0 if test_set.targets is None else int((test_set.targets < 0).sum())
    test_remarks = [f"{unknown:,} have labels that training lacks, and count as wrong"] if unknown else []
    notes = [train.summary(*remarks), test.summary(*test_remarks)]
    return Problem(preparation, training_set, test_set, notes, tuple(dict.fromkeys(train.faults + test.faults)))


def dataset(samples: Samples, preparation: Preparation, settings: Settings, advice: str | None) -> Dataset:
    inputs = preparation.scale(samples, np.dtype(settings.precision), advice)
    with naming(samples.source):
        return Dataset(inputs, None if samples.labels is None else preparation.targets(samples.labels), samples.names)
