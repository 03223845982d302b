"""A recommender: ratings guessed from the nearest users, and from a matrix factorisation.

nearest users:   guess = the user's mean + the mean of (rating - that user's mean), weighted by their correlations
factorisation:   ratings = users @ items.T, as nearly as can be. With either one fixed, the other is a ridge regression.
"""

from pathlib import Path
from typing import Any

import numpy as np

from experiments import lectures, sheet
from experiments.course import Finding
from experiments.lectures import pictures
from experiments.part2 import point
from nn import limits
from nn.cli.terminal import table as aligned
from nn.errors import Error, some_of
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming

CONFIG = "recommender.toml"
GAP = "?"
DEFAULTS: dict[str, Any] = {
    "neighbours": 2,
    "factors": 2,
    "penalty": 0.1,
    "iterations": 20,
    "seed": 0,
    "start": None,
    "made_up": False,
}
MOST_USERS_OR_ITEMS, MOST_FACTORS, MOST_ITERATIONS = 500, 20, 200
ROWS_SHOWN = 20


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Pearson's, over the items that both have rated. It is NaN if either gave those all the same rating."""
    both = ~np.isnan(a + b)
    if not both.any() or not np.ptp(a[both]) or not np.ptp(b[both]):
        return np.nan
    a, b = a[both] - a[both].mean(), b[both] - b[both].mean()
    return float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def by_neighbours(
    ratings: np.ndarray, user: int, count: int, users: list[str], items: list[str]
) -> tuple[np.ndarray, list[str]]:
    """The user's row with its gaps filled, and the working. Only users of like taste count."""
    means, alike = np.nanmean(ratings, 1), np.array([correlation(ratings[user], other) for other in ratings])
    nearest = [v for v in np.argsort(-alike.round(12), kind="stable") if v != user]
    rows = [
        [users[v], "none" if np.isnan(alike[v]) else f"{alike[v]:.3f}", f"{means[v]:.3f}"] for v in nearest[:ROWS_SHOWN]
    ]
    lines, guesses = aligned([["user", f"correlation with {users[user]}", "mean rating"], *rows]), ratings[user].copy()
    for item in np.flatnonzero(np.isnan(guesses)):
        chosen = [v for v in nearest if alike[v].round(12) > 0 and not np.isnan(ratings[v, item])][:count]
        if not chosen:
            guesses[item] = means[user]
            lines.append(
                f"{items[item]}: no user of like taste has rated it, so the guess is the mean, {means[user]:.3f}"
            )
            continue
        guesses[item] = means[user] + np.average(ratings[chosen, item] - means[chosen], weights=alike[chosen])
        terms = " + ".join(f"{alike[v]:.3f} * ({ratings[v, item]:g} - {means[v]:.3f})" for v in chosen)
        who, total = ", ".join(users[v] for v in chosen), alike[chosen].sum()
        lines.append(f"{items[item]}, from {who}: {means[user]:.3f} + ({terms}) / {total:.3f} = {guesses[item]:.3f}")
    return guesses, lines


def fitted(ratings: np.ndarray, fixed: np.ndarray, penalty: float) -> np.ndarray:
    """For each row of ratings, the factors f that solve (V^T V + penalty I) f = V^T r over what it has rated."""
    rows = []
    for row in ratings:
        v, r = fixed[~np.isnan(row)], row[~np.isnan(row)]
        rows.append(np.linalg.lstsq(v.T @ v + penalty * np.eye(v.shape[1]), v.T @ r, rcond=None)[0])
    return np.array(rows)


def alternating_least_squares(
    ratings: np.ndarray, items: np.ndarray, penalty: float, iterations: int
) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """After each iteration: the users' factors, the items', and the cost, which never rises."""
    steps = []
    for _ in range(iterations):
        users = fitted(ratings, items, penalty)
        items = fitted(ratings.T, users, penalty)
        cost = np.nansum((ratings - users @ items.T) ** 2) + penalty * ((users**2).sum() + (items**2).sum())
        steps.append((users, items, float(cost)))
    return steps


def read_ratings(given: Any, items: list[str]) -> np.ndarray:
    if not isinstance(given, dict) or not given:
        raise Error("ratings must be a table, with a list for each user")
    limits.check(max(len(given), len(items)), MOST_USERS_OR_ITEMS, "users or items")
    rows = []
    for name, row in given.items():
        if not isinstance(row, list) or len(row) != len(items) or all(cell == GAP for cell in row):
            raise Error(f'{name} needs a rating or "{GAP}" for each of the {len(items)} items, and at least one rating')
        key = f'the row of {name}, but for its "{GAP}",'
        sheet.numbers({key: [cell for cell in row if cell != GAP]}, key, None, least=-1e9, most=1e9)
        rows.append([np.nan if cell == GAP else cell for cell in row])
    return np.array(rows, float)


def run(config: Path, folder: Path, guard: Guard) -> Finding:
    with naming(config):
        values = DEFAULTS | known(
            read_toml(config), ("items", "ratings", "user", *DEFAULTS), ("items", "ratings", "user")
        )
        items = lectures.words(values, "items")
        ratings, users = read_ratings(values["ratings"], items), list(values["ratings"])
        if (name := lectures.as_word(values["user"])) not in users:
            raise Error(f"user must be one of {some_of(users)}, not {name!r}")
        most = {"neighbours": MOST_USERS_OR_ITEMS, "factors": MOST_FACTORS, "iterations": MOST_ITERATIONS}
        neighbours, factors, iterations = (
            sheet.numbers(values, key, least=1, most=most[key], whole=True) for key in most
        )
        start = (
            np.random.default_rng(sheet.numbers(values, "seed", least=0, whole=True))
            .random((len(items), factors))
            .round(2)
        )
        start = start if values["start"] is None else sheet.numbers(values, "start", *start.shape, least=-1e9, most=1e9)
        penalty, user = sheet.numbers(values, "penalty", least=0, most=1e9), users.index(name)
    near, lines = by_neighbours(ratings, user, neighbours, users, items)
    steps = alternating_least_squares(ratings, start, penalty, iterations)
    lines = ["", *lines, "", f"The items' starting factors: {some_of(list(map(point, start)), ROWS_SHOWN)}"]
    for number in sorted({1, min(2, iterations), iterations}):
        of_users, of_items, cost = steps[number - 1]
        lines += ["", f"Iteration {number}: the users' factors for those items, then the items' for those users"]
        named = [
            *list(zip(users, of_users, strict=True))[:ROWS_SHOWN],
            *list(zip(items, of_items, strict=True))[:ROWS_SHOWN],
        ]
        lines += [
            *aligned([[f"  {each}", point(row)] for each, row in named], left=2),
            f"Cost = squared errors + penalty * squared factors = {cost:.6g}",
        ]
    guesses, title = of_users @ of_items.T, "A recommender" + (", on made-up ratings" if values["made_up"] else "")
    pictures.ratings_and_cost(
        ratings, guesses, (users, items), [cost for *_, cost in steps], title, folder / "recommender.png", guard
    )
    found = [
        f"{name} would rate {items[i]} {near[i]:.2f} by the nearest users, and {guesses[user, i]:.2f} by the factors."
        if not np.isnan(ratings[:, i]).all()
        else f"Nobody has rated {items[i]}, so neither method can guess."
        for i in np.flatnonzero(np.isnan(ratings[user]))
    ]
    return Finding(title, found or [f"{name} has rated every item."], [folder / "recommender.png"], working=lines)


if __name__ == "__main__":
    lectures.run_script(run, __doc__, CONFIG)
