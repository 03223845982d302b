"""Random steps, convolutions and networks: compiled against NumPy, and bit for bit on 1, 2 and 3 threads.

python tests/random_programs.py FIRST_SEED LAST_SEED
"""

import copy
import ctypes
import sys
import traceback
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np

import nn
from nn.compiler import program, schedule, winners, winograd, workers
from nn.compiler.thread_count import ThreadCount
from nn.data.rows import DenseRows
from nn.models import engines
from nn.models.engines import Uncompiled
from nn.network import primitives
from nn.network.pooling import MaxPooling

FLOAT64 = np.dtype(np.float64)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def any_size(rng):
    """Sizes around a vector's length are where mistakes hide."""
    return int(pick(rng, [1, 1, 2, 3, 4, 8, 9, 16, 17, 32, 33, rng.integers(1, 80)]))


@contextmanager
def sharing_everything(least_work, piece_bytes=2000, wide_bytes=0):
    """Small programs are cut among threads, and into pieces, as large ones are."""
    limits = {"WORK_FOR_A_THREAD": 1, "WORK_WORTH_SHARING": least_work, "PIECE_BYTES": piece_bytes}
    with (
        mock.patch.multiple(schedule, WIDE_BYTES=wide_bytes, **limits),
        mock.patch.object(engines, "WORK_FOR_THREADS", 0),
        mock.patch.object(program, "_plans", {}),
    ):
        yield


def in_turns(self, addresses, first, last):
    """Run one thread at a time from barrier to barrier, in a random order. A missing barrier then shows."""
    kernel, (barrier,) = (
        ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64),
        workers.machine.addresses_of(["barrier"]),
    )

    def thread(calls):
        table = addresses[calls.bases] + calls.offsets
        for step in range(first, last):
            place = 1
            while place < len(table):
                if table[place] == barrier:
                    yield True
                else:
                    kernel(int(table[place]))(table[place + 2 :].ctypes.data, step)
                place += table[place + 1]

    threads, rng = list(map(thread, self._calls)), np.random.default_rng(first)
    while sum(next(threads[n], False) for n in rng.permutation(len(threads))):
        pass
    return 1.0


def assert_threads_agree(rng, result, alone):
    """`result(threads)` is a list of arrays, and `alone` is that of one thread."""
    for threads, takes_turns in (2, rng.random() < 0.5), (3, True):
        with (
            sharing_everything(pick(rng, [0, 0, 500, 40_000]), pick(rng, [500, 10**5]), pick(rng, [0, 10**6])),
            mock.patch.object(ThreadCount, "choose", lambda self, steps: (self._counts[-1], steps)),
            mock.patch.object(workers.Workers, "run", in_turns if takes_turns else workers.Workers.run),
        ):
            np.testing.assert_equal(result(threads), alone, f"{threads} threads differ from 1")


class Expressions:
    """A step that makes the same random choices each time. Every value that it makes goes into a pool for the next."""

    def __init__(self, seed, width, samples):
        rng = np.random.default_rng([seed, 1])
        sizes = [width, samples, any_size(rng), any_size(rng)]
        shapes = [(width, sizes[2]), (width, sizes[2]), (sizes[2],), (), (pick(rng, sizes), pick(rng, sizes))]
        self.seed, self.state = seed, [np.asarray(rng.normal(size=shape)) for shape in shapes]

    def step(self, x, rate):
        rng, made = np.random.default_rng([self.seed, 2]), []
        first = np.tanh(x @ self.state[0])
        pool = [x, rate, *(np.copy(each) + 0 * rate for each in self.state), first]
        if rng.random() < 0.5:
            self.state[0] -= rate * (x.T @ first) / 50 if rng.random() < 0.7 else np.tanh(x.T @ first)
        for _ in range(rng.integers(2, 30)):
            a = pool[-1] if rng.random() < 0.5 else pick(rng, pool)
            result = pick(rng, OPERATIONS)(rng, a, pool)
            if result is not None and result.size <= 20_000:
                made.append(result)
                pool.append(result)
            if rng.random() < 0.25:
                self.change_state(rng, pool)
        return [
            np.reshape(each, (1, -1)) if rng.random() < 0.3 or not each.ndim else each for each in [first, *made[-4:]]
        ]

    def change_state(self, rng, pool):
        n, how = rng.integers(len(self.state)), rng.integers(4)
        fitting = [each for each in pool if fits(each.shape, self.state[n].shape) == self.state[n].shape]
        value = np.tanh(pick(rng, fitting))
        if how == 0:
            self.state[n] += value
        elif how == 1:
            self.state[n] = np.copy(self.state[n] * 0.5 + value)
        elif how == 2:
            self.state[n][...] = np.copy(self.state[n][::-1]) if self.state[n].ndim else value
        else:
            self.state[0], self.state[1] = self.state[1], self.state[0]


def fits(*shapes):
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        return None


def elementwise(rng, a, pool):
    b = pick(rng, [each for each in pool if fits(each.shape, a.shape) is not None])
    if np.prod(fits(a.shape, b.shape)) > 20_000:
        return None
    functions = [
        *[lambda: a + b, lambda: a - b, lambda: np.tanh(a) * b, lambda: 0.3 * a + 1, lambda: 2 - a] * 2,
        lambda: a / (1 + b**2),
        lambda: np.maximum(a, b) - np.minimum(a, 0.1),
        lambda: np.where((a > 0.123) & ~(b <= -0.321), a, -b),
        lambda: a * (b > 0.0123),
        lambda: np.exp(-abs(a)) + np.log(1 + b * b),
        lambda: np.sqrt(1 + a * a) ** 1.5 / (1 + a**2),
        lambda: np.logaddexp(a, b) + np.clip(a, -0.5, 0.7),
        lambda: np.floor(a + 0.4321) + np.sign(b + 0.0123),
        lambda: a + np.arange(a.shape[-1] if a.ndim else 1) / 10,
    ]
    return pick(rng, functions)()


def reduction(rng, a, pool):
    if not a.ndim:
        return None
    axes, keepdims = tuple(rng.permutation(a.ndim)[: rng.integers(1, a.ndim + 1)].tolist()), rng.random() < 0.6
    result = np.tanh(pick(rng, [np.sum, np.sum, np.mean, np.max, np.min, np.var])(a, axes, keepdims=keepdims) / 9)
    return a - result if keepdims and rng.random() < 0.5 else result


def arg_extreme(rng, a, pool):
    if not a.ndim:
        return None
    tie_breaker = rng.normal(0, 0.01, a.shape)  # a tie that rounding breaks could go either way
    return pick(rng, [np.argmax, np.argmin])(a + tie_breaker, int(rng.integers(a.ndim))) / 10


def product(rng, a, pool):
    if not a.ndim:
        return None
    others = [each for x in pool if x.ndim for each in ([x, x.swapaxes(-1, -2)] if x.ndim > 1 else [x])]
    fitting = [
        b for b in others if b.shape[-min(2, b.ndim)] == a.shape[-1] and fits(a.shape[:-2], b.shape[:-2]) is not None
    ]
    b = pick(rng, [*fitting, rng.normal(size=(a.shape[-1], any_size(rng)))])
    return np.tanh(a @ b / a.shape[-1]) if a.size * b.size < 10**8 else None


def view(rng, a, pool):
    if not a.ndim:
        return a[None]
    axis = int(rng.integers(a.ndim))
    start, before = int(rng.integers(a.shape[axis])), [slice(None)] * axis
    divisor = pick(rng, [n for n in range(1, a.shape[-1] + 1) if a.shape[-1] % n == 0])
    functions = [
        lambda: a.transpose(rng.permutation(a.ndim).tolist()),
        lambda: a[*before, start :: int(pick(rng, [1, 1, 2, -1]))],
        lambda: a[*before, : start + 1],
        lambda: a[*before, start],
        lambda: np.expand_dims(a, axis + 1) if a.ndim < 4 else a,
        lambda: a.reshape(*a.shape[:-1], divisor, -1) if a.ndim < 4 else a,
        lambda: a.reshape(len(a), -1),
        lambda: a.reshape(-1, a.shape[-1]),
        lambda: np.take_along_axis(a, rng.integers(a.shape[axis], size=a.shape), axis),
    ]
    return pick(rng, functions)()


def joined(rng, a, pool):
    if not a.ndim:
        return None
    axis, alike = int(rng.integers(a.ndim)), [each for each in pool if each.shape == a.shape]
    parts = [a, *(pick(rng, alike) for _ in range(rng.integers(1, 3)))]
    functions = [
        lambda: np.concatenate(parts, axis),
        lambda: np.stack(parts, axis + 1) if a.ndim < 4 else a,
        lambda: np.pad(a, rng.integers(3, size=(a.ndim, 2)) * (rng.random((a.ndim, 1)) < 0.6), constant_values=0.5),
    ]
    return pick(rng, functions)()


def random_numbers(rng, a, pool):
    return a + primitives.uniform(np.floor(pool[1] * 1000), a.shape)


OPERATIONS = [*[elementwise] * 7, *[reduction] * 3, *[view] * 4, product, product, joined, arg_extreme, random_numbers]


def check_expressions(seed):
    rng = np.random.default_rng(seed)
    width, size = any_size(rng), int(pick(rng, [1, 2, 5, 8, 12, 17, 32]))
    x, order = rng.normal(size=(3 * size + 2, width)), rng.permutation(3 * size + 2)[: 3 * size]
    table = DenseRows(x * (rng.random(x.shape) < 0.4)).sparse() if rng.random() < 0.4 else x
    start, rates = Expressions(seed, width, size), [rng.random(3)]

    def result(engine, *arguments):
        model = copy.deepcopy(start)
        return [*engine(model.step, FLOAT64, *arguments).run([table], order, size, rates), *model.state]

    alone = result(program.Compiled, 1)
    for ours, theirs in zip(alone, result(Uncompiled), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-8)
    assert_threads_agree(rng, lambda threads: result(program.Compiled, threads), alone)


class Convolving:
    """Each of a convolution's three sums, and the filters' gradient again for an error that comes from a pooling."""

    def __init__(self, rng, dtype):
        size = int(rng.integers(3, 6))
        self.border, self.pool = int(rng.integers(size)), [int(each) for each in rng.integers(1, 4, 2)]
        self.shape = (*rng.integers(size + 2, 20, 2).tolist(), min(any_size(rng), 48))
        self.w = rng.normal(size=(size, size, self.shape[2], any_size(rng))).astype(dtype)

    def step(self, x):
        x, size = x.reshape(len(x), *self.shape), len(self.w)
        y = primitives.convolve(x, self.w, 1, self.border)
        delta = primitives.uniform(0 * x.max(), y.shape) - 0.5
        pooling = MaxPooling(y.shape[1:], *self.pool)
        errors = [delta, pooling.backward(pooling.forward(delta))]
        gradients = [primitives.filter_gradient(x, each, size, 1, self.border) for each in errors]
        return [y, primitives.image_gradient(delta, self.w, x.shape, 1, self.border), *gradients]


def check_convolution(seed):
    """Winograd's way with any size of tile, and the winners' way, are taken whether or not they are less work."""
    rng = np.random.default_rng(seed)
    dtype, tolerance = pick(rng, [(FLOAT64, 1e-10), (np.dtype(np.float32), 1e-5)])
    model, samples = Convolving(rng, dtype), int(pick(rng, [1, 2, 7, 12, 32]))
    x = np.maximum(rng.normal(size=(samples, np.prod(model.shape))), 0).astype(dtype)
    tile = int(rng.integers(2, winograd.LARGEST_SIDE - len(model.w) + 2)) if rng.random() < 0.7 else None

    def result(engine, *arguments):
        return engine(model.step, *arguments).run([x], np.arange(samples), samples)

    with (
        mock.patch.object(winograd, "best_tiling", lambda *shapes: tile and winograd.Tiling(*shapes[:4], tile)),
        mock.patch.object(winners.Unpooled, "is_less_work", lambda *_: True),
    ):
        alone = result(program.Compiled, dtype, 1)
        for ours, theirs in zip(alone, result(Uncompiled, FLOAT64), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * abs(theirs).max())
        assert_threads_agree(rng, lambda threads: result(program.Compiled, dtype, threads), alone)


def any_layers(rng, height, width):
    words = []
    for _ in range(rng.integers(4) if height > 1 else 0):
        size = int(rng.integers(1, min(height, width, 5) + 1))
        stride, padding = pick(rng, [1, 1, 1, 2, size]), rng.integers(size // 2 + 1)
        kind = pick(rng, [f"conv{min(any_size(rng), 33)}x", f"conv{pick(rng, [16, 24])}x", "pool", "avgpool"])
        words += [f"{kind}{size}s{stride}p{padding}", *["bn"] * (rng.random() < 0.3)]
        height, width = ((side + 2 * padding - size) // stride + 1 for side in (height, width))
    for _ in range(rng.integers(3)):
        words += [str(any_size(rng)), *["bn"] * (rng.random() < 0.2)]
    return ",".join(words) or "0"


def check_network(seed):
    rng = np.random.default_rng(seed)
    is_image = rng.random() < 0.6
    shape = (*rng.integers(3, 15, 2), pick(rng, [1, 1, 2, 3])) if is_image else (1, 1, any_size(rng) + 4)
    hidden, classes = any_layers(rng, *shape[:2]), any_size(rng) + 1
    size = int(pick(rng, [5, 8, 16, 24, 37] if "bn" in hidden else [1, 2, 5, 16, 37, 8 if is_image else 600]))
    count = 2 * size + int(pick(rng, [0, 0, size // 2 + 2]))
    x = rng.normal(size=(count, *shape)) * (rng.random((count, *shape)) < pick(rng, [0.2, 1, 1]))
    y, distorts = rng.integers(classes, size=count), is_image and rng.random() < 0.3
    settings = nn.Settings(
        hidden=hidden,
        epochs=1,
        batch_size=size,
        learning_rate=0.003,
        seed=seed,
        precision="float64",
        scale=pick(rng, ["none", "none", "standard"]),
        activation=pick(rng, ["sigmoid", "tanh", "relu" if (x != 0).all() else "tanh"]),  # none may sit on its corner
        cost=pick(rng, ["quadratic", "cross-entropy"]),
        optimizer=pick(rng, ["sgd", "sgd", "momentum", "momentum" if "bn" in hidden else "adam"]),
        weight_decay=pick(rng, [0, 0, 0.01]),
        dropout=pick(rng, [0, 0, 0.3]),
        **{"shift": 1, "rotation": 20, "elastic": pick(rng, [0, 1])} if distorts else {},
    )

    def result(**changes):
        model = nn.train(x, y, replace(settings, **changes), outputs=classes)
        return [*model.network.tensors.values(), model.history[0].train_cost, *model.scores(model.scale(x))]

    alone = result(threads=1)
    for ours, theirs in zip(alone, result(engine="numpy"), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-8, err_msg=str(settings))
    precision = pick(rng, ["float32", "float64"])
    alone = alone if precision == "float64" else result(threads=1, precision=precision)
    assert_threads_agree(rng, lambda threads: result(threads=threads, precision=precision), alone)


if __name__ == "__main__":
    failures = 0
    for seed in range(*map(int, sys.argv[1:3])):
        for check in [
            each
            for each in (check_expressions, check_convolution, check_network)
            if "".join(sys.argv[3:]) in each.__name__
        ]:
            try:
                check(seed)
            except Exception as problem:
                failures += 1
                place = traceback.extract_tb(problem.__traceback__)[-1]
                print(check.__name__, seed, f"{place.name}:{place.lineno}", repr(problem)[:700], flush=True)
    print(failures, "failures")
    sys.exit(bool(failures))
