"""The three questions together."""

from pathlib import Path

from experiments import CONFIGS
from experiments.course import Finding
from experiments.part2 import em, kmeans, som


def findings(results_dir: Path, table: Path | None = None) -> list[Finding]:
    folder = results_dir / "part2"
    return [
        kmeans.run(CONFIGS / "kmeans.toml", folder, table),
        som.run(CONFIGS / "som.toml", folder),
        em.run(CONFIGS / "em.toml", folder),
    ]
