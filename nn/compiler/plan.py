"""A place in memory for every array, and the list of calls that each thread makes in a step.

All that a program owns lies in one block, the arena. A plan holds no address, so one serves any number of programs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nn.compiler import fusion, schedule, target
from nn.compiler.blueprint import Blueprint
from nn.compiler.graph import SPARSE_PRODUCTS
from nn.compiler.layout import Buffer, Use
from nn.compiler.schedule import Stage, Task
from nn.compiler.tracing import Path, Trace

# A word of a call is an offset from one of a program's addresses. The first two are these, then come those of the
# given buffers, and then those of the kernels' code.
NOWHERE, ARENA = 0, 1
SLACK_BYTES = 2 * target.LINE_BYTES  # after each buffer, as the last vector of a row may reach beyond it
UNUSED_BYTES = 4096  # between two threads' scratch, so that neither's prefetcher takes the other's lines


class Home(NamedTuple):
    """Where a buffer lies in the arena."""

    buffer: Buffer
    offset: int  # in bytes
    size: int  # in numbers
    panel: int = 0  # if its columns are kept in panels, one after another: their width

    def array(self, arena: np.ndarray) -> np.ndarray:
        return arena[self.offset : self.offset + self.size * self.buffer.dtype.itemsize].view(self.buffer.dtype)

    def beside(self, arena: np.ndarray, plain: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Views of the arena, each with the view that matches it of an ordinary array of the buffer's shape."""
        buffer, numbers = self.buffer, self.array(arena)
        if not self.panel:
            return [(numbers.reshape(*buffer.shape[:-1], buffer.pitch)[..., : buffer.width], np.atleast_1d(plain))]
        whole, panels = buffer.width // self.panel, numbers.reshape(-1, len(plain), self.panel).swapaxes(0, 1)
        return [
            (panels[:, :whole], plain[:, : whole * self.panel].reshape(len(plain), whole, self.panel)),
            (panels[:, -1, : buffer.width % self.panel], plain[:, whole * self.panel :]),
        ]


class Calls(NamedTuple):
    """Words that make up some calls: for each, its kernel's code, its length in words, and a pointer to each place."""

    bases: np.ndarray  # which of the program's addresses each word counts from
    offsets: np.ndarray


@dataclass(frozen=True)
class Plan:
    arena_bytes: int
    filled: list[Home]  # those that hold something before the first step
    state: dict[Path, Home]
    changed: list[Path]
    outputs: list[tuple[int, ...]]  # the shape of each, for one step
    blueprints: list[Blueprint]
    spans: list[list[Calls]]  # for each stretch between two barriers, what each part does in it
    barrier_first: bool  # whether there is one between a step and the next
    parts: int
    work: int


def make(trace: Trace, threads: int) -> Plan:
    steps = schedule.schedule(fusion.fuse(trace.graph, trace.nodes), trace.given[0], trace.graph.dtype, threads)
    tasks = [task for stage in steps.stages for task in stage.tasks]
    memory = _Memory(steps, _panels(tasks, steps.parts), trace.given)
    spans: list[list[Stage]] = []
    for stage in steps.stages:
        if stage.after_a_barrier or not spans:
            spans.append([])
        spans[-1].append(stage)
    calls = [[joined([memory.calls(stage, part) for stage in span]) for part in range(steps.parts)] for span in spans]
    written = {buffer for task in tasks for buffer in task.writes}
    return Plan(
        arena_bytes=memory.size,
        filled=[home for homes in memory.homes.values() for home in homes if home.buffer.start is not None],
        state={path: memory.homes[buffer][0] for path, buffer in trace.state.items()},
        changed=[path for path, buffer in trace.state.items() if buffer in written],
        outputs=[buffer.shape for buffer in trace.outputs],
        blueprints=list(memory.blueprints),
        spans=calls,
        barrier_first=steps.stages[0].after_a_barrier,
        parts=steps.parts,
        work=steps.work,
    )


def joined(calls: list[Calls]) -> Calls:
    return Calls(*map(np.concatenate, zip(*calls, strict=True)))


def _panels(tasks: list[Task], parts: int) -> dict[Buffer, int]:
    """A sparse layer's weights, and an optimizer's memory of them, are stored one strip of columns after another.

    A strip then fills the cache evenly, and no other thread writes near it.
    """
    widths, unfit = {}, set()
    for task in tasks:
        code = task.blueprint
        for (layout, _), place in zip(task.accesses, code.places, strict=True):
            buffer, columns = layout.buffer, len(code.shape) - 1
            others = {stride for axis, stride in enumerate(place.strides) if axis != columns}
            is_read_plainly = (layout.offset, place.strides[columns], code.shape[-1]) == (0, 1, buffer.width)
            if not is_read_plainly or not others <= {0, buffer.pitch} or code.anchor in ("transpose", "compress"):
                unfit.add(buffer)
            elif code.anchor in SPARSE_PRODUCTS and buffer.use is Use.STATE and len(buffer.shape) == 2:
                widths[buffer] = schedule.panel_width(code, parts)
    return {buffer: width for buffer, width in widths.items() if buffer not in unfit and buffer.width > width}


class _Memory:
    def __init__(self, steps: schedule.Schedule, panels: dict[Buffer, int], given: list[Buffer]) -> None:
        self.steps, self.panels, self.size = steps, panels, 0
        self.bases = {buffer: number for number, buffer in enumerate(given, ARENA + 1)}
        self.homes: dict[Buffer, list[Home]] = {}  # one, or one for each part
        self.blueprints: dict[Blueprint, int] = {}
        self._give_scratch_its_room()
        for task in (task for stage in steps.stages for task in stage.tasks):
            for buffer, _, _ in task.each_access():
                if buffer not in self.homes and buffer.use is not Use.GIVEN:
                    panel = panels.get(buffer, 0)
                    size = buffer.shape[0] * target.round_up(buffer.width, panel) if panel else buffer.size
                    is_private = buffer.use is Use.PRIVATE or buffer in steps.copied
                    self._give_room(buffer, size, steps.parts if is_private else 1, panel)

    def _give_room(self, buffer: Buffer, size: int, copies: int, panel: int = 0) -> None:
        self.homes[buffer] = [Home(buffer, self.size + n * _bytes(buffer, size), size, panel) for n in range(copies)]
        self.size += copies * _bytes(buffer, size)

    def _give_scratch_its_room(self) -> None:
        """A buffer takes over the room of those that are no longer needed, which is in the cache."""
        offsets, most = {}, 0
        for stage in self.steps.stages:
            last_use = {x: task for task in stage.tasks for x, _, _ in task.each_access() if x in self.steps.scratch}
            taken: dict[Buffer, range] = {}
            for task in stage.tasks:
                for x, _, _ in task.each_access():
                    if x in last_use and x.start is not None and x not in self.homes:  # its border must be kept
                        self._give_room(x, x.size // stage.pieces, self.steps.parts)
                    elif x in last_use and x.start is None and x not in taken:
                        taken[x] = _first_gap(list(taken.values()), _bytes(x, x.size // stage.pieces))
                        offsets[x], most = (taken[x].start, x.size // stage.pieces), max(most, taken[x].stop)
                taken = {x: room for x, room in taken.items() if last_use[x] is not task}
        starts = [self.size + part * (most + UNUSED_BYTES) for part in range(self.steps.parts + 1)]
        self.homes |= {x: [Home(x, start + at, size) for start in starts[:-1]] for x, (at, size) in offsets.items()}
        self.size = starts[-1] if offsets else self.size

    def calls(self, stage: Stage, part: int) -> Calls:
        share = 0 if stage.is_repeated else part
        first, last = stage.cuts[share : share + 2] if share + 1 < len(stage.cuts) else (0, 0)
        words = []  # each with how far it moves on from one piece to the next
        for task in stage.tasks if first < last else ():
            code = self._blueprint(stage, task, 1 if stage.piece_by_piece else last - first)
            number = self.blueprints.setdefault(code, len(self.blueprints))
            words += [(ARENA + 1 + len(self.bases) + number, 0, 0), (NOWHERE, 2 + len(code.places), 0)]
            for (layout, _), place in zip(task.accesses, code.places, strict=True):
                buffer, stride = layout.buffer, 0
                if stage.axis is not None and buffer not in self.steps.scratch:
                    stride = place.strides[stage.axis] * task.blueprint.shape[stage.axis] // stage.pieces
                    if place.panel and stage.axis == len(code.shape) - 1:
                        stride = buffer.shape[0]  # cuts fall between panels
                offset = (layout.offset + first * stride) * buffer.dtype.itemsize
                if homes := self.homes.get(buffer):
                    offset += homes[part % len(homes)].offset
                words.append((self.bases.get(buffer, ARENA), offset, stride * buffer.dtype.itemsize))
        bases, offsets, strides = np.array(words, np.int64).reshape(-1, 3).T
        if not stage.piece_by_piece:
            return Calls(bases, offsets)
        return Calls(np.tile(bases, last - first), (offsets + np.arange(last - first)[:, None] * strides).ravel())

    def _blueprint(self, stage: Stage, task: Task, pieces: int) -> Blueprint:
        """For some pieces of the task."""
        code, shape, places = task.blueprint, list(task.blueprint.shape), []
        if stage.axis is not None:
            shape[stage.axis] = shape[stage.axis] * pieces // stage.pieces
        for buffer, place, _ in task.each_access():
            if width := self.panels.get(buffer):
                strides = tuple(width if stride == buffer.pitch else stride for stride in place.strides)
                place = place._replace(strides=strides, panel=(width, width * buffer.shape[0]))
            places.append(place)
        sums = [task.accesses[each.place or 0].layout.buffer for each in code.instructions if each.op == "accumulate"]
        cleared = sum(buffer.size for buffer in sums) * pieces // stage.pieces
        return code._replace(shape=tuple(shape), places=tuple(places), cleared=cleared)


def _bytes(buffer: Buffer, size: int) -> int:
    return target.round_up(size * buffer.dtype.itemsize + SLACK_BYTES, 2 * target.LINE_BYTES)


def _first_gap(taken: list[range], size: int) -> range:
    start = 0
    for room in sorted(taken, key=lambda room: room.start):
        if room.start - start >= size:
            break
        start = room.stop
    return range(start, start + size)
