import gzip
import html
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from conftest import JOB, python, refused
from PIL import Image

from experiments import own_words
from nn.errors import Error


def test_the_submission_holds_a_computed_report_and_runs_beside_the_data(course):
    data = course / "<b>&data"
    data.mkdir()
    for path in course.glob("*.gz"):
        (data / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    Path("mine.csv").write_text("density,sugar\n0.1,0.1\n0.2,0.1\n0.8,0.9\n0.9,0.7\n")
    python("-m", "experiments.part2.kmeans", "--table", "mine.csv", "--results-dir", "out")
    python("-m", "experiments.sweep_lr", "--seeds", 3, "--data-dir", data, "--results-dir", "out")
    own_words.begin(answers := Path("mine.md"))
    written = (
        answers.read_text().replace("Name: ", "Name: Zoë").replace("## Experiment 3", "*Rates* <b>\n## Experiment 3")
    )
    answers.write_text(written, encoding="utf-8")
    done = python("-m", "experiments.submission", "--results-dir", "out", "--answers", answers)
    assert done.returncode == 0, done.stderr
    assert "mine.md: The implementation, Part (a), Experiment 1, Experiment 3, " in done.stdout
    assert answers.read_text(encoding="utf-8") == written

    page = Path("out/report.html").read_text(encoding="utf-8")
    assert html.escape(str(data / "TrainDigitX.csv")) in page
    assert "<b>" not in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert "0.099992876082" in page
    rates, batches = (pd.read_csv(f"out/sweep-{name}/summary.csv") for name in ("lr", "batch"))
    assert len(rates) == 18
    for rate, median in rates.groupby("learning_rate").max_test_accuracy.median().items():
        assert f"{median:.2%} with learning rate {rate:g}" in page
    assert (
        page.index("Name: Zoë") < page.index("Experiment 2") < page.index("<em>Rates</em>") < page.index("Experiment 3")
    )
    assert "mine.csv: 4 rows" in page
    assert "self.dw = self.x.T @ delta" in page
    assert "saturated" in page
    assert page.count("E step: the responsibilities") == 3
    assert f"The most accurate is batch size {batches.batch_size[batches.max_test_accuracy.idxmax()]}," in page
    assert batches.updates.tolist() == [9000, 1800, 900, 450, 90]
    assert "less than the noise" in page

    with zipfile.ZipFile("out/submission.zip") as archive:
        assert [name for name in archive.namelist() if name.endswith(".gz")] == [
            "PredictTestY.csv.gz",
            "PredictTestY2.gz",
        ]
        assert not [name for name in archive.namelist() if "bench" in name or "lectures" in name]
        archive.extractall()
    assert python("-m", "experiments.report", "--help", PYTHONPATH="").returncode == 0
    assert Path("configs/my-table.csv").read_bytes() == Path("mine.csv").read_bytes()
    assert python("neural_network.py", 784, 30, *JOB[2:], "PredictDigitY.csv.gz", PYTHONPATH="").returncode == 0
    both = [gzip.decompress(Path(name).read_bytes()).split() for name in ("PredictTestY.csv.gz", "PredictTestY2.gz")]
    assert both[0][::2] == both[1]
    assert Path("PredictDigitY.csv.gz").read_bytes() == Path("PredictTestY.csv.gz").read_bytes()


def test_what_a_student_wrote_in_the_report_is_not_erased(course):
    Path("out").mkdir()
    Path("out/report.html").write_text("<p>My discussion</p>")
    refused(python("-m", "experiments.submission", "--data-dir", ".", "--results-dir", "out"), "report.html", "--force")
    assert Path("out/report.html").read_text() == "<p>My discussion</p>"


def test_another_data_set_gets_its_own_names_and_no_digits(course):
    for path in course.glob("T*.gz"):
        path.rename(path.name.replace("Digit", "Shoe"))
    files = 'train_x = "TrainShoeX.csv"\ntrain_y = "TrainShoeY.csv"\ntest_x = "TestShoeX.csv"\n'
    Path("shoes.toml").write_text(f'{files}predictions = "PredictShoeY.csv"\nnames = {list("abcdefghij")}')
    done = python("-m", "experiments.baseline", "--data", "shoes.toml", "--data-dir", ".", "--results-dir", "out")
    assert done.returncode == 0, done.stderr
    assert [path.name for path in Path("out").glob("Predict*")] == ["PredictShoeY.csv"]
    assert "Digit" not in done.stdout


def test_nothing_that_a_student_writes_is_left_out_or_run(folder):
    Image.new("L", (4, 4)).save("my grid.png")
    text = """Name: A <script>
Number: 7
# question 4 - my own title
![grid](<my grid.png>) ![far](https://example.org/a.png) [x](javascript:alert(1))
## Question 10
### Question 2: of mine
2*3*4 = w1*(x)*-1, $a_1*b_1 \\, c*$ *so*
```
## Question 1
```
"""
    Path("a.md").write_text(text, encoding="utf-16")
    words = own_words.read(Path("a.md"))
    assert words.front == "<p>Name: A &lt;script&gt;\nNumber: 7</p>\n"
    assert words.blank == list(own_words.QUESTIONS)[:-1]
    answer = words.answers["Question 4"]
    assert re.findall(r'(?:src|href)="(.{14})', answer) == ["data:image/png"]
    assert "<h3>Question 10</h3>" in answer
    assert "## Question 1" in answer
    assert "my own title" in answer
    assert "<h3>Question 2: of mine</h3>\n<p>2*3*4 = w1*(x)*-1, $a_1*b_1 \\, c*$ <em>so</em></p>" in answer
    Path("my grid.png").unlink()
    with pytest.raises(Error, match=r"a\.md: .*my grid\.png"):
        own_words.read(Path("a.md"))


def test_a_folder_without_the_data_is_named(tmp_path):
    refused(python("-m", "experiments.sweep_lr", "--data-dir", tmp_path, "--results-dir", tmp_path), "TrainDigitX")
