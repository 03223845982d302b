"""One thread's view of the current mini-batch, and how threads share it.

Every thread runs the same code over the whole network. A layer works on the thread's `own` samples, or calls
`meet` and then takes a `share` of some other work. Each sum has one owner and a fixed order, so the number of
threads never changes a result.
"""

import ctypes
import sys
from dataclasses import dataclass

import numpy as np

from nn.engine.simd import call_system, kernel, observe, publish

SPACING = 16  # words between two threads' counters, so that they share no cache line
SPINS = 4000  # a few microseconds of waiting, before the core is offered to others

if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield


@dataclass
class Batch:
    thread: int
    threads: int
    meetings: np.ndarray  # how many meetings each thread has come to; the last word is set when a run is abandoned
    step: int  # the batch's number in the epoch
    last_step: int  # where this call stops
    position: int = 0  # where the batch starts in the epoch's order
    count: int = 0  # its number of samples
    start: int = 0  # this thread's samples
    stop: int = 0
    rate: float = 0.0
    scale: float = 0.0  # what `backward` multiplies a summed gradient by
    give_way: int = ctypes.cast(_yield, ctypes.c_void_p).value or 0


@kernel
def own(batch: Batch, size: int, step: int) -> range:
    """This thread's part of an array that holds `size` numbers for each sample."""
    return range(batch.start * size, batch.stop * size, step)


@kernel
def share(batch: Batch, count: int) -> range:
    """This thread's part of range(count)."""
    if batch.threads == 1:
        return range(count)
    return range(count * batch.thread // batch.threads, count * (batch.thread + 1) // batch.threads)


@kernel
def share_grid(batch: Batch, rows: int, panels: int) -> tuple[range, range]:
    """This thread's rows and panels of a result. Whole panels are best: their weights stay in one core's cache."""
    if panels >= batch.threads:
        return range(rows), share(batch, panels)
    return share(batch, rows), range(panels)


@kernel
def share_samples(batch: Batch, panels: int) -> tuple[range, range]:
    """The same for a result with a row for each sample. A long batch outweighs the weights, so it stays put."""
    if batch.count > 100 * panels:
        return range(batch.start, batch.stop), range(panels)
    return share_grid(batch, batch.count, panels)


@kernel
def meet(batch: Batch) -> None:
    """Wait until every thread has come this far."""
    if batch.threads > 1:
        counts = batch.meetings
        reached = counts[batch.thread * SPACING] + 1
        publish(counts, batch.thread * SPACING, reached)
        for other in range(batch.threads):
            spins = 0
            while observe(counts, other * SPACING) < reached:
                spins += 1
                if spins > SPINS:
                    if observe(counts, len(counts) - 1):
                        return
                    call_system(batch.give_way)
