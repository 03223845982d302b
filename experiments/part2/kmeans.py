"""k-means, step by step, beside a dendrogram of the same points.

A point that is equally near two means goes to the first. A cluster that loses all its points keeps its mean.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from experiments import ROOT, part2, sheet
from experiments.course import Finding
from experiments.part2 import point
from nn import limits
from nn.cli.options import PATH
from nn.cli.terminal import table as aligned
from nn.data import reader
from nn.errors import Error
from nn.files import outputs
from nn.files.config import known, read_toml
from nn.files.guard import Guard, Kind
from nn.files.streams import naming
from nn.plots import style
from nn.settings import JOB, Job, pick

MOST_ROWS, MOST_ITERATIONS, ROWS_PRINTED = 5000, 1000, 40
COLUMN_KEYS = ("header", "inputs", "id_column", "ignore_column")  # for a table that could be read in several ways
TIE = 1e-12  # distances this close, relatively, are equal on paper and differ only by rounding
table_option = click.option("--table", type=PATH, help="A CSV file of points to cluster, in place of the config's.")


@dataclass(frozen=True)
class Iteration:
    distances: np.ndarray  # from each point to each mean
    clusters: np.ndarray
    means: np.ndarray  # after the update
    cost: float  # the sum of squared distances to those


def kmeans(points: np.ndarray, start: np.ndarray) -> list[Iteration]:
    """Every iteration from these starting rows, up to the first that moves no point."""
    means, steps = points[start], list[Iteration]()
    while len(steps) < MOST_ITERATIONS:
        distances = np.stack([np.linalg.norm(points - mean, axis=1) for mean in means], 1)
        clusters = (distances <= distances.min(1, keepdims=True) * (1 + TIE)).argmax(1)
        means = np.array([points[clusters == j].mean(0) if j in clusters else mean for j, mean in enumerate(means)])
        steps.append(
            Iteration(distances[:ROWS_PRINTED].copy(), clusters, means, ((points - means[clusters]) ** 2).sum())
        )
        if len(steps) > 1 and (clusters == steps[-2].clusters).all():
            break
    return steps


def table_for(config: Path, given: Path | None) -> Path:
    """The one that was given, or else the config's: in the working folder, beside the config, or in the project."""
    named = (value for key, value in read_toml(config).items() if key.lower() == "table")
    table = given or Path(str(next(named)))
    return next((each for each in (table, config.parent / table, ROOT / table) if each.exists()), table)


def write_clusters(
    points: np.ndarray, names: list[str], results: dict[str, np.ndarray], path: Path, guard: Guard
) -> None:
    """A row for each point, with its cluster in each of the results, counted from 1."""
    clusters = (np.transpose(list(results.values())) + 1).tolist()
    rows = [[i + 1, *row, *clusters[i]] for i, row in enumerate(points.tolist())]
    guard.write_text(path, Kind.RESULT, outputs.as_csv([["row", *names, *results], *rows]))


def read_points(path: Path, job: Job) -> tuple[np.ndarray, list[str]]:
    """The columns of numbers, without ids, text and labels."""
    samples = reader.read_numbers(path, job)
    with naming(path):
        limits.check(len(samples.rows), MOST_ROWS, "rows")
    names = [(samples.schema.names and samples.schema.names[j]) or f"column {j + 1}" for j in samples.schema.features]
    return samples.rows.dense().astype(float), names


def starting_rows(values: dict[str, Any], count: int) -> np.ndarray:
    k = sheet.numbers(values, "k", least=1, whole=True)
    if k > count:
        raise Error(f"k is {k}, but the table has only {count} rows")
    if "start" not in values:
        return np.random.default_rng(sheet.numbers(values, "seed", least=0, whole=True)).choice(count, k, replace=False)
    start = sheet.numbers(values, "start", k, least=1, most=count, whole=True)
    if len(set(start)) < k:
        raise Error("start names a row twice")
    return np.asarray(start - 1)


def working(points: np.ndarray, start: np.ndarray, steps: list[Iteration]) -> list[str]:
    lines = [f"Starting mean {j}: row {row + 1}, {point(points[row])}" for j, row in enumerate(start, 1)]
    for number, step in enumerate(steps, 1):
        header = ["row", "point", *(f"to mean {j + 1}" for j in range(len(start))), "cluster"]
        rows = [
            [i + 1, point(points[i]), *(f"{d:.4f}" for d in row), step.clusters[i] + 1]
            for i, row in enumerate(step.distances)
        ]
        lines += ["", f"Iteration {number}", *aligned([header, *rows], left=2), *["..."] * (len(points) > len(rows))]
        for j, mean in enumerate(step.means):
            size = np.count_nonzero(step.clusters == j)
            lines.append(
                f"Mean {j + 1} = {point(mean)}, "
                + (f"of {size} points" if size else "unchanged, as its cluster is empty")
            )
        lines.append(f"Cost = the sum of squared distances to the new means = {step.cost:.6g}")
    return lines


def draw(points: np.ndarray, names: list[str], last: Iteration, title: str, path: Path, guard: Guard) -> None:
    from scipy.cluster import hierarchy

    figure, (left, right) = style.new(9.5, 4.4, columns=2)
    flat, means = (np.pad(array, ((0, 0), (0, 1)))[:, :2] for array in (points, last.means))
    for j in range(len(means)):
        left.plot(
            *flat[last.clusters == j].T,
            label=f"cluster {j + 1}" if j < 8 else None,
            **style.series(j) | {"linestyle": "none", "markersize": 7},
        )
    left.plot(*means.T, "kX", markersize=11, label="means")
    for i, place in enumerate(flat if len(flat) <= ROWS_PRINTED else []):
        left.annotate(i + 1, place, (5, 4), textcoords="offset points", fontsize=8)
    left.set(title=f"k-means, k = {len(means)}", xlabel=names[0], ylabel=[*names, ""][1])
    left.legend()
    if len(points) > 1:
        labels = [str(i + 1) for i in range(len(points))]
        tree = hierarchy.linkage(points, "average")
        hierarchy.dendrogram(
            tree, ROWS_PRINTED, "lastp", labels=labels, ax=right, link_color_func=lambda _: "#333333", leaf_font_size=8
        )
    right.set(title="Hierarchical clustering, average linkage", xlabel="Row", ylabel="Distance at which clusters merge")
    right.grid(axis="x", visible=False)
    figure.suptitle(title)
    style.save(figure, path, guard)


def run(config: Path, folder: Path, guard: Guard, table: Path | None = None) -> Finding:
    with naming(config):
        values = {"seed": 0} | known(read_toml(config), ("table", "k", "seed", "start", *COLUMN_KEYS), ("table", "k"))
        job = Job(**pick(values, JOB))
    table = table_for(config, table)
    guard = guard.also_reading(table)
    guard.claim(folder / "kmeans.csv", Kind.RESULT)
    points, names = read_points(table, job)
    with naming(config):
        start = starting_rows(values, len(points))
    steps = kmeans(points, start)
    last, made_up = steps[-1], table.read_bytes()[:20].startswith(b"Made-up example")
    write_clusters(points, names, {"cluster": last.clusters}, folder / "kmeans.csv", guard)
    draw(points, names, last, "A made-up example table" if made_up else table.name, folder / "kmeans.png", guard)
    found = [f"After {len(steps)} iterations the cost is {last.cost:.6g}."]
    for j, mean in enumerate(last.means):
        members = np.flatnonzero(last.clusters == j) + 1
        listed = f"rows {', '.join(map(str, members))}" if 0 < len(members) <= ROWS_PRINTED else f"{len(members)} rows"
        found.append(f"Cluster {j + 1} has {listed}, with mean {point(mean)}.")
    method = (
        f"{table}: {len(points)} rows of {', '.join(names)}."
        + f" This table is made up; name your own in {config}." * made_up
    )
    title = "Question 1: k-means" + ", on a made-up table" * made_up
    return Finding(title, found, [folder / "kmeans.png"], method=[method], working=working(points, start, steps))


if __name__ == "__main__":
    part2.run_script(run, __doc__, "kmeans.toml", table_option)
