"""Experiment 1: train with the defaults, plot the test accuracy, and predict both test files with one network."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from experiments import CONFIGS, answers, course, data_sets
from experiments.course import Finding, Options
from experiments.data_sets import DataSet
from nn.cli import session
from nn.cli.terminal import load_meanwhile, say, warn
from nn.data import problem, reader
from nn.errors import Error
from nn.evaluation.results import Evaluation
from nn.files.config import read_config
from nn.files.guard import Guard, Kind
from nn.models import history
from nn.settings import JOB, SETTINGS, Job, Settings, pick
from nn.training import advice
from nn.training.run import Run

PREDICTIONS = "PredictDigitY.csv.gz"


def _config(options: Options) -> dict[str, Any]:
    return read_config(options.config or CONFIGS / "baseline.toml")


def data_set(options: Options) -> DataSet:
    return data_sets.chosen(Job(**pick(_config(options), JOB)), options.data, options.data_dir)


def _prediction_files(source: DataSet, results_dir: Path) -> list[Path]:
    """The second test set's has a 2 before its ending."""
    stem, dot, ending = Path(source.job.predictions or PREDICTIONS).name.partition(".")
    return [results_dir / f"{stem}{number}{dot}{ending}" for number in (["", "2"] if source.second_test else [""])]


def run(options: Options) -> Finding:
    source, folder = data_set(options), options.results_dir / "baseline"
    job, settings = source.job, Settings(**pick(_config(options), SETTINGS) | source.settings)
    guard = Guard([*job.files, source.second_test, options.config, options.data], options.force)
    paths = _prediction_files(source, options.results_dir)
    for path in paths:
        guard.claim(path, Kind.PREDICTIONS)
    data = problem.load(job, settings)
    if data.test is None or data.test.targets is None:
        raise Error(f"the test labels must be beside {job.test_x}")
    tests, notes, names = [data.test], list(data.notes), source.names_of(data.preparation.classes)
    if source.second_test:
        second = reader.read_to_predict(source.second_test, data.preparation, Job(), settings)
        tests.append(problem.dataset(second, data.preparation, settings, problem.SAME_UNITS))
        notes.append(second.summary())
    say(*notes)
    load_meanwhile("nn.plots.curves", "matplotlib")
    training = Run(data, settings)
    session.show_epochs(training)
    model = training.model()
    winners = [model.winners(test.inputs) for test in tests]
    for test, its_winners, path in zip(tests, winners, paths, strict=True):
        session.write_predictions(model, test, its_winners, path, guard)
    if remark := advice.about(model, data, winners[0]):
        warn(remark)
    guard.write_text(folder / "history.csv", Kind.HISTORY, history.as_table(model.history, settings))
    session.plot(model, folder / "accuracy.png", guard)

    best = history.peak(model.history)
    if best is None:
        raise Error("epochs must be at least 1")
    found = [
        f"The maximum test accuracy is {best.test_accuracy:.2%}, at epoch {best.epoch}.",
        f"The predictions come from the final weights, which score {model.kept_epoch.test_accuracy:.2%}.",
    ]
    found += answers.saturation({"this run": advice.saturated(model, data, winners[0])}, names)
    method = [f"Settings: {answers.settings_in_words(model.settings)}.", *notes]
    named = replace(model, preparation=replace(model.preparation, classes=source.names or model.preparation.classes))
    truth = np.array([*named.preparation.classes, "other"], object)[data.test.targets].tolist()
    drawn = Evaluation.of(named, data.test.inputs, np.array(truth)).draw(folder, guard)
    plots = [folder / "accuracy.png", drawn["confusion"], drawn["mistakes"]]
    return Finding(
        "Experiment 1: the defaults", found, plots, method=method, predictions=paths, data_key=data.train.key
    )


if __name__ == "__main__":
    course.run_script(run, __doc__, "baseline.toml", sweeps=False)
