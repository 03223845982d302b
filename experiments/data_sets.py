"""Which data an experiment runs on: what its own config names, unless `--data` or `--data-dir` says otherwise."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from experiments import ROOT
from nn.data.label_files import packed_or_not
from nn.errors import Error
from nn.files.config import known, read_toml
from nn.files.streams import naming
from nn.settings import JOB, SETTINGS, Job, checked, pick

FILES = ("train_x", "train_y", "test_x", "test_labels")
ABOUT_THE_DATA = {name: SETTINGS[name] for name in ("scale", "image_shape", "missing", "images")}
COURSE_TESTS = "TestDigitX", "TestDigitX2"


@dataclass(frozen=True)
class DataSet:
    job: Job
    subject: str  # for the report's title
    second_test: Path | None = None  # samples without labels, to be predicted too
    names: list[str] = field(default_factory=list)  # of the classes, in the order of their labels
    settings: dict[str, Any] = field(default_factory=dict)

    def names_of(self, classes: list) -> list[str]:
        if self.names and len(self.names) != len(classes):
            raise Error(f"the data's config has {len(self.names)} names, but there are {len(classes)} classes")
        return self.names or list(map(str, classes))


def chosen(job: Job, config: Path | None, folder: Path | None) -> DataSet:
    """`job` is what the experiment's own config names."""
    data = _read(config) if config else _named_by(job)
    files: dict[str, Any] = {name: _located(getattr(data.job, name), folder) for name in FILES}
    return replace(data, job=replace(data.job, **files), second_test=_located(data.second_test, folder))


def _named_by(job: Job) -> DataSet:
    if not (job.train_x and job.test_x):
        raise Error("the config must name train_x, train_y and test_x")
    if job.test_x.name.partition(".")[0] != COURSE_TESTS[0]:
        return DataSet(job, job.train_x.name)
    return DataSet(job, "handwritten digits", job.test_x.with_name(job.test_x.name.replace(*COURSE_TESTS)))


def _read(config: Path) -> DataSet:
    with naming(config):
        values = known(read_toml(config), [*JOB, *ABOUT_THE_DATA, "subject", "second_test", "names"], FILES[:3])
        job, names = Job(**pick(values, JOB)), values.get("names", [])
        if not isinstance(names, list) or len({each for each in names if isinstance(each, str)}) != len(names):
            raise Error("names must be a list of different names, each in quotes")
        usual = _named_by(job)
        return DataSet(
            job=job,
            subject=str(values.get("subject", usual.subject)),
            second_test=checked(JOB["test_x"], values.get("second_test", usual.second_test)),
            names=names,
            settings={name: checked(each, values[name]) for name, each in ABOUT_THE_DATA.items() if name in values},
        )


def _located(path: Path | None, folder: Path | None) -> Path | None:
    """A file that a config names, or the student's copy of it, gzipped or not."""
    if path is None:
        return None
    wanted = folder / path.name if folder else ROOT / path
    return next((each for each in packed_or_not(wanted) if each.exists()), wanted)
