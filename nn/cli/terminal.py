"""What the user sees while a command runs."""

import io
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from threading import Thread
from typing import Any, TextIO

import click

from nn.errors import Error, counted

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
        with _reader_may_be_gone(sys.stderr if aside else sys.stdout):
            if _bar is not None:
                _bar.write(line)
            else:
                click.echo(line, err=aside)


def warn(line: str) -> None:
    with _reader_may_be_gone(sys.stderr):
        click.echo(f"Warning: {line}", err=True)


def print_result(pieces: Iterable[str]) -> None:
    """Sent to a file or a pipe, a result is UTF-8 whatever the system's code page."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with _reader_may_be_gone(sys.stdout, BrokenPipeError):
        sys.stdout.writelines(pieces)
        sys.stdout.flush()


@contextmanager
def _reader_may_be_gone(stream: TextIO, sign: type[OSError] = OSError) -> Iterator[None]:
    """After `| head`, or when the terminal is closed, the work goes on and its messages go nowhere."""
    try:
        yield
    except sign:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def fail_for(faults: Sequence[str]) -> None:
    """End with a non-zero exit if inputs were left out. Each has had its warning."""
    if faults:
        raise Error(f"{counted(len(faults), 'file')} had to be left out; the warnings say why")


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
            with _reader_may_be_gone(sys.stderr):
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
