"""Grouping a graph's nodes into kernels. Within a kernel, values stay in registers and never touch memory.

The graph is gone through from its end. Each node joins the first kernel that needs it if it can, so that it is
computed as late as possible, and otherwise starts a kernel of its own.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from nn.compiler.graph import ANCHORS, LONE_ANCHORS, LOOKUPS, REDUCTIONS, Graph, Node
from nn.compiler.layout import Buffer, Shape, Use

CHEAP = {"add", "subtract", "multiply", "negative", "maximum", "less", "less_equal"}  # quicker to redo than to store
MOST_STORES = 8  # in a kernel that takes in work it does not need: a long one is slow to compile, and seldom reused
NEIGHBOURS = 4  # how many of the kernels that follow a node are tried, if none of those that need it will do


@dataclass(eq=False)
class Kernel:
    """One nest of loops over `shape`. A node has that shape, or what is left of it when `reduced` is summed away."""

    shape: Shape
    reduced: Shape = ()  # axes, counted from the end
    anchor: Node | None = None
    accumulates: bool = False
    nodes: list[Node] = field(default_factory=list)
    stores: set[Node] = field(default_factory=set)  # those whose results go to memory

    @property
    def reduces_its_first_axis(self) -> bool:
        return -len(_trimmed(self.shape)) in self.reduced and len(_trimmed(self.shape)) > 1


def _trimmed(shape: Shape) -> Shape:
    """Without leading axes of length 1, which broadcasting ignores."""
    while shape[:1] == (1,):
        shape = shape[1:]
    return shape


def _after_reducing(shape: Shape, axes: Shape) -> Shape:
    return _trimmed(tuple(1 if axis - len(shape) in axes else size for axis, size in enumerate(shape)))


def fuse(graph: Graph, nodes: list[Node]) -> list[Kernel]:
    return _Fusion(graph, nodes).kernels[::-1]


class _Fusion:
    """Kernels are numbered from the last to the first, so a higher number runs earlier."""

    def __init__(self, graph: Graph, nodes: list[Node]) -> None:
        self.graph, self.kernels = graph, list[Kernel]()
        # For each node: the kernels that read it, and whether each could take it from a register.
        self.readers: dict[Node, dict[int, bool]] = defaultdict(dict)
        self.overwritten_by: dict[Buffer, int] = {}
        self.reduction_behind: dict[Node, Node] = {}  # for a node that only works on a reduction's result
        for node in nodes:
            behind = (self.reduction_behind.get(x) for x in node.inputs if x.shape == node.shape)
            reduction = node if node.op in REDUCTIONS else next(filter(None, behind), None)
            if reduction and node.op != "stored" and node.op not in ANCHORS:
                self.reduction_behind[node] = reduction
        for node in reversed(nodes):
            if node.op == "stored":
                for writer in node.inputs:
                    self.readers[writer] |= dict.fromkeys(self.readers[node], False)
            elif node.op != "number":
                self._place(node)
        for kernel in self.kernels:
            kernel.nodes.reverse()

    def _place(self, node: Node) -> None:
        readers, overwriters = self.readers[node], self._overwriters(node)
        if self._is_better_repeated(node) and all(self._is_in_time(number, overwriters) for number in readers):
            for number in readers:
                self._add(node, number)
            return
        limits = {k: readers.get(k, True) and overwriters.get(k, True) for k in readers.keys() | overwriters.keys()}
        first_reader = [max(readers)] if readers and not self._is_better_done_now(node, max(readers)) else []
        neighbours = range(len(self.kernels) - 1, max(-1, len(self.kernels) - 1 - NEIGHBOURS), -1)
        for number in [*first_reader, *neighbours]:
            if self._is_in_time(number, limits) and self._join(node, number):
                break
        else:
            number = len(self.kernels)
            self.kernels.append(self._kernel_for(node))
        self._add(node, number)
        if self._must_store(node, number):
            self.kernels[number].stores.add(self.graph.in_memory(node))
        if node.is_a_result:
            self.overwritten_by[node.place.buffer] = number

    def _is_better_done_now(self, node: Node, reader: int) -> bool:
        """A reduction within each sample is not put off for long, or its larger input would have to be kept."""
        is_within_samples = node.op in REDUCTIONS and not self._kernel_for(node).reduces_its_first_axis
        return is_within_samples and len(node.shape) > 2 and reader < len(self.kernels) - NEIGHBOURS

    def _overwriters(self, node: Node) -> dict[int, bool]:
        """The kernels that overwrite state that this node reads, and whether it could read it just in time in each."""
        found: dict[int, bool] = {}
        for n, x in enumerate(node.inputs):
            if x.op == "stored" and x.place.buffer.use is Use.STATE and x.place.buffer in self.overwritten_by:
                number = self.overwritten_by[x.place.buffer]
                reads_the_same_element = x.layout == x.place.buffer.whole and not node.needs_memory_for(n)
                found[number] = found.get(number, True) and reads_the_same_element
        return found

    @staticmethod
    def _is_in_time(number: int, limits: dict[int, bool]) -> bool:
        return all(number > other or (number == other and may_share) for other, may_share in limits.items())

    def _must_store(self, node: Node, number: int) -> bool:
        return self.readers[node] != {number: True}

    def _is_better_repeated(self, node: Node) -> bool:
        """Whether each kernel that needs the node should compute it for itself."""
        readers = self.readers[node]
        if not readers or not all(readers.values()) or node.op in ANCHORS or node.op in REDUCTIONS:
            return False
        if node.size == 1 or (node.op == "take" and node.shape[-1] == 1):
            return True
        has_one_large_input = len({x for x in node.inputs if x.size == node.size}) == 1
        fits_everywhere = all(_trimmed(self.kernels[number].shape) == _trimmed(node.shape) for number in readers)
        return len(readers) > 1 and node.op in CHEAP and has_one_large_input and fits_everywhere

    @staticmethod
    def _kernel_for(node: Node) -> Kernel:
        if node.op in REDUCTIONS:
            return Kernel(node.inputs[0].shape, node.detail)
        return Kernel(node.shape, anchor=node if node.op in ANCHORS else None, accumulates=node.op == "accumulate")

    def _join(self, node: Node, number: int) -> bool:
        """Fit the kernel to the node, if that can be done."""
        kernel, is_needed_there = self.kernels[number], number in self.readers[node]
        has_its_shape = _trimmed(node.shape) == _trimmed(kernel.shape)
        if node.op in LONE_ANCHORS or node.op == "accumulate" or (kernel.anchor and kernel.anchor.op in LONE_ANCHORS):
            return False
        if not is_needed_there and (kernel.anchor or kernel.accumulates or node.op in ANCHORS | LOOKUPS):
            return False
        if not is_needed_there and len(kernel.stores) >= MOST_STORES:
            return False
        if node.op in ANCHORS:
            if has_its_shape and not kernel.anchor and not kernel.reduced:
                kernel.shape, kernel.anchor = node.shape, node
            return kernel.anchor is node
        if has_its_shape and node.op not in REDUCTIONS:
            if kernel.reduces_its_first_axis:  # threads cannot share it by rows, so it should do no more than it must
                return not self._must_store(node, number)
            return is_needed_there or not kernel.reduced
        if kernel.reduced and node.op not in REDUCTIONS:
            return _trimmed(node.shape) == _after_reducing(kernel.shape, kernel.reduced)
        reduction = self.reduction_behind.get(node)
        return reduction is not None and self._join_reduction(kernel, reduction, is_needed_there)

    def _join_reduction(self, kernel: Kernel, reduction: Node, is_needed_there: bool) -> bool:
        wanted = self._kernel_for(reduction)
        has_its_shape = _trimmed(wanted.shape) == _trimmed(kernel.shape)
        if kernel.reduced or kernel.anchor or kernel.accumulates:
            return has_its_shape and kernel.reduced == wanted.reduced
        works_on_its_result = _trimmed(reduction.shape) == _trimmed(kernel.shape)
        if not is_needed_there or not (works_on_its_result or (has_its_shape and not wanted.reduces_its_first_axis)):
            return False
        kernel.shape, kernel.reduced = wanted.shape, wanted.reduced
        return True

    def _add(self, node: Node, number: int) -> None:
        self.kernels[number].nodes.append(node)
        for n, x in enumerate(node.inputs):
            self.readers[x][number] = self.readers[x].get(number, True) and not node.needs_memory_for(n)
