"""Experiment 2: the test accuracy at each learning rate."""

from experiments import answers, course
from experiments.course import Finding, Options


def run(options: Options) -> Finding:
    sweep, frame, plots, classes = course.sweep("sweep-lr", options)
    rows = answers.settings_of(sweep, frame)
    found = [answers.maxima(rows), *answers.verdict(sweep, frame, rows), *answers.saturated_runs(sweep, classes)]
    return Finding("Experiment 2: the learning rate", found, plots, answers.table(rows), answers.method(sweep))


if __name__ == "__main__":
    course.run_script(run, __doc__, "sweep-lr.toml")
