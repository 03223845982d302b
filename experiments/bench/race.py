"""Timing rival commands in turns."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from nn import limits
from nn.errors import Error

STAYS_IN = 1.3  # a peer this much slower than the best in the first round runs only once


@dataclass(frozen=True)
class Entry:
    name: str
    arguments: list[object]  # for Python
    environment: dict[str, str] = field(default_factory=dict)
    before: Callable[[], object] = lambda: None  # runs untimed, ahead of each turn
    figure: Callable[[str], float] | None = None  # finds the seconds in what was printed; else the wall time counts

    def seconds(self) -> float:
        self.before()
        inherited = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
        began = time.perf_counter()
        command = [sys.executable, *map(str, self.arguments)]
        done = subprocess.run(command, env=inherited | self.environment, capture_output=True, text=True, check=False)
        wall = time.perf_counter() - began
        if done.returncode:
            raise Error(f"{self.name} failed: {done.stderr.strip()[-300:]}")
        return self.figure(done.stdout) if self.figure else wall


@dataclass(frozen=True)
class Race:
    ours: list[Entry]
    peers: list[Entry]

    def run(self, rounds: int) -> tuple[list[float], dict[str, float]]:
        """The median seconds of each of our entries, and of each peer by name."""
        ours: list[list[float]] = [[] for _ in self.ours]
        theirs: dict[str, list[float]] = {peer.name: [] for peer in self.peers}
        peers = self.peers
        for _ in range(rounds):
            for entry, times in zip(self.ours, ours, strict=True):
                times.append(entry.seconds())
            for peer in peers:
                theirs[peer.name].append(peer.seconds())
            best = min(times[0] for times in theirs.values())
            peers = [peer for peer in peers if theirs[peer.name][0] <= STAYS_IN * best]
        return [statistics.median(times) for times in ours], {
            name: statistics.median(times) for name, times in theirs.items()
        }


def on_each_thread_count(
    name: str, arguments: list[object], figure: Callable[[str], float] | None = None
) -> list[Entry]:
    """A peer on one thread and on all of them."""
    entries = []
    for threads in sorted({1, limits.cores()}):
        environment = dict.fromkeys(
            ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NPROC"), str(threads)
        )
        if threads == 1:
            environment["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
        entries.append(Entry(f"{name} x{threads}", arguments, environment, figure=figure))
    return entries


def printed(key: str) -> Callable[[str], float]:
    """Reads a figure from the JSON on the last line of the output."""
    return lambda output: float(json.loads(output.splitlines()[-1])[key])
