"""Experiment 3: the test accuracy and the training time at each batch size."""

import json
import statistics
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiments import answers, course
from experiments.course import Finding, Options
from nn.errors import Error
from nn.files import outputs
from nn.files.guard import Guard, Kind
from nn.sweep.running import Sweep

LEAST_NOISE = 0.05  # of a timing, as a share of it
WHY = (
    "An epoch does the same arithmetic on every sample whatever the batch size, so only the number of updates changes. "
    "In plain NumPy each update pays for a round of Python calls. This program compiles them away, so its times differ "
    "far less."
)


def run(options: Options) -> Finding:
    sweep, frame, plots, classes = course.sweep("sweep-batch", options)
    if sweep.plan.varied != ["batch_size"]:
        raise Error("this experiment's grid must vary batch_size alone; `neural_network.py sweep` runs any grid")
    rows = answers.settings_of(sweep, frame)
    for row, times in zip(rows, epoch_seconds(sweep, options.fresh), strict=True):
        epochs = sweep.outcomes[0].settings.epochs
        row["seconds"], row["updates"] = epochs * statistics.median(times), row["typical"]["updates"]
        row["noise"] = max(LEAST_NOISE * row["seconds"], epochs * (max(times) - min(times)))
    timings = [[row["batch_size"], row["updates"], round(row["seconds"], 3)] for row in rows]
    sweep.guard.write_text(
        sweep.plan.folder / "time.csv", Kind.RESULT, outputs.as_csv([["batch_size", "updates", "seconds"], *timings])
    )
    plots = [plots[1], draw(rows, sweep.plan.folder / "time.png", sweep.guard), plots[0]]

    columns = [["Updates", "Seconds"], *([f"{row['updates']:,}", f"{row['seconds']:.2f}"] for row in rows)]
    table = [left + right for left, right in zip(answers.table(rows), columns, strict=True)]
    method = [
        "Seconds are the median of three epochs, timed in turns with nothing beside them, times the number of epochs."
    ]
    found = [
        answers.maxima(rows),
        *answers.verdict(sweep, frame, rows),
        *answers.saturated_runs(sweep, classes),
        *slowest(rows),
        WHY,
    ]
    return Finding("Experiment 3: the batch size", found, plots, table, method + answers.method(sweep))


def epoch_seconds(sweep: Sweep, fresh: bool) -> list[list[float]]:
    """They are kept as long as the runs are, so that the figures that a student has discussed do not change."""
    path = sweep.plan.folder / "runs" / "timings.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        if not fresh:
            return list(json.loads(path.read_bytes())[sweep.key])
    timings = list(sweep.epoch_seconds().values())
    sweep.guard.write_text(path, Kind.RESULT, json.dumps({sweep.key: timings}))
    return timings


def slowest(rows: list[dict[str, Any]]) -> list[str]:
    last, *others = sorted(rows, key=lambda row: -row["seconds"])
    lines = [f"The slowest is {last['name']}, which takes {last['seconds']:.2f} s for {last['updates']:,} updates."]
    if close := [row["name"] for row in others if last["seconds"] - row["seconds"] < max(last["noise"], row["noise"])]:
        names = answers.listed(close, "other batch sizes", most=2)
        lines.append(f"That is about as long as for {names}, given the timing's noise.")
    fastest = others[-1]
    lines.append(
        f"The fastest is {fastest['name']}, which takes {fastest['seconds']:.2f} s for {fastest['updates']:,}."
    )
    return [" ".join(lines)]


def draw(rows: list[dict[str, Any]], path: Path, guard: Guard) -> Path:
    from nn.plots import style

    figure, axes = style.new(6.5, 3.8)
    rows = sorted(rows, key=lambda row: row["batch_size"])
    bars = axes.bar(
        [str(row["batch_size"]) for row in rows], [row["seconds"] for row in rows], 0.6, color=style.COLOURS[0]
    )
    axes.bar_label(bars, [f"{row['seconds']:.2f} s\n{row['updates']:,} updates" for row in rows], padding=3, fontsize=8)
    axes.set(title="Training time against batch size", xlabel="Batch size", ylabel="Seconds")
    axes.margins(y=0.18)
    axes.grid(axis="x", visible=False)
    style.save(figure, path, guard)
    return path


if __name__ == "__main__":
    course.run_script(run, __doc__, "sweep-batch.toml")
