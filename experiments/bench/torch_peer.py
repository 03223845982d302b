"""Any of the program's recipes in PyTorch: channels last, fused optimizers, distortions a batch at a time.

    python experiments/bench/torch_peer.py UNTRAINED_MODEL TRAIN_X TRAIN_Y TEST_X TEST_Y EPOCHS

The model, saved with `--epochs 0`, gives the layers, the start and the settings. The samples are .npy files.
The last line printed is JSON, with the median seconds of an epoch and each epoch's test accuracy.
"""

import json
import math
import sys
import time
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch.nn import functional

BUMPS = 8


def distort(images: Any, s: dict[str, Any]) -> Any:
    count, _, height, width = images.shape
    turn, wide, tall, right, down = 2 * torch.rand(5, count) - 1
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
        heights = (2 * torch.rand(count, 2, BUMPS, BUMPS) - 1) * (s["elastic"] * 3**0.5 * 2 / width)
        grid += (bumps.T @ heights @ bumps).permute(0, 2, 3, 1)
    return functional.grid_sample(images, grid, align_corners=False)


def main(model: str, train_x: str, train_y: str, test_x: str, test_y: str, epochs: str) -> None:
    torch.set_flush_denormal(True)
    with safe_open(model, "numpy") as file:
        facts = json.loads(file.metadata()["neural_network"])
    s, flat = facts["settings"], facts["modules"][0]["type"] == "Linear"
    modules = [getattr(torch.nn, module.pop("type"))(**module) for module in facts["modules"]]
    network = torch.nn.Sequential(*modules)
    network.load_state_dict(load_file(model))
    for module in modules:
        if isinstance(module, torch.nn.ReLU):
            module.inplace = True
    network = network.to(memory_format=torch.channels_last)
    x, test = (
        torch.from_numpy(np.load(path)).view(-1, *facts["preparation"]["shape"]).permute(0, 3, 1, 2)
        for path in (train_x, test_x)
    )
    y, truth = (torch.from_numpy(np.loadtxt(path, np.int64)) for path in (train_y, test_y))

    options = {"lr": s["learning_rate"], "weight_decay": s["weight_decay"], "fused": True}
    if s["optimizer"] == "adam":
        optimizer = torch.optim.Adam(network.parameters(), **options)
    else:
        optimizer = torch.optim.SGD(
            network.parameters(), momentum={"sgd": 0, "momentum": 0.9}[s["optimizer"]], **options
        )
    total = int(epochs) * math.ceil(len(x) / s["batch_size"])
    warm, step, seconds, accuracies = int(s["warmup"] * total), 0, [], []
    for _ in range(int(epochs)):
        began = time.perf_counter()
        network.train()
        for rows in torch.randperm(len(x)).split(s["batch_size"]):
            if s["schedule"] == "cosine":
                share = (
                    (step + 1) / warm if step < warm else (1 + math.cos(math.pi * (step - warm) / (total - warm))) / 2
                )
                optimizer.param_groups[0]["lr"], step = s["learning_rate"] * share, step + 1
            images = x.index_select(0, rows)
            if s["shift"] or s["rotation"] or s["zoom"] or s["elastic"]:
                images = distort(images, s)
            out = network(images.flatten(1) if flat else images.contiguous(memory_format=torch.channels_last))
            optimizer.zero_grad()
            functional.cross_entropy(out, y[rows], label_smoothing=s["label_smoothing"]).backward()
            optimizer.step()
        seconds.append(time.perf_counter() - began)
        with torch.inference_mode():
            guesses = [network.eval()(part.flatten(1) if flat else part).argmax(1) for part in test.split(250)]
        accuracies.append((torch.cat(guesses) == truth).double().mean().item())
    print(
        json.dumps(
            {"epoch_seconds": float(np.median(seconds[1:] or seconds)), "seconds": seconds, "accuracies": accuracies}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
