"""Any of the program's recipes in PyTorch: channels last, fused optimizers, distortions a batch at a time.

    python -m experiments.bench.torch_peer UNTRAINED_MODEL TRAIN_X TRAIN_Y TEST_X TEST_Y EPOCHS

The model, saved with `--epochs 0`, gives the layers, the start and the settings. The samples are .npy files.
The last line printed is JSON, with the median seconds of an epoch and each epoch's test accuracy.
"""

import json
import math
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch.nn import functional

from experiments.bench import torch_layers

BUMPS = 8


def distort(images: Any, s: dict[str, Any], strength: float) -> Any:
    count, _, height, width = images.shape
    if s["flip"]:
        images = torch.where(torch.rand(count, 1, 1, 1) < 0.5, images.flip(3), images)
    if not (s["shift"] or s["rotation"] or s["zoom"] or s["elastic"]):
        return images
    turn, wide, tall, right, down = strength * (2 * torch.rand(5, count) - 1)
    cos, sin = (turn * math.radians(s["rotation"])).cos(), (turn * math.radians(s["rotation"])).sin()
    wide, tall = 1 + s["zoom"] * wide, 1 + s["zoom"] * tall
    rows = [
        cos / wide,
        -sin / tall,
        2 * s["shift"] * right / width,
        sin / wide,
        cos / tall,
        2 * s["shift"] * down / height,
    ]
    grid = functional.affine_grid(torch.stack(rows, 1).view(-1, 2, 3), images.shape, align_corners=False)
    if s["elastic"]:
        bumps = functional.normalize(
            (-0.5 * (torch.linspace(0, BUMPS - 1, width) - torch.arange(BUMPS)[:, None]) ** 2).exp(), dim=0
        )
        heights = (2 * torch.rand(count, 2, BUMPS, BUMPS) - 1) * (strength * s["elastic"] * 3**0.5 * 2 / width)
        grid += (bumps.T @ heights @ bumps).permute(0, 2, 3, 1)
    return functional.grid_sample(images, grid, align_corners=False)


class Muon(torch.optim.AdamW):
    """PyTorch's own Muon takes no filters and no biases."""

    def step(self, closure: Any = None) -> None:
        (group,) = self.param_groups
        for w in (w for w in group["params"] if w.ndim > 1):
            mean = self.state[w].setdefault("mean", torch.zeros_like(w)).lerp_(w.grad, 0.05)
            ahead = w.grad.lerp(mean, 0.95).flatten(1)
            x = (ahead if len(ahead) <= ahead.shape[1] else ahead.T) / ahead.norm().clamp(min=1e-7)
            for _ in range(5):
                square = x @ x.T
                x = torch.addmm(x, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
            x = (x if len(ahead) <= ahead.shape[1] else x.T).reshape(w.shape)
            w.data.mul_(1 - group["lr"] * group["weight_decay"]).sub_(
                x, alpha=group["lr"] * 0.2 * max(ahead.shape) ** 0.5
            )
            w.grad = None
        super().step()


def optimizer_for(network: Any, s: dict[str, Any], fused: bool = True) -> Any:
    optim = torch.optim
    kinds = {"adagrad": optim.Adagrad, "rmsprop": optim.RMSprop, "adam": optim.Adam, "adamw": optim.AdamW, "muon": Muon}
    options: dict[str, Any] = {"fused": True} if fused else {}
    options |= {"momentum": 0.9} if s["optimizer"] == "momentum" else {}
    kind = kinds.get(s["optimizer"], optim.SGD)
    return kind(network.parameters(), s["learning_rate"], weight_decay=s["weight_decay"], **options)


def load(model: Any, dtype: Any = torch.float32) -> tuple[Any, dict[str, Any]]:
    """The network in a model's file, and the facts about it."""
    with safe_open(model, "numpy") as file:
        facts = json.loads(file.metadata()["neural_network"])
    (height, width, channels), network = facts["preparation"]["shape"], torch.nn.Sequential()
    x = torch.zeros(2, channels, height, width)
    x = x.flatten(1) if facts["modules"][0]["type"] == "Linear" else x
    for description in facts["modules"]:
        x = network.append(torch_layers.built(description, x.shape[1:]))[-1](x)
    network.to(dtype).load_state_dict(load_file(model))
    return network, facts


class Peer:
    def __init__(self, model: Any, x: np.ndarray, y: np.ndarray) -> None:
        torch.set_flush_denormal(True)
        self.network, facts = load(model)
        self.settings, self.shape = facts["settings"], facts["preparation"]["shape"]
        for module in self.network.to(memory_format=torch.channels_last).modules():
            if isinstance(module, torch.nn.ReLU):
                module.inplace = True
        self.x, self.y = self.as_images(x), torch.from_numpy(y)

    def as_images(self, x: np.ndarray) -> Any:
        return torch.from_numpy(x).view(-1, *self.shape).permute(0, 3, 1, 2)

    def outputs(self, images: Any) -> Any:
        is_flat = isinstance(self.network[0], torch.nn.Linear)
        return self.network(images.flatten(1) if is_flat else images.contiguous(memory_format=torch.channels_last))

    def cost(self, outputs: Any, labels: Any) -> Any:
        if self.settings["cost"] == "quadratic":
            return (outputs - functional.one_hot(labels, outputs.shape[1])).square().sum() / (2 * len(labels))
        return functional.cross_entropy(outputs, labels, label_smoothing=self.settings["label_smoothing"])

    def epochs(self, count: int) -> Iterator[float]:
        """Yields the seconds of each."""
        s, optimizer = self.settings, optimizer_for(self.network, self.settings)
        total, step = count * math.ceil(len(self.x) / s["batch_size"]), 0
        for _ in range(count):
            began = time.perf_counter()
            self.network.train()
            for rows in torch.randperm(len(self.x)).split(s["batch_size"]):
                optimizer.param_groups[0]["lr"] = s["learning_rate"] * _share_of_the_rate(s, step, total)
                images = distort(self.x.index_select(0, rows), s, 1 - s["fade"] * step / total)
                optimizer.zero_grad()
                self.cost(self.outputs(images), self.y[rows]).backward()
                if s["clip"]:
                    torch.nn.utils.clip_grad_norm_(self.network.parameters(), s["clip"])
                optimizer.step()
                step += 1
            yield time.perf_counter() - began

    def accuracy(self, x: np.ndarray, y: np.ndarray) -> float:
        self.network.eval()
        with torch.inference_mode():
            guesses = [self.outputs(part).argmax(1) for part in self.as_images(x).split(250)]
        return float((torch.cat(guesses).numpy() == y).mean())


def _share_of_the_rate(s: dict[str, Any], step: int, total: int) -> float:
    if s["schedule"] not in ("cosine", "linear"):
        return 1
    if step < (warm := int(s["warmup"] * total)):
        return (step + 1) / warm
    done = (step - warm) / (total - warm)
    return (1 + math.cos(math.pi * done)) / 2 if s["schedule"] == "cosine" else 1 - done


def main(model: str, train_x: str, train_y: str, test_x: str, test_y: str, epochs: str) -> None:
    peer, test = Peer(model, np.load(train_x), np.loadtxt(train_y, np.int64)), (np.load(test_x), np.loadtxt(test_y))
    seconds, accuracies = zip(*((each, peer.accuracy(*test)) for each in peer.epochs(int(epochs))), strict=True)
    print(
        json.dumps({"epoch_seconds": np.median(seconds[1:] or seconds), "seconds": seconds, "accuracies": accuracies})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
