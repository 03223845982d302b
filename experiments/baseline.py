"""Experiment 1: train with the defaults, plot the test accuracy, and predict both test files with one network."""

from pathlib import Path

import numpy as np

from experiments import CONFIGS, answers, course
from experiments.course import Finding, Options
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

SECOND_TEST = Path("data/TestDigitX2.csv.gz")
PREDICTIONS = "PredictDigitY.csv.gz", "PredictDigitY2.csv.gz"


def run(options: Options) -> Finding:
    values = read_config(options.config or CONFIGS / "baseline.toml")
    job, settings = course.located(Job(**pick(values, JOB)), options.data_dir), Settings(**pick(values, SETTINGS))
    second_test, folder = course.locate(SECOND_TEST, options.data_dir), options.results_dir / "baseline"
    guard = Guard([*job.files, second_test, options.config], options.force)
    for name in PREDICTIONS:
        guard.claim(options.results_dir / name, Kind.PREDICTIONS)
    data = problem.load(job, settings)
    second = reader.read_to_predict(second_test, data.preparation, Job(), settings)
    if data.test is None or data.test.targets is None:
        raise Error(f"the test labels must be beside {job.test_x}")
    tests = data.test, problem.dataset(second, data.preparation, settings, problem.SAME_UNITS)
    notes = [*data.notes, second.summary()]
    say(*notes)
    load_meanwhile("nn.plots.curves", "matplotlib")
    training = Run(data, settings)
    session.show_epochs(training)
    model = training.model()
    winners = [model.winners(test.inputs) for test in tests]
    for test, its_winners, name in zip(tests, winners, PREDICTIONS, strict=True):
        session.write_predictions(model, test, its_winners, options.results_dir / name, guard)
    if remark := advice.about(model, data, winners[0]):
        warn(remark)
    guard.write_text(folder / "history.csv", Kind.HISTORY, history.as_table(model.history))
    session.plot(model, folder / "accuracy.png", guard)

    best = history.peak(model.history)
    if best is None:
        raise Error("epochs must be at least 1")
    found = [
        f"The maximum test accuracy is {best.test_accuracy:.2%}, at epoch {best.epoch}.",
        f"The predictions come from the final weights, which score {model.kept_epoch.test_accuracy:.2%}.",
    ]
    method = [f"Settings: {answers.settings_in_words(model.settings)}.", *notes]
    truth = np.array([*model.preparation.classes, "other"], object)[data.test.targets].tolist()
    drawn = Evaluation.of(model, data.test.inputs, np.array(truth)).draw(folder, guard)
    plots = [folder / "accuracy.png", drawn["confusion"], drawn["mistakes"]]
    return Finding("Experiment 1: the defaults", found, plots, method=method)


if __name__ == "__main__":
    course.run_script(run, __doc__, "baseline.toml", sweeps=False)
