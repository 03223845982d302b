"""The races on reading files and on using a saved model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments.bench.main_job import PROGRAM, TEST_X, TEST_Y, TRAIN_X, TRAIN_Y, as_npy, job
from experiments.bench.race import Entry, Race, on_each_thread_count

ROWS = 20_000
TIMED = "import sys, time\n{setup}\nbegan = time.perf_counter()\n{work}\nprint(time.perf_counter() - began)"
OUR_READ = TIMED.format(
    setup="import pathlib, numpy\nfrom nn.data import formats, regular, text",
    work="formats.read(pathlib.Path(sys.argv[1]), formats.Request(numpy.dtype('f4')), cached=False)",
)
TORCH_MODEL = """
import sys, numpy, pandas, torch
from safetensors.torch import load_file
nn = torch.nn
model = nn.Sequential(nn.Linear(784, 30), nn.Sigmoid(), nn.Linear(30, 10), nn.Sigmoid())
model.load_state_dict(load_file(sys.argv[1]))
x = pandas.read_csv(sys.argv[2], header=None, dtype="float32").to_numpy()
with torch.no_grad():
    labels = model(torch.tensor(x)).argmax(1).numpy()
"""
TORCH_PREDICT = TORCH_MODEL + "numpy.savetxt(sys.argv[3], labels, '%d')"
TORCH_EVALUATE = (
    TORCH_MODEL + "import sklearn.metrics as m\nprint(m.classification_report(numpy.loadtxt(sys.argv[3]), labels))"
)
NUMPY_SCORE = (
    "import sys, numpy\ny = numpy.loadtxt(sys.argv[1])\nfor p in sys.argv[2:]: print(p, (numpy.loadtxt(p) == y).mean())"
)


def reading(folder: Path) -> Iterator[Race]:
    import pandas as pd

    x, y = np.rint(np.load(as_npy(folder)[0])[:ROWS] * 256).astype(int), np.loadtxt(TRAIN_Y, int)[:ROWS]
    named = pd.DataFrame(np.c_[y, x], columns=["label", *(f"pixel{i}" for i in range(784))])
    layouts = {
        "the course's": (lambda path: None, "header=None"),
        "np.savetxt": (lambda path: np.savetxt(path, x / 256), "header=None, sep=' '"),
        "Kaggle": (lambda path: named.to_csv(path, index=False), ""),
        "label first": (lambda path: named.to_csv(path, index=False, header=False), "header=None"),
        "pandas with an index": (lambda path: pd.DataFrame(x).to_csv(path), "index_col=0"),
        "R write.csv2": (
            lambda path: (named.iloc[:, 1:] / 256).to_csv(path, sep=";", decimal=","),
            "sep=';', decimal=',', index_col=0",
        ),
        "spreadsheet": (
            lambda path: named.to_csv(path, sep="\t", index=False, lineterminator="\t\r\n", encoding="utf-8-sig"),
            "sep='\\t'",
        ),
        "USPS": (lambda path: np.savetxt(path, np.c_[y, x / 127.5 - 1], "%.4f", newline=" \n"), "header=None, sep=' '"),
    }
    for name, (write, options) in layouts.items():
        path = TRAIN_X if name == "the course's" else folder / "layout.csv"
        write(path)
        theirs = TIMED.format(setup="import pandas", work=f"pandas.read_csv(sys.argv[1], {options}).to_numpy()")
        yield Race(
            [Entry(f"reading a CSV, {name}", ["-c", OUR_READ, path], figure=float)],
            [Entry("pandas", ["-c", theirs, path], figure=float)],
        )


def predicting(folder: Path) -> Iterator[Race]:
    model, output = folder / "model.safetensors", folder / "Predict.csv.gz"
    Entry("training", [PROGRAM, *job(folder), "--save-model", model]).seconds()
    ours = Entry(
        "predict, 10,000 samples not read before", [PROGRAM, "predict", model, TEST_X, "-o", output, "--no-cache"]
    )
    yield Race([ours], on_each_thread_count("pandas and torch", ["-c", TORCH_PREDICT, model, TEST_X, output]))
    ours = Entry("evaluate, the same", [PROGRAM, "evaluate", model, TEST_X, "--no-cache"])
    yield Race([ours], [Entry("pandas, torch and scikit-learn", ["-c", TORCH_EVALUATE, model, TEST_X, TEST_Y])])
    marks = [TEST_Y, *[output] * 200]
    yield Race(
        [Entry("score, 200 files", [PROGRAM, "score", *marks])], [Entry("np.loadtxt", ["-c", NUMPY_SCORE, *marks])]
    )
