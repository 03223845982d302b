"""Plots made of pictures: samples, weights and the confusion matrix."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from nn.evaluation.metrics import Confusion
from nn.plots import style

MOST_NAMED_CLASSES, MOST_COUNTED_CLASSES = 50, 20


def tiles(
    images: np.ndarray, title: str, captions: Sequence[str] = (), columns: int = 8, signed: bool = False
) -> Figure:
    """Images of shape (count, height, width, channels), side by side. Signed ones are red above zero and blue below."""
    count, height, width, channels = images.shape
    columns = max(1, min(columns, count))
    rows, gap = max(1, math.ceil(count / columns)), max(1, width // 10)
    above = gap + (max(2, round(0.4 * height)) if captions else 0)
    if signed:
        images = 0.5 + images / (2 * np.abs(images).max((1, 2, 3), keepdims=True) + 1e-30)
    elif count:
        images = (images - images.min()) / (np.ptp(images) or 1)
    sheet = np.full(
        (rows * (height + above), columns * (width + gap), 3 if channels == 3 else 1),
        1 if channels == 3 else np.nan,
        float,
    )
    inches = min(1.1, 7.5 / columns)
    figure, axes = style.new(
        max(4.5, inches * columns), 0.5 + min(9, inches * columns * sheet.shape[0] / sheet.shape[1])
    )
    for index, image in enumerate(images):
        top, left = index // columns * (height + above) + above, index % columns * (width + gap)
        sheet[top : top + height, left : left + width] = image if channels == 3 else image.mean(2, keepdims=True)
        if captions:
            axes.text(
                left + (width - 1) / 2, top - 0.5 - height / 30, captions[index], ha="center", va="bottom", fontsize=7.5
            )
    axes.imshow(sheet, cmap="RdBu_r" if signed else "gray", vmin=0, vmax=1, interpolation="nearest")
    axes.set_title(title)
    axes.axis("off")
    return figure


def strips(images: dict[str, np.ndarray], title: str) -> Figure:
    """A row for each image of shape (height, width, channels), with its channels side by side."""
    columns = max(8, *(image.shape[2] for image in images.values()))
    figure, rows = style.new(9, 0.5 + len(images) * (0.35 + 9 / columns), len(images), squeeze=False)
    for axes, (name, image) in zip(rows.flat, images.items(), strict=True):
        for channel, values in enumerate(image.transpose(2, 0, 1)):
            axes.imshow(values, cmap="gray", extent=(channel, channel + 0.93, 0, 0.93), interpolation="nearest")
        axes.set(xlim=(0, columns), ylim=(0, 0.93))
        axes.set_title(f"{name} ({image.shape[0]}x{image.shape[1]})", loc="left", fontsize=9)
        axes.axis("off")
    figure.suptitle(title)
    return figure


def overlays(images: np.ndarray, maps: dict[str, np.ndarray], covers: Sequence[float], title: str) -> Figure:
    """A row for each image: itself, then each of its maps laid over it. A map covers this height and width."""
    figure, grid = style.new(
        max(5, 0.75 * (1 + len(maps))), 1 + 0.75 * len(images), len(images), 1 + len(maps), squeeze=False
    )
    for number, row in enumerate(grid):
        grey, extent = images[number].mean(2), (0, images.shape[2], images.shape[1], 0)
        for axes, (name, values) in zip(row, [("input", None), *maps.items()], strict=True):
            axes.imshow(grey, cmap="gray", extent=extent)
            if values is not None:
                axes.imshow(values[number], cmap="inferno", vmin=0, alpha=0.75, extent=(0, covers[1], covers[0], 0))
            axes.set(xlim=extent[:2], ylim=extent[2:])
            axes.set_title("" if number else name, fontsize=8)
            axes.axis("off")
    figure.suptitle(title)
    return figure


def confusion(matrix: Confusion) -> Figure:
    worst_first = np.argsort(matrix.right - matrix.support, kind="stable")
    shown = np.sort(worst_first[:MOST_NAMED_CLASSES])
    count, counts = len(shown), matrix.counts(shown)
    side = min(9, 3.2 + 0.25 * count)
    figure, axes = style.new(side + 0.8, side)
    mistakes = np.where(np.eye(count, dtype=bool), np.nan, counts)
    top = max(1, np.nan_to_num(mistakes).max())
    image = axes.imshow(mistakes, cmap="Oranges", vmin=0, vmax=top)
    axes.set_facecolor("#D9E8F3")  # the right answers would drown the mistakes, so they stay off the scale
    if count <= MOST_COUNTED_CLASSES:
        for (row, column), value in np.ndenumerate(counts):
            colour = "white" if row != column and value > 0.6 * top else "black"
            axes.text(column, row, value or "", ha="center", va="center", color=colour, fontsize=8)
    names = [short(name) for name in matrix.classes[shown].tolist()]
    axes.set_xticks(range(count), names, rotation=90 if max(map(len, names)) > 3 or count > MOST_COUNTED_CLASSES else 0)
    axes.set_yticks(range(count), names)
    some = (
        f": the {count} of {len(matrix.classes):,} classes with the most mistakes" if len(worst_first) > count else ""
    )
    axes.set(title=f"Confusion matrix{some}", xlabel="Predicted", ylabel="True")
    axes.grid(False)
    figure.colorbar(image, label="Mistakes", shrink=0.8)
    return figure


def short(name: object, length: int = 12) -> str:
    text = str(name).encode(errors="replace").decode()  # a file name need not be UTF-8
    return text if len(text) <= length else f"{text[: length - 2]}.."
