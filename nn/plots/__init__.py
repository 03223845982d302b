"""Figures. Only the modules in here import matplotlib, which takes half a second."""

from pathlib import Path

from nn.errors import Error
from nn.files.guard import Guard, Kind

FORMATS = (".png", ".svg", ".pdf")


def claim(guard: Guard, path: Path | None) -> None:
    if path and path.suffix.lower() not in FORMATS:
        raise Error(f"{path}: the name of a plot must end in {', '.join(FORMATS)}")
    guard.claim(path, Kind.PLOT)
