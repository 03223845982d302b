"""The assignment's job written the way a capable user would write it on each rival stack.

    python experiments/bench/peer.py STACK NINPUT NHIDDEN NOUTPUT TRAIN_X TRAIN_Y TEST_X TEST_Y PREDICT_Y [options]

STACK is one of:
    loadtxt  np.loadtxt and float64 NumPy, as the assignment suggests
    numpy    pyarrow and float32 NumPy
    jax      pyarrow and one jitted lax.scan per epoch
    torch    pyarrow and eager PyTorch

The last line printed is JSON: the median seconds of one epoch's training (the first epoch,
which compiles, and the test pass are left out) and the best test accuracy.
TRAIN_X and TEST_X may be .npy files, for the user who has parsed them once already.
"""

import argparse
import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Stack = tuple[Callable[[np.ndarray], None], Callable[[], Any]]  # trains on batches of row numbers; predicts


def read_arrow(path: str, width: int) -> np.ndarray:
    import pyarrow as pa
    from pyarrow import csv

    names = [f"c{i}" for i in range(width)]
    table = csv.read_csv(
        path,
        csv.ReadOptions(column_names=names, block_size=8 << 20),
        convert_options=csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float32()), null_values=[]),
    )
    return np.concatenate([np.asarray(batch.to_tensor()) for batch in table.to_batches()])


def read(path: str, width: int, stack: str) -> Any:
    if path.endswith(".npy"):
        return np.load(path)
    return np.loadtxt(path, delimiter=",") if stack == "loadtxt" else read_arrow(path, width)


def numpy_stack(params: list[Any], x: Any, y: Any, test_x: Any, rate: float) -> Stack:
    w1, b1, w2, b2 = params
    np.seterr(over="ignore")

    def sigmoid(z: Any) -> Any:
        return 1 / (1 + np.exp(-z))

    def train(batches: np.ndarray) -> None:
        nonlocal w1, b1, w2, b2
        for rows in batches:
            inputs = x[rows]
            hidden = sigmoid(inputs @ w1 + b1)
            out = sigmoid(hidden @ w2 + b2)
            delta2 = (out - y[rows]) * out * (1 - out) * (rate / len(rows))
            delta1 = (delta2 @ w2.T) * hidden * (1 - hidden)
            w2 -= hidden.T @ delta2
            b2 -= delta2.sum(0)
            w1 -= inputs.T @ delta1
            b1 -= delta1.sum(0)

    return train, lambda: (sigmoid(test_x @ w1 + b1) @ w2 + b2).argmax(1)


def jax_stack(params: list[Any], x: Any, y: Any, test_x: Any, rate: float) -> Stack:
    import jax

    x, y, test_x = map(jax.numpy.asarray, (x, y, test_x))

    @jax.jit
    def forward(p: Any, inputs: Any) -> Any:
        return jax.nn.sigmoid(jax.nn.sigmoid(inputs @ p[0] + p[1]) @ p[2] + p[3])

    @jax.jit
    def epoch(p: Any, batches: Any, x: Any, y: Any) -> Any:
        def step(p: Any, rows: Any) -> Any:
            grads = jax.grad(lambda p: ((forward(p, x[rows]) - y[rows]) ** 2).sum() / (2 * len(rows)))(p)
            return [w - rate * g for w, g in zip(p, grads, strict=True)], None

        return jax.lax.scan(step, p, batches)[0]

    def train(batches: np.ndarray) -> None:
        nonlocal params
        params = jax.block_until_ready(epoch(params, batches.astype("int32"), x, y))

    return train, lambda: np.asarray(forward(params, test_x)).argmax(1)


def torch_stack(params: list[Any], x: Any, y: Any, test_x: Any, rate: float) -> Stack:
    import torch

    w1, b1, w2, b2 = params = [torch.tensor(p, requires_grad=True) for p in params]
    x, y, test_x = map(torch.from_numpy, (x, y, test_x))
    optimizer = torch.optim.SGD(params, rate)

    def forward(inputs: Any) -> Any:
        return torch.addmm(b2, torch.addmm(b1, inputs, w1).sigmoid(), w2).sigmoid()

    def train(batches: np.ndarray) -> None:
        for rows in torch.from_numpy(batches):
            optimizer.zero_grad()
            (((forward(x[rows]) - y[rows]) ** 2).sum() / (2 * len(rows))).backward()
            optimizer.step()

    return train, lambda: forward(test_x).argmax(1).numpy()


STACKS = {"loadtxt": numpy_stack, "numpy": numpy_stack, "jax": jax_stack, "torch": torch_stack}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stack", choices=STACKS)
    parser.add_argument("sizes", type=int, nargs=3)
    for name in ("train_x", "train_y", "test_x", "test_y", "predict_y"):
        parser.add_argument(name)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--batch-size", type=int, default=20)
    parser.add_argument("--learning-rate", type=float, default=3.0)
    args = parser.parse_args()
    n_in, n_hidden, n_out = args.sizes

    x, test_x = (read(path, n_in, args.stack) for path in (args.train_x, args.test_x))
    y = np.eye(n_out, dtype=x.dtype)[np.loadtxt(args.train_y, dtype=int)]
    test_y = np.loadtxt(args.test_y, dtype=int)
    rng = np.random.default_rng(0)
    shapes = [(n_in, n_hidden), n_hidden, (n_hidden, n_out), n_out]
    params = [rng.standard_normal(shape).astype(x.dtype) for shape in shapes]
    train, predict = STACKS[args.stack](params, x, y, test_x, args.learning_rate)

    seconds, accuracies = [], []
    for _ in range(args.epochs):
        start = time.perf_counter()
        full, rest = np.split(rng.permutation(len(x)), [len(x) - len(x) % args.batch_size])
        train(full.reshape(-1, args.batch_size))
        if len(rest):
            train(rest[None])
        seconds.append(time.perf_counter() - start)
        accuracies.append(float((predict() == test_y).mean()))
    np.savetxt(args.predict_y, predict(), fmt="%d")
    print(json.dumps({"epoch_seconds": float(np.median(seconds[1:] or seconds)), "best_accuracy": max(accuracies)}))


if __name__ == "__main__":
    main()
