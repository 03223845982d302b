"""The races on other data and other sizes than the assignment's."""

import gzip
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from experiments import CONFIGS
from experiments.bench import peer
from experiments.bench.main_job import PROGRAM, TRAIN_Y, as_npy, our_epoch
from experiments.bench.race import Entry, Race, on_each_thread_count, printed

FASHION = Path("/usr/share/datasets/fashion-mnist")  # where Debian's dataset-fashion-mnist puts it
API = """
import sys, time, tomllib, warnings, numpy as np
from sklearn import datasets, model_selection, neural_network, pipeline, preprocessing
import nn
warnings.simplefilter("ignore")
if sys.argv[1] == "nn":
    model = nn.Classifier(**tomllib.load(open(sys.argv[2], "rb")))
else:
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), neural_network.MLPClassifier(random_state=0))
"""
FIT = (
    API
    + """
x, y = getattr(datasets, "load_" + sys.argv[3])(return_X_y=True)
began = time.perf_counter()
model_selection.cross_val_score(model, x[:600], y[:600])
print(time.perf_counter() - began)
"""
)
PREDICT = (
    API
    + """
x = np.load(sys.argv[3])
model.fit(x[:100], np.arange(100) % 10)
model = model if sys.argv[1] == "nn" else model[-1]
began = time.perf_counter()
model.predict(x)
print(time.perf_counter() - began)
"""
)


def _data_sets(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray, list[tuple[int, int]]]]:
    """Each with its hidden widths and batch sizes."""
    from sklearn.datasets import load_digits

    x, y, rng = np.load(as_npy(folder)[0]), np.loadtxt(TRAIN_Y, int), np.random.default_rng(0)
    yield "MNIST", x, y, [(100, 20), (800, 100), (17, 7), (33, 1000), (300, 20)]
    yield "standardised MNIST", (x - x.mean()) / x.std(), y, [(30, 20), (100, 20), (800, 100)]
    yield "MNIST in 47 classes", x, (y + 10 * rng.integers(5, size=len(y))) % 47, [(64, 32)]
    if FASHION.is_dir():
        images, labels = (
            np.frombuffer(gzip.decompress(next(FASHION.glob(f"train-{part}*")).read_bytes()), np.uint8)
            for part in ("images", "labels")
        )
        yield "Fashion-MNIST", images[16:].reshape(-1, 784) / 255, labels[8:], [(30, 20), (300, 100)]
    digits = load_digits()
    yield "8x8 digits", digits.data / 16, digits.target, [(30, 20)]
    yield "500,000 dense rows", rng.normal(size=(500_000, 50)), rng.integers(5, size=500_000), [(33, 7), (33, 1000)]


def epochs(folder: Path) -> Iterator[Race]:
    x_file, y_file, few_x, few_y, output = (
        folder / name for name in ("a.npy", "a.txt", "b.npy", "b.txt", "Predict.csv")
    )
    for name, x, y, sizes in _data_sets(folder):
        for samples, labels, count in (x_file, y_file, len(x)), (few_x, few_y, 100):
            np.save(samples, x[:count].astype(np.float32))
            np.savetxt(labels, y[:count], "%d")
        for hidden, batch in sizes:
            start = [x.shape[1], hidden, y.max() + 1, x_file, y_file, few_x]
            title = f"an epoch of {name}, {'-'.join(map(str, start[:3]))}, batch {batch}"
            ours = our_epoch(title, [*start, output, "--batch-size", batch, "--epochs", 6, "--scale", "none"], folder)
            rest = [*start, few_y, output, "--batch-size", batch, "--epochs", 3]
            stacks = (
                ("numpy", "jax", "torch") if batch >= 100 else ("numpy", "jax")
            )  # on small batches PyTorch is far behind
            yield Race(
                [ours],
                [
                    each
                    for stack in stacks
                    for each in on_each_thread_count(stack, [peer.__file__, stack, *rest], printed("epoch_seconds"))
                ],
            )


def small_jobs(folder: Path) -> Iterator[Race]:
    x, y, output = folder / "smallX.csv", folder / "smallY.csv", folder / "Predict.csv"
    np.savetxt(x, np.load(as_npy(folder)[0])[:200], "%.6f", ",")
    np.savetxt(y, np.loadtxt(TRAIN_Y)[:200], "%d")
    peers = [
        each
        for stack in ("loadtxt", "numpy")
        for each in on_each_thread_count(stack, [peer.__file__, stack, 784, 30, 10, x, y, x, y, output])
    ]
    yield Race([Entry("the command on 200 rows", [PROGRAM, 784, 30, 10, x, y, x, output])], peers)
    environment, empty = {"NN_CACHE_DIR": str(folder / "cache")}, partial(shutil.rmtree, folder / "cache", True)
    cases = [
        (f"Python, cross-validating quick.toml on {name}", FIT, name) for name in ("wine", "breast_cancer", "digits")
    ]
    for title, code, data in [*cases, ("Python, predicting 50,000 samples", PREDICT, str(as_npy(folder)[0]))]:
        line = ["-c", code, "nn", CONFIGS / "quick.toml", data]
        ours = [Entry(f"{title}, with an empty cache", line, environment, empty, float)] if code is FIT else []
        ours.append(Entry(title, line, environment, figure=float))
        yield Race(ours, on_each_thread_count("MLPClassifier", ["-c", code, "sklearn", "", data], float))
