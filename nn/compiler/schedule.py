"""The order of the kernels, each thread's share of each, and where the threads must wait for one another.

A kernel is cut into parts along one axis of its result, usually the samples. No sum is ever cut, so the number of
parts changes no result. Kernels on large samples, such as images, are run a few samples at a time, one after
another, so that what passes between them never leaves the cache.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from nn.compiler import blueprint, products, target
from nn.compiler.blueprint import OWN_AXES, Access, Blueprint, Place
from nn.compiler.fusion import Kernel
from nn.compiler.graph import SPARSE_PRODUCTS
from nn.compiler.layout import Buffer, Use

# Work is counted in multiply-adds.
WORK_OF_AN_INSTRUCTION = 2  # a pass over memory is slower than a product, whose operands stay in registers
WORK_FOR_A_THREAD = 120_000  # in a step: with less, waiting for the others costs more than sharing gains
WORK_WORTH_SHARING = 40_000  # in one kernel
WIDE_BYTES = 400_000  # of weights: too many for every core to keep them all in its cache
PIECE_BYTES = 100_000  # what a kernel should touch of its few samples: the next kernel then finds them in the cache


@dataclass(eq=False)
class Task:
    """A kernel, with what the schedule needs to know of it."""

    blueprint: Blueprint
    accesses: list[Access]
    first_axis: int  # its length before any axes were merged
    rank: int
    is_by_sample: bool = False  # whether a share of its first axis needs only the same share of the batch

    def __post_init__(self) -> None:
        code = self.blueprint
        vectors = math.prod(code.shape[:-1]) * target.round_up(code.shape[-1], target.lanes(np.dtype(code.dtype)))
        terms = math.prod(code.terms)
        if code.anchor in SPARSE_PRODUCTS:
            entries = next(each.detail for each in code.instructions if each.op == code.anchor)
            terms = 2 * (entries if code.anchor == "gather" else entries * terms / code.shape[0])
        instructions = sum(each.op not in ("number", "memory") for each in code.instructions)
        self.work = int(vectors * (terms + WORK_OF_AN_INSTRUCTION * instructions))
        self.reads = {layout.buffer for layout, writes in self.accesses if not writes}
        self.writes = {layout.buffer for layout, writes in self.accesses if writes}

    def each_access(self) -> Iterator[tuple[Buffer, Place, bool]]:
        for (layout, writes), place in zip(self.accesses, self.blueprint.places, strict=True):
            yield layout.buffer, place, writes

    def goes_through(self, buffer: Buffer, place: Place, axis: int = 0) -> bool:
        """Whether a share of this axis touches just the same share of the buffer."""
        return place.strides[axis] * self.blueprint.shape[axis] == buffer.size

    @property
    def accumulates(self) -> bool:
        return any(each.op == "accumulate" for each in self.blueprint.instructions)


@dataclass(eq=False)
class Stage:
    """Tasks that are cut alike. Their axis is in equal pieces, and part p has those from cuts[p] to cuts[p + 1]."""

    tasks: list[Task]
    axis: int | None  # None if it all goes to the first part
    pieces: int = 1
    cuts: list[int] = field(default_factory=lambda: [0, 1])
    piece_by_piece: bool = False  # whether all the tasks are done for one piece before the next is begun
    is_repeated: bool = False  # whether every part does all of it, into a copy of its own
    after_a_barrier: bool = False


@dataclass(frozen=True)
class Schedule:
    stages: list[Stage]
    parts: int
    work: int
    scratch: set[Buffer]  # those that live only while one piece is worked on, and need room for only that
    copied: set[Buffer]  # those of which each part makes its own copy


def schedule(kernels: list[Kernel], order: Buffer, dtype: np.dtype, threads: int) -> Schedule:
    """`order` lists the batch's samples: all that depends on them starts there."""
    tasks = [Task(*blueprint.describe(each, dtype), (*each.shape, 1)[0], len(each.shape)) for each in kernels]
    _mark_those_by_sample(tasks, order)
    work, samples = sum(task.work for task in tasks), order.shape[0]
    parts = max(1, min(threads, work // WORK_FOR_A_THREAD))
    changing = {buffer for task in tasks for buffer in task.writes}
    changes_state = any(x.use is Use.STATE for x in changing)
    stages, cut_by_rows, read_by_columns = list[Stage](), set[Buffer](), set[Buffer]()
    for are_large, run in itertools.groupby(_in_phases(tasks), lambda task: _has_large_samples(task, samples)):
        if are_large:
            new = [_piece_by_piece(group, samples, parts) for group in _groups(list(run), samples)]
            cut_by_rows |= {buffer for stage in new for task in stage.tasks for buffer in task.writes}
            stages += new
            continue
        for task in run:
            follows_rows = bool(task.reads & cut_by_rows) or not changes_state
            stages.append(_shared(task, _axis_to_cut(task, changing, read_by_columns, follows_rows, parts), parts))
            read_by_columns |= task.reads if stages[-1].axis == len(task.blueprint.shape) - 1 else set()
            cut_by_rows |= task.writes if task.is_by_sample and stages[-1].axis == 0 else set()
    scratch, copied = _scratch(stages), _repeat_rearrangements(stages, parts)
    if parts > 1:
        _add_barriers(stages, changing - scratch - copied)
    return Schedule(stages, parts, work, scratch, copied)


# The order


def _mark_those_by_sample(tasks: list[Task], order: Buffer) -> None:
    of_samples = {order}
    for task in tasks:
        code = task.blueprint
        touched = [(x, place) for x, place, writes in task.each_access() if writes or x in of_samples]
        task.is_by_sample = (
            not task.reads.isdisjoint(of_samples)
            and 0 in _free_axes(task)[:1]
            and len(code.shape) > 1
            and all(task.goes_through(x, place) and x.use is not Use.STATE for x, place in touched)
        )
        of_samples |= task.writes if task.is_by_sample else set()


def _in_phases(tasks: list[Task]) -> list[Task]:
    """As early as each can be, in rounds of three kinds, so that the threads seldom have to change over.

    First comes all that can be done sample by sample, then the small tasks that one thread does, and then the rest.
    """
    written, read, phases = defaultdict[Buffer, int](int), defaultdict[Buffer, int](int), {}
    for task in tasks:
        earliest = max(1, *(written[x] for x in task.reads | task.writes), *(read[x] for x in task.writes))
        kind = 0 if task.is_by_sample else 1 if task.work < WORK_WORTH_SHARING else 2
        phases[task] = phase = earliest + (kind - earliest) % 3
        written |= dict.fromkeys(task.writes, phase)
        read |= {x: max(read[x], phase) for x in task.reads}
    return sorted(tasks, key=phases.__getitem__)


# Running a few samples at a time


def _has_large_samples(task: Task, samples: int) -> bool:
    """A matrix with one row for each sample is better done whole: its weights are then read only once."""
    return (
        task.is_by_sample and (task.rank > 2 or task.first_axis != samples) and math.gcd(task.first_axis, samples) > 1
    )


def _groups(tasks: list[Task], samples: int) -> Iterator[list[Task]]:
    """A task on shards of the batch fixes its group's pieces. Between two that differ, cut where least is passed."""
    start, last_fixed = 0, None
    for n, task in enumerate(tasks):
        if task.first_axis % samples == 0:
            continue
        if last_fixed is not None and tasks[last_fixed].first_axis != task.first_axis:
            end = min(range(last_fixed + 1, n + 1), key=lambda end: _passed_on(tasks[start:end], tasks[end:]))
            yield tasks[start:end]
            start = end
        last_fixed = n
    yield tasks[start:]


def _passed_on(earlier: list[Task], later: list[Task]) -> int:
    written, read = (
        {x for task in tasks for x in getattr(task, how)} for tasks, how in ((earlier, "writes"), (later, "reads"))
    )
    return sum(buffer.size for buffer in written & read)


def _piece_by_piece(tasks: list[Task], samples: int, parts: int) -> Stage:
    most = math.gcd(samples, *(task.first_axis for task in tasks), *(task.blueprint.shape[0] for task in tasks))
    touched = max(
        sum(x.size * x.dtype.itemsize for x, place, _ in task.each_access() if task.goes_through(x, place))
        for task in tasks
    )
    wanted = target.round_up(target.pieces_of(touched, PIECE_BYTES), parts)
    divisors = [count for count in range(wanted, most + 1) if most % count == 0]
    pieces = next((count for count in divisors if count % parts == 0), divisors[0] if divisors else most)
    return Stage(tasks, 0, pieces, _even_cuts(pieces, 1, parts), piece_by_piece=True)


def _scratch(stages: list[Stage]) -> set[Buffer]:
    users, unfit = defaultdict(set), set()
    for stage in stages:
        for task in stage.tasks:
            for buffer, place, _ in task.each_access():
                users[buffer].add(stage)
                if not (stage.piece_by_piece and buffer.use is Use.TEMPORARY and task.goes_through(buffer, place)):
                    unfit.add(buffer)
    return {buffer for buffer, its_stages in users.items() if len(its_stages) == 1} - unfit


# Sharing one task


def _free_axes(task: Task) -> list[int]:
    """The axes along which its result can be cut."""
    code, last = task.blueprint, len(task.blueprint.shape) - 1
    if code.anchor in ("scatter", "scatter_add"):
        return [last]
    if task.accumulates:  # its windows overlap along any other
        goes_through = all(task.goes_through(x, place) for x, place, writes in task.each_access() if writes)
        return [0] if goes_through and last > 0 else []
    if code.anchor in ("expand", "compress"):
        return [0]
    if code.anchor in ("transform", "winners"):
        return list(range(len(code.shape) - OWN_AXES[code.anchor]))
    return [axis for axis, size in enumerate(code.shape) if size > 1 and axis not in code.reduced]


def _axis_to_cut(
    task: Task, changing: set[Buffer], read_by_columns: set[Buffer], follows_rows: bool, parts: int
) -> int | None:
    code, axes = task.blueprint, _free_axes(task)
    last = len(code.shape) - 1
    if parts == 1 or not axes:
        return None
    can_cut_columns = last in axes and code.shape[-1] > panel_width(code, parts)
    if code.anchor in SPARSE_PRODUCTS and can_cut_columns and task.accesses[0].layout.buffer in changing:
        return last  # each thread then keeps its own columns of the weights
    if task.work < WORK_WORTH_SHARING and not (task.is_by_sample and follows_rows):
        return None
    if can_cut_columns and code.anchor == "product" and not task.writes.isdisjoint(read_by_columns):
        return last  # each thread updates the weights that it reads
    if code.anchor == "product" and can_cut_columns and last == 1 and code.shape[0] < code.shape[1]:
        weights = code.terms and code.terms[0] * code.shape[1] * np.dtype(code.dtype).itemsize
        if weights and weights > WIDE_BYTES and any(x.use is Use.STATE for x in changing):
            return last
    return next((axis for axis in axes if code.shape[axis] >= parts), axes[0])


def panel_width(code: Blueprint, parts: int) -> int:
    """Columns are shared out in runs of this many: a sparse kernel's strip, or half if a thread would get none."""
    strip = products.SPARSE_STRIP_BYTES // np.dtype(code.dtype).itemsize
    return strip if code.shape[-1] > strip * (parts - 1) else strip // 2


def _shared(task: Task, axis: int | None, parts: int) -> Stage:
    if axis is None:
        return Stage([task], None)
    size, is_columns = task.blueprint.shape[axis], axis == len(task.blueprint.shape) - 1
    return Stage([task], axis, size, _even_cuts(size, panel_width(task.blueprint, parts) if is_columns else 1, parts))


def _repeat_rearrangements(stages: list[Stage], parts: int) -> set[Buffer]:
    """Transposing some weights again is quicker than fetching the result from another core's cache.

    That pays if each thread then reads all of the result. Returns the buffers that each has its own copy of.
    """
    copied, readers, writers = set[Buffer](), defaultdict(list), Counter[Buffer]()
    for stage in stages:
        for task in stage.tasks:
            writers.update(task.writes)
            for buffer in task.reads:
                readers[buffer].append(stage)
    for stage in reversed(stages):
        task = stage.tasks[0]
        if task.is_by_sample or task.blueprint.anchor not in ("transpose", "transform") or parts == 1:
            continue
        if not all(buffer.use is Use.TEMPORARY and writers[buffer] == 1 for buffer in task.writes):
            continue
        its_readers = [reader for buffer in task.writes for reader in readers[buffer]]
        if all(each.is_repeated or (each.axis == 0 and each.tasks[0].is_by_sample) for each in its_readers):
            stage.axis, stage.pieces, stage.cuts, stage.is_repeated = None, 1, [0, 1], True
            copied |= task.writes
    return copied


def _even_cuts(size: int, run: int, parts: int) -> list[int]:
    runs = target.pieces_of(size, run)
    return [min(size, target.pieces_of(runs * part, parts) * run) for part in range(parts + 1)]


# Barriers


def _sharing(stage: Stage, task: Task, access: Access, place: Place) -> Hashable:
    """How the threads divide a buffer among them in this access. None if any thread may touch any of it."""
    buffer = access.layout.buffer
    if stage.is_repeated:
        return None
    if stage.axis is None or stage.cuts[1] == stage.pieces:
        return "the first thread alone"
    if task.goes_through(buffer, place, stage.axis):
        common = math.gcd(*stage.cuts)
        return "shares", tuple(cut // common for cut in stage.cuts)
    others = [stride for axis, stride in enumerate(place.strides) if axis != stage.axis]
    has_whole_rows = all(each % buffer.pitch == 0 for each in (access.layout.offset, *others))
    if place.strides[stage.axis] == 1 and stage.pieces == buffer.width and has_whole_rows:
        return "columns", tuple(stage.cuts)
    return None


def _add_barriers(stages: list[Stage], changing: set[Buffer]) -> None:
    """A stage waits if another thread may, since the last barrier, have touched a number that either of them writes."""
    touches = {
        stage: {
            (access.layout.buffer, _sharing(stage, task, access, place), access.writes)
            for task in stage.tasks
            for access, place in zip(task.accesses, task.blueprint.places, strict=True)
            if access.layout.buffer in changing and access.layout.buffer.use is not Use.GIVEN
        }
        for stage in stages
    }
    since: dict[Buffer, set[tuple[Hashable, bool]]] = defaultdict(set)
    for stage in stages * 2:  # twice, because a step follows the one before it
        stage.after_a_barrier |= any(
            (writes or wrote) and (sharing is None or sharing != earlier)
            for buffer, sharing, writes in touches[stage]
            for earlier, wrote in since[buffer]
        )
        if stage.after_a_barrier:
            since.clear()
        for buffer, sharing, writes in touches[stage]:
            since[buffer].add((sharing, writes))
