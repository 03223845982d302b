"""Marking a class's folders and zips."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import run

TRUTH = np.arange(1, 101) % 10


def predictions(right, layout="{}\n"):
    return "".join(layout.format(label) for label in np.where(np.arange(100) < right, TRUTH, (TRUTH + 1) % 10)).encode()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def ours(right):
    return {
        "neural_network.py": b"",
        "nn/cli/predict.py": b"",
        "PredictTestY.csv.gz": gzip.compress(predictions(right)),
        "PredictTestY2.gz": gzip.compress(predictions(5)),
        "results/runs/a/PredictDigitY.csv": predictions(99),
    }


CLASS = {
    "ann.zip": zipped(ours(90)),
    "bo/work/my_predictions.txt": predictions(90, "{}.0\r\n"),
    "bo/TestDigitY.csv": predictions(100),
    "cy.zip": zipped({"cy/submission.zip": zipped(ours(70)), "__MACOSX/._predict.csv": b"x"}),
    "di.csv": predictions(100),
    "ed.zip": zipped(ours(60))[:200],
    "flo.zip": zipped({"report.pdf": b"%PDF"}),
    "notes.pdf": b"%PDF",
}


def marks(argument):
    Path("key.csv").write_bytes(predictions(100))
    run(f"score key.csv {argument} -o marks.csv")
    return pd.read_csv("marks.csv", dtype={"note": str}).fillna({"note": "", "accuracy": -1})


@pytest.mark.parametrize("form", ["class", "class.zip"])
def test_each_student_gets_a_row(folder, form):
    Path("class.zip").write_bytes(zipped({f"class/{name}": content for name, content in CLASS.items()}))
    zipfile.ZipFile("class.zip").extractall()
    rows = marks(form)
    assert [Path(name).stem for name in rows.file] == ["ann", "bo", "cy", "di", "ed", "flo"]
    assert rows.accuracy.tolist() == [0.9, 0.9, 0.7, 1, -1, -1]
    words = ["identical to", "ann.zip", "PredictTestY.csv.gz", "identical to the answers", "damaged", "no file"]
    assert [word in note for word, note in zip(words, rows.note, strict=True)] == [True] * 6
    assert "identical" not in rows.note[2]


def test_one_students_folder_is_not_taken_for_a_class(folder):
    zipfile.ZipFile(io.BytesIO(zipped(ours(80)))).extractall("ann")
    assert marks("ann").accuracy.tolist() == [0.8]


@pytest.mark.parametrize(
    "names",
    [
        ["ann.csv", "bo.csv", "cy/PredictTestY.csv"],
        ["ann/PredictTestY.csv", "bo/labels.csv", "cy/y.csv"],
        ["mark.py", "ann/predict.csv", "bo/work/predict.csv", "cy/predict.csv"],
        ["predictions_ann.csv", "predictions_bo.csv", "predictions_cy.csv"],
    ],
)
def test_no_student_is_dropped(folder, names):
    Path("class.zip").write_bytes(zipped(dict.fromkeys(names, predictions(50))))
    assert marks("class.zip").note.str.contains("identical to .* and 1 more").tolist() == [True] * 3


def test_the_second_test_sets_predictions_are_not_marked_against_the_first(folder):
    Path("ann.zip").write_bytes(zipped({"PredictTestY2.csv": predictions(20)}))
    assert "another test set" in marks("ann.zip").note[0]


def test_of_two_files_neither_is_picked_by_its_accuracy(folder):
    Path("ann.zip").write_bytes(zipped({"predict_a.csv": predictions(20), "predict_b.csv": predictions(95)}))
    assert marks("ann.zip").accuracy.tolist() == [0.2, 0.95]
