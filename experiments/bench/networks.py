"""The races on deeper networks and on convolutions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments import CONFIGS, ROOT
from experiments.bench.main_job import PROGRAM, STACKS, TEST_X, TEST_Y, TRAIN_X, TRAIN_Y, as_npy, our_epoch, peers
from experiments.bench.race import Entry, Race, on_each_thread_count, printed
from experiments.bench.shapes import FASHION
from nn.files.config import read_config

TORCH, JAX = ["-m", "experiments.bench.torch_peer"], Path(__file__).with_name("adam_peer.py")
MODERN = ["--activation", "relu", "--cost", "cross-entropy", "--optimizer", "adam", "--batch-size", 64]
GREY, ODD, COLOUR = (28, 28, 1), (23, 19, 1), (32, 32, 3)
OTHER_CNNS = [
    (GREY, "conv8x3p1,pool2,conv16x3p1,pool2"),
    (GREY, "conv12x5s2,conv24x3s2,50"),
    (GREY, "conv32x3,bn,conv32x3,bn,pool2,conv64x3,bn,conv64x3,bn,pool2,128,bn"),
    (GREY, "conv12x3p1,pool2,conv48x3p1,pool2,conv96x3,64"),
    (ODD, "conv20x3,conv20x3,pool2,conv40x3p1,50"),
    (COLOUR, "conv32x3p1,pool2,bn,conv64x3p1,pool2,bn,conv96x3p1,pool2,bn,100"),
]
OTHER_BLOCKS = [
    "gru128",
    "rnn128",
    "lstm50,lstm50",
    "patches4x48,transformer3,gap",
    "conv16x3p1,bn,res16,res32s2,res64s2,gap",
    "conv32x5,pool2,inception64,pool2,inception96,gap",
    "conv24x5,pool2,denseblock12x4,gap",
]
CNN_ROWS = 6400
RECIPES = ["cnn_fast", "cnn_good", "cnn_best", "mlp_best", "resnet", "lstm", "vit", "fashion"]


def _torch(arguments: list[object], files: list[Path], epochs: int, folder: Path) -> list[Entry]:
    """PyTorch with the recipe, and from the start, that these arguments give the program."""
    model = folder / "start.safetensors"
    Entry("the start", [PROGRAM, *arguments, "--epochs", 0, "--save-model", model]).seconds()
    return on_each_thread_count("torch", [*TORCH, model, *files, epochs], printed("epoch_seconds"))


def deep(folder: Path) -> Iterator[Race]:
    x, test = as_npy(folder)
    arguments = [784, "256,128", 10, x, TRAIN_Y, test, folder / "Predict.csv", *MODERN]
    jax = on_each_thread_count("jax", [JAX, "784,256,128,10", 64, x, TRAIN_Y], printed("epoch_seconds"))
    ours = our_epoch("an epoch of 784-256-128-10, ReLU, Adam, batch 64", [*arguments, "--epochs", 6], folder)
    yield Race([ours], jax + _torch(arguments, [x, TRAIN_Y, test, TEST_Y], 3, folder))


def _epochs(configs: list[str], others: list[tuple[tuple[int, int, int], str]], folder: Path) -> Iterator[Race]:
    """Digits are cropped or framed to the shape, and each colour is a different digit."""
    files = [folder / name for name in ("some.npy", "some.txt", "few.npy", "few.txt")]
    paths = [CONFIGS / f"{name}.toml" for name in configs]
    cases: list[tuple] = [(path.stem, GREY, read_config(path)["hidden"], ["--config", path]) for path in paths]
    cases += [(hidden, shape, hidden, MODERN) for shape, hidden in others]
    for name, (height, width, channels), hidden, options in cases:
        digits = np.load(as_npy(folder)[0])[: channels * CNN_ROWS].reshape(channels, CNN_ROWS, 28, 28)
        images = np.pad(np.moveaxis(digits, 0, 3), [(0, 0), (0, height), (0, width), (0, 0)])[:, :height, :width]
        for rows, (x, y) in (CNN_ROWS, files[:2]), (100, files[2:]):
            np.save(x, images[:rows].reshape(rows, -1))
            np.savetxt(y, np.loadtxt(TRAIN_Y)[:rows], "%d")
        shape = f"{height}x{width}x{channels}"
        arguments = [images[0].size, hidden, 10, *files[:3], folder / "Predict.csv", *options, "--image-shape", shape]
        ours = our_epoch(f"an epoch of {CNN_ROWS:,} samples of {shape}, {name}", [*arguments, "--epochs", 4], folder)
        yield Race([ours], _torch(arguments, files, 3, folder)[-1:])


def convolutions(folder: Path) -> Iterator[Race]:
    return _epochs(["lenet5", "cnn_fast", "cnn_good", "cnn_best"], OTHER_CNNS, folder)


def blocks(folder: Path) -> Iterator[Race]:
    return _epochs(["resnet", "lstm", "vit"], [(GREY, hidden) for hidden in OTHER_BLOCKS], folder)


def recipes(folder: Path) -> Iterator[Race]:
    """Whole commands, which take minutes, against the peers' one run of the assignment's job."""
    ours = []
    for name in RECIPES if FASHION.is_dir() else RECIPES[:-1]:
        values = read_config(CONFIGS / f"{name}.toml")
        home = FASHION if name == "fashion" else ROOT
        files = [home / values[key] for key in ("train_x", "train_y", "test_x")]
        line = [
            PROGRAM,
            784,
            values["hidden"],
            10,
            *files,
            folder / "Predict.csv",
            "--config",
            CONFIGS / f"{name}.toml",
        ]
        Entry("filling the cache", [*line, "--epochs", 0]).seconds()
        ours.append(Entry(f"the whole of {name} against one run", line))
    yield Race(ours, peers(STACKS[:1], (TRAIN_X, TEST_X), folder))
