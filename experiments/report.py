"""Run whichever experiments are missing or stale, and write them up on one page, with your words from answers.md."""

from dataclasses import replace
from pathlib import Path

import click

from experiments import CONFIGS, ROOT, baseline, choices, course, handcalc, own_words, sweep_batch, sweep_best, sweep_lr
from experiments.course import Finding, Options
from experiments.page import page
from experiments.part2 import questions
from nn.cli.options import PATH
from nn.cli.terminal import say
from nn.errors import Error
from nn.files.guard import Guard, Kind
from nn.network import backpropagation

SWEEPS = {"sweep-lr": sweep_lr, "sweep-batch": sweep_batch, "sweep-best": sweep_best}
answers_option = click.option(
    "--answers", type=PATH, default=ROOT / "answers.md", show_default=True, help="Your name and your written answers."
)


def run(options: Options) -> Finding:
    assert options.answers
    results, path = options.results_dir, options.results_dir / "report.html"
    guard = Guard([options.answers], options.force)
    guard.claim(path, Kind.RESULT)
    if own_words.begin(options.answers):
        say(f"Made {options.answers}, for your name and your written answers.")
    own_words.read(options.answers)  # a fault in it shows before the training
    chosen = _as_last_chosen(options)

    def own(name: str) -> Options:
        return replace(options, **chosen.get(name, {}))

    part_a = handcalc.run(chosen.get("handcalc", {}).get("config", CONFIGS / "handcalc.toml"), results, guard)
    first, data = baseline.run(own("baseline")), baseline.data_set(own("baseline"))
    findings = [implementation(), part_a, first, *(experiment.run(own(name)) for name, experiment in SWEEPS.items())]
    findings += [each for name in ("search", "compare") for each in course.kept(results / name, first.data_key)]
    findings += [*questions.findings(results, guard, chosen), Finding("Question 4: reinforcement learning", [])]
    words = own_words.read(options.answers)  # it may have been edited meanwhile
    guard.write_text(path, Kind.RESULT, page(f"A neural network for {data.subject}", findings, words))
    choices.keep(results, **chosen)
    lines = [f"Wrote {path}. Open it in a browser, and print it for a PDF."]
    if words.blank:
        lines.append(f"Still blank in {options.answers}: {', '.join(words.blank)}.")
    plots = [plot for finding in findings for plot in finding.plots]
    return Finding("The report", lines, plots, predictions=first.predictions)


def _as_last_chosen(options: Options) -> choices.Choices:
    """Each experiment's options are those of its last run, unless this command gives others."""
    chosen = choices.last(options.results_dir)
    data = _shared_data(options, chosen)
    for name in course.IN_THE_REPORT:
        own = {option: value for option, value in chosen.get(name, {}).items() if option not in course.ABOUT_DATA}
        chosen[name] = own | data | ({"seeds": options.seeds} if options.seeds and name in SWEEPS else {})
    for name, its_options in chosen.items():
        for option, value in its_options.items():
            if value not in (getattr(options, option, None), CONFIGS / f"{name}.toml"):
                say(f"For {name}, as you last chose: {_flag(option)} {value}")
                if isinstance(value, Path) and not value.exists():
                    advice = f"run {name} again without it, or delete {options.results_dir / choices.FILE}"
                    raise Error(f"{value}: you last chose this for {name}, but it is gone; {advice}")
    return chosen


def _shared_data(options: Options, chosen: choices.Choices) -> dict[str, Path]:
    """A report is about one data set, so the experiments that have been run must agree on it."""
    data, runs = {}, [chosen[name] for name in course.IN_THE_REPORT if name in chosen]
    for option, usual in zip(course.ABOUT_DATA, ("configs/data-digits.toml", "data"), strict=True):
        used = {each.get(option) for each in runs}
        if len(used) > 1 and not getattr(options, option):
            several = " and ".join(sorted(str(each or usual) for each in used))
            raise Error(f"the experiments were last run on {several}; give the report one of them with {_flag(option)}")
        if value := getattr(options, option) or next(iter(used), None):
            data[option] = value
        if option == "data" and options.data:  # a folder that was chosen for another data set does not count
            runs = [each for each in runs if each.get(option) == options.data]
    return data


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def implementation() -> Finding:
    found = (
        "This is nn/network/backpropagation.py, which holds the network, its cost, backpropagation and the update. "
        "The program compiles this very code to machine code; with --engine numpy it runs as it is written."
    )
    return Finding("The implementation", [found], code=Path(backpropagation.__file__).read_text(encoding="utf-8"))


if __name__ == "__main__":
    course.run_script(run, __doc__, None, own_options=[answers_option])
