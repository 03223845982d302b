"""An MLP with ReLU, cross-entropy and Adam in JAX, as one jitted scan per epoch.

python experiments/bench/adam_peer.py SIZES BATCH TRAIN_X.npy TRAIN_Y
"""

import json
import sys
import time
from itertools import pairwise
from typing import Any

import jax
import numpy as np


def cost(layers: Any, x: Any, y: Any) -> Any:
    for w, b in layers[:-1]:
        x = jax.nn.relu(x @ w + b)
    return -(jax.nn.log_softmax(x @ layers[-1][0] + layers[-1][1]) * y).sum() / len(x)


@jax.jit
def epoch(state: Any, batches: Any, x: Any, y: Any) -> Any:
    def step(state: Any, rows: Any) -> Any:
        layers, v, s, t = state
        g = jax.grad(cost)(layers, x[rows], y[rows])
        v = jax.tree.map(lambda v, g: 0.9 * v + 0.1 * g, v, g)
        s = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, s, g)
        rate, boost = 0.002 / (1 - 0.9**t), 1 / (1 - 0.999**t)
        return (
            jax.tree.map(lambda w, v, s: w - rate * v / (jax.numpy.sqrt(s * boost) + 1e-8), layers, v, s),
            v,
            s,
            t + 1,
        ), None

    return jax.lax.scan(step, state, batches)[0]


def main(sizes: str, batch: str, train_x: str, train_y: str) -> None:
    rng, widths = np.random.default_rng(0), list(map(int, sizes.split(",")))
    x, y = jax.numpy.asarray(np.load(train_x)), jax.nn.one_hot(np.loadtxt(train_y, int), widths[-1])
    layers = [(rng.normal(0, (2 / m) ** 0.5, (m, n)).astype("f4"), np.zeros(n, "f4")) for m, n in pairwise(widths)]
    state, seconds = (layers, *[jax.tree.map(np.zeros_like, layers)] * 2, np.float32(1)), []
    for _ in range(4):
        began = time.perf_counter()
        batches = rng.permutation(len(x))[: len(x) - len(x) % int(batch)].reshape(-1, int(batch))
        state = jax.block_until_ready(epoch(state, batches.astype("int32"), x, y))
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"epoch_seconds": float(np.median(seconds[1:]))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
