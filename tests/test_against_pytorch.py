import numpy as np
import pytest
from test_engine import make_data
from torch_oracle import assert_follows_pytorch, torch

from nn.network.optimizers import Muon


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.parametrize(
    "cost", [{}, {"cost": "cross-entropy"}, {"cost": "cross-entropy", "label_smoothing": 0.1}], ids=str
)
@pytest.mark.parametrize("hidden", ["0", "9,17,5"])
def test_activations_and_costs(activation, cost, hidden, tmp_path):
    assert_follows_pytorch(*make_data(61, 13, 11, 0.2), tmp_path, hidden=hidden, activation=activation, **cost)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adagrad", "rmsprop", "adam", "adamw", "muon"])
@pytest.mark.parametrize(
    "schedule",
    [{}, {"schedule": "step", "step_epochs": 2}, *({"schedule": name, "warmup": 0.3} for name in ("cosine", "linear"))],
    ids=str,
)
@pytest.mark.parametrize(("weight_decay", "density"), [(0, 0.2), (0.01, 1)])
def test_optimizers_schedules_and_weight_decay(optimizer, schedule, weight_decay, density, tmp_path):
    data = make_data(30, 13, 3, density)
    assert_follows_pytorch(*data, tmp_path, hidden=9, optimizer=optimizer, weight_decay=weight_decay, **schedule)


def test_muon_takes_pytorchs_steps_to_its_half_precision():
    rng = np.random.default_rng(0)
    w, theirs = np.zeros((7, 20)), torch.zeros(20, 7)
    ours, optimizer = Muon(w), torch.optim.Muon([theirs], 0.1, weight_decay=0, adjust_lr_fn="match_rms_adamw")
    for gradient in rng.normal(size=(4, 7, 20)):
        ours.update(w, gradient, 0.1)
        theirs.grad = torch.tensor(gradient.T).float()
        optimizer.step()
    np.testing.assert_allclose(w.T, theirs, atol=0.03 * abs(w).max())


def images(*shape, density=1):
    x, y = make_data(19, np.prod(shape), 3, density)
    return x.reshape(-1, *shape) + (density == 1) * np.random.default_rng(1).normal(size=(19, *shape)), y


@pytest.mark.parametrize(
    "hidden",
    [
        "conv5x3",
        "conv3x3p1,conv9x2s2,conv17x3s2p2,linear,7",
        "conv6x5p2,pool2,conv4x1,avgpool2,9",
        "conv8x4s3p1,pool3s1p1,conv3x2,avgpool3s2p1",
        "pool2,avgpool2s1,conv4x2,pool3s2",
        "conv5x3,bn,pool2,conv11x3p1,bn,linear,avgpool2,6,bn",
        "conv17x3,pool2,bn,conv18x3p1,conv4x3p1,linear,avgpool2,bn",
        "13,bn,4",
    ],
)
@pytest.mark.parametrize(("shape", "activation"), [((11, 13, 1), "relu"), ((12, 11, 3), "tanh")])
def test_convolutions_pooling_and_normalisation(hidden, shape, activation, tmp_path):
    assert_follows_pytorch(
        *images(*shape), tmp_path, hidden=hidden, activation=activation, cost="cross-entropy", learning_rate=0.03
    )


@pytest.mark.parametrize("hidden", ["conv4x3,pool2,conv4x3,bn,5", "7,bn"])
def test_blank_backgrounds_and_adam(hidden, tmp_path):
    assert_follows_pytorch(
        *images(10, 10, 2, density=0.1), tmp_path, hidden=hidden, optimizer="adam", weight_decay=0.01
    )
