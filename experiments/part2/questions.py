"""The three questions together."""

from pathlib import Path

from experiments import CONFIGS
from experiments.choices import Choices
from experiments.course import Finding
from experiments.part2 import em, kmeans, som
from nn.files.guard import Guard


def findings(results_dir: Path, guard: Guard, chosen: Choices) -> list[Finding]:
    found = []
    for name, program in {"kmeans": kmeans, "som": som, "em": em}.items():
        options = {"config": CONFIGS / f"{name}.toml"} | chosen.get(name, {})
        found.append(program.run(folder=results_dir / "part2", guard=guard, **options))
    return found
