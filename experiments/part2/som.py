"""One step of a self-organising map, and what the radius does to a whole map. A tie goes to the first neuron."""

from pathlib import Path
from typing import Any

import numpy as np

from experiments import part2, sheet
from experiments.course import Finding
from experiments.part2 import point
from nn.files import outputs
from nn.files.config import known, read_toml
from nn.files.guard import Guard, Kind
from nn.files.streams import naming
from nn.plots import style

KEYS = ("positions", "weights", "input", "radius", "rate")
SIDE, STEPS = 8, 4000  # of the map that shows the radius at work


def step(
    positions: np.ndarray, weights: np.ndarray, x: np.ndarray, radius: float, rate: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each neuron's distance from the input, its distance from the winner on the grid, and its new weights."""
    distances = np.linalg.norm(weights - x, axis=1)
    on_grid = np.linalg.norm(positions - positions[distances.argmin()], axis=1)
    return distances, on_grid, weights + rate * (on_grid <= radius)[:, None] * (x - weights)


def draw_map(axes: Any, positions: np.ndarray, weights: np.ndarray, size: float = 8) -> None:
    """The neurons at their weights, each joined to its nearest neighbours on the grid."""
    apart = np.linalg.norm(positions[:, None] - positions, axis=2)
    ends = weights[np.argwhere(np.triu((apart > 0) & (apart <= 1.001 * apart[apart > 0].min(initial=np.inf))))]
    line = np.pad(ends, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)  # NaN lifts the pen
    axes.plot(*line.T, color="#888888", linewidth=0.9)
    axes.plot(*weights.T, "o", color=style.COLOURS[0], markersize=size, label="neurons")


def draw_step(
    positions: np.ndarray, before: np.ndarray, after: np.ndarray, x: np.ndarray, path: Path, guard: Guard
) -> None:
    before, after, x = (np.pad(np.atleast_2d(array), ((0, 0), (0, 1)))[:, :2] for array in (before, after, x))
    figure, panels = style.new(9, 3.8, columns=2, sharex=True, sharey=True)
    for axes, weights, title in zip(panels, (before, after), ("Before", "After"), strict=True):
        draw_map(axes, positions, weights)
        axes.plot(*x.T, "*", color=style.COLOURS[1], markersize=14, label="input")
        for number, place in enumerate(weights, 1):
            axes.annotate(number, place, (6, 5), textcoords="offset points")
        axes.set(title=title, xlabel="First weight")
    for old, new in zip(before, after, strict=True):
        if (old != new).any():
            panels[1].annotate("", new, old, arrowprops={"arrowstyle": "->", "linestyle": "--", "shrinkB": 6})
    panels[0].set_ylabel("Second weight")
    panels[0].legend(loc="lower right")
    style.save(figure, path, guard)


def draw_radii(path: Path, guard: Guard) -> None:
    """Train three maps from one start, on the same points of the unit square."""
    rng, fading = np.random.default_rng(0), np.linspace(1, 0, STEPS)
    positions, start, inputs = (
        np.indices((SIDE, SIDE)).reshape(2, -1).T,
        rng.random((SIDE**2, 2)),
        rng.random((STEPS, 2)),
    )
    radii = {
        "Small radius, 0.6: tangled": 0.6 + 0 * fading,
        "Large radius, 5: huddled": 5 + 0 * fading,
        "Shrinking from 5 to 0.6: ordered": 5 * (0.6 / 5) ** (1 - fading),
    }
    figure, panels = style.new(9.5, 3.6, columns=3, sharey=True)
    for axes, (title, radius) in zip(panels, radii.items(), strict=True):
        weights = start
        for t, x in enumerate(inputs):
            weights = step(positions, weights, x, radius[t], 0.01 + 0.3 * fading[t])[2]
        draw_map(axes, positions, weights, 4)
        axes.set(title=title, xlim=(0, 1), ylim=(0, 1), aspect="equal")
    figure.suptitle(f"An {SIDE} x {SIDE} map after {STEPS:,} points from the unit square")
    style.save(figure, path, guard)


def run(config: Path, folder: Path, guard: Guard) -> Finding:
    with naming(config):
        values = known(read_toml(config), KEYS, KEYS)
        positions, x = sheet.numbers(values, "positions", None, None), sheet.numbers(values, "input", None)
        weights = sheet.numbers(values, "weights", len(positions), len(x))
        radius, rate = sheet.numbers(values, "radius", least=0), sheet.numbers(values, "rate", least=0, most=1)
    distances, on_grid, new = step(positions, weights, x, radius, rate)
    winner, moved = distances.argmin() + 1, np.flatnonzero(on_grid <= radius)

    lines = ["", f"Distances from the input {point(x)}"]
    for i, w in enumerate(weights):
        squares = " + ".join(f"({a:g} - {b:g})^2" for a, b in zip(x, w, strict=True))
        lines.append(f"  neuron {i + 1}: sqrt({squares}) = {distances[i]:.4f}")
    lines.append(
        f"Neuron {winner} is the nearest, and wins. Distances from it on the grid, against the radius {radius:g}"
    )
    lines += [
        f"  neuron {i + 1} at {point(positions[i])}: {d:.4g}, {'inside' if i in moved else 'outside'}"
        for i, d in enumerate(on_grid)
    ]
    lines.append("New weights inside the neighbourhood: w + rate * (input - w)")
    lines += [
        f"  neuron {i + 1}: {point(weights[i])} + {rate:g} * {point(x - weights[i])} = {point(new[i])}" for i in moved
    ]
    table = [["neuron", "position", "weights", "distance", "distance on the grid", "new weights"]]
    table += [
        [str(i + 1), point(positions[i]), point(w), f"{distances[i]:.4f}", f"{on_grid[i]:.4g}", point(new[i])]
        for i, w in enumerate(weights)
    ]
    guard.write_text(folder / "som.csv", Kind.RESULT, outputs.as_csv(table))
    draw_step(positions, weights, new, x, folder / "som.png", guard)
    draw_radii(folder / "som-radius.png", guard)
    moves = " ".join(f"Neuron {i + 1} moves to {point(new[i])}." for i in moved)
    found = f"Neuron {winner} wins. {moves}" + " The others stay." * (len(moved) < len(weights))
    return Finding(
        "Question 2: a self-organising map",
        [found],
        [folder / "som.png", folder / "som-radius.png"],
        table,
        working=lines,
    )


if __name__ == "__main__":
    part2.run_script(run, __doc__, "som.toml")
