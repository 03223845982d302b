"""The gradient of some filters, from the pixels that won a pooling. The others have no error.

Each channel has its own winner, so here a vector runs along a row of a filter, and not along the channels.
"""

from nn.compiler import target
from nn.compiler.kernels import llvm
from nn.compiler.kernels.llvm import Variable
from nn.compiler.kernels.writer import Index, Writer, blocks, moved

CHANNEL, ROW, COLUMN = -3, -2, -1  # the last axes of the result


def write(writer: Writer) -> None:
    """The factors are x under each pooling window's first pixel, the error, and how much further on its winner is."""
    rank, x, rows = len(writer.code.shape), writer.factor(0), writer.code.shape[ROW]
    lanes = min(writer.lanes, max(2, 2 ** (writer.width - 1).bit_length()))  # a shorter load crosses fewer lines
    for outer in writer.grid(range(rank + CHANNEL), writer.origin):
        for (column,) in writer.strips(1):
            corner, pitch = moved(outer, rank + COLUMN, column), writer.code.places[x].strides[rank + ROW]
            for first, count in blocks(writer.code.shape[CHANNEL], max(1, (target.REGISTERS - 2) // rows // 2)):
                sums = [[Variable(llvm.constant(0, writer.element, lanes)) for _ in range(rows)] for _ in range(count)]
                for term in writer.grid(range(rank, len(writer.sizes)), corner):
                    for n, totals in enumerate(sums):
                        point = moved(term, rank + CHANNEL, first.plus(n))
                        error, distance = (writer.address(writer.factor(k), point).load() for k in (1, 2))
                        start = writer.address(x, point).at(distance.converted("i64")).in_a_register()
                        for i, total in enumerate(totals):
                            total.value += error.spread(lanes) * start.at(i * pitch).load(lanes)
                for n, totals in enumerate(sums):
                    for i, total in enumerate(totals):
                        point = moved(moved(corner, rank + CHANNEL, first.plus(n)), rank + ROW, Index(None, i))
                        writer.deliver(
                            point, total.value.shuffle(total.value, [j % lanes for j in range(writer.lanes)])
                        )
