"""The assignment's network against oracles that share no code with the engine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nn
from nn.errors import DivergedError
from nn.training.seeds import Purpose, generator

NAMES = ["0.weight", "0.bias", "2.weight", "2.bias"]


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def outputs(tensors, x):
    w1, b1, w2, b2 = (tensors[name] for name in NAMES)
    return sigmoid(sigmoid(x @ w1.T + b1) @ w2.T + b2)


def oracle(tensors, x, y, settings):
    """The assignment, one sample at a time. Returns the tensors, and each epoch's mean cost and accuracy."""
    w1, b1, w2, b2 = tensors = [tensors[name].astype(np.float64) for name in NAMES]
    figures = []
    for epoch in range(1, settings.epochs + 1):
        order, cost, right = generator(settings.seed, Purpose.SHUFFLE, epoch).permutation(len(x)), 0, 0
        for first in range(0, len(x), settings.batch_size):
            gradients = []
            for i in order[first : first + settings.batch_size]:
                h = sigmoid(w1 @ x[i] + b1)
                a = sigmoid(w2 @ h + b2)
                miss = a - np.eye(len(a))[y[i]]
                d2 = miss * a * (1 - a)
                d1 = w2.T @ d2 * h * (1 - h)
                gradients.append([np.outer(d1, x[i]), d1, np.outer(d2, h), d2])
                cost, right = cost + miss @ miss / 2, right + ((w2 @ h + b2).argmax() == y[i])
            for tensor, parts in zip(tensors, zip(*gradients, strict=True), strict=True):
                tensor -= settings.learning_rate / len(gradients) * sum(parts)
        figures.append((cost / len(x), right / len(x)))
    return dict(zip(NAMES, tensors, strict=True)), figures


def make_data(samples, inputs, classes, density, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(samples, inputs)) * (rng.random((samples, inputs)) < density)
    x[1::7] = 0
    return x, rng.integers(classes, size=samples)


def train(x, y, classes, **settings):
    settings = nn.Settings(**{"precision": "float64", "scale": "none"} | settings)
    return nn.train(x, y, settings, outputs=classes, test=(x, y))


def assert_follows_oracle(x, y, classes, tolerance=1e-11, **settings):
    model, start = train(x, y, classes, **settings), train(x, y, classes, **settings | {"epochs": 0})
    tensors, figures = oracle(start.network.tensors, x, y, model.settings)
    for name in NAMES:
        np.testing.assert_allclose(model.network.tensors[name], tensors[name], rtol=tolerance, atol=tolerance)
    np.testing.assert_allclose([(e.train_cost, e.train_accuracy) for e in model.history], figures, atol=tolerance)
    np.testing.assert_array_equal(model.predict(x), outputs(tensors, x).argmax(1))
    assert model.history[-1].test_accuracy == (model.predict(x) == y).mean()


@pytest.mark.parametrize("density", [0.2, 1])
@pytest.mark.parametrize("batch", [1, 20, 100])
@pytest.mark.parametrize("sizes", [(1, 1, 1), (2, 3, 2), (50, 30, 10), (400, 33, 19)])
def test_epochs_follow_the_oracle(sizes, batch, density):
    x, y = make_data(23, sizes[0], sizes[2], density)
    assert_follows_oracle(x, y, sizes[2], hidden=sizes[1], batch_size=batch, epochs=2, learning_rate=0.5)


@given(
    st.integers(1, 130),
    st.integers(1, 40),
    st.integers(1, 40),
    st.integers(1, 12),
    st.integers(1, 130),
    st.sampled_from([0, 0.1, 1]),
    st.integers(0, 99),
)
def test_any_shape_follows_the_oracle(samples, inputs, hidden, classes, batch, density, seed):
    x, y = make_data(samples, inputs, classes, density, seed)
    assert_follows_oracle(x, y, classes, hidden=hidden, batch_size=batch, epochs=1, learning_rate=0.5, seed=seed)


@pytest.mark.parametrize("density", [0.2, 1])
def test_float32_follows_the_oracle(density):
    x, y = make_data(45, 50, 10, density)
    assert_follows_oracle(x, y, 10, tolerance=2e-5, precision="float32", epochs=2)


@pytest.mark.parametrize("density", [0.3, 1])
def test_gradients_agree_with_finite_differences(density):
    x, y = make_data(9, 7, 3, density)
    start, stepped = (train(x, y, 3, hidden=5, epochs=epochs, learning_rate=1).network.tensors for epochs in (0, 1))

    def cost(name, index, change):
        moved = start[name].copy()
        moved[index] += change
        return ((outputs(start | {name: moved}, x) - np.eye(3)[y]) ** 2).sum() / (2 * len(x))

    for name in NAMES:
        for index in np.ndindex(start[name].shape):
            slope = (cost(name, index, 1e-5) - cost(name, index, -1e-5)) / 2e-5
            assert start[name][index] - stepped[name][index] == pytest.approx(slope, rel=1e-6, abs=1e-10)


def test_weights_start_as_standard_normal_draws():
    x, y = make_data(5, 300, 200, 1)
    for tensor in train(x, y, 200, hidden=200, epochs=0).network.tensors.values():
        assert abs(tensor.mean()) < 4 / tensor.size**0.5
        assert abs(tensor.std() - 1) < 3 / tensor.size**0.5


def test_huge_inputs_saturate_without_overflow():
    x, y = make_data(30, 8, 3, 1)
    model = train(x * 1e6, y, 3, epochs=2, learning_rate=100)
    assert all(np.isfinite(tensor).all() for tensor in model.network.tensors.values())


def test_a_run_that_reaches_nan_stops_with_advice():
    x, y = make_data(30, 50, 3, 1)
    with pytest.raises(DivergedError, match="lower learning rate"):
        train(x, y, 3, precision="float32", learning_rate=1e300)
