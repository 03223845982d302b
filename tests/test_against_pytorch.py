import pytest
from test_engine import make_data
from torch_oracle import assert_follows_pytorch


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.parametrize(
    "cost", [{}, {"cost": "cross-entropy"}, {"cost": "cross-entropy", "label_smoothing": 0.1}], ids=str
)
@pytest.mark.parametrize("hidden", ["0", "9,17,5"])
def test_activations_and_costs(activation, cost, hidden, tmp_path):
    assert_follows_pytorch(*make_data(61, 13, 11, 0.2), tmp_path, hidden=hidden, activation=activation, **cost)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adagrad", "rmsprop", "adam"])
@pytest.mark.parametrize(
    "schedule", [{}, {"schedule": "step", "step_epochs": 2}, {"schedule": "cosine", "warmup": 0.3}], ids=str
)
@pytest.mark.parametrize(("weight_decay", "density"), [(0, 0.2), (0.01, 1)])
def test_optimizers_schedules_and_weight_decay(optimizer, schedule, weight_decay, density, tmp_path):
    data = make_data(30, 13, 3, density)
    assert_follows_pytorch(*data, tmp_path, hidden=9, optimizer=optimizer, weight_decay=weight_decay, **schedule)
