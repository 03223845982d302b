"""Running a plan's calls on one thread or several."""

import ctypes
import sys
import threading
import time

import numpy as np

from nn.compiler import machine, target
from nn.compiler.plan import NOWHERE, Calls, Plan, joined

SPACING = 2 * target.LINE_BYTES // 8  # words between two threads' counters: a core fetches lines in pairs
ABANDONED = 2**62  # more than any count, so that no barrier waits any longer
_Run = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)  # ctypes releases the GIL for the call

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield


class Workers:
    """With fewer threads than the plan has parts, each does several, one after another. No code changes."""

    def __init__(self, plan: Plan, threads: int) -> None:
        run, barrier = machine.addresses_of(["run", "barrier"])
        self._run, self._calls = _Run(run), []
        # A row for each thread's count of barriers, then one that says whether the run is abandoned. A spare row
        # before them keeps other data off their cache lines.
        self._counters = np.zeros((1 + threads + 1, SPACING), np.int64)[1:]
        first, abandoned = self._counters[0].ctypes.data, self._counters[-1].ctypes.data
        give_way = ctypes.cast(_give_way, ctypes.c_void_p).value
        for thread, parts in enumerate(np.array_split(range(plan.parts), threads)):
            arguments = [self._counters[thread].ctypes.data, first, abandoned, give_way, threads * SPACING, SPACING]
            words = np.array([barrier, 2 + len(arguments), *arguments], np.int64)  # a call, as plan.Calls describes
            calls = [Calls(np.full(1, NOWHERE), np.zeros(1, np.int64))]  # for the table's length
            for number, span in enumerate(plan.spans):
                if threads > 1 and (number > 0 or plan.barrier_first):
                    calls.append(Calls(np.full(len(words), NOWHERE), words))
                calls += [span[part] for part in parts]
            self._calls.append(joined(calls))
            self._calls[-1].offsets[0] = len(self._calls[-1].offsets)

    def run(self, addresses: np.ndarray, first: int, last: int) -> float:
        """Do these steps. Returns the seconds that they took, once the threads had started."""
        tables = [addresses[calls.bases] + calls.offsets for calls in self._calls]
        self._counters[...] = 0

        def work(table: np.ndarray) -> None:
            self._run(table.ctypes.data, first, last)

        helpers = [threading.Thread(target=work, args=(table,)) for table in tables[1:]]
        try:
            for helper in helpers:
                helper.start()
            began = time.perf_counter()
            work(tables[0])
            for helper in helpers:
                helper.join()
        except BaseException:  # Ctrl-C, maybe before every thread has joined in: the others must not wait for ever
            self._counters[-1] = ABANDONED
            for helper in filter(threading.Thread.is_alive, helpers):
                helper.join()
            raise
        return time.perf_counter() - began
