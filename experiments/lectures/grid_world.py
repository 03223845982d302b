"""A grid world: value iteration, which is told the rules, and Q-learning, which finds them out by trying.

value iteration:   U(s) = R(s) + discount * (the most, over the actions a, of the sum of P(s' | s, a) U(s'))
Q-learning:        Q(s, a) moves towards R(s) + discount * (the most of Q(s', a')), after each step from s to s'
"""

import random
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from experiments import lectures, sheet
from experiments.course import Finding
from experiments.lectures import pictures
from nn import limits
from nn.cli.terminal import table as aligned
from nn.errors import Error
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming

CONFIG = "grid-world.toml"
MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}  # each is a turn to the right of the last
SETTLED = 1e-9  # the largest change of a utility that counts as none
TIE = 1e-7  # two actions' values this near are equal, but for what has not settled
MOST_SQUARES, MOST_ITERATIONS, MOST_STEPS = 900, 20_000, 20_000_000
ITERATIONS_PRINTED, STEPS_PRINTED = 3, 8
EPISODE_STEPS = 50  # then the agent is put down somewhere else, so that it sees every square often
FORGETTING = 0.8  # the nth try of an action has the rate 1 / n^0.8: a plain mean would cling to the first guesses


@dataclass(frozen=True)
class World:
    shape: tuple[int, ...]
    squares: list[tuple[int, int]]  # the row and the column of each state
    rewards: np.ndarray
    is_exit: np.ndarray
    leads_to: np.ndarray  # for each state and action, three states: ahead, to the left and to the right
    chances: list[float]  # of those three
    discount: float

    @classmethod
    def of(cls, grid: list[list[Any]], reward: float, success: float, discount: float) -> "World":
        cells = {(i, j): cell for i, row in enumerate(grid) for j, cell in enumerate(row) if cell != "#"}
        state_at = {square: s for s, square in enumerate(cells)}
        ahead = np.array(
            [[state_at.get((i + di, j + dj), s) for di, dj in MOVES.values()] for (i, j), s in state_at.items()]
        )
        return cls(
            shape=(len(grid), len(grid[0])),
            squares=list(cells),
            rewards=np.array([reward if isinstance(cell, str) else cell for cell in cells.values()], float),
            is_exit=np.array([not isinstance(cell, str) for cell in cells.values()]),
            leads_to=np.stack([ahead, np.roll(ahead, 1, axis=1), np.roll(ahead, -1, axis=1)], axis=2),
            chances=[success, (1 - success) / 2, (1 - success) / 2],
            discount=discount,
        )

    def action_values(self, utilities: np.ndarray) -> np.ndarray:
        """Q(s, a). At an exit the agent gets its reward, and nothing follows."""
        following = np.where(self.is_exit[:, None], 0, utilities[self.leads_to] @ self.chances)
        return np.asarray(self.rewards[:, None] + self.discount * following)

    def name(self, state: int) -> str:
        """As in Russell and Norvig: the column, then the row from the bottom."""
        row, column = self.squares[state]
        return f"({column + 1}, {self.shape[0] - row})"


def value_iteration(world: World) -> list[np.ndarray]:
    """The utilities at the start, which are 0 except at the exits, and after each iteration."""
    steps = [np.where(world.is_exit, world.rewards, 0)]
    while len(steps) <= MOST_ITERATIONS:
        steps.append(world.action_values(steps[-1]).max(1))
        if np.abs(steps[-1] - steps[-2]).max() <= SETTLED * max(1, np.abs(steps[-1]).max()):
            return steps
    raise Error("the utilities never settle, as the agent can go on for ever or reach no exit; lower the discount")


def q_learning(world: World, steps: int, seed: int) -> tuple[np.ndarray, list[str]]:
    """Q, and the first updates. The agent acts at random, yet Q learns what the best actions are worth."""
    rng, lines, starts = random.Random(seed), [], np.flatnonzero(~world.is_exit).tolist()
    q = np.where(world.is_exit[:, None], world.rewards[:, None], np.zeros(len(MOVES))).tolist()
    tries, leads_to, rewards = np.zeros_like(q).tolist(), world.leads_to.tolist(), world.rewards.tolist()
    s = starts[0]
    for step in range(steps):
        if world.is_exit[s] or step % EPISODE_STEPS == 0:
            s = rng.choice(starts)
        a = rng.randrange(len(MOVES))
        (reached,) = rng.choices(leads_to[s][a], world.chances)
        tries[s][a] += 1
        rate, old, best_next = tries[s][a] ** -FORGETTING, q[s][a], max(q[reached])
        q[s][a] = old + rate * (rewards[s] + world.discount * best_next - old)
        if step < STEPS_PRINTED:
            numbers = f"{old:.3g} + {rate:.3g} * ({rewards[s]:g} + {world.discount:g} * {best_next:.3g} - ({old:.3g}))"
            lines.append(
                f"  {world.name(s)} {list(MOVES)[a]:5} leads to {world.name(reached)}: Q = {numbers} = {q[s][a]:.3g}"
            )
        s = reached
    return np.array(q), lines


def are_best(q: np.ndarray) -> np.ndarray:
    """For each action. Several may tie, and without a discount, even one that leads nowhere."""
    return np.asarray(np.isclose(q, q.max(-1, keepdims=True), rtol=TIE, atol=TIE))


def as_grid(world: World, utilities: np.ndarray, q: np.ndarray | None = None) -> list[str]:
    """With Q, each square also has its best actions."""
    cells = np.full(world.shape, "#", object)
    for s, square in enumerate(world.squares):
        action = "" if q is None else "exit " if world.is_exit[s] else "/".join(compress(MOVES, are_best(q[s]))) + " "
        cells[square] = f"{action}{utilities[s]:.3f}"
    return [f"  {line}" for line in aligned(cells.tolist(), left=0)]


def read(values: dict[str, Any]) -> World:
    grid = values["grid"]
    if not (
        isinstance(grid, list) and grid and all(isinstance(row, list) and len(row) == len(grid[0]) for row in grid)
    ):
        raise Error("grid must be a list of rows, all of one length")
    cells = [cell for row in grid for cell in row]
    limits.check(len(cells), MOST_SQUARES, "squares")
    for cell in (cell for cell in cells if cell not in (".", "#")):
        sheet.numbers({'a square that is not "." or "#"': cell}, 'a square that is not "." or "#"')
    if "." not in cells:
        raise Error('the grid needs an ordinary square, "."')
    success, discount = (sheet.numbers(values, key, least=0, most=1) for key in ("success", "discount"))
    return World.of(grid, sheet.numbers(values, "reward"), success, discount)


def run(config: Path, folder: Path, guard: Guard) -> Finding:
    with naming(config):
        required = ("grid", "reward", "success", "discount")
        values = {"steps": 500_000, "seed": 0} | known(read_toml(config), (*required, "steps", "seed"), required)
        world, seed = read(values), sheet.numbers(values, "seed", least=0, whole=True)
        steps = sheet.numbers(values, "steps", least=1, most=MOST_STEPS, whole=True)
        iterations = value_iteration(world)
    exact = world.action_values(iterations[-1])
    learned, updates = q_learning(world, steps, seed)
    lines = []
    for number, utilities in enumerate(iterations[: ITERATIONS_PRINTED + 1]):
        lines += [
            "",
            f"Utilities after iteration {number}" if number else "Utilities at the start",
            *as_grid(world, utilities),
        ]
    lines += [
        "",
        f"Utilities and best actions after iteration {len(iterations) - 1}",
        *as_grid(world, iterations[-1], exact),
    ]
    rows = [[world.name(s), *(f"{value:.3f}" for value in exact[s])] for s in np.flatnonzero(~world.is_exit).tolist()]
    lines += ["", "What each action is then worth, Q(s, a)", *aligned([["square", *MOVES], *rows])]
    lines += ["", "Q-learning's first updates: Q + rate * (reward + discount * best next Q - Q)", *updates]
    lines += ["", f"Q-learning after {steps:,} steps", *as_grid(world, learned.max(1), learned)]
    panels = {"Value iteration": exact, f"Q-learning, {steps:,} steps": learned}
    utilities_and_actions = {title: (q.max(1), are_best(q)) for title, q in panels.items()}
    pictures.grid_world(world, utilities_and_actions, folder / "grid-world.png", guard)
    is_best = are_best(exact)[np.arange(len(exact)), learned.argmax(1)][~world.is_exit]
    found = [
        f"Value iteration settles after {len(iterations) - 1} iterations.",
        f"Q-learning picks a best action in {is_best.sum()} of the {len(is_best)} ordinary squares, "
        f"and its utilities are within {np.abs(learned.max(1) - exact.max(1)).max():.3f}.",
    ]
    return Finding("A grid world", found, [folder / "grid-world.png"], working=lines)


if __name__ == "__main__":
    lectures.run_script(run, __doc__, CONFIG)
