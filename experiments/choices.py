"""What the student last asked of each experiment, such as `--seeds 5`. The report asks for the same."""

import json
from pathlib import Path
from typing import Any

from nn.files import atomic
from nn.files.streams import naming

FILE = "choices.json"
Choices = dict[str, dict[str, Any]]  # the options of each experiment


def keep(results_dir: Path, **chosen: dict[str, Any]) -> None:
    """They replace the earlier choices for these experiments."""
    with naming(results_dir / FILE):
        atomic.write(results_dir / FILE, [as_text(last(results_dir) | chosen).encode()])


def as_text(chosen: Choices) -> str:
    return json.dumps(chosen, indent=1, default=Path.as_posix)


def last(results_dir: Path) -> Choices:
    try:
        stored = json.loads((results_dir / FILE).read_bytes())
        return {
            experiment: {name: value if name == "seeds" else Path(value) for name, value in options.items() if value}
            for experiment, options in stored.items()
        }
    except (OSError, ValueError, TypeError, AttributeError):  # there are none yet, or they are beyond reading
        return {}
