"""Training as PyTorch does it, from the same start and in the same order."""

import numpy as np
import pytest

import nn
from nn.models import saved
from nn.training.seeds import Purpose, generator

torch = pytest.importorskip("torch")
torch_peer = pytest.importorskip("experiments.bench.torch_peer")


def load(model, folder):
    saved.save(model, folder / "m.safetensors")
    return torch_peer.load(folder / "m.safetensors", torch.float64)[0]


def optimizer_and_schedule(network, s, steps):
    schedules = torch.optim.lr_scheduler
    optimizer = torch_peer.optimizer_for(network, vars(s), fused=False)
    if s.schedule in ("cosine", "linear"):
        warm = int(s.warmup * s.epochs * steps)
        parts = [
            schedules.LinearLR(optimizer, 1 / warm, total_iters=warm - 1),
            schedules.CosineAnnealingLR(optimizer, s.epochs * steps - warm)
            if s.schedule == "cosine"
            else schedules.PolynomialLR(optimizer, s.epochs * steps - warm),
        ]
        return optimizer, schedules.SequentialLR(optimizer, parts, [warm])
    return optimizer, schedules.StepLR(
        optimizer, (s.step_epochs or 1) * steps, s.step_factor if s.schedule == "step" else 1
    )


def assert_follows_pytorch(x, y, folder, **settings):
    settings = {"precision": "float64", "scale": "none", "epochs": 3, "batch_size": 7} | settings
    ours, start = (nn.train(x, y, nn.Settings(**settings | change)) for change in ({}, {"epochs": 0}))
    s, network = ours.settings, load(start, folder)
    inputs, labels = torch.tensor(x), torch.tensor(y)
    inputs = (
        inputs.permute(0, 3, 1, 2) if x.ndim == 4 and not isinstance(network[0], torch.nn.Linear) else inputs.flatten(1)
    )
    optimizer, schedule = optimizer_and_schedule(network, s, -(-len(x) // s.batch_size))
    for epoch in ours.history:
        summed = 0
        for batch in torch.tensor(generator(s.seed, Purpose.SHUFFLE, epoch.epoch).permutation(len(x))).split(
            s.batch_size
        ):
            out = network(inputs[batch])
            if s.cost == "quadratic":
                cost = ((out - torch.eye(out.shape[1])[labels[batch]]) ** 2).sum() / (2 * len(batch))
            else:
                cost = torch.nn.functional.cross_entropy(out, labels[batch], label_smoothing=s.label_smoothing)
            optimizer.zero_grad()
            cost.backward()
            if s.clip:
                torch.nn.utils.clip_grad_norm_(network.parameters(), s.clip)
            optimizer.step()
            schedule.step()
            summed += cost.item() * len(batch)
        assert epoch.train_cost == pytest.approx(summed / len(x), abs=1e-10)
    for name, tensor in network.state_dict().items():
        np.testing.assert_allclose(ours.network.tensors[name], tensor, atol=1e-10, rtol=0, err_msg=name)
    out = load(ours, folder).eval()(inputs).detach()
    out = out if s.cost == "quadratic" else out.softmax(1)
    np.testing.assert_allclose(np.concatenate(list(ours.scores(ours.scale(x)))), out, atol=1e-10, rtol=0)
    np.testing.assert_array_equal(ours.predict(x), out.argmax(1))
