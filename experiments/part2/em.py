"""EM for a mixture of binomials: each day one of several gamblers plays, and only the wins are seen."""

import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from experiments import part2, sheet
from experiments.course import Finding
from experiments.part2 import point
from nn.cli.terminal import table as aligned
from nn.errors import Error, counted
from nn.files import outputs
from nn.files.config import known, read_toml
from nn.files.guard import Guard, Kind
from nn.files.streams import naming
from nn.plots import style

SETTLED = 1e-7  # the largest move of an estimate that counts as none
DAYS_PRINTED = 30


@dataclass(frozen=True)
class Estimate:
    chances: np.ndarray
    weights: np.ndarray
    log_likelihood: float
    responsibilities: np.ndarray  # for each day, the probability that each gambler played


def e_step(wins: np.ndarray, rounds: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> Estimate:
    """It works in logarithms, as a chance to the power of thousands would underflow."""
    ways = [math.lgamma(n + 1) - math.lgamma(m + 1) - math.lgamma(n - m + 1) for m, n in zip(wins, rounds, strict=True)]
    joint = log(weights) + np.outer(wins, log(chances)) + np.outer(rounds - wins, log(1 - chances))
    day = np.logaddexp.reduce(joint, axis=1, keepdims=True)
    return Estimate(chances, weights, float(day.sum() + sum(ways)), np.exp(joint - day))


def log(probabilities: np.ndarray) -> np.ndarray:
    """ln 0 is taken as very low, not as infinite, so that 0 * ln 0 is 0."""
    return np.asarray(np.log(np.maximum(probabilities, 1e-300)))


def m_step(wins: np.ndarray, rounds: np.ndarray, old: Estimate, learn_weights: bool) -> tuple[np.ndarray, np.ndarray]:
    """A gambler who is responsible for no day keeps their chance."""
    won, played = wins @ old.responsibilities, rounds @ old.responsibilities
    chances = np.divide(won, played, out=old.chances.copy(), where=played > 0)
    return chances, old.responsibilities.mean(0) if learn_weights else old.weights


def em(
    wins: np.ndarray, rounds: np.ndarray, chances: np.ndarray, weights: np.ndarray, learn_weights: bool, iterations: int
) -> list[Estimate]:
    """The start, then the estimate after each iteration."""
    steps = [e_step(wins, rounds, chances, weights)]
    while len(steps) <= iterations:
        steps.append(e_step(wins, rounds, *m_step(wins, rounds, steps[-1], learn_weights)))
        old, new = steps[-2:]
        if max(np.abs(new.chances - old.chances).max(), np.abs(new.weights - old.weights).max()) < SETTLED:
            break
    return steps


def working(wins: np.ndarray, rounds: np.ndarray, steps: list[Estimate], first: int = 1) -> list[str]:
    lines, gamblers = [], range(len(steps[0].chances))
    for number, (old, new) in enumerate(pairwise(steps), first):
        shares = old.responsibilities
        rows = [
            [i + 1, f"{wins[i]} of {rounds[i]}", *(f"{share:.4f}" for share in row)]
            for i, row in enumerate(shares[:DAYS_PRINTED])
        ]
        lines += ["", f"Iteration {number}, from chances {point(old.chances)}. E step: the responsibilities"]
        lines += [
            *aligned([["day", "wins", *(f"gambler {j + 1}" for j in gamblers)], *rows]),
            *["..."] * (len(wins) > len(rows)),
        ]
        ratios = (f"{wins @ shares[:, j]:.4f} / {rounds @ shares[:, j]:.4f} = {new.chances[j]:.4f}" for j in gamblers)
        lines += [
            f"M step: weighted wins / weighted rounds: {'; '.join(ratios)}",
            f"Weights {point(new.weights)}, log-likelihood {new.log_likelihood:.6f}",
        ]
    return lines


def excerpt(wins: np.ndarray, rounds: np.ndarray, steps: list[Estimate]) -> list[str]:
    """The first two iterations, and the last."""
    last = len(steps) - 1
    if last <= 3:
        return working(wins, rounds, steps)
    between = "Iteration 3 is left out." if last == 4 else f"Iterations 3 to {last - 1} are left out."
    return [*working(wins, rounds, steps[:3]), "", between, *working(wins, rounds, steps[-2:], last)]


def draw(steps: list[Estimate], path: Path, guard: Guard) -> None:
    figure, (left, right) = style.new(9, 3.6, columns=2)
    for j, chances in enumerate(np.transpose([step.chances for step in steps])):
        left.plot(chances, label=f"gambler {j + 1}", **style.series(j, len(steps)))
    right.plot([step.log_likelihood for step in steps], **style.series(3, len(steps)))
    left.set(title="Chance of winning", xlabel="Iteration")
    right.set(title="Log-likelihood", xlabel="Iteration")
    left.legend()
    for axes in left, right:
        axes.locator_params("x", integer=True)
    style.save(figure, path, guard)


def run(config: Path, folder: Path, guard: Guard) -> Finding:
    with naming(config):
        given = known(
            read_toml(config),
            ("wins", "rounds", "chances", "weights", "learn_weights", "iterations"),
            ("wins", "rounds", "chances"),
        )
        wins, chances = (
            sheet.numbers(given, "wins", None, least=0, most=1e15, whole=True),
            sheet.numbers(given, "chances", None, least=0, most=1),
        )
        values = {"weights": [1] * len(chances), "learn_weights": False, "iterations": 1000} | given
        each_day = [len(wins)] * isinstance(values["rounds"], list)
        rounds = np.broadcast_to(sheet.numbers(values, "rounds", *each_day, least=1, most=1e15, whole=True), wins.shape)
        weights = sheet.numbers(values, "weights", len(chances), least=1e-100)
        iterations = sheet.numbers(values, "iterations", least=1, most=10_000, whole=True)
        if (wins > rounds).any():
            raise Error(f"day {(wins > rounds).argmax() + 1} has more wins than rounds")
        if not isinstance(learn := values["learn_weights"], bool):
            raise Error(f"learn_weights must be true or false, not {learn!r}")
    steps = em(wins, rounds, chances, weights / weights.sum(), learn, iterations)
    header = [
        "iteration",
        *(f"{name}_{j + 1}" for name in ("chance", "weight") for j in range(len(chances))),
        "log_likelihood",
    ]
    rows = [
        [number, *step.chances.tolist(), *step.weights.tolist(), step.log_likelihood]
        for number, step in enumerate(steps)
    ]
    guard.write_text(folder / "em.csv", Kind.RESULT, outputs.as_csv([header, *rows]))
    draw(steps, folder / "em.png", guard)
    first, last = (", ".join(f"{chance:.2f}" for chance in steps[i].chances) for i in (1, -1))
    found = f"After one step the chances are ({first}), and after {counted(len(steps) - 1, 'step')} they are ({last})."
    method = f"The mixing weights are {'learned, and end' if learn else 'fixed'} at {point(steps[-1].weights)}."
    return Finding(
        "Question 3: EM for a mixture of binomials",
        [found],
        [folder / "em.png"],
        method=[method],
        working=working(wins, rounds, steps),
        excerpt=excerpt(wins, rounds, steps),
    )


if __name__ == "__main__":
    part2.run_script(run, __doc__, "em.toml")
