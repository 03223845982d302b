"""The plot of each of the lectures' programs."""

from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nn.files.guard import Guard
from nn.plots import style

if TYPE_CHECKING:
    from experiments.lectures.grid_world import World
    from experiments.lectures.network_tables import Edges, Network

# Any more would be too small to read.
MOST_VARIABLES, MOST_DAYS, MOST_NAMED_DAYS, MOST_STATES, MOST_ROWS = 30, 100, 10, 6, 20


def grid_world(world: "World", panels: dict[str, tuple[np.ndarray, np.ndarray]], path: Path, guard: Guard) -> None:
    """A panel has each state's utility, and which of its actions are best."""
    rows, columns = world.shape
    square = min(max(0.62, 4.4 / columns), 1.1)  # inches
    figure, both = style.new(max(6, 2 * square * columns + 0.6), square * rows + 0.9, columns=2)
    strongest = max(np.abs(values).max() for values, _ in panels.values()) or 1
    for axes, (title, (values, are_best)) in zip(both, panels.items(), strict=True):
        utilities = np.full(world.shape, np.nan)
        utilities[tuple(np.transpose(world.squares))] = values
        axes.imshow(utilities, cmap="RdBu", vmin=-2 * strongest, vmax=2 * strongest)  # pale, so that text shows
        for s, (i, j) in enumerate(world.squares):
            actions = "exit" if world.is_exit[s] else "".join(compress("↑→↓←", are_best[s]))
            axes.text(j, i, f"{actions}\n{values[s]:.3f}", ha="center", va="center")
        axes.set_xticks(range(columns), range(1, columns + 1))
        axes.set_yticks(range(rows), range(rows, 0, -1))
        axes.set(title=title, facecolor="#555555")
        axes.grid(False)
    style.save(figure, path, guard)


def bayesian_network(network: "Network", moral: dict[str, tuple["Edges", list[str]]], path: Path, guard: Guard) -> None:
    """The network, and beside it each question's moral graph, with the given variables shaded."""
    shown, depth = list(network)[:MOST_VARIABLES], dict[str, int]()
    for name in shown:
        depth[name] = 1 + max((depth[parent] for parent in network[name].parents), default=0)
    levels = [[name for name in shown if depth[name] == level] for level in sorted(set(depth.values()))]
    places = {name: ((n + 0.5) / len(level), -depth[name]) for level in levels for n, name in enumerate(level)}
    arrows = {(parent, name) for name in shown for parent in network[name].parents}
    panels = {
        "The network" if len(shown) == len(network) else f"Its first {len(shown)} variables": (arrows, list[str]()),
        **moral,
    }
    width = max(3, 1.2 * max(map(len, levels)))
    figure, row = style.new(width * len(panels), 0.8 + len(levels), columns=len(panels), squeeze=False)
    for axes, (title, (edges, given)) in zip(row[0], panels.items(), strict=True):
        for start, end in (edge for edge in edges if set(edge) <= places.keys()):
            is_straight = abs(depth[start] - depth[end]) == 1  # any other might run through a third variable
            look = {
                "arrowstyle": "-|>" if edges is arrows else "-",
                "linestyle": "-" if (start, end) in arrows else "--",
            }
            look |= {"connectionstyle": f"arc3,rad={0 if is_straight else -0.4}"}
            axes.annotate("", places[end], places[start], arrowprops=look | {"shrinkA": 14, "shrinkB": 14})
        for name, place in places.items():
            is_used = edges is arrows or name in title or any(name in edge for edge in edges)
            box = {
                "boxstyle": "round",
                "facecolor": "#BBBBBB" if name in given else "#E3F0F8",
                "alpha": 1 if is_used else 0.15,
            }
            axes.text(*place, name, ha="center", va="center", bbox=box, alpha=box["alpha"])
        axes.set(xlim=(0, 1), ylim=(-len(levels) - 0.4, -0.4))
        axes.set_title(title, fontsize=9)
        axes.axis("off")
    style.save(figure, path, guard)


def hidden_states(
    states: list[str], seen: list[str], tables: dict[str, np.ndarray], path: list[int], file: Path, guard: Guard
) -> None:
    shown, days = states[:MOST_STATES], np.arange(1, min(len(seen), MOST_DAYS) + 1)
    figure, panels = style.new(8, 1.2 + 1.7 * len(shown), rows=len(shown), sharex=True, squeeze=False)
    for j, axes in enumerate(panels[:, 0]):
        on_the_path = np.equal(path[: len(days)], j)
        axes.bar(days, on_the_path, 1, color="#E8E8E8", label=None if j else "on the likeliest path")
        for index, (name, table) in enumerate(tables.items()):
            axes.plot(days, table[: len(days), j], label=None if j else name, **style.series(index, len(days)))
        axes.set(ylabel=f"P({shown[j]})", ylim=(-0.03, 1.03))
    if len(days) <= MOST_NAMED_DAYS:
        axes.set_xticks(days, [f"{day}\n{symbol}" for day, symbol in zip(days, seen, strict=True)])
    axes.set_xlabel("Day" if len(days) == len(seen) else f"Day, the first {len(days)} of {len(seen):,}")
    figure.suptitle("How likely each hidden state is")
    figure.legend(loc="outside lower center", ncols=3)
    style.save(figure, file, guard)


def ratings_and_cost(
    ratings: np.ndarray,
    guesses: np.ndarray,
    names: tuple[list[str], list[str]],
    costs: list[float],
    title: str,
    path: Path,
    guard: Guard,
) -> None:
    shown = np.where(np.isnan(ratings), guesses, ratings)[:MOST_ROWS, :MOST_ROWS]
    figure, (left, right) = style.new(
        5.5 + 0.6 * shown.shape[1],
        max(3.8, 1.4 + 0.4 * len(shown)),
        columns=2,
        width_ratios=[1 + shown.shape[1] / 12, 1],
    )
    left.imshow(shown, cmap="Blues", vmax=2 * shown.max() - shown.min(), aspect="auto")  # pale, so that text shows
    for place, value in np.ndenumerate(shown):
        is_guess = np.isnan(ratings[place])
        left.text(
            *place[::-1],
            f"({value:.1f})" if is_guess else f"{value:g}",
            ha="center",
            va="center",
            weight="bold" if is_guess else None,
        )
    left.set_yticks(range(len(shown)), names[0][:MOST_ROWS])
    left.set_xticks(range(shown.shape[1]), names[1][:MOST_ROWS], rotation=30, ha="right")
    left.set_title("Ratings, and (the factorisation's guesses)")
    left.grid(False)
    right.plot(range(1, len(costs) + 1), costs, **style.series(0, len(costs)))
    right.set(title="Alternating least squares", xlabel="Iteration", ylabel="Cost")
    right.locator_params("x", integer=True)
    figure.suptitle(title)
    style.save(figure, path, guard)


def clusterings(
    points: np.ndarray, names: list[str], results: dict[str, np.ndarray], title: str, path: Path, guard: Guard
) -> None:
    figure, panels = style.new(10.5, 4, columns=len(results), sharex=True, sharey=True)
    flat = np.pad(points, ((0, 0), (0, 1)))[:, :2]
    for axes, (method, clusters) in zip(panels, results.items(), strict=True):
        for j in np.unique(clusters):
            axes.plot(
                *flat[clusters == j].T, **style.series(j) | {"linestyle": "none", "markevery": 1, "markersize": 4}
            )
        for row, place in enumerate(flat if len(flat) <= MOST_ROWS else [], 1):
            axes.annotate(row, place, (5, 4), textcoords="offset points", fontsize=8)
        axes.set(title=method, xlabel=names[0])
    panels[0].set_ylabel([*names, ""][1])
    figure.suptitle(title)
    style.save(figure, path, guard)
