"""Test accuracy against training time, for the networks in configs/compare.toml. Each runs alone, on every core."""

from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from experiments import CONFIGS, answers, course
from experiments.course import Finding, Options
from nn import limits
from nn.cli.sweep import conduct
from nn.errors import Error
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming
from nn.models.history import Epoch
from nn.plots import style
from nn.sweep.plan import Plan

ERROR_TICKS = [50, 20, 10, 5, 2, 1, 0.5, 0.3, 0.2, 0.1]


def run(options: Options) -> Finding:
    path, folder = options.config or CONFIGS / "compare.toml", options.results_dir / "compare"
    with naming(path):
        networks = known(read_toml(path), ["networks"], ["networks"])["networks"]
        if not (networks and isinstance(networks, dict) and all(isinstance(name, str) for name in networks.values())):
            raise Error("networks must be a table of names and config files")
    histories, table, method = {}, [["Network", "Final test accuracy", "Training seconds"]], []
    for name, config in networks.items():
        plan = Plan.read(path.parent / config, 1, folder / Path(config).stem)
        plan = replace(
            plan, job=course.located(plan.job, options.data_dir), fixed=plan.fixed | {"threads": limits.cores()}
        )
        sweep, frame, _ = conduct(plan, 1, options.fresh, None, force=options.force)
        answers.settings_of(sweep, frame)  # refuses a run without a test accuracy
        histories[name] = sweep.outcomes[0].history
        table.append([name, answers.percent(frame.final_test_accuracy[0]), f"{frame.seconds[0]:.1f}"])
        method.append(f"{name}: {answers.settings_in_words(sweep.outcomes[0].settings)}.")
    draw(histories, folder / "compare.png", sweep.guard)
    found = [f"{name}: {accuracy} after {seconds} s of training." for name, accuracy, seconds in table[1:]]
    finding = Finding("Beyond the assignment: accuracy against time", found, [folder / "compare.png"])
    course.keep(replace(finding, answers=[], table=table, method=method + sweep.data.notes), folder, sweep.guard)
    return finding


def draw(histories: dict[str, list[Epoch]], path: Path, guard: Guard) -> None:
    figure, axes = style.new(8, 4.8)
    for index, (name, history) in enumerate(histories.items()):
        errors = [max(0.05, 100 * (1 - (epoch.test_accuracy or 0))) for epoch in history]
        look = style.series(index) | {"markevery": [0, len(history) - 1]}
        axes.plot(
            list(accumulate(epoch.seconds for epoch in history)),
            errors,
            label=f"{name}, {history[-1].test_accuracy:.2%}",
            **look,
        )
    axes.set(
        xscale="log",
        yscale="log",
        title="Test accuracy against training time",
        xlabel="Seconds of training",
        ylabel="Accuracy (%), spaced by its error",
    )
    low, high = axes.get_ylim()
    ticks = [tick for tick in ERROR_TICKS if low <= tick <= high]
    axes.set_yticks(ticks, [f"{100 - tick:g}" for tick in ticks])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.legend(loc="upper left", handlelength=3.5, fontsize=9)
    style.save(figure, path, guard)


if __name__ == "__main__":
    course.run_script(run, __doc__, "compare.toml", sweeps=False)
