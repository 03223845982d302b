"""A hidden Markov model: the forward, backward and Viterbi tables.

With T[i, j] the chance that state i is followed by j, and E[j] the chance that state j gives the day's observation:

forward:    alpha[t, j] = E[j] * (the sum of alpha[t - 1, i] * T[i, j])      P(state j, the observations up to t)
backward:   beta[t, i] = the sum of T[i, j] * next E[j] * beta[t + 1, j]     P(the later observations | state i)
Viterbi:    as forward, with the most in the place of the sum                the likeliest path that ends in j
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from experiments import lectures
from experiments.course import Finding
from experiments.lectures import from_log, log, pictures
from nn import limits
from nn.cli.terminal import table as aligned
from nn.errors import Error, some_of
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming

CONFIG = "hidden-markov.toml"
KEYS = ("states", "symbols", "start", "transitions", "emissions", "observations")
MOST_STATES, MOST_PRODUCTS = 100, 100_000_000  # days times states squared: a few seconds
DAYS_PRINTED = 20

# Here every array holds logarithms, so + multiplies and logaddexp adds. `emitted` has a row for each day.


def forward(start: np.ndarray, transitions: np.ndarray, emitted: np.ndarray) -> np.ndarray:
    alpha = [start + emitted[0]]
    for today in emitted[1:]:
        alpha.append(today + np.logaddexp.reduce(alpha[-1][:, None] + transitions, axis=0))
    return np.array(alpha)


def backward(transitions: np.ndarray, emitted: np.ndarray) -> np.ndarray:
    beta = [np.zeros(len(transitions))]
    for tomorrow in emitted[:0:-1]:
        beta.append(np.logaddexp.reduce(transitions + tomorrow + beta[-1], axis=1))
    return np.array(beta[::-1])


def viterbi(
    start: np.ndarray, transitions: np.ndarray, emitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The table, the state that each of its entries came from, and the likeliest path. Ties go to the first."""
    best, came_from = [start + emitted[0]], [np.zeros(len(start), int)]
    for today in emitted[1:]:
        ways = best[-1][:, None] + transitions
        best.append(today + ways.max(0))
        came_from.append(ways.argmax(0))
    path = [int(best[-1].argmax())]
    for pointers in came_from[:0:-1]:
        path.append(int(pointers[path[-1]]))
    return np.array(best), np.array(came_from), path[::-1]


def normalised(table: np.ndarray) -> np.ndarray:
    """Plain probabilities, with each row summing to 1."""
    return np.asarray(np.exp(table - np.logaddexp.reduce(table, axis=1, keepdims=True)))


def run(config: Path, folder: Path, guard: Guard) -> Finding:
    with naming(config):
        values = known(read_toml(config), KEYS, KEYS)
        states, symbols = lectures.words(values, "states"), lectures.words(values, "symbols")
        seen, count = lectures.words(values, "observations", different=False), len(states)
        limits.check(count, MOST_STATES, "states")
        limits.check(len(seen) * count**2, MOST_PRODUCTS, "products in a table")
        if unknown := sorted(set(seen) - set(symbols)):
            raise Error(f"the observation {unknown[0]!r} is not among the symbols ({some_of(symbols)})")
        if not seen:
            raise Error("there are no observations")
        shapes = {"start": [count], "transitions": [count, count], "emissions": [count, len(symbols)]}
        start, transitions, emissions = (
            log(lectures.distributions(values, key, *shape)) for key, shape in shapes.items()
        )
        emitted = emissions.T[list(map(symbols.index, seen))]
        alpha = forward(start, transitions, emitted)
        if (is_impossible := alpha.max(1) == -np.inf).any():
            day = int(is_impossible.argmax())
            raise Error(
                f"the observation of day {day + 1}, {seen[day]!r}, is impossible in every state that can be reached"
            )
    beta = backward(transitions, emitted)
    best, came_from, path = viterbi(start, transitions, emitted)
    filtered, smoothed = normalised(alpha), normalised(alpha + beta)
    days = [*range(min(len(seen), DAYS_PRINTED)), *range(DAYS_PRINTED, len(seen))[-1:]]  # the first ones, and the last

    def table(title: str, cell: Callable[[int, int], str]) -> list[str]:
        rows = [[t + 1, seen[t], *(cell(t, j) for j in range(count))] for t in days]
        return ["", title, *aligned([["day", "seen", *states], *rows], left=2)]

    lines = [
        *table("Forward: P(state, the observations so far)", lambda t, j: from_log(alpha[t, j])),
        *table(
            "Filtered, each of those rows over its sum: P(state | the observations so far)",
            lambda t, j: f"{filtered[t, j]:.3f}",
        ),
        *table("Backward: P(the later observations | state)", lambda t, j: from_log(beta[t, j])),
        *table(
            "Smoothed, forward times backward over its sum: P(state | all the observations)",
            lambda t, j: f"{smoothed[t, j]:.3f}",
        ),
        *table(
            "Viterbi: the likeliest path to each state",
            lambda t, j: from_log(best[t, j]) + (f" from {states[came_from[t, j]]}" if t else ""),
        ),
    ]
    pictures.hidden_states(
        states,
        seen,
        {"given the days so far": filtered, "given all the days": smoothed},
        path,
        folder / "hidden-markov.png",
        guard,
    )
    found = [
        f"P({states[0]} on day {t + 1} | the observations up to it) = {filtered[t, 0]:.3f}" for t in days[1:2] or [0]
    ]
    found.append(f"The observations have the probability {from_log(np.logaddexp.reduce(alpha[-1]))}.")
    likeliest = some_of([states[j] for j in path], 2 * DAYS_PRINTED)
    found.append(f"The likeliest path is {likeliest}, with the probability {from_log(best[-1].max())}.")
    return Finding("A hidden Markov model", found, [folder / "hidden-markov.png"], working=lines)


if __name__ == "__main__":
    lectures.run_script(run, __doc__, CONFIG)
