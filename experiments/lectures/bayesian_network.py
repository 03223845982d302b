"""A Bayesian network: a query by enumeration, and d-separation by the moral graph.

P(query | evidence) is proportional to the sum, over all values of the other variables, of the product of each
variable's P(value | its parents' values).
"""

import math
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from experiments import lectures
from experiments.course import Finding
from experiments.lectures import as_word, from_log, log, network_tables, pictures
from experiments.lectures.network_tables import Edges, Network, among
from nn import limits
from nn.cli.terminal import table as aligned
from nn.errors import Error, some_of
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming

CONFIG = "bayesian-network.toml"
MOST_QUESTIONS = 100
MOST_FACTORS = 30_000_000  # in all the terms: about a second, and enough for 20 variables that are true or false
TERMS_PRINTED, QUESTIONS_DRAWN = 32, 3


def with_ancestors(network: Network, names: Iterable[str]) -> list[str]:
    """No other variable can matter to these: each would sum to 1."""
    found = set(names)
    for name in reversed(network):
        if name in found:
            found.update(network[name].parents)
    return [name for name in network if name in found]


def enumerated(network: Network, query: str, evidence: dict[str, int]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """ln P(query, evidence) for each of the query's values, then P(query | evidence), then the working."""
    relevant = with_ancestors(network, [query, *evidence])
    free = [query, *(name for name in relevant if name != query and name not in evidence)]
    sizes = [len(network[name].values) for name in free]
    if math.prod(sizes) * len(relevant) > MOST_FACTORS:
        raise Error(f"this is too large to enumerate: it sums over {len(free) - 1} variables; give more evidence")
    value_of: dict[str, Any] = evidence | dict(zip(free, np.indices(sizes, sparse=True), strict=True))
    factors = [
        network[name].table[tuple(value_of[each] for each in (*network[name].parents, name))] for name in relevant
    ]
    terms = np.broadcast_to(sum(map(log, factors)), sizes)
    joint = np.logaddexp.reduce(terms.reshape(sizes[0], -1), axis=1)
    if joint.max() == -math.inf:
        raise Error("the evidence is impossible: the tables give it a probability of 0")

    rows = [
        [
            *free,
            " * ".join(f"P({name})" if not network[name].parents else f"P({name} | ...)" for name in relevant),
            "product",
        ]
    ]
    for _, index in zip(range(TERMS_PRINTED), np.ndindex(*sizes), strict=False):
        numbers = " * ".join(f"{np.broadcast_to(factor, sizes)[index]:.4g}" for factor in factors)
        rows.append(
            [
                *(network[name].values[n] for name, n in zip(free, index, strict=True)),
                numbers,
                from_log(float(terms[index])),
            ]
        )
    lines = aligned(rows, left=len(free) + 1) + (["..."] if terms.size > TERMS_PRINTED else [])
    return joint, np.exp(joint - np.logaddexp.reduce(joint)), lines


def separation(network: Network, a: str, b: str, given: list[str]) -> tuple[Edges, list[str] | None, list[str]]:
    """The moral graph, a path in it from a to b that avoids the given variables (if any does), and the working."""
    kept = with_ancestors(network, [a, b, *given])
    arrows = {(parent, name) for name in kept for parent in network[name].parents}
    married = {
        pair for name in kept for pair in combinations(network[name].parents, 2) if not {pair, pair[::-1]} & arrows
    }
    neighbours: dict[str, list[str]] = {name: [] for name in kept}
    for one, other in sorted(arrows | married):
        neighbours[one].append(other)
        neighbours[other].append(one)
    paths, waiting = {a: [a]}, [a]
    for name in waiting:  # breadth first: the list grows as it is gone through
        for new in (each for each in neighbours[name] if each not in paths and each not in given):
            paths[new] = [*paths[name], new]
            waiting.append(new)
    lines = [
        f"  1. Keep them and their ancestors: {', '.join(kept)}",
        f"  2. Join the parents of each child: {', '.join(map(' - '.join, sorted(married))) or 'there are none'}",
        f"  3. Drop the arrows' directions, and remove the given variables: {', '.join(given) or 'there are none'}",
        f"  4. Look for a path: {' - '.join(paths.get(b, ['there is none']))}",
    ]
    return arrows | married, paths.get(b), lines


def _question(network: Network, asked: Any) -> tuple[str, str, list[str]]:
    asked = {"given": []} | known(asked, ("between", "given"), ["between"])
    pair, given = (among(network, lectures.words(asked, key)) for key in ("between", "given"))
    if len(pair) != 2 or set(pair) & set(given):
        raise Error("between must name two variables, neither of which is given")
    return pair[0], pair[1], given


def run(config: Path, folder: Path, guard: Guard) -> Finding:
    with naming(config):
        values: dict[str, Any] = {"evidence": {}, "independent": []} | known(
            read_toml(config), ("variables", "query", "evidence", "independent"), ("variables", "query")
        )
        network, seen = network_tables.read(values["variables"]), values["evidence"]
        if not isinstance(seen, dict) or not isinstance(values["independent"], list):
            raise Error("evidence must be a table of variables and their values, and independent a list of questions")
        query = among(network, [as_word(values["query"]), *seen])[0]
        if query in seen:
            raise Error(f"{query} is both the query and evidence")
        seen = {
            name: among(network[name].values, [as_word(value)], f"values of {name}")[0] for name, value in seen.items()
        }
        limits.check(len(values["independent"]), MOST_QUESTIONS, "questions")
        questions = [_question(network, asked) for asked in values["independent"]]
        joint, posterior, terms = enumerated(
            network, query, {name: network[name].values.index(v) for name, v in seen.items()}
        )
    condition = f" | {some_of([f'{name} = {value}' for name, value in seen.items()])}" if seen else ""
    lines = [*network_tables.printed(network), "", f"The terms of P({query}{condition})", *terms]
    lines += [
        f"The sum for {query} = {value} is {from_log(each)}"
        for value, each in zip(network[query].values, joint, strict=True)
    ]
    lines.append(f"Each is divided by their total, {from_log(np.logaddexp.reduce(joint))}")
    found = [
        f"P({query} = {value}{condition}) = {p:.3g}" for value, p in zip(network[query].values, posterior, strict=True)
    ]
    moral = {}
    for a, b, given in questions:
        edges, path, steps = separation(network, a, b, given)
        verdict, knowing = (
            "are not d-separated" if path else "are d-separated",
            f"given {', '.join(given) or 'nothing'}",
        )
        lines += ["", f"Are {a} and {b} independent, {knowing}?", *steps]
        found.append(f"{a} and {b} {verdict}, {knowing}, so they {'may be dependent' if path else 'are independent'}.")
        moral[f"{a} and {b}, {knowing}:\n{verdict[4:]}"] = edges, given
    pictures.bayesian_network(
        network, dict(list(moral.items())[:QUESTIONS_DRAWN]), folder / "bayesian-network.png", guard
    )
    return Finding("A Bayesian network", found, [folder / "bayesian-network.png"], working=lines)


if __name__ == "__main__":
    lectures.run_script(run, __doc__, CONFIG)
