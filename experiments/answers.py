"""Putting a sweep's results into words and tables."""

import math
from typing import Any

from nn.errors import Error, listed
from nn.settings import SETTINGS, Settings, in_words
from nn.sweep.running import Sweep

MAIN = ("hidden", "epochs", "batch_size", "learning_rate", "seed", "activation", "cost", "optimizer")
BY_TEST = "Settings are ranked by test accuracy, as the assignment asks, so the best figure is slightly optimistic."
SATURATION = (
    "Such a neuron is stuck near 0 or 1, where the sigmoid's slope is almost zero. That slope is a factor of its error "
    "(BP1), so it hardly learns, and its class is almost never recognised. Large starting weights or a high learning "
    "rate can put it there."
)
MOST_LISTED = 4


def settings_in_words(settings: Settings, leave_out: tuple[str, ...] = ()) -> str:
    """The assignment's settings, and whichever others are not at their defaults."""
    shown = {
        name: value for name, value in settings.deciding().items() if name in MAIN or value != SETTINGS[name].default
    }
    return in_words({name: value for name, value in shown.items() if name not in leave_out})


def method(sweep: Sweep) -> list[str]:
    fixed = settings_in_words(sweep.outcomes[0].settings, (*sweep.plan.varied, "seed"))
    seeds = ", ".join(map(str, sweep.plan.grid["seed"]))
    return [f"Every run starts from a new network. Fixed: {fixed}. Seeds: {seeds}.", BY_TEST, *sweep.data.notes]


def settings_of(sweep: Sweep, frame: Any) -> list[dict[str, Any]]:
    """Each setting, with its name in words and the run whose maximum is the median of its seeds'."""
    from nn.sweep import summary  # a sweep loads pandas while it trains

    if sweep.plan.folds:
        raise Error("the assignment's experiments use the test set; `neural_network.py sweep` runs a config with folds")
    if frame.max_test_accuracy.isna().all():
        raise Error(f"no run has a test accuracy; are the test labels beside {sweep.plan.job.test_x}?")
    rows = summary.by_setting(sweep.plan, frame, "max_test_accuracy").to_dict("records")
    for row in rows:
        runs = frame.loc[row["runs"]].sort_values("max_test_accuracy").to_dict("records")
        row |= {"name": summary.label(sweep.plan.varied, row), "typical": runs[(len(runs) - 1) // 2]}
    return list(rows)


def percent(fraction: float) -> str:
    return "none" if math.isnan(fraction) else f"{fraction:.2%}"


def table(rows: list[dict[str, Any]]) -> list[list[str]]:
    several = len(rows[0]["runs"]) > 1
    header = ["Setting", "Maximum test accuracy", *["Range over seeds"] * several, "At epoch", "Final accuracy"]
    return [header] + [
        [
            row["name"],
            percent(row["figure"]),
            *[f"{percent(row['low'])} to {percent(row['high'])}"] * several,
            str(row["typical"]["max_epoch"] or "none"),
            "diverged" if row["typical"]["status"] == "diverged" else percent(row["typical"]["final_test_accuracy"]),
        ]
        for row in rows
    ]


def ranked(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted((row for row in rows if not math.isnan(row["figure"])), key=lambda row: -row["figure"])


def maxima(rows: list[dict[str, Any]]) -> str:
    each = [f"{percent(row['figure'])} with {row['name']}" for row in rows]
    of_seeds = f", as the median of {len(rows[0]['runs'])} seeds," if len(rows[0]["runs"]) > 1 else ""
    return f"The maximum test accuracy{of_seeds} is {', '.join(each[:-1])}{' and ' if each[1:] else ''}{each[-1]}."


def saturation(neurons: dict[str, list[int]], classes: list[str]) -> list[str]:
    """`neurons` are the saturated ones of each run."""
    if not (runs := {name: [classes[j] for j in each] for name, each in neurons.items() if each}):
        return []
    lines = [
        f"In {name}, the output for class {stuck[0]} is saturated."
        if len(stuck) == 1
        else f"In {name}, the outputs for {listed(stuck, 'of the classes')} are saturated."
        for name, stuck in runs.items()
    ]
    if len(lines) > MOST_LISTED:
        lines = [f"In {len(runs)} of the {len(neurons)} runs, at least one output is saturated."]
    return [" ".join([*lines, SATURATION])]


def saturated_runs(sweep: Sweep, classes: list[str]) -> list[str]:
    shown = [*sweep.plan.varied, *(["seed"] if len(sweep.plan.grid["seed"]) > 1 else [])]
    names = [in_words({name: getattr(each.settings, name) for name in shown}) for each in sweep.outcomes]
    neurons = {f"the run with {name}": each.saturated for name, each in zip(names, sweep.outcomes, strict=True)}
    return saturation(neurons, classes)


def verdict(sweep: Sweep, frame: Any, rows: list[dict[str, Any]]) -> list[str]:
    """The most accurate setting, and those that the results cannot tell from it."""
    from nn.sweep.verdict import in_words

    best = ranked(rows)[0]
    by_median = ", by the median over its seeds," if len(best["runs"]) > 1 else ""
    found = f"The most accurate{by_median} is {best['name']}, with {percent(best['figure'])}."
    return [" ".join([found, *in_words(sweep, frame, "max_test_accuracy")])]
