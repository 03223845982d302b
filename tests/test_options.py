import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_programs import sharing_everything
from test_engine import make_data

import nn
from nn.compiler.thread_count import ThreadCount
from nn.data import problem, python
from nn.data.augmentation import Distortion
from nn.data.preparation import Preparation
from nn.models import saved
from nn.network.optimizers import orthogonalised
from nn.network.registry import instance
from nn.training import validation
from nn.training.run import Run

EVERYTHING = {
    "hidden": "40,24",
    "activation": "relu",
    "cost": "cross-entropy",
    "optimizer": "adam",
    "schedule": "cosine",
    "dropout": 0.2,
    "shift": 1,
    "elastic": 0.5,
    "flip": True,
    "fade": 0.5,
    "weight_decay": 1e-4,
}
EXACT = {"precision": "float64", "scale": "none"}


def make_problem(x, y, settings):
    samples = python.training_samples(x, y, settings)
    return problem.assemble(samples, samples, Preparation.fit(samples, settings, None), settings)


def assert_same(a, b):
    np.testing.assert_equal(a.network.tensors, b.network.tensors)
    assert [replace(epoch, seconds=0) for epoch in a.history] == [replace(epoch, seconds=0) for epoch in b.history]


def assert_threads_change_nothing(monkeypatch, x, y, **options):
    alone = nn.train(x, y, nn.Settings(threads=1, epochs=2, **EXACT, **options), test=(x, y))
    for threads, least_work in (2, 0), (3, 0), (2, 15_000):
        counts = itertools.cycle([threads, threads, 1])
        monkeypatch.setattr(
            ThreadCount,
            "choose",
            lambda self, steps, counts=counts: (min(next(counts), self._counts[-1]), min(steps, 2)),
        )
        with sharing_everything(least_work):
            assert_same(alone, nn.train(x, y, replace(alone.settings, threads=threads), test=(x, y)))


@pytest.mark.parametrize("density", [0.2, 1])
@pytest.mark.parametrize(
    "options",
    [{"hidden": 16}, {"hidden": "70,9"}, {"batch_size": 410}, EVERYTHING],
    ids=["plain", "deep", "long batch", "everything"],
)
def test_the_number_of_threads_changes_nothing(monkeypatch, options, density):
    assert_threads_change_nothing(
        monkeypatch, *make_data(options.get("batch_size", 100) + 1, 100, 4, density), **options
    )


def assert_resumes_exactly(tmp_path, x, y, **options):
    settings = nn.Settings(epochs=6, **EXACT, **options)
    data = make_problem(x, y, settings)
    whole, run = Run(data, settings).finish(), Run(data, settings)
    for _ in run.epochs():
        saved.save(run.model(), tmp_path / "m.safetensors")
        model = saved.load_to_resume(tmp_path / "m.safetensors")
        assert_same(Run.resume(data, model.settings, model).finish(), whole)
    return data, whole


def test_resuming_is_exact_from_every_epoch(tmp_path):
    data, model = assert_resumes_exactly(tmp_path, *make_data(90, 36, 3, 0.2), **EVERYTHING, validation=20, patience=3)
    with pytest.raises(nn.Error, match="schedule is 6 epochs long"):
        Run.resume(data, replace(model.settings, epochs=9), model)
    saved.companion(tmp_path / "m.safetensors").unlink()
    with pytest.raises(nn.Error, match="missing"):
        saved.load_to_resume(tmp_path / "m.safetensors")


def test_early_stopping_restores_the_best_weights_whatever_the_test_set_says():
    x, y = make_data(120, 20, 3, 1)
    settings = nn.Settings(epochs=100, validation=0.3, patience=4, **EXACT)
    model = nn.train(x, y, settings, test=(x, y))
    best = int(np.argmax([epoch.validation_accuracy for epoch in model.history])) + 1
    assert len(model.history) == best + 4
    shorter = nn.train(x, y, replace(settings, epochs=best, patience=None), test=(x, y[::-1]))
    np.testing.assert_equal(model.network.tensors, shorter.network.tensors)


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.floats(0.05, 0.7), st.integers(0, 9))
def test_the_validation_split_is_stratified_even_for_sorted_labels(sizes, share, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    train, held = validation.split(labels, nn.Settings(validation=share, seed=seed))
    assert sorted([*train, *held]) == list(range(len(labels)))
    assert (
        np.abs(np.bincount(labels[held], minlength=len(sizes)) - np.array(sizes) * len(held) / len(labels)).max() <= 1
    )


def test_dropout_silences_its_share_and_scales_the_rest_in_both_directions():
    x, y = np.ones((1, 1)), [0]
    options = {
        "hidden": 4000,
        "activation": "tanh",
        "cost": "cross-entropy",
        "dropout": 0.25,
        "learning_rate": 1,
        **EXACT,
    }
    before, after = (nn.train(x, y, nn.Settings(epochs=n, **options), outputs=2).network.tensors for n in (0, 1))
    mask = (before["3.weight"] != after["3.weight"])[0] / 0.75
    assert (mask == 0).mean() == pytest.approx(0.25, abs=0.025)
    h = np.tanh(before["0.weight"][:, 0])
    powers = np.exp(before["3.weight"] @ (h * mask))
    dz = powers / powers.sum() - [1, 0]
    np.testing.assert_allclose(before["3.weight"] - after["3.weight"], np.outer(dz, h * mask), atol=1e-12)
    np.testing.assert_allclose(-after["0.bias"], dz @ before["3.weight"] * mask * (1 - h * h), atol=1e-12)


def displacements(**options):
    """Where each pixel of 400 distorted images was read from, relative to itself: the channels hold y and x."""
    places = np.indices((21, 27), float).transpose(1, 2, 0)
    model = nn.train(places[None], [0], nn.Settings(epochs=0, **EXACT, **options))
    images = Distortion(places.shape, model.settings).forward(model.scale(places[None]).take(np.zeros(400, int)))
    return (images.reshape(-1, 21, 27, 2) - places)[:, 6:15, 9:18]


def test_each_distortion_moves_pixels_as_far_as_it_says():
    moved = displacements(shift=3)
    assert np.ptp(moved, axis=(1, 2)).max() < 1e-9
    assert (moved.min(), moved.max()) == pytest.approx((-3, 3), abs=0.05)
    right_of_centre = displacements(rotation=30)[:, 4, 8] + [0, 4]
    np.testing.assert_allclose(np.hypot(*right_of_centre.T), 4)
    assert np.degrees(np.abs(np.arctan2(*right_of_centre.T))).max() == pytest.approx(30, abs=0.5)
    assert np.abs(4 / (displacements(zoom=0.2)[:, 4, 8, 1] + 4) - 1).max() == pytest.approx(0.2, abs=0.01)
    bent = displacements(elastic=1.2)
    assert bent.std() == pytest.approx(1.2, rel=0.06)
    assert 0.05 < np.diff(bent, axis=2).std() < 0.4


def test_a_flip_mirrors_about_half_of_the_images():
    moved = displacements(flip=True)
    is_mirrored = moved.any(axis=(1, 2, 3))
    assert is_mirrored.mean() == pytest.approx(0.5, abs=0.07)
    assert (moved[is_mirrored] == np.c_[np.zeros(9), np.arange(8, -9, -2)]).all()


def test_distortions_fade_evenly_over_the_run(monkeypatch):
    strengths, forward = [], Distortion.forward
    monkeypatch.setattr(Distortion, "forward", lambda self, x, much: strengths.append(much) or forward(self, x, much))
    nn.train(*make_data(4, 9, 2, 1), nn.Settings(epochs=2, batch_size=2, shift=1, fade=0.8, engine="numpy"))
    assert strengths == pytest.approx([1, 0.8, 0.6, 0.4])
    faint, half = (Distortion((5, 5, 1), nn.Settings(shift=size, zoom=size / 9, elastic=size)) for size in (2, 1))
    x = np.random.default_rng(0).random((3, 25))
    np.testing.assert_allclose(forward(faint, x, 0.5), forward(half, x), atol=1e-5)


def test_muon_moves_every_direction_about_as_far():
    gradient = np.random.default_rng(0).normal(size=(30, 6)) * [1, 1, 0.3, 0.1, 0.1, 0.03]
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    sizes = left.T @ orthogonalised(gradient) @ right.T
    np.testing.assert_allclose(sizes, np.eye(6), atol=0.33)
    np.testing.assert_allclose(sizes, np.diag(np.diag(sizes)), atol=1e-10)


def test_the_assignments_network_keeps_its_rate_and_start():
    x, y = make_data(9, 4, 2, 1)
    usual, other = (
        nn.train(x, y, nn.Settings(epochs=0, hidden=100, **more)).settings for more in ({}, {"activation": "relu"})
    )
    assert (usual.learning_rate, usual.init, other.init) == (3, "normal", "he")


@pytest.mark.parametrize(
    ("optimizer", "steps"),
    [  # what w = 0 becomes after gradients of 2 and then -1, at a rate of 0.1, worked by hand
        ("sgd", [-0.2, -0.1]),
        ("momentum", [-0.2, -0.28]),
        ("adagrad", [-0.1, -0.1 + 0.1 / 5**0.5]),
        ("rmsprop", [-1, -1 + 0.1 / 0.0496**0.5]),
        ("adam", [-0.1, -0.1 - 0.1 * (0.08 / 0.19) / (0.004996 / 0.001999) ** 0.5]),
    ],
)
def test_each_optimizer_takes_the_steps_of_its_equation(optimizer, steps):
    w = np.zeros(1)
    rule = instance(nn.Settings(optimizer=optimizer).classes[2], w)
    for gradient, expected in zip([2.0, -1.0], steps, strict=True):
        rule.update(w, np.array([gradient]), 0.1)
        assert w[0] == pytest.approx(expected, abs=1e-6)
