"""Figures. Only the modules in here import matplotlib, which takes half a second."""

from pathlib import Path

from nn.errors import Error

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise Error(f"{path}: the name of a plot must end in {', '.join(FORMATS)}")
