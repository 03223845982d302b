"""A plan with its memory and its machine code."""

import numpy as np

from nn.compiler import machine, target
from nn.compiler.plan import NOWHERE, Plan
from nn.compiler.tracing import Path
from nn.compiler.workers import Workers


class Loaded:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._workers = plan, dict[int, Workers]()
        self._code = machine.addresses_of(["run", "barrier", *plan.blueprints])[2:]
        room = np.zeros(plan.arena_bytes + 2 * target.LINE_BYTES, np.uint8)
        self._arena = room[-room.ctypes.data % (2 * target.LINE_BYTES) :]
        for home in plan.filled:
            if isinstance(home.buffer.start, np.ndarray):
                home.copy(self._arena, home.buffer.start, inward=True)
            else:
                home.array(self._arena)[...] = home.buffer.start

    def copy_in(self, state: dict[Path, np.ndarray]) -> None:
        for path, home in self.plan.state.items():
            home.copy(self._arena, state[path], inward=True)

    def copy_out(self, state: dict[Path, np.ndarray]) -> None:
        for path in self.plan.changed:
            self.plan.state[path].copy(self._arena, state[path], inward=False)

    def addresses(self, given: list[np.ndarray]) -> np.ndarray:
        """Those that the words of the plan's calls count from."""
        return np.array([NOWHERE, *(array.ctypes.data for array in [self._arena, *given]), *self._code])

    def workers(self, threads: int) -> Workers:
        if threads not in self._workers:
            self._workers[threads] = Workers(self.plan, threads)
        return self._workers[threads]
