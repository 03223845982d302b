"""Find the pairs of options that miss 90% in five epochs with the rate that the program picks."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any

from experiments import CONFIGS, course
from experiments.course import Finding, Options
from nn.cli.terminal import say
from nn.data import problem
from nn.errors import Error
from nn.files.config import read_config
from nn.settings import JOB, Job, Settings, in_words, pick
from nn.sweep.running import data_variant, side_by_side, train_one

TARGET = 0.9
CHOICES: list[list[dict[str, Any]]] = [
    [{"hidden": "256,128"}, {"hidden": "0"}],
    [{"activation": "tanh"}, {"activation": "relu"}],
    [{"cost": "cross-entropy"}, {"cost": "cross-entropy", "label_smoothing": 0.1}],
    [{"init": name} for name in ("normal", "xavier", "he")],
    [{"optimizer": name} for name in ("momentum", "adagrad", "rmsprop", "adam")],
    [{"schedule": "step"}, {"schedule": "cosine"}],
    [{"weight_decay": 1e-4}],
    [{"dropout": 0.2}],
    [{"shift": 1, "rotation": 10, "zoom": 0.1}, {"elastic": 1}],
]


def run(options: Options) -> Finding:
    job = course.located(Job(**pick(read_config(CONFIGS / "baseline.toml"), JOB)), options.data_dir)
    base = Settings(epochs=5, validation=5000, threads=1)
    problems = {data_variant(base): problem.load(job, base)}
    pairs = [a | b for groups in itertools.combinations(CHOICES, 2) for a, b in itertools.product(*groups)]
    tasks = {in_words(pair): partial(train_one, problems, replace(base, **pair)) for pair in pairs}
    scores = {}
    for name, (outcome, _) in side_by_side(tasks, options.jobs):
        scores[name] = 0 if outcome.diverged else outcome.history[-1].validation_accuracy
        say(f"{scores[name]:.2%}  {name} (rate {outcome.settings.learning_rate:g})")
    if failed := [name for name, score in scores.items() if score < TARGET]:
        raise Error(f"{len(failed)} of {len(scores)} pairs are below {TARGET:.0%} on validation: {'; '.join(failed)}")
    return Finding(
        "Pairs",
        [f"All {len(scores)} pairs reach {TARGET:.0%} on validation; the lowest is {min(scores.values()):.2%}."],
    )


if __name__ == "__main__":
    course.run_script(run, __doc__, None, sweeps=False)
