import gzip
import html
import re
import zipfile
from pathlib import Path

import pandas as pd
from conftest import JOB, python, refused


def test_the_submission_holds_a_computed_report_and_runs_beside_the_data(course):
    data = course / "<b>&data"
    data.mkdir()
    for path in course.glob("*.gz"):
        (data / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    done = python("-m", "experiments.submission", "--data-dir", data, "--results-dir", "out")
    assert done.returncode == 0, done.stderr

    page = Path("out/report.html").read_text(encoding="utf-8")
    assert html.escape(str(data / "TrainDigitX.csv")) in page
    assert "<b>" not in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert "0.099992876082" in page
    rates, batches = (pd.read_csv(f"out/sweep-{name}/summary.csv") for name in ("lr", "batch"))
    for row in rates.itertuples():
        assert f"{row.max_test_accuracy:.2%} with learning rate {row.learning_rate:g}" in page
    assert f"The most accurate is batch size {batches.batch_size[batches.max_test_accuracy.idxmax()]}," in page
    assert batches.updates.tolist() == [9000, 1800, 900, 450, 90]
    assert "less than the noise" in page

    with zipfile.ZipFile("out/submission.zip") as archive:
        assert [name for name in archive.namelist() if name.endswith(".gz")] == [
            "PredictTestY.csv.gz",
            "PredictTestY2.gz",
        ]
        archive.extractall()
    assert python("neural_network.py", 784, 30, *JOB[2:], "PredictDigitY.csv.gz", PYTHONPATH="").returncode == 0
    both = [gzip.decompress(Path(name).read_bytes()).split() for name in ("PredictTestY.csv.gz", "PredictTestY2.gz")]
    assert both[0][::2] == both[1]
    assert Path("PredictDigitY.csv.gz").read_bytes() == Path("PredictTestY.csv.gz").read_bytes()


def test_what_a_student_wrote_in_the_report_is_not_erased(course):
    Path("out").mkdir()
    Path("out/report.html").write_text("<p>My discussion</p>")
    refused(python("-m", "experiments.submission", "--data-dir", ".", "--results-dir", "out"), "report.html", "--force")
    assert Path("out/report.html").read_text() == "<p>My discussion</p>"


def test_a_folder_without_the_data_is_named(tmp_path):
    refused(python("-m", "experiments.sweep_lr", "--data-dir", tmp_path, "--results-dir", tmp_path), "TrainDigitX")
