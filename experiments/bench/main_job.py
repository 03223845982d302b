"""The races on the assignment's own job."""

import csv
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments import DATA, ROOT
from experiments.bench import peer
from experiments.bench.race import Entry, Race, on_each_thread_count, printed

PROGRAM = ROOT / "neural_network.py"
TRAIN_X, TRAIN_Y, TEST_X, TEST_Y = (DATA / f"{part}Digit{axis}.csv.gz" for part in ("Train", "Test") for axis in "XY")
STACKS = ("numpy", "jax", "torch")


def as_npy(folder: Path) -> tuple[Path, Path]:
    """The samples, for a peer that has parsed them once already."""
    paths = folder / "train.npy", folder / "test.npy"
    for source, path in zip((TRAIN_X, TEST_X), paths, strict=True):
        if not path.exists():
            np.save(path, peer.read_arrow(str(source), 784))
    return paths


def our_epoch(name: str, arguments: list[object], folder: Path) -> Entry:
    history = folder / "history.csv"

    def median_epoch(_: str) -> float:
        return statistics.median(
            [float(row["seconds"]) for row in csv.DictReader(history.read_text().splitlines())][1:]
        )

    return Entry(name, [PROGRAM, *arguments, "--history", history], figure=median_epoch)


def peers(
    stacks: tuple[str, ...],
    samples: tuple[Path, Path],
    folder: Path,
    options: tuple[object, ...] = (),
    epoch: bool = False,
) -> list[Entry]:
    arguments = [784, 30, 10, samples[0], TRAIN_Y, samples[1], TEST_Y, folder / "peer.csv.gz", *options]
    figure = printed("epoch_seconds") if epoch else None
    return [
        entry for stack in stacks for entry in on_each_thread_count(stack, [peer.__file__, stack, *arguments], figure)
    ]


def job(folder: Path) -> list[object]:
    return [784, 30, 10, TRAIN_X, TRAIN_Y, TEST_X, folder / "Predict.csv.gz"]


def epochs(folder: Path) -> Iterator[Race]:
    for batch, count in (20, 6), (1, 2):
        ours = our_epoch(
            f"an epoch of 784-30-10, batch {batch}", [*job(folder), "--batch-size", batch, "--epochs", 10], folder
        )
        yield Race(
            [ours], peers(STACKS, as_npy(folder), folder, ("--batch-size", batch, "--epochs", count), epoch=True)
        )


def command(folder: Path) -> Iterator[Race]:
    cache, line = folder / "cache", [PROGRAM, *job(folder)]
    environment = {"NN_CACHE_DIR": str(cache)}
    first = Entry("the command, very first run", line, environment, lambda: shutil.rmtree(cache, ignore_errors=True))
    unread = Entry("the command, files not read before", [*line, "--no-cache"], environment)
    repeat = Entry("the command, repeated", line, environment)
    yield Race([first, unread, repeat], peers((*STACKS, "loadtxt"), (TRAIN_X, TEST_X), folder))
    repeat = Entry("the command, repeated; peers load .npy", line, environment)
    yield Race([repeat], peers(STACKS[:2], as_npy(folder), folder))


def sweeps(folder: Path) -> Iterator[Race]:
    ours = [
        Entry(f"the whole of {name} against one run", ["-m", f"experiments.{name}", "--fresh", "--results-dir", folder])
        for name in ("sweep_lr", "sweep_batch")
    ]
    yield Race(ours, peers(STACKS[:2], (TRAIN_X, TEST_X), folder))
