"""A network as a table, with a row for each layer."""

from nn.models import architecture, description
from nn.models.module import Module
from nn.network.registry import Shape


def rows(modules: list[Module], shape: Shape) -> list[list[str]]:
    """The first row is the header. A block's figures include those of the layers that are indented below it."""
    table = [["", "layer", "", "output", "parameters", "multiply-adds"], ["", "input", "", _size(shape), "", ""]]
    for index, module in enumerate(modules):
        for depth, each in module.tree():
            name = each.name.removesuffix(".") if depth else architecture.word_for(each)
            kind = "  " * depth + description.described(each)["type"]
            counts = [f"{each.parameters:,}", f"{each.multiply_adds:,}"]
            table.append(["" if depth else str(index), kind, name, _size(each.shape), *counts])
    totals = sum(module.parameters for module in modules), sum(module.multiply_adds for module in modules)
    return [*table, ["", "total", "", "", *(f"{total:,}" for total in totals)]]


def _size(shape: Shape) -> str:
    return str(shape[-1]) if shape[:-1] == (1, 1) else "x".join(map(str, shape))
