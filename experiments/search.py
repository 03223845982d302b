"""Search for the best settings on a validation split, then retrain them and, only then, look at the test set."""

import json
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments import CONFIGS, answers, course, data_sets, sheet
from experiments.course import Finding, Options
from nn.cli.sweep import conduct
from nn.cli.terminal import say
from nn.files import outputs
from nn.files.config import known, read_config
from nn.files.guard import Guard, Kind
from nn.files.streams import naming
from nn.settings import JOB, SETTINGS, Job, Settings, in_words, pick
from nn.sweep.plan import Plan


def run(options: Options) -> Finding:
    from nn.sweep.search import Search, read_space, rounded

    path, folder = options.config or CONFIGS / "search.toml", options.results_dir / "search"
    with naming(path):
        values = {"trials": 20, "seeds": 5, "final": {}, "space": {}} | read_config(
            path, ("trials", "seeds", "space", "final")
        )
        total, seeds = (sheet.numbers(values, key, least=1, most=10_000, whole=True) for key in ("trials", "seeds"))
        fixed, space, final = (
            Settings(**pick(values, SETTINGS)),
            read_space(values["space"]),
            known(values["final"], SETTINGS),
        )
        replace(fixed, **final)
    data = data_sets.chosen(Job(**pick(values, JOB)), options.data, options.data_dir)
    job, fixed = data.job, replace(fixed, **data.settings)
    guard = Guard([*job.files, path], options.force)
    for name in "trials.csv", "best.toml", "summary.csv":
        guard.claim(folder / name, Kind.RESULT)
    search = Search(job, fixed, space, folder, options.fresh)
    say(*search.data.notes, f"{total} trials, {len(search.trials)} already finished")
    for trial in search.run(total, options.jobs):
        result = f"validation accuracy {trial.value:.2%}" if trial.state.name == "COMPLETE" else "pruned"
        say(f"Trial {trial.number}: {in_words(rounded(trial.params))}: {result}")
    rows = [
        [t.number, *(rounded(t.params)[name] for name in space), t.state.name.lower(), t.value] for t in search.trials
    ]
    guard.write_text(
        folder / "trials.csv", Kind.RESULT, outputs.as_csv([["trial", *space, "state", "validation_accuracy"], *rows])
    )

    chosen, validated = search.best()
    best = pick(values, SETTINGS) | data.settings | chosen | {"validation": 0} | final
    remark = f"Chosen from {len(rows)} trials by validation accuracy ({validated:.2%})."
    guard.write_text(folder / "best.toml", Kind.RESULT, as_config(job, best, remark))
    plan = Plan.read(folder / "best.toml", options.seeds or seeds, folder)
    sweep, frame, plots = conduct(plan, options.jobs, options.fresh, options.scheduler, force=options.force)
    scores = frame.final_test_accuracy.fillna(0).tolist()
    found = [
        f"A search of {len(rows)} trials, of {fixed.epochs} epochs each, chose by validation accuracy alone; "
        f"the best reached {validated:.2%}.",
        f"Retrained with {len(scores)} seeds, its final test accuracy is {statistics.median(scores):.2%} "
        f"(median; {min(scores):.2%} to {max(scores):.2%}).",
    ]
    method = [f"Settings: {answers.settings_in_words(sweep.outcomes[0].settings, ('seed',))}.", *sweep.data.notes]
    finding = Finding(
        "Experiment 4, continued: a search over modern options",
        found,
        plots,
        method=method,
        data_key=sweep.data.train.key,
    )
    course.keep(finding, folder, guard)
    return finding


def as_config(job: Job, settings: dict[str, Any], remark: str) -> str:
    files = {
        name: value.as_posix() if isinstance(value, Path) else value
        for name, value in vars(job).items()
        if value is not None
    }
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in (files | settings).items()]
    return "\n".join([f"# {remark}", *lines, ""])


if __name__ == "__main__":
    course.run_script(run, __doc__, "search.toml")
