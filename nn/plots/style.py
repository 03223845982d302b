"""The look that every plot shares. Series differ in marker and dash as well as colour, so they survive greyscale."""

import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from nn.files.guard import Guard, Kind

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777"]
MARKERS = "os^Dvx+P*"
DASHES = ["-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1))]

LOOK: Any = {
    "text.parse_math": False,  # a label such as $5-$10 is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "font.size": 10,
}


class ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows this, whether or not it has set matplotlib up."""
        return _encoded(self, "png")


def new(width: float = 7.5, height: float = 4.2, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    matplotlib.rcParams.update(LOOK)
    figure = ShownFigure(figsize=(width, height), dpi=130, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def series(index: int, points: int = 1) -> dict[str, Any]:
    every = max(1, points // 8)
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        "markevery": (index % every, every),
        "markersize": 5.5,
        "markerfacecolor": "white" if index % 2 else None,
        "linewidth": 1.4,
    }


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def log_axis(axes: Any, ticks: list[float]) -> None:
    """A logarithmic x axis, marked at these values in plain numbers."""
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()


def save(figure: Figure, path: Path, guard: Guard) -> None:
    guard.write(path, Kind.PLOT, [_encoded(figure, path.suffix[1:].lower())])


def _encoded(figure: Figure, form: str) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.rc_context(LOOK):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=form)
    return content.getvalue()
