"""Figures. Only the modules in here import matplotlib, which takes half a second."""

from pathlib import Path

from nn.errors import Error
from nn.files.outputs import check_replaceable

FORMATS = (".png", ".svg", ".pdf")


def check_target(path: Path, force: bool) -> None:
    """A plot may replace a plot, but not someone's photo."""
    if path.suffix.lower() not in FORMATS:
        raise Error(f"{path}: the name of a plot must end in {', '.join(FORMATS)}")
    check_replaceable(path, force, b"Matplotlib")
