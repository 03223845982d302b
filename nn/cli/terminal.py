"""What the user sees while a command runs."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from threading import Thread
from typing import Any

import click

_bar: Any = None
_quiet = False


def show_notices() -> None:
    logging.getLogger("nn").addHandler(logging.StreamHandler())
    be_quiet(False)


def be_quiet(quiet: bool) -> None:
    global _quiet
    _quiet = quiet
    logging.getLogger("nn").setLevel(logging.WARNING if quiet else logging.INFO)


def say(*lines: str, aside: bool = False) -> None:
    """Print some lines; `aside` sends them to standard error, when standard output holds a result."""
    for line in () if _quiet else lines:
        if _bar is not None:
            _bar.write(line)
        else:
            click.echo(line, err=aside)


def warn(line: str) -> None:
    click.echo(f"Warning: {line}", err=True)


@contextmanager
def progress(total: int, unit: str, done: int = 0) -> Iterator[Callable[[float], None]]:
    """A progress bar, on a terminal only. Yields the function that sets how much is done."""
    global _bar
    if _quiet or not (sys.stderr.isatty() and sys.stdout.isatty()):
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {n:.1f}/{total} " + unit + ", {remaining} left"
    with tqdm(total=total, initial=done, bar_format=layout, leave=False) as bar:
        _bar = bar

        def move(amount: float) -> None:
            bar.update(amount - bar.n)

        try:
            yield move
        finally:
            _bar = None


def require(*packages: str) -> None:
    """Find out before the work, not after it, that a package is missing."""
    for name in packages:
        if find_spec(name) is None:
            raise ModuleNotFoundError(name=name)


def load_meanwhile(module: str, *packages: str) -> None:
    """Import a slow module, which needs these packages, while the engine trains."""
    require(*packages)
    Thread(target=import_module, args=(module,)).start()


def table(rows: list[list[Any]], left: int = 1) -> list[str]:
    """Lines with aligned columns: the first `left` to the left, the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(cell.ljust(widths[j]) if j < left else cell.rjust(widths[j]) for j, cell in enumerate(row)).rstrip()
        for row in cells
    ]
