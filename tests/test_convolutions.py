from pathlib import Path

import numpy as np
import pytest
from conftest import JOB, succeeds
from test_engine import make_data
from test_options import EVERYTHING, EXACT, assert_resumes_exactly, assert_threads_change_nothing

import nn
from nn.models.architecture import design

DEEP = "conv5x3p1,bn,pool2,conv6x2,avgpool2s1,8,bn"


def test_the_number_of_threads_changes_nothing(monkeypatch):
    assert_threads_change_nothing(monkeypatch, *make_data(45, 100, 4, 0.3), **EVERYTHING | {"hidden": DEEP})


def test_resuming_is_exact(tmp_path):
    assert_resumes_exactly(tmp_path, *make_data(41, 100, 4, 0.3), hidden=DEEP, cost="cross-entropy", activation="relu")


def test_gradients_agree_with_finite_differences_of_the_cost():
    from dataclasses import replace

    from test_options import make_problem

    from nn.training.run import Run

    settings = nn.Settings(hidden=DEEP, epochs=1, learning_rate=1, activation="tanh", cost="cross-entropy", **EXACT)
    data = make_problem(*make_data(9, 100, 3, 1), settings)
    run, rng = Run(data, settings), np.random.default_rng(0)
    before, after = run.network.tensors, run.finish().network.tensors
    for name in (name for name in before if name.endswith(("weight", "bias"))):
        nudge = 1e-6 * rng.normal(size=before[name].shape)
        starts = (replace(run.network, tensors=before | {name: before[name] + sign * nudge}) for sign in (1, -1))
        up, down = (Run(data, settings, start).finish().history[0].train_cost for start in starts)
        assert ((before[name] - after[name]) * nudge).sum() == pytest.approx((up - down) / 2, rel=1e-5)


@pytest.mark.parametrize(
    ("hidden", "shape", "cause"),
    [
        ("conv8x5,pool2,conv8x5,pool2,conv8x5", (28, 28, 1), "layer 5 .*conv8x5.*5x5.*4x4"),
        ("conv8x3", (1, 1, 30), "layer 1 .*--image-shape"),
        ("30,pool2", (28, 28, 1), "layer 2 .*needs an image"),
        ("conv8,10", (28, 28, 1), "layer 1 .*'conv8'"),
        ("pool2,linear", (28, 28, 1), "layer 1 .*linear"),
        ("30,,10", (28, 28, 1), "layer 2"),
    ],
)
def test_a_layer_that_does_not_fit_is_named(hidden, shape, cause):
    with pytest.raises(nn.Error, match=cause):
        design(nn.Settings(hidden=hidden), shape, 10)


def test_describe_gives_lenets_textbook_figures():
    rows = [line.split() for line in succeeds("describe", "conv6x5p2,avgpool2,conv16x5,avgpool2,120,84").splitlines()]
    assert ["0", "Conv2d", "conv6x5p2", "28x28x6", "156", "117,600"] in rows
    assert ["3", "Conv2d", "conv16x5", "10x10x16", "2,416", "240,000"] in rows
    assert rows[-1] == ["total", "61,706", "416,520"]


def test_a_convolutional_network_works_with_the_other_commands(course):
    hidden = "conv8x5,pool2,conv8x3,pool2"
    succeeds(
        784,
        hidden,
        *JOB[2:],
        "p.csv",
        "--epochs",
        8,
        "--activation",
        "relu",
        "--cost",
        "cross-entropy",
        "--precision",
        "float64",
        "--save-model",
        "m.safetensors",
    )
    assert (np.loadtxt("p.csv") == np.loadtxt("TestDigitY.csv.gz")).mean() > 0.7
    assert succeeds("predict", "m.safetensors", JOB[5]) == Path("p.csv").read_text()
    assert "5x5x8" in succeeds("describe", "m.safetensors")
    succeeds("evaluate", "m.safetensors", JOB[5], "--plots", "plots")
    assert {path.stem for path in Path("plots").iterdir()} == {"confusion", "mistakes", "filters", "feature-maps"}
