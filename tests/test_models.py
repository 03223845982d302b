import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import JOB, ROOT, program, refused, succeeds
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import nn
from nn.models import saved


def facts(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["neural_network"])


def test_a_model_of_format_1_still_opens():
    model = nn.Classifier.load(ROOT / "tests" / "models" / "format-1.safetensors")
    assert model.predict([[0, 0], [0, 10], [10, 0], [10, 10]]).tolist() == ["same", "differ", "differ", "same"]
    assert len(model.history_) == 12


def test_resuming_gives_what_an_unbroken_run_gives(course):
    succeeds(*JOB, "whole.csv", "--epochs", 5, "--seed", 4, "--save-model", "whole.safetensors")
    succeeds(*JOB[:5], "--epochs", 0, "--seed", 4, "--save-model", "m.safetensors")
    assert {name: tensor.shape for name, tensor in load_file("m.safetensors").items()} == {
        "0.weight": (12, 784),
        "0.bias": (12,),
        "2.weight": (10, 12),
        "2.bias": (10,),
    }
    for epochs in 2, 5:
        succeeds(*JOB, "parts.csv", "--epochs", epochs, "--resume", "m.safetensors", "--save-model", "m.safetensors")
    np.testing.assert_equal(load_file("m.safetensors"), load_file("whole.safetensors"))
    assert (
        Path("parts.csv").read_text() == Path("whole.csv").read_text() == succeeds("predict", "m.safetensors", JOB[5])
    )
    resume = "p.csv", "--resume", "m.safetensors"
    refused(program(*JOB, *resume, "--seed", 5), "seed 4", "5")
    refused(program(*JOB, *resume, "--epochs", 3), "5 epochs")
    refused(program(*JOB[:3], JOB[5], "TestDigitY.csv.gz", JOB[5], *resume), "other samples")


# Runs the program, and presses Ctrl-C when a file appears. Windows cannot send that signal from outside.
WITH_CTRL_C = """
import _thread, os, signal, threading, time, nn.cli
def press():
    while not os.path.exists("press"):
        time.sleep(0.01)
    _thread.interrupt_main()
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=press, daemon=True).start()
nn.cli.main()
"""


@pytest.mark.parametrize("finished_one_exists", [False, True])
def test_ctrl_c_keeps_the_last_epoch_and_spares_a_finished_model(course, finished_one_exists):
    if finished_one_exists:
        succeeds(*JOB[:5], "--epochs", 1, "--save-model", "m.safetensors")
    program_text = f"import sys; sys.path.insert(0, {str(ROOT)!r}){WITH_CTRL_C}"
    command = [sys.executable, "-c", program_text, *JOB[:5], "--epochs", "900000", "--save-model", "m.safetensors"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("Epoch      3/"))
        Path("press").touch()
        assert "Traceback" not in process.communicate()[1]
    kept = "m.unfinished.safetensors" if finished_one_exists else "m.safetensors"
    assert process.returncode == 130
    assert (len(facts("m.safetensors")["history"]) == 1) == finished_one_exists
    total = len(facts(kept)["history"]) + 1
    succeeds(*JOB[:5], "--epochs", total, "--resume", kept, "--save-model", "m.safetensors")
    succeeds(*JOB[:5], "--epochs", total, "--save-model", "whole.safetensors")
    np.testing.assert_equal(load_file("m.safetensors"), load_file("whole.safetensors"))
    assert not Path("m.unfinished.safetensors").exists()


def test_a_long_run_is_saved_as_it_goes(course, monkeypatch):
    from nn.cli.session import show_epochs
    from nn.data import problem
    from nn.files.guard import Guard
    from nn.settings import Job
    from nn.training import checkpoints
    from nn.training.run import Run

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    run = Run(problem.load(Job(784, 10, *JOB[3:]), nn.Settings()), nn.Settings())
    show_epochs(run, checkpoints.Checkpoints(Path("m.safetensors"), Guard()))
    assert saved.load(Path("m.safetensors")).history[0] == run.history[0]


def test_foreign_newer_and_damaged_models_get_a_message_and_are_not_replaced(course):
    succeeds(*JOB[:5], "--epochs", 0, "--save-model", "m.safetensors")
    tensors = load_file("m.safetensors")
    save_file(tensors, "foreign.safetensors")
    save_file(
        tensors, "newer.safetensors", {"neural_network": json.dumps(facts("m.safetensors") | {"format_version": 3})}
    )
    Path("cut.safetensors").write_bytes(Path("m.safetensors").read_bytes()[:-9])
    for name, cause in (
        ("foreign", "not saved by"),
        ("newer", "newer version"),
        ("cut", "truncated"),
        ("absent", "No such"),
    ):
        refused(program("predict", f"{name}.safetensors", JOB[5]), name, cause)
    refused(program(*JOB[:5], "--save-model", "foreign.safetensors"), "--force")


MODELS = ROOT / "tests" / "models"


def assert_resumes_as_format_1_did(name, epochs, *arguments):
    """The file of more epochs was trained without a break, by the release that saved the other."""
    succeeds(
        *arguments, "--epochs", epochs, "--resume", MODELS / f"{name}.safetensors", "--save-model", "m.safetensors"
    )
    resumed, unbroken = load_file("m.safetensors"), load_file(MODELS / f"{name}-{epochs}-epochs.safetensors")
    assert resumed.keys() == unbroken.keys()
    for key, tensor in unbroken.items():
        np.testing.assert_allclose(resumed[key], tensor, atol=1e-9)


def test_a_tables_model_of_format_1_predicts_and_resumes(course):
    table = MODELS / "trees.csv"
    assert "Accuracy: 100.00%" in succeeds("evaluate", MODELS / "format-1-table-7-epochs.safetensors", table)
    assert_resumes_as_format_1_did("format-1-table", 7, 3, 5, 3, table, table)


def test_a_cnn_of_format_1_resumes_with_its_companion(course, digits):
    np.savetxt("d.csv", np.c_[digits[1], digits[0]][:100], "%d", ",")
    assert_resumes_as_format_1_did("format-1-cnn", 4, 784, "conv3x5s2,bn,pool2,6", 10, "d.csv", "d.csv")
