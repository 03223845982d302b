"""Bring the report up to date, and zip it with the code, the plots and the predictions."""

import io
import zipfile

from experiments import ROOT, baseline, course, report
from experiments.course import Finding, Options
from nn.files.guard import Guard, Kind

CODE = [
    "neural_network.py",
    "pyproject.toml",
    "Makefile",
    "LICENSE",
    "nn/**/*.py",
    "experiments/**/*.py",
    "configs/*",
    "docs/*.md",
]
HAND_IN_NAMES = "PredictTestY.csv.gz", "PredictTestY2.gz"
README = """\
# A neural network for handwritten digits

Unzip this beside the course's data files. With Python 3.11 or newer, in that folder:

    python -m pip install .
    python neural_network.py 784 30 10 TrainDigitX.csv.gz TrainDigitY.csv.gz TestDigitX.csv.gz PredictDigitY.csv.gz

If pip calls the environment externally managed, first run `python -m venv .venv` and activate it.
To repeat every experiment, run `python -m experiments.report --data-dir .`

| file | holds |
|---|---|
| `report.html` | the report |
| `plots/` | its plots |
| `PredictTestY.csv.gz` | the predictions for `TestDigitX.csv.gz` |
| `PredictTestY2.gz` | the predictions for `TestDigitX2.csv.gz` |
| `nn/network/backpropagation.py` | the network and backpropagation, in about a hundred lines |
"""


def run(options: Options) -> Finding:
    results, guard = options.results_dir, Guard(force=options.force)
    guard.claim(results / "submission.zip", Kind.RESULT)
    plots, content = report.run(options).plots, io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("README.md", README)
        for path in sorted(path for pattern in CODE for path in ROOT.glob(pattern)):
            archive.write(path, path.relative_to(ROOT))
        archive.write(results / "report.html", "report.html")
        for path in plots:
            archive.write(path, f"plots/{path.parent.name}-{path.name}")
        for name, hand_in_name in zip(baseline.PREDICTIONS, HAND_IN_NAMES, strict=True):
            archive.write(results / name, hand_in_name)
    guard.write(results / "submission.zip", Kind.RESULT, [content.getvalue()])
    return Finding("The submission", [f"Wrote {results / 'submission.zip'}."])


if __name__ == "__main__":
    course.run_script(run, __doc__, None)
