"""A Bayesian network's variables and their tables: read from a config, and printed as they were read."""

import math
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any

import numpy as np

from experiments import lectures, sheet
from nn import limits
from nn.cli.terminal import table as aligned
from nn.errors import Error, some_of
from nn.files.config import known

MOST_VARIABLES, TABLES_PRINTED = 2000, 30
Edges = set[tuple[str, str]]


@dataclass(frozen=True)
class Variable:
    values: list[str]
    parents: list[str]
    table: np.ndarray  # with an axis for each parent's values, and a last one for its own


Network = dict[str, Variable]  # with parents before their children


def read(given: Any) -> Network:
    if not isinstance(given, dict) or not given:
        raise Error("variables must be a table, with a table for each variable")
    limits.check(len(given), MOST_VARIABLES, "variables")
    usual = {"values": ["true", "false"], "parents": []}
    described = {name: usual | known(each, (*usual, "table"), ["table"]) for name, each in given.items()}
    parents = {name: among(given, lectures.words(each, "parents")) for name, each in described.items()}
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as cycle:
        raise Error(f"the network has a cycle: {' -> '.join(cycle.args[1])}") from None
    network: Network = {}
    for name in order:
        values, key = lectures.words(described[name], "values"), f"the table of {name}"
        if len(values) < 2:
            raise Error(f"{name} needs two or more values")
        shape, table = [len(network[parent].values) for parent in parents[name]], described[name]["table"]
        table = table if isinstance(table, list) else [table]
        are_plain_numbers = not any(isinstance(each, list) for each in table)
        if are_plain_numbers and not shape and len(table) > 1:
            table = [table]  # the one row of a variable without parents
        elif are_plain_numbers and len(values) == 2:
            chances = sheet.numbers({key: table}, key, math.prod(shape), least=0, most=1)
            table = [[p, 1 - p] for p in chances.tolist()]
        rows = lectures.distributions({key: table}, key, math.prod(shape), len(values))
        network[name] = Variable(values, parents[name], rows.reshape(*shape, -1))
    return network


def among(choices: Any, names: list[str], what: str = "variables") -> list[str]:
    if unknown := [name for name in names if name not in choices]:
        raise Error(f"{unknown[0]!r} is not among the {what} ({some_of(list(choices))})")
    return names


def printed(network: Network) -> list[str]:
    """As they were read, so that the order of the rows can be checked."""
    lines = []
    for name, variable in list(network.items())[:TABLES_PRINTED]:
        cases = zip(
            product(*(network[each].values for each in variable.parents)),
            variable.table.reshape(-1, len(variable.values)),
            strict=True,
        )
        rows = [[*case, *(f"{p:.6g}" for p in row)] for case, row in cases]
        lines += [
            "",
            *aligned(
                [[*variable.parents, *(f"{name} = {each}" for each in variable.values)], *rows], len(variable.parents)
            ),
        ]
    return lines
