"""Running a compiled epoch on one thread or several."""

import ctypes
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nn.engine.batch import SPACING, Batch
from nn.engine.epoch import Epoch
from nn.engine.native.compiler import address_of
from nn.engine.native.records import Record
from nn.engine.pace import Pace
from nn.engine.simd import zeros

# Numba's convention: room for the result, room for an exception, then the arguments. ctypes releases the GIL.
_Method = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 5)
_BATCH = Record(Batch(0, 1, np.zeros(1, np.int64), 0, 0)).layout


class Team:
    def __init__(
        self, threads: int, samples: int, batch_size: int, small: Sequence[object] = (), **methods: Sequence[Any]
    ) -> None:
        """`methods` fill `Epoch.forward`, `backward` and `update`. Layers in `small` run on one thread."""
        self._pace = Pace(threads)
        self.rates = np.zeros(-(-samples // batch_size))
        self._records: dict[int, Record] = {}
        tables = {
            name: np.array([(*self._link(each), each.__self__ not in small) for each in group], np.int64)
            for name, group in methods.items()
        }
        self._epoch = Record(Epoch(samples=samples, batch_size=batch_size, rates=self.rates, **tables))
        self._run = _Method(address_of(Epoch.run, self._epoch.layout, _BATCH, _BATCH))

    def _link(self, method: Any) -> tuple[int, int]:
        record = self._records.get(id(method.__self__)) or Record(method.__self__)
        self._records[id(method.__self__)] = record
        return address_of(method.__func__, record.layout, _BATCH), record.address

    def run(self, steps_at_once: int, tick: Callable[[float], None] | None = None) -> None:
        """Run every batch. Between calls, Python handles Ctrl-C and tells `tick` the fraction done."""
        done, total = 0, len(self.rates)
        while done < total:
            threads, steps = self._pace.choose(min(steps_at_once, total - done))
            began = time.perf_counter()
            working = self._run_steps(threads, done, done + steps)
            starting = time.perf_counter() - began - working  # an ordinary call spreads this over more steps
            self._pace.note(threads, working / steps + starting / min(steps_at_once, total))
            done += steps
            if tick:
                tick(done / total)

    def _run_steps(self, threads: int, first: int, last: int) -> float:
        """Returns the seconds that it took, once the threads had started."""
        meetings = zeros(SPACING * threads + 1, np.int64)

        def work(thread: int) -> None:
            batch, alone = (Record(Batch(*place, meetings, first, last)) for place in ((thread, threads), (0, 1)))
            room = ctypes.byref(ctypes.c_void_p())
            if self._run(room, room, self._epoch.address, batch.address, alone.address) > 0:
                meetings[-1] = 1

        helpers = [threading.Thread(target=work, args=(thread,)) for thread in range(1, threads)]
        try:
            for helper in helpers:
                helper.start()
            began = time.perf_counter()
            work(0)
            seconds = time.perf_counter() - began
        except BaseException:  # Ctrl-C before this thread joined in: the others must not wait for it
            meetings[-1] = 1
            raise
        finally:
            for helper in filter(threading.Thread.is_alive, helpers):
                helper.join()
        if meetings[-1]:
            raise IndexError("compiled code reached outside an array")
        return seconds
