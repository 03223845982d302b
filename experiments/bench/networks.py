"""The races on deeper networks and on convolutions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments import CONFIGS
from experiments.bench.main_job import PROGRAM, TEST_Y, TRAIN_Y, as_npy, our_epoch
from experiments.bench.race import Entry, Race, on_each_thread_count, printed
from nn.files.config import read_config

TORCH, JAX = (Path(__file__).with_name(f"{name}_peer.py") for name in ("torch", "adam"))
MODERN = ["--activation", "relu", "--cost", "cross-entropy", "--optimizer", "adam", "--batch-size", 64]
OTHER_CNNS = [
    "conv8x3p1,pool2,conv16x3p1,pool2",
    "conv12x5s2,conv24x3s2,50",
    "conv32x3,bn,conv32x3,bn,pool2,conv64x3,bn,conv64x3,bn,pool2,128,bn",
]
CNN_ROWS = 6400


def _torch(arguments: list[object], files: list[Path], epochs: int, folder: Path, epoch: bool = True) -> list[Entry]:
    """PyTorch with the recipe, and from the start, that these arguments give the program."""
    model = folder / "start.safetensors"
    Entry("the start", [PROGRAM, *arguments, "--epochs", 0, "--save-model", model]).seconds()
    return on_each_thread_count("torch", [TORCH, model, *files, epochs], printed("epoch_seconds") if epoch else None)


def deep(folder: Path) -> Iterator[Race]:
    x, test = as_npy(folder)
    arguments = [784, "256,128", 10, x, TRAIN_Y, test, folder / "Predict.csv", *MODERN]
    peers = on_each_thread_count("jax", [JAX, "784,256,128,10", 64, x, TRAIN_Y], printed("epoch_seconds"))
    ours = our_epoch("an epoch of 784-256-128-10, ReLU, Adam, batch 64", [*arguments, "--epochs", 6], folder)
    yield Race([ours], peers + _torch(arguments, [x, TRAIN_Y, test, TEST_Y], 3, folder))


def convolutions(folder: Path) -> Iterator[Race]:
    files = [folder / name for name in ("some.npy", "some.txt", "few.npy", "few.txt")]
    for rows, (x, y) in (CNN_ROWS, files[:2]), (100, files[2:]):
        np.save(x, np.load(as_npy(folder)[0])[:rows])
        np.savetxt(y, np.loadtxt(TRAIN_Y)[:rows], "%d")
    configs = [CONFIGS / f"{name}.toml" for name in ("lenet5", "cnn_fast", "cnn_best")]
    recipes: list[tuple[str, str, list]] = [
        (path.stem, read_config(path)["hidden"], ["--config", path]) for path in configs
    ]
    for name, hidden, options in recipes + [(hidden, hidden, MODERN) for hidden in OTHER_CNNS]:
        arguments = [784, hidden, 10, *files[:3], folder / "Predict.csv", *options]
        ours = our_epoch(f"an epoch of {CNN_ROWS:,} samples, {name}", [*arguments, "--epochs", 3], folder)
        yield Race([ours], _torch(arguments, files, 2, folder)[-1:])


def recipes(folder: Path) -> Iterator[Race]:
    """Whole commands, which take minutes."""
    x, test = as_npy(folder)
    for name in "cnn_fast", "mlp_best":
        path = CONFIGS / f"{name}.toml"
        values = read_config(path)
        arguments = [
            784,
            values["hidden"],
            10,
            x,
            TRAIN_Y,
            test,
            folder / "Predict.csv",
            "--test-labels",
            TEST_Y,
            "--config",
            path,
        ]
        peers = _torch(arguments, [x, TRAIN_Y, test, TEST_Y], values["epochs"], folder, epoch=False)
        yield Race([Entry(f"the whole of {name}", [PROGRAM, *arguments])], peers[-1:])
