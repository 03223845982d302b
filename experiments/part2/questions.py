"""The three questions together."""

from pathlib import Path

from experiments import CONFIGS
from experiments.course import Finding
from experiments.part2 import em, kmeans, som
from nn.files.guard import Guard


def findings(results_dir: Path, guard: Guard, table: Path | None = None) -> list[Finding]:
    folder = results_dir / "part2"
    return [
        kmeans.run(CONFIGS / "kmeans.toml", folder, guard, table),
        som.run(CONFIGS / "som.toml", folder, guard),
        em.run(CONFIGS / "em.toml", folder, guard),
    ]
