"""Nothing that a user made is lost to an output."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import ROOT, fails, program, refused, says
from test_images import stripes

import nn
from nn.files import atomic
from nn.files.guard import Guard, Kind
from nn.models import saved
from nn.training.checkpoints import Checkpoints

pytestmark = pytest.mark.usefixtures("garden")
TRAIN = "auto 30 auto train.csv train.csv test.csv Predict.csv"
GRID = 'train_x = "train.csv"\ntrain_y = "train.csv"\ntest_x = "test.csv"\nepochs = 2\n[grid]\n'


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("predict.py", "import nn\nprint(nn)\n", "predict m.safetensors test.csv -o predict.py"),
        ("predictors.csv", "age,income\n3,4\n5,6\n", "predict m.safetensors test.csv -o predictors.csv"),
        ("answers.csv", "1\n2\n1\n", "predict m.safetensors test.csv -o answers.csv"),
        ("Predict_a.csv", "1\n2\n1\n", "score test.csv -o Predict_a.csv test.csv --label-column label"),
        ("figures/weights.png", "my drawing", "evaluate m.safetensors test.csv --plots figures"),
        ("figures/accuracy.png", "my drawing", "sweep grid.toml -o figures"),
    ],
)
def test_a_users_file_is_replaced_only_by_force(name, content, line):
    Path("figures").mkdir()
    Path("grid.toml").write_text(GRID + "learning_rate = [1, 3]")
    Path(name).write_text(content)
    fails(line, Path(name).name, "--force")
    assert Path(name).read_text() == content
    says(f"{line} --force")
    assert Path(name).read_bytes() != content.encode()


def test_our_own_output_is_replaced_until_it_is_edited_or_wanted_as_another_kind():
    for _ in range(2):
        says(f"{TRAIN} --history h.csv")
    fails("predict m.safetensors test.csv -o h.csv", "h.csv", "--force")
    Path("h.csv").write_text(Path("h.csv").read_text() + "best so far\n")
    fails(f"{TRAIN} --history h.csv", "h.csv", "edited")


def test_a_file_that_is_edited_during_the_run_is_kept_beside_the_result():
    guard = Guard()
    guard.claim(Path("report.html"), Kind.RESULT)
    Path("report.html").write_text("my discussion")
    with pytest.raises(nn.Error, match="the result is kept"):
        guard.write_text(Path("report.html"), Kind.RESULT, "new figures")
    assert sorted(path.read_text() for path in Path().glob("*report.html")) == ["my discussion", "new figures"]


def test_an_input_is_not_replaced_even_by_force():
    fails("predict m.safetensors test.csv -o m.safetensors --force", "is an input")


def test_an_image_of_an_input_folder_is_not_replaced_even_by_force():
    stripes("images", 5)
    says("auto 30 auto images images --save-model i.safetensors")
    fails("predict i.safetensors images --show images/sky/1.png --force", "folder of inputs")


def test_text_is_not_written_under_a_workbooks_name():
    fails("predict m.safetensors test.csv -o marks.xlsx", ".csv")


def test_a_file_that_takes_a_models_name_during_the_run_is_kept():
    checkpoints = Checkpoints(Path("new.safetensors"), Guard())
    Path("new.safetensors").write_text("someone else's")
    with pytest.raises(nn.Error, match="the model is kept in"):
        checkpoints.finish(saved.load(Path("m.safetensors")))
    assert Path("new.safetensors").read_text() == "someone else's"
    assert len(saved.load(next(Path().glob("kept-*"))).history) == 30


def test_python_saves_over_a_model_but_not_over_a_table():
    classifier = nn.Classifier.load("m.safetensors")
    classifier.save("m.safetensors")
    with pytest.raises(nn.Error, match=r"train\.csv"):
        classifier.save("train.csv")


@pytest.mark.parametrize("name", ["long.safetensors", "long.unfinished.safetensors"])
def test_an_unfinished_run_is_replaced_only_by_resuming_it(name):
    model = saved.load(Path("m.safetensors"))
    saved.save(replace(model, settings=replace(model.settings, epochs=40)), Path(name))
    fails(f"{TRAIN} --save-model long.safetensors --force", "unfinished", "epoch 30 of 40", "--resume")
    says(f"{TRAIN} --save-model long.safetensors --resume {name}")
    assert len(saved.load(Path("long.safetensors")).history) == 40


def test_a_closed_pipe_loses_no_result():
    command = [sys.executable, ROOT / "neural_network.py", *TRAIN.split(), "--history", "h.csv", "--epochs", "3000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 0
    assert len(Path("h.csv").read_text().splitlines()) == 3001


def test_a_sweep_of_many_settings_gets_folder_names_that_fit():
    fixed = {
        "activation": "relu",
        "cost": "cross-entropy",
        "optimizer": "momentum",
        "schedule": "cosine",
        "init": "xavier",
    }
    fixed |= {
        "weight_decay": 0.0001,
        "label_smoothing": 0.05,
        "dropout": 0.125,
        "validation": 0.125,
        "patience": 20,
        "warmup": 0.25,
    }
    fixed |= {"learning_rate": 0.0125, "batch_size": 100, "hidden": "16,bn,16,bn,16,bn,16,bn,16"}
    lines = [f"{name} = {[value, 0.5] if name == 'dropout' else [value]}\n" for name, value in fixed.items()]
    Path("grid.toml").write_text(GRID + "".join(lines))
    says("sweep grid.toml -o out")
    assert len(list(Path("out/runs").iterdir())) == 2


def test_a_folder_that_only_seems_writable_is_found_before_training(monkeypatch):
    def denied(path, *arguments, opened=Path.open, **options):
        if arguments[:1] == ("xb",):
            raise PermissionError(13, "Access is denied")
        return opened(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", denied)
    assert fails(TRAIN, "Predict.csv", "denied").stdout == ""


def test_a_missing_drive_gets_a_message(monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda path: False)
    with pytest.raises(nn.Error, match="no such drive"):
        Guard().claim(Path("Q:/Predict.csv"), Kind.PREDICTIONS)


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_still_written(monkeypatch):
    holds = [PermissionError()] * 2

    def held(new, path):
        if holds:
            raise holds.pop()
        os.replace(new, path)

    monkeypatch.setattr(Path, "replace", held)
    atomic.write(Path("a.txt"), [b"whole"])
    assert Path("a.txt").read_text() == "whole"


def test_predictions_sent_to_a_file_are_utf_8_on_any_code_page():
    Path("t.csv").write_text("size,label\n" + "0.1,猫\n0.9,犬\n" * 20, encoding="utf-8")
    says("auto 30 auto t.csv t.csv --save-model pets.safetensors")
    assert program("predict", "pets.safetensors", "t.csv", PYTHONIOENCODING="cp1252").stdout == "猫\n犬\n" * 20


def test_an_unknown_command_is_not_taken_for_ninput():
    refused(program("prdict", "m.safetensors", "test.csv"), "prdict", "predict")
