"""Putting a sweep's results into words and tables."""

import math
from typing import Any

from nn.errors import Error
from nn.settings import SETTINGS, Settings, in_words
from nn.sweep.running import Sweep

MAIN = ("hidden", "epochs", "batch_size", "learning_rate", "seed", "activation", "cost", "optimizer")
BY_TEST = "Settings are ranked by test accuracy, as the assignment asks, so the best figure is slightly optimistic."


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

    if frame.max_test_accuracy.isna().all():
        raise Error(f"no run has a test accuracy; are the test labels beside {sweep.plan.job.test_x}?")
    rows = summary.by_setting(sweep.plan, frame.assign(final_validation_accuracy=math.nan)).to_dict("records")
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
            percent(row["median"]),
            *[f"{percent(row['low'])} to {percent(row['high'])}"] * several,
            str(row["typical"]["max_epoch"] or "none"),
            "diverged" if row["typical"]["status"] == "diverged" else percent(row["typical"]["final_test_accuracy"]),
        ]
        for row in rows
    ]


def ranked(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted((row for row in rows if not math.isnan(row["median"])), key=lambda row: -row["median"])


def maxima(rows: list[dict[str, Any]]) -> str:
    return "Maximum test accuracy: " + "; ".join(f"{percent(row['median'])} with {row['name']}" for row in rows) + "."


def verdict(sweep: Sweep, rows: list[dict[str, Any]]) -> list[str]:
    """The most accurate setting, and those that the results cannot tell from it."""
    assert sweep.data.test
    best, *others = ranked(rows)
    samples = len(sweep.data.test.inputs)
    sampling = 1.96 * math.sqrt(2 * best["median"] * (1 - best["median"]) / samples)
    noise = max(sampling, best["high"] - best["low"])
    source = (
        f"the 95% margin between two scores on {samples:,} test samples"
        if noise == sampling
        else "the range over seeds"
    )
    close = [row["name"] for row in others if best["median"] - row["median"] < noise]
    lines = [f"The most accurate is {best['name']}, with {percent(best['median'])}."]
    if close:
        names = "; ".join(close) if len(close) <= 4 else f"{len(close)} other settings"
        lines.append(
            f"Its lead over {names} is less than the noise of {100 * noise:.2f} points ({source}), "
            "so that order may be chance."
        )
    elif others:
        lines.append(
            f"Its lead over every other setting is more than the noise of {100 * noise:.2f} points ({source})."
        )
    return lines
