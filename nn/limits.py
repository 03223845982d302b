"""The largest inputs that are accepted. Each is far above what the program is meant for."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from nn.errors import Error

ROWS = 20_000_000
COLUMNS = 65_536  # a column's number is stored in two bytes
LINE_CHARACTERS = 1 << 24
UNPACKED_BYTES = 16 << 30
STORED_BYTES = 4_000_000_000  # the numbers of one file, as they are held in memory
TEXT_CHARACTERS = 500_000_000  # in one file's cells that are not numbers
SHEET_BYTES = 1 << 30  # of a workbook, unpacked: it is read whole
SHEET_CELLS = 50_000_000
PREAMBLE_LINES = 10_000
LABEL_CHARACTERS = 250
CLASSES = 10_000
PARAMETERS = 100_000_000
BATCH_VALUES = 1_000_000_000  # activations held for one batch
IMAGE_PIXELS = 250_000_000  # a phone's largest photos have 200 million
SWEEP_RUNS = 10_000

CONTROL_GROUP = Path("/sys/fs/cgroup")  # where Linux gives a container's limits, in one of two forms
QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise Error(f"{amount:,} {what} is more than the limit of {limit:,}")


@cache
def cores() -> int:
    """The cores that this process may use. A container may see all of its host's, but have the time of only a few."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in QUOTA_FILES:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            quota, period = (int(word) for name in files for word in (CONTROL_GROUP / name).read_text().split())
            return min(seen, max(1, quota // period)) if quota > 0 else seen
    return seen
