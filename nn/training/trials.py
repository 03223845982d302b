"""Running a plugin's class for a few steps, to see that saving it and compiling it change nothing."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from nn.compiler.tracing import contents, found_at
from nn.errors import Error
from nn.models.engines import Uncompiled, engine_for
from nn.network import containers
from nn.network.registry import Array, Shape, instance
from nn.settings import Settings

FLOAT64 = np.dtype(np.float64)
SAMPLES, STEPS = 5, 4
SPREAD = 2  # of the inputs: wide enough to reach both sides of a bend
TOLERANCE = 1e-8
RATE = 0.01
RULE = "what lasts from step to step must be an array that __init__ puts on self, as in self.t = np.zeros(())"


def drawn(*shape: int) -> np.ndarray:
    return np.asarray(np.random.default_rng(shape).normal(0, SPREAD, shape))


def check(trial: Any, widths: list[int], settings: Settings) -> None:
    """The trial's step takes a batch of each of these widths."""
    tables = [drawn(n + 1, STEPS * SAMPLES, width)[n] for n, width in enumerate(widths)]
    order, running, parts = np.arange(STEPS * SAMPLES), copy.deepcopy(trial), []
    for step, samples in enumerate(np.split(order, STEPS)):
        resumed, before = _resumed(trial, running), _unsaved(trial.subject, running.subject)
        parts.append(Uncompiled(running.step, FLOAT64).run(tables, samples, SAMPLES))
        after = _unsaved(trial.subject, running.subject)
        if step and (changed := [name for name in before if not np.array_equal(before[name], after.get(name, ()))]):
            raise Error(f"self.{changed[0]} changes, but could not be saved or compiled; {RULE}")
        if not _are_equal(parts[-1], Uncompiled(resumed.step, FLOAT64).run(tables, samples, SAMPLES)):
            raise Error(f"once saved, it gives other results; {RULE}, and random numbers must come from nn.uniform")
    if settings.engine == "compiled":
        compiled = engine_for(trial.step, FLOAT64, settings, None).run(tables, order, SAMPLES)
        if not _are_equal(compiled, list(map(np.concatenate, zip(*parts, strict=True)))):
            raise Error("compiled, it gives other results than in NumPy; use --engine numpy")


def _resumed(start: Any, running: Any) -> Any:
    """The trial as a model's file would bring it back: made anew, and given its saved arrays."""
    resumed = copy.deepcopy(start)
    for new, old in zip(resumed.holders, running.holders, strict=True):
        for name, array in vars(new).items():
            if isinstance(array, np.ndarray):
                if np.shape(getattr(old, name)) != array.shape:
                    raise Error(f"self.{name} must keep its shape, as it is saved; if it need not be, start it as None")
                setattr(new, name, np.array(getattr(old, name)))
    return resumed


def _unsaved(start: Any, running: Any) -> dict[str, Any]:
    """The Python numbers that it holds, and the arrays that it made at the start inside lists and the like."""
    layers, arrays = set(map(id, containers.parts(start).values())), contents(start)
    at_first = {
        path for path, x in arrays if isinstance(x, np.ndarray) and id(found_at(start, path[:-1])) not in layers
    }
    held = [*contents(running), *(((name,), x) for name, x in vars(type(running)).items())]
    return {
        path[0] + "".join(f"[{key!r}]" for key in path[1:]): np.array(x)
        for path, x in held
        if type(x) in (int, float) or path in at_first
    }


def _are_equal(these: list[np.ndarray], those: list[np.ndarray]) -> bool:
    return all(np.allclose(a, b, TOLERANCE, TOLERANCE, equal_nan=True) for a, b in zip(these, those, strict=True))


@dataclass
class Trial:
    subject: Any

    @property
    def holders(self) -> list[Any]:
        """The objects whose arrays are saved."""
        return list(containers.parts(self.subject).values())


@dataclass
class LayerTrial(Trial):
    takes: Shape
    gives: Shape

    def step(self, x: Array, delta: Array) -> list[Array]:
        x, layer = x.reshape(SAMPLES, *self.takes), self.subject
        for part in (part for part in self.holders if hasattr(part, "key")):
            part.key = np.floor(1000 * abs(x).max())
        results = [layer.predict(x.copy())] if hasattr(layer, "predict") else []
        results += [layer.forward(x.copy()).copy(), layer.backward(delta.reshape(SAMPLES, *self.gives).copy())]
        for part, name in containers.learned(layer).values():
            w = getattr(part, name)
            w -= RATE / delta.size * getattr(part, f"d{name}")
        return results


class CostTrial(Trial):
    def step(self, z: Array) -> list[Array]:
        y = np.eye(z.shape[1])[np.arange(SAMPLES) % z.shape[1]]
        return [self.subject.forward(z, np.zeros_like(z) + y), self.subject.backward()]


class OptimizerTrial(Trial):
    """On a matrix of weights, and on a row of biases."""

    def __init__(self, optimizer_class: type, width: int) -> None:
        self.w, self.b = drawn(SAMPLES, width), drawn(width)
        self.subject, self.for_biases = instance(optimizer_class, self.w), instance(optimizer_class, self.b)

    @property
    def holders(self) -> list[Any]:
        return [self, self.subject, self.for_biases]

    def step(self, gradient: Array) -> list[Array]:
        rate = np.full_like(gradient[0, 0], RATE)
        self.subject.update(self.w, gradient, rate)
        self.for_biases.update(self.b, gradient.mean(0), rate)
        return [self.w + self.b]
