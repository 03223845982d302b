from pathlib import Path

import pandas as pd
from conftest import JOB, python, succeeds

from experiments import course as experiments
from nn import limits
from nn.data import problem
from nn.settings import Job, Settings
from nn.sweep.search import Search, read_space

CONFIG = """
train_x = "TrainDigitX.csv.gz"
train_y = "TrainDigitY.csv.gz"
test_x = "TestDigitX.csv.gz"
predictions = "Predict.csv"
epochs = 6
validation = 0.2
shift = 1
seeds = 2
trials = {}
[space]
learning_rate = {{ low = 0.01, high = 10, log = true }}
hidden = [12, 30]
[final]
epochs = 8
"""


def test_the_number_of_cores_does_not_change_the_trials(course, monkeypatch):
    def trials(cores):
        monkeypatch.setattr(limits, "cores", lambda: cores)
        space = read_space({"learning_rate": {"low": 0.01, "high": 10, "log": True}})
        search = Search(Job(784, 10, *JOB[3:5]), Settings(epochs=3, validation=0.2), space, course / str(cores))
        return [(trial.params, trial.value) for trial in search.run(10, cores)]

    assert trials(1) == trials(16)


def test_a_search_resumes_and_its_winner_is_a_whole_command(course):
    for trials in 4, 12:
        Path("s.toml").write_text(CONFIG.format(trials))
        done = python(
            "-m", "experiments.search", "--config", "s.toml", "--data-dir", ".", "--results-dir", "out", "--jobs", 1
        )
        assert done.returncode == 0, done.stderr
    assert done.stdout.count("Trial ") == 8
    assert done.stdout.index("TestDigitX") > done.stdout.rindex("Trial ")
    trials = pd.read_csv("out/search/trials.csv")
    assert set(trials.state) == {"complete", "pruned"}
    complete = trials[trials.state == "complete"]
    summary = pd.read_csv("out/search/summary.csv")
    assert (
        summary.learning_rate[0]
        in complete.learning_rate[complete.validation_accuracy == complete.validation_accuracy.max()].tolist()
    )
    out = succeeds("train", "--config", "out/search/best.toml", "--preview", "preview.png")
    assert f"accuracy {summary.final_test_accuracy[0]:.2%}" in out.splitlines()[-1]
    assert Path("preview.png").exists()
    data = problem.load(Job(train_x=Path("TrainDigitX.csv.gz"), train_y=Path("TrainDigitY.csv.gz")), Settings())
    assert "12 trials" in experiments.kept(Path("out/search"), data.train.key)[0].answers[0]
    assert not experiments.kept(Path("out/search"), "of other data")
