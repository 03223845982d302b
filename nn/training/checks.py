"""Checking a plugin's code before training: its derivatives against finite differences, and compiled against not."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nn import plugins
from nn.errors import Error
from nn.models.architecture import Module, instance
from nn.models.engines import Uncompiled, engine_for
from nn.network import registry
from nn.network.registry import Array, Shape
from nn.settings import Settings

FLOAT64 = np.dtype(np.float64)
SAMPLES, STEPS = 5, 4  # of a trial
SPREAD = 2  # of its inputs: wide enough to reach both sides of any bend
NUDGE = 1e-6
SLOPE_TOLERANCE = 1e-3  # a nudge that crosses a corner, such as ReLU's, changes the slope by less
TOLERANCE = 1e-8
RATE = 0.01


def check_plugins(modules: list[Module], settings: Settings) -> None:
    for module in {module.key: module for module in modules if not registry.is_built_in(module.cls)}.values():
        with plugins.blamed(module.cls), np.errstate(all="ignore"):
            _check_layer(module, settings)
    for role, check in ("cost", _check_cost), ("optimizer", _check_optimizer):
        if not registry.is_built_in(cls := plugins.named(role, getattr(settings, role))):
            with plugins.blamed(cls), np.errstate(all="ignore"):
                check(cls, modules[-1].shape[0], settings)


def _drawn(*shape: int) -> np.ndarray:
    return np.asarray(np.random.default_rng(shape).normal(0, SPREAD, shape))


def _check_layer(module: Module, settings: Settings) -> None:
    layer, x = module.build(), _drawn(SAMPLES, *module.takes)
    delta, learns = _drawn(2, SAMPLES, *module.shape)[1], getattr(layer, "learns", ())
    for name in learns:  # at its start, a wrong term may happen to be 0
        setattr(layer, name, np.asarray(getattr(layer, name) + _drawn(*np.shape(getattr(layer, name))) / 10))

    def cost(**changed: np.ndarray) -> float:
        """A made-up cost, whose gradient at the layer's output is delta."""
        twin = copy.deepcopy(layer)
        vars(twin).update({name: value for name, value in changed.items() if name in learns})
        return float((twin.forward(changed.get("the input", x).copy()) * delta).sum())

    worked = copy.deepcopy(layer)
    worked.forward(x.copy())
    _check_slope("backward's result", worked.backward(delta.copy()), x, lambda moved: cost(**{"the input": moved}))
    for name in learns:
        gradient, start = getattr(worked, f"d{name}"), getattr(layer, name)
        _check_slope(f"self.d{name}", gradient, start, lambda moved, name=name: cost(**{name: moved}))  # type: ignore[misc]
    _check_compiled(_LayerTrial(layer, module.takes, module.shape), [x[0].size, delta[0].size], settings)


def _check_cost(cls: Any, classes: int, settings: Settings) -> None:
    z, y, cost = _drawn(SAMPLES, classes), np.eye(classes)[np.arange(SAMPLES) % classes], cls()
    if np.shape(cost.output(z)) != z.shape or np.shape(cost.forward(z, y)) != (SAMPLES,):
        raise Error("output must give a number for each class of each sample, and forward one for each sample")
    _check_slope("backward's result", cost.backward(), z, lambda moved: float(cls().forward(moved, y).sum()))
    _check_compiled(_CostTrial(cls()), [classes], settings)


def _check_optimizer(cls: Any, classes: int, settings: Settings) -> None:
    weights = [_drawn(SAMPLES, classes), _drawn(classes)]
    trial = _OptimizerTrial([instance(cls, w) for w in weights], weights)
    moved = copy.deepcopy(trial)
    moved.step(_drawn(2, SAMPLES, classes)[1])
    if np.array_equal(moved.weights[0], weights[0]):
        raise Error("update leaves w as it was; change it in place, as in w -= rate * gradient")
    _check_compiled(trial, [classes], settings)


def _check_slope(what: str, gradient: Any, at: np.ndarray, cost: Callable[[np.ndarray], float]) -> None:
    """Nudge everything at once, in a random direction. The gradient says how much the cost should change."""
    if np.shape(gradient) != at.shape:
        raise Error(f"{what} must have the shape {at.shape}, not {np.shape(gradient)}")
    direction = _drawn(3, *at.shape)[2]
    measured = (cost(at + NUDGE * direction) - cost(at - NUDGE * direction)) / (2 * NUDGE)
    claimed, usual_size = float((gradient * direction).sum()), float(np.linalg.norm(np.ravel(gradient * direction)))
    if cost(at) != cost(at) and np.isfinite(measured):
        raise Error("forward gives other results each time; for random numbers use nn.uniform(self.key, shape)")
    if not abs(measured - claimed) <= SLOPE_TOLERANCE * usual_size + NUDGE:
        raise Error(f"{what} is not the derivative of forward: it gives a slope of {claimed:.4g}, not {measured:.4g}")


def _check_compiled(trial: Any, widths: list[int], settings: Settings) -> None:
    if settings.engine == "numpy":
        return
    tables, order = (
        [_drawn(n + 1, STEPS * SAMPLES, width)[n] for n, width in enumerate(widths)],
        np.arange(STEPS * SAMPLES),
    )
    plain, parts, numbers = copy.deepcopy(trial), [], []
    for samples in np.split(order, STEPS):
        parts.append(Uncompiled(plain.step, FLOAT64).run(tables, samples, SAMPLES))
        numbers.append({name: x for name, x in vars(plain.subject).items() if isinstance(x, int | float)})
    for name in (name for name, number in numbers[-1].items() if number != numbers[0].get(name)):
        if isinstance(getattr(trial.subject, name, 0), int | float):
            raise Error(
                f"self.{name} is a Python number that changes from step to step, but compiled code would freeze it; "
                f"make it an array, as in self.{name} = np.zeros(())"
            )
    compiled = engine_for(trial.step, FLOAT64, settings, None).run(tables, order, SAMPLES)
    for ours, theirs in zip(compiled, map(np.concatenate, zip(*parts, strict=True)), strict=True):
        if not np.allclose(ours, theirs, TOLERANCE, TOLERANCE, equal_nan=True):
            raise Error(
                "compiled, it gives other results than in NumPy; whatever changes from step to step must be an array "
                "that __init__ makes"
            )


@dataclass
class _LayerTrial:
    subject: Any
    takes: Shape
    gives: Shape

    def step(self, x: Array, delta: Array) -> list[Array]:
        x, layer = x.reshape(SAMPLES, *self.takes), self.subject
        results = [layer.predict(x.copy())] if hasattr(layer, "predict") else []
        results += [layer.forward(x).copy(), layer.backward(delta.reshape(SAMPLES, *self.gives))]
        for name in getattr(layer, "learns", ()):
            w = getattr(layer, name)
            w -= RATE / delta.size * getattr(layer, f"d{name}")
        return results


@dataclass
class _CostTrial:
    subject: Any

    def step(self, z: Array) -> list[Array]:
        y = np.eye(z.shape[1])[np.arange(SAMPLES) % z.shape[1]]
        return [self.subject.forward(z, np.zeros_like(z) + y), self.subject.backward()]


@dataclass
class _OptimizerTrial:
    optimizers: list[Any]
    weights: list[Array]

    @property
    def subject(self) -> Any:
        return self.optimizers[0]

    def step(self, gradient: Array) -> list[Array]:
        rate = np.full_like(gradient[0, 0], RATE)
        for optimizer, w, each in zip(self.optimizers, self.weights, [gradient, gradient.mean(0)], strict=True):
            optimizer.update(w, each, rate)
        return [self.weights[0] + self.weights[1]]
