"""Experiment 1: train with the defaults, plot the test accuracy, and predict both test files with one network."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from experiments import CONFIGS, answers, course
from experiments.course import Finding, Options
from nn import history, problem
from nn.cli import session
from nn.cli.terminal import load_meanwhile, say
from nn.errors import Error
from nn.evaluation import Evaluation
from nn.files import outputs
from nn.files.config import read_config
from nn.settings import JOB, SETTINGS, Job, Settings, pick
from nn.training import Run

SECOND_TEST = Path("data/TestDigitX2.csv.gz")
PREDICTIONS = "PredictDigitY.csv.gz", "PredictDigitY2.csv.gz"


def run(options: Options) -> Finding:
    values = read_config(options.config or CONFIGS / "baseline.toml")
    job, settings = course.located(Job(**pick(values, JOB)), options.data_dir), Settings(**pick(values, SETTINGS))
    data = problem.load(job, settings)
    second = problem.read_test(
        course.locate(SECOND_TEST, options.data_dir), None, data.preparation.expectation(), data.train.rows.values.dtype
    )
    if data.test is None or data.test.neurons is None:
        raise Error(f"the test labels must be beside {job.test_x}")
    notes = [*data.notes, problem.summary(replace(second, notes=()))]
    say(*notes)
    load_meanwhile("nn.plots.curves", "matplotlib")
    training = Run(data, settings)
    session.show_epochs(training)
    model, folder = training.model(), options.results_dir / "baseline"
    for test, name in zip((data.test, problem.dataset(second, data.preparation)), PREDICTIONS, strict=True):
        session.write_predictions(model, test, options.results_dir / name)
    outputs.write_text(folder / "history.csv", history.as_table(model.history))
    session.plot(model, folder / "accuracy.png")

    best = history.peak(model.history)
    if best is None:
        raise Error("epochs must be at least 1")
    found = [
        f"The maximum test accuracy is {best.test_accuracy:.2%}, at epoch {best.epoch}.",
        f"The predictions come from the final weights, which score {model.kept_epoch.test_accuracy:.2%}.",
    ]
    method = [f"Settings: {answers.settings_in_words(model.settings)}.", *notes]
    truth = np.array([*model.preparation.classes, "other"], object)[data.test.neurons].tolist()
    drawn = Evaluation.of(model, data.test.rows, np.array(truth)).draw(folder)
    plots = [folder / "accuracy.png", drawn["confusion"], drawn["mistakes"]]
    return Finding("Experiment 1: the defaults", found, plots, method=method)


if __name__ == "__main__":
    course.run_script(run, __doc__, "baseline.toml", sweeps=False)
