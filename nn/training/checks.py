"""Checking a plugin's code before training: its derivatives here, and how it behaves over some steps in trials.py."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nn import plugins
from nn.errors import Error
from nn.models.module import Module
from nn.network import containers, registry
from nn.settings import Settings
from nn.training import trials
from nn.training.trials import SAMPLES, drawn

FAR = 4  # one sample is this many times the usual size, to reach a bend such as ReLU6's
NUDGE = 1e-6
SLOPE_TOLERANCE = 1e-3  # a nudge that crosses a corner, such as ReLU's, changes the slope by less


def check_plugins(modules: list[Module], settings: Settings) -> None:
    activations = [
        Module.of(each.arguments["activation"], each.shape) for each in modules if "activation" in each.arguments
    ]
    for module in {each.key: each for each in activations + modules if not registry.is_built_in(each.cls)}.values():
        with plugins.blamed(module.cls), np.errstate(all="ignore"):
            check_layer(module, settings)
    for role, check in ("cost", _check_cost), ("optimizer", _check_optimizer):
        if not registry.is_built_in(cls := plugins.named(role, getattr(settings, role))):
            with plugins.blamed(cls), np.errstate(all="ignore"):
                check(cls, modules[-1].shape[0], settings)


def check_layer(module: Module, settings: Settings) -> None:
    layer, x = module.build(), drawn(SAMPLES, *module.takes)
    x[-1] *= FAR
    delta = drawn(2, SAMPLES, *module.shape)[1]
    for part, name in containers.learned(layer).values():  # at its start, a wrong term may happen to be 0
        setattr(part, name, np.asarray(getattr(part, name) + drawn(*np.shape(getattr(part, name))) / 10))
    if hasattr(layer, "key") and not hasattr(layer, "predict"):
        raise Error("a layer with a key needs a predict method, so that predictions are not random")

    def cost(x: np.ndarray, path: str = "", value: np.ndarray | None = None) -> float:
        """A made-up cost, whose gradient at the layer's output is delta. One learned array may get another value."""
        twin = copy.deepcopy(layer)
        if path:
            setattr(*containers.learned(twin)[path], value)
        return float((twin.forward(x.copy()) * delta).sum())

    worked = copy.deepcopy(layer)
    worked.forward(x.copy())
    _check_slope("backward's result", worked.backward(delta.copy()), x, cost)
    learned = containers.learned(worked)
    if forgotten := [name for name in module.arrays if hasattr(worked, f"d{name}") and name not in learned]:
        raise Error(f'self.{forgotten[0]} has a gradient, but is never trained; add learns = ("{forgotten[0]}",)')
    again = copy.deepcopy(layer)
    for path, (part, name) in containers.learned(again).items():  # a gradient must not be added to the last one
        setattr(part, f"d{name}", getattr(learned[path][0], f"d{name}"))
    again.forward(x.copy())
    again.backward(delta.copy())
    for path, (part, name) in containers.learned(again).items():
        what, start = f"self.{path.removesuffix(name)}d{name}", getattr(*containers.learned(layer)[path])
        _check_slope(what, getattr(part, f"d{name}"), start, partial(cost, x, path))
    trials.check(trials.LayerTrial(layer, module.takes, module.shape), [x[0].size, delta[0].size], settings)


def _check_cost(cls: Any, classes: int, settings: Settings) -> None:
    z, y, cost = drawn(SAMPLES, classes), np.eye(classes)[np.arange(SAMPLES) % classes], cls()
    if np.shape(cost.output(z)) != z.shape or np.shape(cost.forward(z, y)) != (SAMPLES,):
        raise Error("output must give a number for each class of each sample, and forward one for each sample")
    _check_slope("backward's result", cost.backward(), z, lambda moved: float(cls().forward(moved, y).sum()))
    trials.check(trials.CostTrial(cls()), [classes], settings)


def _check_optimizer(cls: Any, classes: int, settings: Settings) -> None:
    trial = trials.OptimizerTrial(cls, classes)
    moved = copy.deepcopy(trial)
    moved.step(drawn(2, SAMPLES, classes)[1])
    if np.array_equal(moved.w, trial.w):
        raise Error("update leaves w as it was; change it in place, as in w -= rate * gradient")
    trials.check(trial, [classes], settings)


def _check_slope(what: str, gradient: Any, at: np.ndarray, cost: Callable[[np.ndarray], float]) -> None:
    """Nudge everything at once, in a random direction. The gradient says how much the cost should change."""
    if np.shape(gradient) != at.shape:
        raise Error(f"{what} must have the shape {at.shape}, not {np.shape(gradient)}")
    direction = drawn(3, *at.shape)[2]
    measured = (cost(at + NUDGE * direction) - cost(at - NUDGE * direction)) / (2 * NUDGE)
    claimed, usual_size = float((gradient * direction).sum()), float(np.linalg.norm(np.ravel(gradient * direction)))
    if cost(at) != cost(at) and np.isfinite(measured):
        raise Error("forward gives other results each time; for random numbers use nn.uniform(self.key, shape)")
    if not abs(measured - claimed) <= SLOPE_TOLERANCE * usual_size + NUDGE:
        raise Error(f"{what} is not the derivative of forward: it gives a slope of {claimed:.4g}, not {measured:.4g}")
