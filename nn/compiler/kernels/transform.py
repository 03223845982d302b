"""M t M^T, for each small square t of vectors, and a fixed matrix M. Winograd's convolution needs it.

M comes as factors, which are mostly zeros and ones. Those cost no multiplication.
"""

from collections.abc import Sequence

from nn.compiler.kernels.llvm import Value
from nn.compiler.kernels.writer import Index, Writer

Matrix = Sequence[Sequence[float]]


def write(writer: Writer) -> None:
    factors, source = writer.code.instructions[writer.anchor].detail, writer.factor(0)
    outer, sides = writer.columns - 2, [Index(None, n) for n in range(max(writer.sizes[-1], writer.code.shape[-2]))]
    taken = sides[: writer.sizes[-1]]
    for point in writer.grid(range(outer), writer.origin):
        for (column,) in writer.strips(1):
            corner = (*point[: writer.columns], column)
            halfway = [_times(factors, [writer.load(source, (*corner, a, b)) for a in taken]) for b in taken]
            for i, row in enumerate(zip(*halfway, strict=True)):
                for j, vector in enumerate(_times(factors, row)):
                    writer.deliver((*point[:outer], sides[i], sides[j], column, *point[-2:]), vector)


def _times(factors: Sequence[Matrix], vectors: Sequence[Value]) -> Sequence[Value]:
    for matrix in reversed(factors):
        vectors = [_weighted_sum(weights, vectors) for weights in matrix]
    return vectors


def _weighted_sum(weights: Sequence[float], vectors: Sequence[Value]) -> Value:
    terms = [(weight, vector) for weight, vector in zip(weights, vectors, strict=True) if weight]
    (weight, total), *others = sorted(terms, key=lambda term: term[0] != 1) or [(0, vectors[0])]
    total = total if weight == 1 else total * weight
    for weight, vector in others:
        total = total + vector if weight == 1 else total - vector if weight == -1 else total + vector * weight
    return total.rounded()
