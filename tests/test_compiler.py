"""The compiler does what NumPy does, or says why it cannot."""

import copy
import re

import numpy as np
import pytest
from conftest import ROOT
from random_programs import FLOAT64, check_convolution, check_expressions, check_network

from nn import limits
from nn.compiler import traced
from nn.compiler.program import Compiled
from nn.compiler.thread_count import ThreadCount
from nn.data.rows import SparseRows
from nn.errors import UncompilableError
from nn.models.engines import Uncompiled


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_random_expressions(first):
    for seed in range(first, first + 20):
        check_expressions(seed)


@pytest.mark.parametrize("first", range(0, 30, 10))
def test_random_networks(first):
    for seed in range(first, first + 10):
        check_network(seed)


@pytest.mark.parametrize("seed", range(12))
def test_random_convolutions(seed):
    check_convolution(seed)


class Calls:
    def __init__(self, function):
        self.function, self.w = function, np.arange(12.0).reshape(3, 4)

    def step(self, x):
        return [self.function(self, x)]


def both(function, x, dtype=FLOAT64):
    start = Calls(function)
    engines = Compiled(copy.deepcopy(start).step, dtype, 1), Uncompiled(copy.deepcopy(start).step, dtype)
    return [engine.run([x], np.arange(len(x)), len(x))[0] for engine in engines]


@pytest.mark.parametrize(("dtype", "largest"), [("float32", 85), ("float64", 700)])
def test_exp_and_log_are_exact_to_the_last_places(dtype, largest):
    x, tolerance = np.linspace(-largest, largest, 3003).reshape(-1, 3).astype(dtype), 4 * np.finfo(dtype).eps
    np.testing.assert_allclose(*both(lambda _, x: np.exp(x), x, x.dtype), rtol=tolerance)
    positive = np.r_[np.exp(x), np.linspace(0.5, 2, 300, dtype=dtype).reshape(-1, 3), [[0, -1, np.inf]]].astype(dtype)
    np.testing.assert_allclose(*both(lambda _, x: np.log(x), positive, x.dtype), rtol=tolerance)


@pytest.mark.parametrize(
    "function",
    [
        lambda self, x: np.dot(x, self.w) + np.outer(x[:, 0], self.w[0]),
        lambda self, x: np.einsum("mi,io->mo", x, self.w) * np.einsum("mi,mi->m", x, x)[:, None],
        lambda self, x: x**3 - x**-2 + x**11 / 1e4 + 2**x + np.abs(x) ** x,
        lambda self, x: x ** np.array([2.0, 3, 0]) + x % 0.3 + x.clip(min=0) + np.repeat(x, 2, 1)[:, 1:4],
        lambda self, x: np.sinh(x) + np.cosh(x) + np.expm1(x) + np.log1p(np.square(x)) + np.reciprocal(x) + np.ceil(x),
        lambda self, x: ((x > 0) + (x > 1)) * 2 + ((x > 0) | (x < -1)) + x.astype(int) + x.astype(bool),
        lambda self, x: np.linalg.norm(x, axis=1) + x.std(1) + x.ravel()[:5] + np.flip(x, 1)[:, 0],
        lambda self, x: np.split(x @ self.w, 2, axis=1)[1] + np.broadcast_to(x[:1, :2], (5, 2)) + sum(x)[:2],
        lambda self, x: np.ones_like(x) + np.moveaxis(x[None], 0, 2).squeeze(2) + np.full_like(x, 2).T.T,
    ],
)
def test_each_listed_operation_agrees_with_numpy(function):
    np.testing.assert_allclose(*both(function, np.random.default_rng(0).normal(size=(5, 3))), rtol=1e-12, atol=1e-12)


def stale_view(self, x):
    row = self.w[0]
    self.w += 1
    return x * row[:3]


def change_a_slice(self, x):
    x[:, 0] += 1
    return x


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda _, x: np.sort(x), "np.sort"),
        (lambda _, x: x.cumsum(1), "cumsum"),
        (lambda _, x: x if x.sum() > 0 else -x, "`if`"),
        (lambda _, x: x[x > 0], "mask"),
        (lambda _, x: np.array(x), "np.array"),
        (lambda _, x: x.astype(int) & 1, "whole numbers"),
        (lambda _, x: x.var(1, ddof=1), "np.var"),
        (stale_view, "after its array has changed"),
        (change_a_slice, "whole array"),
    ],
)
def test_what_cannot_be_compiled_is_named(function, cause):
    with pytest.raises(UncompilableError, match=cause):
        both(function, np.ones((5, 3)))


def test_nothing_outside_a_table_is_read():
    compiled = Compiled(Calls(lambda self, x: x @ self.w).step, FLOAT64, 1)
    with pytest.raises(IndexError):
        compiled.run([SparseRows(np.array([0, 1]), np.array([3], np.uint16), np.ones(1), 3)], np.arange(1), 1)
    with pytest.raises(IndexError):
        compiled.run([np.ones((2, 3))], np.arange(3), 1)


def test_the_docs_list_every_operation():
    page = set(re.findall(r"\w+", (ROOT / "docs" / "compiler.md").read_text(encoding="utf-8")))
    operators = {
        "add",
        "subtract",
        "multiply",
        "divide",
        "negative",
        "positive",
        "power",
        "remainder",
        "matmul",
        "invert",
    }
    operators |= {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "bitwise_and", "bitwise_or"}
    assert {*traced.UFUNCS, *traced.FUNCTIONS} - page - operators - {"amax", "amin"} == set()


@pytest.mark.parametrize(("parts", "free_cores"), [(2, 1), (2, 2), (12, 4), (16, 2), (8, 8)])
def test_the_number_of_threads_settles_on_the_free_cores(parts, free_cores):
    count, chosen = ThreadCount(parts), []
    for _ in range(300):
        chosen.append(threads := count.choose(10)[0])
        count.note(threads, 1 / threads if threads <= free_cores else threads / free_cores)
    assert chosen[-200:].count(free_cores) > 180


@pytest.mark.parametrize(("files", "cores"), [({"cpu.max": "50000 100000"}, 1), ({"cpu.max": "max 100000"}, 64)])
def test_a_containers_quota_limits_the_cores(files, cores, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "CONTROL_GROUP", tmp_path)
    monkeypatch.setattr(limits.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert limits.cores.__wrapped__() == cores
