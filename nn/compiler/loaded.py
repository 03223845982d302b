"""A plan with its memory and its machine code."""

from typing import Any

import numpy as np

from nn.compiler import machine, target
from nn.compiler.plan import NOWHERE, Plan
from nn.compiler.tracing import found_at
from nn.compiler.workers import Workers


class Loaded:
    def __init__(self, plan: Plan, owner: Any) -> None:
        """The owner holds the step's state, and must keep the same arrays from now on."""
        self.plan, self._workers = plan, dict[int, Workers]()
        self._code = machine.addresses_of(["run", "barrier", *plan.blueprints])[2:]
        room = np.zeros(plan.arena_bytes + 2 * target.LINE_BYTES, np.uint8)
        self._arena = room[-room.ctypes.data % (2 * target.LINE_BYTES) :]
        self._start = self._arena.ctypes.data
        for home in plan.filled:
            if isinstance(home.buffer.start, np.ndarray):
                for inside, outside in home.beside(self._arena, home.buffer.start):
                    inside[...] = outside
            else:
                home.array(self._arena)[...] = home.buffer.start
        pairs = {path: home.beside(self._arena, found_at(owner, path)) for path, home in plan.state.items()}
        self._state = [pair for path in plan.state for pair in pairs[path]]
        self._changed = [pair for path in plan.changed for pair in pairs[path]]

    def copy_in(self) -> None:
        for inside, outside in self._state:
            inside[...] = outside

    def copy_out(self) -> None:
        for inside, outside in self._changed:
            outside[...] = inside

    def addresses(self, given: list[np.ndarray]) -> np.ndarray:
        """Those that the words of the plan's calls count from."""
        return np.array([NOWHERE, self._start, *(array.ctypes.data for array in given), *self._code])

    def workers(self, threads: int) -> Workers:
        if threads not in self._workers:
            self._workers[threads] = Workers(self.plan, threads)
        return self._workers[threads]
