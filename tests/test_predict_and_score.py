import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import DATA, JOB, program, refused, succeeds
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

import nn
from nn.evaluation import metrics


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.safetensors"
    succeeds(784, 30, 10, DATA / JOB[3], DATA / JOB[4], "--epochs", 10, "--save-model", path)
    return path


def photograph(digit, rng):
    """Enlarged, dark on unevenly lit and grainy paper, off-centre, with a speck."""
    side, (height, width) = rng.integers(120, 400), (480, 640)
    ink = np.zeros((height, width))
    top, left = rng.integers(0, height - side), rng.integers(0, width - side)
    ink[top : top + side, left : left + side] = (
        np.asarray(Image.fromarray(digit.reshape(28, 28)).resize((side, side), Image.BICUBIC)) / 255
    )
    ink[20:24, 30:34] = 1
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    light = rng.uniform(150, 200) + rng.uniform(-35, 35) * x + rng.uniform(-25, 25) * y - 20 * (x * x + y * y)
    grey = light * (1 - rng.uniform(0.6, 0.9) * ink) + 4 * rng.standard_normal(ink.shape, np.float32)
    return Image.fromarray(grey.clip(0, 255).astype(np.uint8)).convert("RGB")


def test_photos_score_within_three_points_of_the_originals(model, digits, course):
    (x, y), rng = digits, np.random.default_rng(0)
    Path("photos").mkdir()
    for i in range(200):
        photograph(x[i], rng).save(f"photos/{i}.jpg", quality=75)
    done = program("predict", model, "photos", "--show", "seen.png")
    guesses = pd.read_csv(
        io.StringIO(done.stdout),
    ).label
    assert (guesses == y[:200]).mean() >= nn.Classifier.load(model).score(x[:200] / 256, y[:200]) - 0.03
    assert "inverted" in done.stderr
    assert Path("seen.png").exists()


def test_a_fine_pen_a_transparent_canvas_and_a_blank_page(model, course):
    for name, mode, paper, pen in ("pen.jpg", "RGB", "#d8d0c0", "navy"), ("canvas.png", "RGBA", (0, 0, 0, 0), "black"):
        image = Image.new(mode, (1500, 2000), paper)
        ImageDraw.Draw(image).ellipse((800, 300, 1150, 850), outline=pen, width=9)
        image.filter(ImageFilter.GaussianBlur(1)).save(name)
    assert succeeds("predict", model, "pen.jpg", "canvas.png") == "id,label\npen.jpg,0\ncanvas.png,0\n"
    Image.new("L", (300, 300), 200).save("blank.png")
    refused(program("predict", model, "blank.png"), "blank.png", "no mark")
    refused(program("predict", model, "--show", "blank.png", "pen.jpg"), "blank.png", "--force")


def test_bytes_for_a_model_of_fractions_need_the_scale(model, digits, course):
    np.save("bytes.npy", digits[0][300:400])
    refused(program("predict", model, "bytes.npy"), "0-255", "0-0.996", "--scale")
    refused(program("predict", model, JOB[5], "--scale", 255), "0-0.996", "0-254")
    assert succeeds("predict", model, "bytes.npy", "--scale", 256) == succeeds("predict", model, JOB[5])


def test_score_marks_every_layout_and_goes_on_after_a_bad_file(model, course):
    for form in "labels", "kaggle", "scores":
        succeeds("predict", model, JOB[5], "-o", f"{form}.csv.gz", "--format", form)
    guesses = np.loadtxt("labels.csv.gz")
    np.savetxt("floats.csv", guesses)
    np.savetxt("row.csv", guesses[None], "%d", ",")
    np.savetxt("hot.csv", np.eye(10)[guesses.astype(int)])
    pd.Series(guesses.astype(int)).to_csv("series.csv", index=False)
    pd.read_csv("kaggle.csv.gz")[::-1].to_csv("reversed.csv", index=False)
    np.savetxt("short.csv", guesses[1:])
    good = [
        "labels.csv.gz",
        "kaggle.csv.gz",
        "scores.csv.gz",
        "floats.csv",
        "row.csv",
        "hot.csv",
        "series.csv",
        "reversed.csv",
    ]
    done = program("score", "TestDigitY.csv.gz", "short.csv", "absent.csv", *good, "-o", "marks.csv")
    refused(done, "2 of 10")
    marks, accuracy = pd.read_csv("marks.csv"), (guesses == np.loadtxt("TestDigitY.csv.gz")).mean()
    assert marks.accuracy[2:].tolist() == [accuracy] * 8
    assert succeeds("score", "reversed.csv", "reversed.csv", "kaggle.csv.gz").count("100.00%") == 2
    assert marks.file[0] == str(course / "short.csv")
    assert "99 predictions, but" in marks.note[0]
    assert f"Accuracy: {accuracy:.2%}" in succeeds("evaluate", model, JOB[5], "--plots", "plots")
    assert sorted(path.stem for path in Path("plots").iterdir()) == ["confusion", "mistakes", "weights"]


def test_labels_stay_text_in_files_and_plots(course):
    x, names = np.tile(np.eye(3), (9, 1)), ["=1+1", r"$\bad{$", "a,b"] * 9
    nn.Classifier(epochs=0).fit(x, names).save("m.safetensors")
    pd.DataFrame(x, columns=list("abc")).assign(label=names).to_csv("t.csv", index=False)
    assert "a,b" in succeeds("evaluate", "m.safetensors", "t.csv", "--plots", "plots")
    nn.Classifier(epochs=200).fit(x, names).save("m.safetensors")
    assert succeeds("predict", "m.safetensors", "t.csv").splitlines()[:3] == ["'=1+1", r"$\bad{$", '"a,b"']
    succeeds("predict", "m.safetensors", "t.csv", "-o", "p.csv")
    assert "100.00%" in succeeds("score", "t.csv", "p.csv")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(2, 7)), min_size=2, max_size=60))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_metrics_agree_with_scikit_learn_and_scipy(pairs):
    truth, guesses = np.array(pairs).T
    ours = metrics.Confusion.of(truth, guesses)
    np.testing.assert_array_equal(ours.counts(np.arange(len(ours.classes))), confusion_matrix(truth, guesses))
    np.testing.assert_allclose(
        [ours.precision, ours.recall, ours.f1, ours.support],
        precision_recall_fscore_support(truth, guesses, zero_division=0),
    )
    wilson = binomtest(int((truth == guesses).sum()), len(truth)).proportion_ci(method="wilson")
    np.testing.assert_allclose(metrics.interval(ours.accuracy, len(truth)), wilson, atol=1e-12)
