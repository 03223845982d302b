"""Bring the report up to date, and zip it with the code, the plots and the predictions."""

import io
import shlex
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments import CONFIGS, ROOT, baseline, choices, course, own_words, report
from experiments.course import Finding, Options
from experiments.part2 import kmeans
from nn.files.guard import Guard, Kind

# What a marker needs to read the program, and to repeat the report.
CODE = ["neural_network.py", "pyproject.toml", "LICENSE", "nn/**/*.py", "nn/drawing/page.*"]
CODE += ["experiments/*.py", "experiments/part2/*.py", "configs/sweep-*.toml", "configs/kmeans.toml"]
CODE += [f"configs/{name}.toml" for name in ("handcalc", "baseline", "som", "em")]
LEFT_OUT = [ROOT / "experiments" / f"{name}.py" for name in ("compare", "search", "submission")]
HAND_IN_NAMES = "PredictTestY.csv.gz", "PredictTestY2.gz"
README = """\
# A neural network for {subject}

Start with `report.html`. The network and backpropagation are in
[`nn/network/backpropagation.py`](nn/network/backpropagation.py): about a hundred lines of commented NumPy, which name
the four equations where they occur. The rest of `nn/` reads the files, runs the epochs (`nn/training/run.py`), and
compiles those lines to run quickly.

| file | holds |
|---|---|
| `report.html` | the report, with the written answers |
| `plots/` | its plots |
{predictions}
| `experiments/`, `configs/` | the scripts behind the report, and their numbers |

To run it, unzip this beside the data files. With Python 3.11 or newer, in that folder:

    python -m venv .venv
    .venv/bin/python -m pip install .
    .venv/bin/python neural_network.py {arguments} PredictY.csv.gz

On Windows, write `.venv\\Scripts\\python` for `.venv/bin/python`. To repeat every experiment:

    .venv/bin/python -m experiments.report --data-dir .{data}
"""


def run(options: Options) -> Finding:
    assert options.answers
    results, guard = options.results_dir, Guard(force=options.force)
    guard.claim(results / "submission.zip", Kind.RESULT)
    written, content = report.run(options), io.BytesIO()
    chosen = choices.last(results)
    of_kmeans = chosen.setdefault("kmeans", {})
    of_kmeans["table"] = kmeans.table_for(of_kmeans.get("config", CONFIGS / "kmeans.toml"), of_kmeans.get("table"))
    files = {
        path.relative_to(ROOT).as_posix(): path
        for pattern in CODE
        for path in ROOT.glob(pattern)
        if path not in LEFT_OUT
    }
    files |= {"report.html": results / "report.html", "answers.md": options.answers}
    pictures = [name for name in own_words.read(options.answers).pictures if not Path(name).anchor and ".." not in name]
    files |= {name: options.answers.parent / name for name in pictures}
    files |= {f"plots/{path.parent.name}-{path.name}": path for path in written.plots}
    files |= dict(zip(HAND_IN_NAMES, written.predictions, strict=False))
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("README.md", _readme(replace(options, **chosen.get("baseline", {}))))
        archive.writestr(f"results/{choices.FILE}", choices.as_text(_with_their_files(chosen, files)))
        for name, path in sorted(files.items()):
            archive.write(path, name)
    guard.write(results / "submission.zip", Kind.RESULT, [content.getvalue()])
    return Finding("The submission", [f"Wrote {results / 'submission.zip'}.", *written.answers[1:]])


def _with_their_files(chosen: choices.Choices, files: dict[str, Any]) -> choices.Choices:
    """The choices as they hold within the zip. The configs and the table that they name are added to `files`."""
    moved: choices.Choices = {}
    for experiment, options in chosen.items():
        moved[experiment] = {name: value for name, value in options.items() if name == "seeds"}
        for name, path in options.items():
            if name in ("config", "table", "data"):
                moved[experiment][name] = f"configs/{experiment if name == 'config' else f'my-{name}'}{path.suffix}"
                files[moved[experiment][name]] = path
    return moved


def _readme(options: Options) -> str:
    data = baseline.data_set(options)
    job, tests = data.job, [path.name for path in (data.job.test_x, data.second_test) if path]
    rows = [f"| `{name}` | the predictions for `{test}` |" for name, test in zip(HAND_IN_NAMES, tests, strict=False)]
    files = [path.name for path in (job.train_x, job.train_y, job.test_x) if path]
    return README.format(
        subject=data.subject,
        predictions="\n".join(rows),
        arguments=shlex.join([str(job.inputs or "auto"), "30", str(job.outputs or "auto"), *files]),
        data=" --data configs/my-data.toml" if options.data else "",
    )


if __name__ == "__main__":
    course.run_script(run, __doc__, None, own_options=[report.answers_option])
