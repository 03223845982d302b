import gzip
import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import DATA, JOB, ROOT, program, python, refused, succeeds

import nn


def test_the_assignments_command_reaches_its_accuracy(tmp_path):
    out = succeeds(784, 30, 10, *(DATA / name for name in JOB[3:]), tmp_path / "PredictDigitY.csv.gz")
    accuracy = (np.loadtxt(tmp_path / "PredictDigitY.csv.gz") == np.loadtxt(DATA / "TestDigitY.csv.gz")).mean()
    assert 0.94 < accuracy < 0.955
    assert f"accuracy {accuracy:.2%}" in out
    assert "TestDigitY.csv.gz" in out
    assert out.count("Epoch") == 30


@pytest.mark.parametrize("name", ["TrainDigitY", "TestDigitX", "TestDigitY", "TestDigitX2", "TrainDigitX"])
def test_the_course_files_have_their_published_checksums(name):
    with gzip.open(DATA / f"{name}.csv.gz") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    assert re.search(f"{name}.csv.gz.*{digest}", (DATA / "README.md").read_text())


def test_a_seed_fixes_the_bytes_and_the_api_agrees(course):
    succeeds(*JOB, "a.csv.gz")
    succeeds("train", *JOB, "b.csv.gz", "--no-cache")
    succeeds(*JOB, "c.csv.gz", "--seed", 1)
    assert Path("a.csv.gz").read_bytes() == Path("b.csv.gz").read_bytes() != Path("c.csv.gz").read_bytes()
    x, y, test = (np.loadtxt(name, delimiter=",") for name in JOB[3:])
    np.testing.assert_array_equal(nn.train(x, y, nn.Settings(hidden=12)).predict(test), np.loadtxt("a.csv.gz"))


def test_flags_override_a_config_and_the_history_is_written(course):
    Path("run.toml").write_text("epochs = 9\nlearning-rate = 1", encoding="utf-8-sig")
    assert (
        succeeds(*JOB, "p.csv", "--config", "run.toml", "--epochs", 2, "--history", "h.csv", "--plot", "p.png", "-q")
        == ""
    )
    history = pd.read_csv("h.csv")
    assert list(history) == ["epoch", "train_cost", "train_accuracy", "test_accuracy", "seconds", "test_cost"]
    assert history.epoch.tolist() == [1, 2]
    assert history.test_accuracy[1] == (np.loadtxt("p.csv") == np.loadtxt("TestDigitY.csv.gz")).mean()
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_without_test_labels_it_still_predicts(course):
    out = succeeds(*JOB[:5], "TestDigitX2.csv.gz", "p.csv")
    assert "no labels found" in out
    assert "test " not in out
    assert len(np.loadtxt("p.csv")) == 50


@pytest.mark.parametrize("target", ["TestDigitY.csv.gz", "TrainDigitY.csv.gz", "./TestDigitX.csv.gz"])
def test_inputs_are_never_overwritten(course, target):
    before = Path(target).read_bytes()
    refused(program(*JOB, target, "--force"), Path(target).name)
    refused(program(*JOB, "p.csv", "--history", target), Path(target).name)
    assert Path(target).read_bytes() == before


def test_only_predictions_are_replaced_without_force(course):
    for name in "labels.csv", "PREDICTED.csv":
        Path(name).write_text("1\n")
    refused(program(*JOB, "labels.csv"), "labels.csv", "--force")
    refused(program(*JOB, "p.csv", "--history", "labels.csv"), "labels.csv", "--force")
    assert Path("labels.csv").read_text() == "1\n"
    for arguments in ["PREDICTED.csv"], ["labels.csv", "--force"], ["labels.csv"], ["o.gz"], ["o.gz"]:
        succeeds(*JOB, *arguments, "--epochs", 1)
    Path("labels.csv").write_text("2\n")
    refused(program(*JOB, "labels.csv"), "--force")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["783", *JOB[1:], "p.csv"], ["TrainDigitX", "784", "783"]),
        (["784", "12", "9", *JOB[3:], "p.csv"], ["TrainDigitY", "10", "9"]),
        ([*JOB[:4], "TestDigitY.csv.gz", JOB[5], "p.csv"], ["100", "300"]),
        ([*JOB[:3], "absent.csv", *JOB[4:], "p.csv"], ["absent.csv"]),
        (["784", "many", *JOB[2:], "p.csv"], ["NHidden", "many"]),
        (["784", "999999999", *JOB[2:], "p.csv"], ["limit"]),
        (JOB, ["PREDICT_Y"]),
        ([*JOB, "."], ["folder"]),
        ([*JOB, "p.csv", "--batch-size", "0"], ["batch_size"]),
        ([*JOB, "p.csv", "--learning-rate", "nan"], ["learning_rate"]),
        ([*JOB, "p.csv", "--epochs", "x"], ["--epochs"]),
        ([*JOB, "p.csv", "--plot", "p.txt"], ["p.txt", ".png"]),
        ([*JOB, "p.csv", "--history", "p.csv"], ["two outputs"]),
    ],
)
def test_bad_arguments_get_one_line_and_write_nothing(course, arguments, words):
    refused(program(*arguments), *words)
    assert not Path("p.csv").exists()


def test_a_missing_package_gets_the_pip_command():
    refused(python("-S", ROOT / "neural_network.py", "--help"), "click", "-m pip install")


def test_help_loads_nothing_heavy():
    done = python("-X", "importtime", ROOT / "neural_network.py", "train", "--help")
    assert "--learning-rate" in done.stdout
    assert "numpy" not in done.stderr


def test_output_survives_cp1252(course):
    Path("TrainDigitX.csv.gz").rename("数字.csv.gz")
    assert "Maximum" in succeeds(*JOB[:3], "数字.csv.gz", *JOB[4:], "p.csv", PYTHONIOENCODING="cp1252")
