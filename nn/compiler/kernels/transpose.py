"""Swapping the last two axes, a square of vectors at a time."""

from nn.compiler.kernels.writer import Writer, blocks, moved


def write(writer: Writer) -> None:
    lanes, rows, source = writer.lanes, writer.columns - 1, writer.factor(0)
    half = lanes // 2
    # Interleaving each vector with the one half a square on, as in a riffle shuffle, transposes in log2(lanes) rounds.
    riffles = [[start + n // 2 + n % 2 * lanes for n in range(lanes)] for start in (0, half)]
    for outer in writer.grid(range(rows), writer.origin):
        for top, height in blocks(writer.sizes[rows], lanes):
            for left, width in blocks(writer.width, lanes):
                corner = moved(outer, rows, top)
                square = [
                    writer.address(source, moved(corner, writer.columns, left.plus(j))).load(lanes)
                    if j < width
                    else writer.zero
                    for j in range(lanes)
                ]
                for _ in range(half.bit_length()):
                    pairs = zip(square[:half], square[half:], strict=True)
                    square = [a.shuffle(b, picks) for a, b in pairs for picks in riffles]
                for i in range(height):
                    writer.deliver(moved(moved(outer, rows, top.plus(i)), writer.columns, left), square[i])
