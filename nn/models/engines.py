"""The two ways to run a step on batch after batch: compiled, or just as it is written."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from nn import limits
from nn.data.rows import SparseRows
from nn.data.scaling import Inputs
from nn.settings import Settings

WORK_FOR_THREADS = 50_000_000  # about a millisecond: less does not pay for starting a thread


class Uncompiled:
    """`--engine numpy`. The step gets real arrays, so `print` and a debugger work in it."""

    def __init__(self, step: Callable[..., Any], dtype: np.dtype) -> None:
        self.step, self.dtype = step, dtype

    def run(
        self,
        tables: Sequence[Any],
        order: np.ndarray,
        batch_size: int,
        numbers: Sequence[np.ndarray] = (),
        tick: Callable[[int], None] | None = None,
    ) -> list[np.ndarray]:
        """Cut the order into mini-batches, and take a step on each. Returns each output, for all the batches.

        The step gets the batch's rows of each table (the samples, the labels), then one of each `numbers` (the rate).
        """
        outputs = []
        for n, first in enumerate(range(0, len(order), batch_size)):
            samples = order[first : first + batch_size]
            batch = [table[samples] if isinstance(table, np.ndarray) else table.take(samples) for table in tables]
            with np.errstate(all="ignore"):  # e^z may overflow on the way to a sigmoid of 0; a NaN is caught later
                arguments = [each.astype(self.dtype) for each in [*batch, *(values[n] for values in numbers)]]
                outputs.append([np.array(output, self.dtype) for output in self.step(*arguments)])
            if tick:
                tick(first + len(samples))
        return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]


def engine_for(step: Callable[..., Any], dtype: np.dtype, settings: Settings, key: Hashable, work: int = 0) -> Any:
    """Steps with the same `key`, unless it is None, do the same. `work` is the multiply-adds of one run."""
    if settings.engine == "numpy":
        return Uncompiled(step, dtype)
    from nn.compiler.program import Compiled

    return Compiled(step, dtype, 1 if work < WORK_FOR_THREADS else settings.threads or limits.cores(), key)


def table_of(inputs: Inputs) -> np.ndarray | SparseRows:
    """What an engine takes its batches from. A table that is sparse even when scaled comes already scaled."""
    return inputs.sparse or (inputs.stored if isinstance(inputs.stored, SparseRows) else inputs.stored.dense())


class Scale:
    """Brings a batch of that table to the range that the network learns in."""

    def __init__(self, inputs: Inputs) -> None:
        self.is_needed = not inputs.sparse and bool(inputs.offset.any() or (inputs.divisor != 1).any())
        self.offset, self.divisor = inputs.offset, inputs.divisor
        self.key = self.is_needed and (len(self.offset), len(self.divisor))

    def forward(self, x: Any) -> Any:
        return (x - self.offset) / self.divisor if self.is_needed else x
