"""Accuracy against settings."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nn.plots import style

BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
MOST_LABELLED_CELLS = 200


def against(settings: Any, name: str, measure: str, remark: str, metric: str) -> Figure:
    """`settings` is a data frame with a column `name`, and the columns figure, low and high."""
    figure, axes = style.new(6.5, 3.8)
    numeric = settings[name].dtype.kind in "if"
    settings = settings.sort_values(name) if numeric else settings
    x = settings[name].tolist() if numeric else settings[name].astype(str).tolist()
    median, low, high = (100 * settings[column].to_numpy() for column in ("figure", "low", "high"))
    look = style.series(0) | {"linestyle": "-" if numeric else "none"}
    axes.errorbar(x, median, np.abs([median - low, high - median]) if remark else None, capsize=3, **look)
    if len(x) <= 15:
        for place, value, top in zip(x, median, high, strict=True):
            axes.annotate(
                f"{value:.2f}",
                (place, value),
                (6, 6) if top > value else (-14, 7),
                textcoords="offset points",
                fontsize=9,
                bbox=BACKING,
            )
        if numeric and min(x) > 0:
            style.log_axis(axes, x)
    words = name.replace("_", " ")
    axes.set(
        title=f"{style.capitalised(measure)} against {words}{remark}",
        xlabel=words.capitalize(),
        ylabel=f"{style.capitalised(metric)} (%)",
    )
    axes.margins(0.08, 0.14)
    return figure


def heat_map(settings: Any, names: list[str], measure: str) -> Figure:
    """Every setting in one grid: half of the names make its rows, and the others its columns."""
    down, across = names[: len(names) // 2], names[len(names) // 2 :]
    grid = 100 * settings.pivot_table("figure", down, across, dropna=False, sort=False)
    cells = grid.to_numpy(float)
    figure, axes = style.new(min(14, max(6.5, 2.8 + 0.75 * cells.shape[1])), min(14, max(3.5, 1.8 + 0.42 * len(cells))))
    known = cells[~np.isnan(cells)] if not np.isnan(cells).all() else np.zeros(1)
    top = known.max()
    floor = min(
        max(known.min(), top - 4 * (top - np.quantile(known, 0.6))), top - 0.01
    )  # failures would flatten the rest
    image = axes.imshow(cells, cmap="viridis", vmin=floor, vmax=top, aspect="auto")
    if cells.size <= MOST_LABELLED_CELLS:
        for (row, column), value in np.ndenumerate(cells):
            colour, weight = "white" if value < (floor + top) / 2 else "black", "bold" if value == top else "normal"
            text = "none" if np.isnan(value) else f"{value:.2f}"
            axes.text(column, row, text, ha="center", va="center", color=colour, weight=weight, fontsize=9)
    for axis, keys, which in (axes.xaxis, grid.columns, across), (axes.yaxis, grid.index, down):
        values = [key if isinstance(key, tuple) else (key,) for key in keys]
        texts = [" / ".join(f"{part:g}" if isinstance(part, float) else str(part) for part in key) for key in values]
        step = 1 + len(texts) // 30
        axis.set_ticks(range(0, len(texts), step), texts[::step])
        axis.set_label_text(" / ".join(which).replace("_", " ").capitalize())
    axes.grid(False)
    axes.set_title(f"{style.capitalised(measure)}, %")
    figure.colorbar(image, extend="min" if floor > known.min() else "neither")
    return figure
