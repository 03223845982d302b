"""The command line: the only code that prints or exits. Heavy imports wait until a command needs them."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nn.errors import Error

PROJECT = Path(__file__).resolve().parents[2]
EXTRAS = {
    "distributed": "cluster",
    "dask": "cluster",
    "onnx": "export",
    "optuna": "search",
    "torch": "peers",
    "jax": "peers",
}
DISTRIBUTIONS = {
    "markdown_it": "markdown-it-py",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "pillow_heif": "pillow-heif",
    "python_calamine": "python-calamine",
}


def main() -> None:
    def commands() -> Any:
        from nn.cli.group import group

        return group

    run(commands)


def run(load_command: Callable[[], Any]) -> None:
    """Run a click command. Whatever a user can get wrong ends in one line and a non-zero exit."""
    if sys.hexversion < 0x030B0000:
        sys.exit(f"Error: this needs Python 3.11 or newer, not {sys.version.split()[0]}")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here uses BLAS, and its idle threads spin
    gc.set_threshold(100_000)  # start-up makes many objects and no garbage
    atexit.register(gc.freeze)  # and the way out need not search them either
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a closed terminal must not cost the run
    try:
        import click

        from nn.cli.terminal import show_notices

        show_notices()
        try:
            sys.exit(load_command().main(standalone_mode=False))
        except click.ClickException as problem:
            print(f"Error: {problem.format_message()}", file=sys.stderr)
            sys.exit(problem.exit_code)
        except click.Abort:
            print("Stopped.", file=sys.stderr)
            sys.exit(130)
    except ModuleNotFoundError as problem:
        sys.exit(f"Error: {_how_to_install(str(problem.name).partition('.')[0])}")
    except Error as problem:
        sys.exit(f"Error: {' '.join(str(problem).splitlines())}")
    except MemoryError:
        sys.exit("Error: there is not enough memory; try a smaller network, batch or data set")
    except OSError as problem:
        sys.exit(f"Error: {problem.filename or 'the system reports'}: {problem.strerror or problem}")


def _how_to_install(module: str) -> str:
    name = DISTRIBUTIONS.get(module, module)
    extra = f"[{EXTRAS[module]}]" if module in EXTRAS else ""
    wanted = f'"{PROJECT}{extra}"' if (PROJECT / "pyproject.toml").is_file() else name
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"the package {name} is missing; install what is needed with: {python} -m pip install {wanted}"
