"""Short scripts that answer the assignment. Run one with `python -m experiments.NAME`."""

import os
from pathlib import Path

ROOT = Path(
    os.path.relpath(Path(__file__).parents[1])
    if Path.cwd().drive == Path(__file__).drive
    else Path(__file__).parents[1]
)
CONFIGS, DATA, RESULTS = ROOT / "configs", ROOT / "data", ROOT / "results"
