"""The loops of each kind of kernel, written in LLVM's language from a blueprint.

llvm.py         Python that writes such code: arithmetic on a `Value` emits an instruction
writer.py       what all kernels share: addresses, and the fused instructions at one point of the loops
elementwise.py  what each of those instructions does to a vector
loops.py        a kernel without an anchor: elementwise work and reductions
product.py, sparse.py, transpose.py, transform.py, winners.py   the anchors
"""

from collections.abc import Callable

from nn.compiler.blueprint import Blueprint
from nn.compiler.kernels import llvm, loops, product, sparse, transform, transpose, winners
from nn.compiler.kernels.writer import Writer

LOOPS: dict[str | None, Callable[[Writer], None]] = {
    None: loops.write,
    "product": product.write,
    "transpose": transpose.write,
    "transform": transform.write,
    "winners": winners.write,
    "gather": sparse.write_gather,
    "scatter": sparse.write_scatter,
    "scatter_add": sparse.write_scatter_add,
    "expand": sparse.write_expand,
    "compress": sparse.write_compress,
}


def write(name: str, blueprint: Blueprint) -> None:
    """A kernel is called with a list of pointers, one for each of its places, and the number of the step."""
    with llvm.function(name, "ptr", "i64") as (pointers, step):
        LOOPS[blueprint.anchor](Writer(blueprint, llvm.Pointer(pointers.name, "i64"), step))
