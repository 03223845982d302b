"""When training fails, advice that fits the cause."""

import math

import numpy as np

from nn.data.problem import Problem
from nn.errors import some_of
from nn.models.model import Model
from nn.training import defaults

STANDARD_ERRORS = 2  # an accuracy this near the baseline could be chance
MANY_CLASSES = 20  # more whole numbers than this, with holes between them, may be a quantity
FEW_SAMPLES = 10  # a class needs about this many to be learned
SAMPLES_TO_EXPECT_A_CLASS = 20  # for each class: a smaller set without labels may simply lack one
SELDOM = 0.05  # of its samples: a saturated neuron still wins a few, when all the outputs are near 0
FLAT = 0.01  # a sigmoid's slope, which is 0.25 at its steepest
FEW_UPDATES = 100
SLOWER = 10
LEARNED_AT_FIRST = 1.2  # a cost that ends this far above its lowest has been driven back up


def about(model: Model, problem: Problem, winners: np.ndarray | None) -> str | None:
    """`winners` are the output neurons that won on the test set, if it was predicted."""
    if not model.history:
        return None
    targets = problem.train.targets
    assert targets is not None
    sizes, accuracy = np.bincount(targets), model.kept_epoch.train_accuracy
    baseline = sizes.max() / len(targets)
    if _is_a_quantity(model.preparation.classes, sizes):
        return (
            f"the labels ({some_of(model.preparation.classes)}) look like a quantity: {len(sizes):,} classes for "
            f"{len(targets):,} samples. This program classifies; group them into a few ranges, or see --label-column"
        )
    margin = STANDARD_ERRORS * math.sqrt(baseline * (1 - baseline) / len(targets))
    aims_at_accuracy = not model.settings.class_weight  # else it gives some up, for the rare classes
    if accuracy <= baseline + margin and accuracy < 1 and aims_at_accuracy:
        commonest = model.preparation.classes[sizes.argmax()]
        return (
            f"the training accuracy, {accuracy:.1%}, is no better than always answering the commonest class, "
            f"{commonest} ({baseline:.1%}). {_why_nothing_was_learned(model, len(targets))}"
        )
    if winners is not None and (missed := _not_learned(model, problem, winners)):
        which = some_of([model.preparation.classes[j] for j in missed])
        return f"seldom or never predicted rightly: class {which}. {_why_missed(model, sizes, missed)}"
    return None


def _is_a_quantity(classes: list, sizes: np.ndarray) -> bool:
    if len(classes) <= MANY_CLASSES or not isinstance(classes[0], int):
        return False
    has_holes = classes[-1] - classes[0] >= len(classes)
    return bool(has_holes and np.median(sizes) < FEW_SAMPLES)


def _why_nothing_was_learned(model: Model, samples: int) -> str:
    settings, scaling = model.settings, model.preparation.scaling
    assert settings.learning_rate
    usual_rate = defaults.usual_rate(settings)
    costs = [epoch.train_cost for epoch in model.history]
    if scaling.has_light_ground and scaling.divisor[0] > 0 and len(scaling.divisor) == 1:
        return "Its images have a light ground, which saturates the neurons; invert them, or pass --scale standard."
    if settings.learning_rate > 2 * usual_rate or costs[-1] > LEARNED_AT_FIRST * min(costs):
        return f"The rate may be too high; try --learning-rate {min(usual_rate, settings.learning_rate / SLOWER):g}."
    if len(model.history) * math.ceil(samples / settings.batch_size) < FEW_UPDATES:
        return "It had few updates; try more --epochs, or a smaller --batch-size."
    if settings.learning_rate < usual_rate / SLOWER:
        return f"The rate may be too low; try --learning-rate {usual_rate:g}."
    return "Check that the labels belong to these samples, or try --cost cross-entropy, which does not saturate."


def _not_learned(model: Model, problem: Problem, winners: np.ndarray) -> list[int]:
    assert problem.test
    classes, targets = len(model.preparation.classes), problem.test.targets
    if targets is None:
        is_large_enough = len(winners) >= SAMPLES_TO_EXPECT_A_CLASS * classes
        return np.flatnonzero(np.bincount(winners, minlength=classes) == 0).tolist() if is_large_enough else []
    sizes = np.bincount(targets[targets >= 0], minlength=classes)
    right = np.bincount(targets[targets == winners], minlength=classes)
    return np.flatnonzero(right < SELDOM * sizes).tolist()


def saturated(model: Model, problem: Problem, winners: np.ndarray) -> list[int]:
    """The output neurons that miss their own test samples, and on those are too flat to learn any more."""
    assert problem.test
    targets, found = problem.test.targets, []
    if model.settings.cost == "quadratic" and targets is not None and (missed := _not_learned(model, problem, winners)):
        a = np.concatenate([scores[:, missed] for scores in model.scores(problem.test.inputs)])
        found = [j for j, slopes in zip(missed, (a * (1 - a)).T, strict=True) if np.median(slopes[targets == j]) < FLAT]
    return found


def _why_missed(model: Model, sizes: np.ndarray, missed: list[int]) -> str:
    counts = np.pad(sizes, (0, len(model.preparation.classes) - len(sizes)))[missed]
    if counts.max() < max(FEW_SAMPLES, sizes.max() / SLOWER):
        advice = "" if model.settings.class_weight else "; try --class-weight balanced"
        return f"The training set has few samples of such a class, at most {counts.max():,}{advice}."
    if model.settings.cost == "quadratic":
        other_start = "another --seed, --init xavier" if model.settings.init == "normal" else "more --epochs"
        return f"An output neuron may be saturated; try {other_start}, or --cost cross-entropy."
    return "Try more --epochs, or a lower --learning-rate."
