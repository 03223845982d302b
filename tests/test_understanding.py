"""Starting from given weights, the history's costs, and the gradients' sizes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import JOB, fails, flowers, save, says
from safetensors.numpy import load_file

import nn
from nn.data import problem
from nn.settings import Job
from nn.training import gradients
from nn.training.run import Run

LINE = " ".join(JOB)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def table(name):
    return np.loadtxt(f"{name}.csv.gz", delimiter=",")


@pytest.fixture
def start(course):
    rng = np.random.default_rng(1)
    shapes = {"0.weight": (12, 784), "0.bias": (12, 1), "2.weight": (10, 12), "2.bias": (10, 1)}
    arrays = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    np.savez("start.npz", **arrays)
    return arrays


def test_a_students_own_loop_gives_the_same_weights_and_test_cost(start):
    options = "--start-from start.npz --no-shuffle --precision float64 --epochs 2 --batch-size 7 --history h.csv"
    says(f"{LINE} {options} --save-model m.safetensors")
    (w1, b1, w2, b2), x, y = start.values(), table("TrainDigitX").T, np.eye(10)[table("TrainDigitY").astype(int)].T
    for first in [*range(0, 300, 7)] * 2:
        a0, target = x[:, first : first + 7], y[:, first : first + 7]
        a1 = sigmoid(w1 @ a0 + b1)
        a2 = sigmoid(w2 @ a1 + b2)
        d2 = (a2 - target) * a2 * (1 - a2)
        d1 = w2.T @ d2 * a1 * (1 - a1)
        for w, gradient in (w1, d1 @ a0.T), (b1, d1.sum(1)[:, None]), (w2, d2 @ a1.T), (b2, d2.sum(1)[:, None]):
            w -= 3 / a0.shape[1] * gradient
    for name, tensor in load_file("m.safetensors").items():
        np.testing.assert_allclose(tensor, start[name].squeeze(), rtol=0, atol=1e-9)
    errors = sigmoid(w2 @ sigmoid(w1 @ table("TestDigitX").T + b1) + b2).T - np.eye(10)[table("TestDigitY").astype(int)]
    assert pd.read_csv("h.csv").iloc[-1, -1] == pytest.approx((errors**2).sum(1).mean() / 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"0.weight": np.zeros((784, 12))}, "transpose"),
        ({"w3": np.zeros(1)}, "0.weight (12, 784)"),
        ({"2.bias": np.full(10, np.nan)}, "NaN"),
        ({"2.bias": np.full(10, None)}, "plain numbers"),
    ],
)
def test_arrays_that_do_not_fit_are_named(start, change, cause):
    np.savez("start.npz", **start | change)
    fails(f"{LINE} Predict.csv --start-from start.npz", "start.npz", cause)


def test_fine_tuning_keeps_the_hidden_layers_and_the_output_only_for_the_same_classes(garden):
    old = load_file("m.safetensors")
    save(flowers(40, 2).iloc[:, ::-1], "same.csv")
    save(flowers(40, 2, kinds=("oak", "ash")), "other.csv")
    says("auto 30 auto same.csv same.csv --start-from m.safetensors --epochs 0 --save-model same.safetensors")
    assert says("predict same.safetensors test.csv --format scores") == says(
        "predict m.safetensors test.csv --format scores"
    )
    line = "auto 30 auto other.csv other.csv --start-from m.safetensors --save-model other.safetensors"
    assert "new output layer" in says(f"{line} --epochs 0")
    new = load_file("other.safetensors")
    assert (new["2.weight"].shape, new["0.weight"].tolist()) == ((2, 30), old["0.weight"].tolist())
    assert "train 100.00%" in says(f"{line} --dropout 0.1")
    fails(line.replace("30", "31"), "its layers are 30")
    fails(line.replace("other.safetensors", "m.safetensors"), "is an input")


def test_fine_tuning_takes_the_models_activation_and_the_new_files_units(course, digits):
    says(f"{LINE} --activation relu --cost cross-entropy --epochs 9 --save-model m.safetensors")
    np.savetxt("bytes.csv", np.c_[digits[1][:300] % 2 + 20, digits[0][:300]], "%d", ",")
    says("784 12 auto bytes.csv bytes.csv --start-from m.safetensors --epochs 9 --save-model new.safetensors")
    model = nn.Classifier.load("new.safetensors").model_
    assert (model.settings.activation, model.preparation.classes) == ("relu", [20, 21])
    assert model.history[-1].train_accuracy > 0.9


def test_the_costs_come_last_in_the_history(course):
    says(f"{LINE} Predict.csv --validation 50 --epochs 1 --history h.csv")
    assert list(pd.read_csv("h.csv"))[4:] == ["seconds", "validation_accuracy", "test_cost", "validation_cost"]


def test_gradients_vanish_in_a_deep_sigmoid_network_and_measuring_changes_nothing(course):
    settings = nn.Settings(hidden="9,9,9,9", batch_size=300, engine="numpy")
    data = problem.load(Job(train_x=Path("TrainDigitX.csv.gz"), train_y=Path("TrainDigitY.csv.gz")), settings)
    sizes = list(gradients.sizes(Run(data, settings)).values())
    assert sizes == sorted(sizes)
    assert sizes[0] < sizes[-1] / 100
    line = f"784 9,bn,9 {' '.join(JOB[2:])} --dropout 0.1 --epochs 2"
    says(f"{line} --save-model a.safetensors --gradients g.png")
    says(f"{line} --save-model b.safetensors")
    assert Path("g.png").stat().st_size > 5000
    np.testing.assert_equal(load_file("a.safetensors"), load_file("b.safetensors"))
