"""EM for a mixture of Gaussians, and spectral clustering, beside k-means.

EM:         the E step shares each point among the Gaussians, and the M step fits each Gaussian to its shares
spectral:   near points are joined in a graph, and k-means is run on its Laplacian's first eigenvectors (Ng and others)
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from experiments import lectures, sheet
from experiments.course import Finding
from experiments.lectures import pictures
from experiments.part2 import kmeans, point
from nn import limits
from nn.cli.terminal import table as aligned
from nn.errors import counted
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming
from nn.settings import JOB, Job, pick

CONFIG = "clustering.toml"
MOST_ROWS, MOST_COLUMNS, MOST_CLUSTERS, MOST_ITERATIONS = 3000, 50, 30, 300  # the graph has the rows squared
SETTLED = 1e-7  # the largest rise of a point's mean log-likelihood that counts as none
LEAST_VARIANCE = 1e-9  # of a column's own: without it, a Gaussian could shrink onto one point
NEIGHBOUR = 3  # the usual distance to this neighbour is the graph's width, unless one is given
SEPARATE = 1e-10  # an eigenvalue below this is 0, but for rounding
ROWS_PRINTED = 8


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    shares: np.ndarray  # the responsibilities: for each point, the probability that each Gaussian made it
    log_likelihood: float


def em_step(points: np.ndarray, shares: np.ndarray) -> Mixture:
    """The M step from these shares, and then the E step."""
    sizes = shares.sum(0) + np.finfo(float).tiny  # a Gaussian may have no points left
    means, floor = (
        shares.T @ points / sizes[:, None],
        LEAST_VARIANCE * np.diag(np.where(np.ptp(points, 0), points.var(0), 1)),
    )
    covariances, joint = [], []
    for share, size, mean in zip(shares.T, sizes, means, strict=True):
        apart = points - mean
        covariances.append((share * apart.T) @ apart / size + floor)
        distances = (apart.T * np.linalg.solve(covariances[-1], apart.T)).sum(0)  # Mahalanobis's, squared
        joint.append(
            np.log(size) - np.log(len(points)) - (distances + np.linalg.slogdet(2 * np.pi * covariances[-1])[1]) / 2
        )
    each = np.logaddexp.reduce(joint)
    return Mixture(sizes / len(points), means, np.array(covariances), np.exp(joint - each).T, float(each.sum()))


def em(points: np.ndarray, clusters: np.ndarray, k: int) -> list[Mixture]:
    """Each iteration, starting from these clusters."""
    steps = [em_step(points, np.eye(k)[clusters])]
    while len(steps) < MOST_ITERATIONS:
        steps.append(em_step(points, steps[-1].shares))
        if steps[-1].log_likelihood - steps[-2].log_likelihood < SETTLED * len(points):
            break
    return steps


def spectral(points: np.ndarray, k: int, width: float | None) -> tuple[np.ndarray, list[str]]:
    """The clusters, and the working."""
    distances = np.array([np.linalg.norm(points - each, axis=1) for each in points])
    nearest = np.sort(distances, axis=1)[:, min(NEIGHBOUR, len(points) - 1)]
    width = width or float(np.median(nearest[nearest > 0]) if nearest.any() else distances.max() / len(points) or 1)
    affinity = np.exp(-((distances / width) ** 2) / 2) - np.eye(len(points))
    degrees = affinity.sum(1)
    scale = 1 / np.sqrt(np.where(degrees > 0, degrees, np.inf))  # a point that is joined to none is a part of its own
    values, vectors = np.linalg.eigh(np.diag(degrees > 0) - scale[:, None] * affinity * scale)
    rows = vectors[:, :k] / np.maximum(np.linalg.norm(vectors[:, :k], axis=1, keepdims=True), np.finfo(float).tiny)
    start = [0]
    while len(start) < k:  # each as far as can be from those before it
        start.append(int(np.min([np.linalg.norm(rows - rows[i], axis=1) for i in start], axis=0).argmax()))
    clusters, few = kmeans.kmeans(rows, np.array(start))[-1].clusters, range(min(ROWS_PRINTED, len(points)))
    table = [
        [
            i + 1,
            *(f"{affinity[i, j]:.3f}" for j in few),
            f"{degrees[i]:.3f}",
            point(rows[i].round(3) + 0),
            clusters[i] + 1,
        ]
        for i in few
    ]
    too_many_parts = len(points) > k and values[k] < SEPARATE
    return clusters, [
        f"The affinities W = exp(-distance^2 / (2 * {width:.3g}^2)) of the first rows, and their eigenvectors",
        *aligned([["row", *(f"to {j + 1}" for j in few), "degree D", "scaled to length 1", "cluster"], *table]),
        f"The least eigenvalues of I - D^-1/2 W D^-1/2: {point(values[: k + 2].round(6) + 0)}",
        "Each that is 0 stands for a separate part of the graph."
        + (" There are more parts than clusters, so some are joined by chance; raise width." if too_many_parts else ""),
    ]


def working(steps: list[Mixture]) -> list[str]:
    lines = []
    for number in sorted({1, 2, len(steps)}):
        step = steps[number - 1]
        lines += ["", f"EM iteration {number}. The M step" + (", from the clusters of k-means" if number == 1 else "")]
        for j, (weight, mean, covariance) in enumerate(zip(step.weights, step.means, step.covariances, strict=True), 1):
            rows = " ".join(map(point, covariance))
            lines.append(f"  Gaussian {j}: weight {weight:.4f}, mean {point(mean)}, covariance {rows}")
        shares = ", ".join(point(row.round(3)) for row in step.shares[:ROWS_PRINTED])
        lines += [
            f"  The E step gives the first rows these shares: {shares}",
            f"  Log-likelihood {step.log_likelihood:.6f}",
        ]
    return lines


def two_rings(seed: int, count: int = 120) -> np.ndarray:
    angles = np.tile(np.linspace(0, 2 * np.pi, count, endpoint=False), 2)
    rings = np.repeat([1, 2.5], count)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return np.asarray(rings + np.random.default_rng(seed).normal(0, 0.1, rings.shape))


def run(config: Path, folder: Path, guard: Guard, table: Path | None = None) -> Finding:
    with naming(config):
        values = {"seed": 0} | known(
            read_toml(config), ("table", "k", "seed", "start", "width", *kmeans.COLUMN_KEYS), ["k"]
        )
        width = sheet.numbers(values, "width", least=1e-100) if "width" in values else None
        seed = sheet.numbers(values, "seed", least=0, whole=True)
        job = Job(**pick(values, JOB))
    points, names, title = two_rings(seed), ["x", "y"], "two made-up rings"
    if table or "table" in values:
        table = kmeans.table_for(config, table)
        points, names = kmeans.read_points(table, job)
        title, guard = table.name, guard.also_reading(table)
        with naming(table):
            limits.check(len(points), MOST_ROWS, "rows")
            limits.check(len(names), MOST_COLUMNS, "columns")
    with naming(config):
        start = kmeans.starting_rows(values, len(points))
        limits.check(k := len(start), MOST_CLUSTERS, "clusters")
    by_kmeans = kmeans.kmeans(points, start)[-1].clusters
    steps = em(points, by_kmeans, k)
    by_graph, lines = spectral(points, k, width)
    results = {
        "k-means": by_kmeans,
        "A mixture of Gaussians": steps[-1].shares.argmax(1),
        "Spectral clustering": by_graph,
    }
    pictures.clusterings(points, names, results, f"Clustering {title}", folder / "clustering.png", guard)
    kmeans.write_clusters(points, names, results, folder / "clustering.csv", guard)
    found = [
        f"{method} gives clusters of {point(np.bincount(each, minlength=k))} points."
        for method, each in results.items()
    ]
    found.append(
        f"EM ends after {counted(len(steps), 'iteration')}, with the log-likelihood {steps[-1].log_likelihood:.4f}."
    )
    return Finding(f"Clustering {title}", found, [folder / "clustering.png"], working=[*working(steps), "", *lines])


if __name__ == "__main__":
    lectures.run_script(run, __doc__, CONFIG, kmeans.table_option)
