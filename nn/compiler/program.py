"""Running a step on batch after batch, compiled. This is all that the rest of the package uses of the compiler."""

import time
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from nn.compiler import plan, target, tracing
from nn.compiler.loaded import Loaded
from nn.compiler.plan import Plan
from nn.compiler.target import ROWS_AHEAD
from nn.compiler.thread_count import ThreadCount
from nn.compiler.tracing import TableKind

WORK_IN_A_CALL = 2_000_000_000  # multiply-adds, or under a tenth of a second: only between calls does Ctrl-C work
SMALL_STRETCH = 2_000_000  # multiply-adds from one barrier to the next
MOST_PLANS_KEPT = 64
_plans: dict[Hashable, Plan] = {}


class SparseTable(Protocol):
    """Row i holds values[starts[i] : starts[i + 1]], at those entries of `columns`."""

    @property
    def starts(self) -> np.ndarray: ...
    @property
    def columns(self) -> np.ndarray: ...
    @property
    def values(self) -> np.ndarray: ...
    @property
    def width(self) -> int: ...
    def __len__(self) -> int: ...


Table = np.ndarray | SparseTable


class Compiled:
    """`run` does what this loop would do, and changes the arrays of the step's object as it would:

    for n, batch in enumerate(batches of the order):
        outputs = step(*(table[batch] for table in tables), *(each[n] for each in numbers))

    Steps that have the same `key` must do the same, on arrays of the same shapes. They are then traced only once.
    """

    def __init__(self, step: Any, dtype: np.dtype, threads: int, key: Hashable = None) -> None:
        self.step, self.dtype, self.threads, self.key = step, dtype, threads, key
        self._programs: dict[Hashable, Program] = {}
        self._checked: dict[int, Table] = {}

    def run(
        self,
        tables: Sequence[Table],
        order: np.ndarray,
        batch_size: int,
        numbers: Sequence[np.ndarray] = (),
        tick: Callable[[int], None] | None = None,
    ) -> list[np.ndarray]:
        """Returns each output, with all the batches' rows. `tick` hears often how many samples are done."""
        for table in tables:
            self._check(table, order)
        kinds, arrays = tuple(map(_kind, tables)), [array for table in tables for array in _arrays(table)]
        order = np.concatenate([order, np.zeros(2 * ROWS_AHEAD, np.int64)], dtype=np.int64)  # for the prefetches
        count, results = len(order) - 2 * ROWS_AHEAD, []
        with np.errstate(over="ignore"):
            numbers = [np.ascontiguousarray(each, self.dtype) for each in numbers]
        assert all(len(each) * batch_size >= count for each in numbers)
        whole = count - count % batch_size
        for first, last in (0, whole), (whole, count):  # a short last batch has a program of its own
            if size := min(batch_size, last - first):
                program = self.program(kinds, len(numbers), size)
                given = [order[first:], *arrays, *(each[first // batch_size :] for each in numbers)]
                heard = (lambda steps, first=first, size=size: tick(first + steps * size)) if tick else None
                results.append(program.run(given, (last - first) // size, heard))
        return results[0] if len(results) == 1 else list(map(np.concatenate, zip(*results, strict=True)))

    def _check(self, table: Table, order: np.ndarray) -> None:
        """The kernels check no bounds."""
        if order.min() < 0 or order.max() >= len(table):
            raise IndexError("the order names a row that the table lacks")
        if not isinstance(table, np.ndarray) and id(table) not in self._checked:
            has_its_entries = table.starts[0] >= 0 and table.starts[-1] <= min(len(table.columns), len(table.values))
            if not has_its_entries or table.columns.max(initial=0) >= table.width or np.diff(table.starts).min() < 0:
                raise IndexError("a sparse table reaches outside its arrays")
            self._checked[id(table)] = table  # keeping it keeps its id from being used again

    def program(self, kinds: tuple[TableKind, ...], numbers: int, batch_size: int) -> "Program":
        wanted = kinds, numbers, batch_size
        if wanted not in self._programs:
            self._programs[wanted] = Program(partial(self._loaded, wanted), self.threads, self.dtype)
        return self._programs[wanted]

    def _loaded(self, wanted: tuple[tuple[TableKind, ...], int, int], threads: int) -> Loaded:
        key = self.key, self.dtype, threads, wanted
        made = _plans.get(key) or plan.make(tracing.trace(self.step, *wanted, self.dtype), threads)
        if self.key is not None:
            if len(_plans) >= MOST_PLANS_KEPT:
                _plans.clear()
            _plans[key] = made
        return Loaded(made, self.step.__self__)


def _kind(table: Table) -> TableKind:
    if isinstance(table, np.ndarray):
        return TableKind(table.shape[1], table.dtype)
    entries = len(table.values) // len(table) + 1
    roughly = target.round_up(entries, 2 ** max(0, entries.bit_length() - 2))  # so that like tables share their code
    return TableKind(table.width, table.values.dtype, roughly)


def _arrays(table: Table) -> list[np.ndarray]:
    if isinstance(table, np.ndarray):
        return [np.ascontiguousarray(table)]
    types = (table.starts, np.int64), (table.columns, np.uint16), (table.values, None)
    return [np.ascontiguousarray(array, dtype) for array, dtype in types]


class Program:
    """Runs a step for one size of batch, on the number of threads that proves quickest."""

    def __init__(self, load: Callable[[int], Loaded], threads: int, dtype: np.dtype) -> None:
        self._load, self.dtype, self._shared = load, dtype, load(threads)
        self.plan, self.thread_count = self._shared.plan, ThreadCount(self._shared.plan.parts)

    @cached_property
    def _alone(self) -> Loaded:
        """One thread could do all the parts in turn. But a small step is quicker if it was never cut up."""
        is_small = self.plan.work < SMALL_STRETCH * len(self.plan.spans)
        return self._load(1) if is_small and self.plan.parts > 1 else self._shared

    def run(self, given: list[np.ndarray], steps: int, tick: Callable[[int], None] | None) -> list[np.ndarray]:
        """The step's arrays are copied in, and those that changed are copied back when all is done."""
        outputs = [np.empty((steps * shape[0], *shape[1:]), self.dtype) for shape in self.plan.outputs]
        steps_in_a_call, done, current = min(steps, max(2, WORK_IN_A_CALL // self.plan.work)), 0, None
        while done < steps:
            threads, count = self.thread_count.choose(min(steps_in_a_call, steps - done))
            loaded = self._alone if threads == 1 else self._shared
            if loaded is not current:
                if current:
                    current.copy_out()
                (current := loaded).copy_in()
            workers, began = loaded.workers(threads), time.perf_counter()
            working = workers.run(loaded.addresses([*given, *outputs]), done, done + count)
            starting = time.perf_counter() - began - working  # an ordinary call spreads this over more steps
            self.thread_count.note(threads, working / count + starting / steps_in_a_call)
            done += count
            if tick:
                tick(done)
        loaded.copy_out()
        return outputs
