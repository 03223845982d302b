"""Rows are joined by their ids or not at all, and ids travel on into the predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import fails, flowers, save, says
from test_images import stripes
from test_schema import SIZES

pytestmark = pytest.mark.usefixtures("folder")
TRUTH = np.arange(50) * 7 % 10
GUESSES = np.where(np.arange(50) < 37, TRUTH, 9 - TRUTH)  # worth 74%
MIXED = np.random.default_rng(0).permutation(50)
ROWS = np.arange(1, 51)
PREDICTIONS = {
    "beside the truth": (pd.DataFrame({"label": TRUTH, "pred": GUESSES}), True),
    "beside y": (pd.DataFrame({"y_pred": GUESSES, "y": TRUTH}), True),
    "scores beside the truth": (pd.DataFrame(np.eye(10)[GUESSES]).add_prefix("p").assign(actual=TRUTH), True),
    "shuffled": (pd.DataFrame({"sample_id": ROWS, "label": GUESSES}).iloc[MIXED], True),
    "shuffled, no header": (pd.DataFrame({"id": ROWS, "label": GUESSES}).iloc[MIXED], False),
    "with confidence": (pd.DataFrame({"label": GUESSES, "p": np.linspace(0.3, 0.9, 50)}), False),
    "scores backwards": (pd.DataFrame(np.eye(10)[GUESSES] / 2 + 0.05).add_prefix("p").iloc[:, ::-1], True),
}


@pytest.mark.parametrize("form", PREDICTIONS)
def test_score_finds_the_predictions(form):
    save(pd.DataFrame({"id": ROWS, "label": TRUTH}), "key.csv")
    table, header = PREDICTIONS[form]
    save(table, "mine.csv", header=header)
    assert "74.00%" in says("score key.csv mine.csv")


@pytest.mark.parametrize("first", [0, 1001])
def test_score_refuses_other_ids(first):
    save(pd.DataFrame({"id": ROWS, "label": TRUTH}), "key.csv")
    save(pd.DataFrame({"id": ROWS - 1 + first, "label": GUESSES}).iloc[MIXED], "mine.csv")
    assert "ids are not those of" in fails("score key.csv mine.csv").stdout


def test_score_asks_which_of_two_columns_and_takes_the_answer():
    save(pd.DataFrame({"label": TRUTH}), "key.csv")
    save(pd.DataFrame({"first_try": TRUTH[::-1], "second_try": GUESSES}), "mine.csv")
    assert "--label-column" in fails("score key.csv mine.csv").stdout
    assert "74.00%" in says("score key.csv mine.csv --label-column second_try")


def test_score_does_not_mark_a_copy_of_the_answers():
    save(pd.DataFrame({"label": TRUTH}), "key.csv")
    save(pd.DataFrame({"digit": TRUTH, "output": GUESSES + 0.25}), "mine.csv")
    assert "copy of the answers" in fails("score key.csv mine.csv").stdout
    assert "no column" in fails("score key.csv mine.csv --label-column ouput").stdout


def test_ids_that_were_sorted_as_text_are_not_in_order():
    save(pd.DataFrame({"label": TRUTH}), "key.csv")
    save(pd.DataFrame({"id": ROWS.astype(str), "label": GUESSES}).sort_values("id"), "mine.csv")
    assert "no clear order" in fails("score key.csv mine.csv").stdout


def test_score_keeps_a_first_line_of_y():
    Path("key").write_text("Y\nY\nN\nY\nN\n")
    Path("mine").write_text("Y\nY\nN\nN\nN\n")
    assert "80.00%" in says("score key mine")


def test_a_file_of_labels_in_another_order_is_joined_by_id(garden):
    table = flowers(90, 2).assign(id=range(1, 91))
    save(table[["id", *SIZES]], "x.csv")
    save(table[["id", "label"]].sample(frac=1, random_state=0), "y.csv")
    assert "accuracy 100.00%" in says("auto 30 auto x.csv y.csv test.csv Predict.csv")
    assert "Accuracy: 100.00%" in says("evaluate m.safetensors x.csv y.csv")


@pytest.mark.parametrize("form", ["labels", "kaggle", "scores"])
def test_ids_that_training_lacked_reach_the_predictions(garden, form):
    table = flowers(50, 2).assign(id=MIXED + 1)
    save(table[["id", *SIZES]], "x.csv")
    save(table[["id", "label"]].sort_values("id"), "key.csv")
    says(f"predict m.safetensors x.csv --format {form} -o mine.csv")
    assert pd.read_csv("mine.csv").iloc[:, 0].tolist() == table.id.tolist()
    assert "100.00%" in says("score key.csv mine.csv")


def test_row_numbers_are_not_ids(garden):
    save(flowers(6, 2)[SIZES], "x.csv", index=True)
    assert says("predict m.safetensors x.csv -q").split() == list(map(str, flowers(6, 2).label))


@pytest.mark.parametrize("form", ["third column", "index", "label first", "number alone"])
def test_a_table_labels_a_folder_by_file_name(form):
    stripes("test", 6)
    table = stripes("flat", 30, "{number}.png").sort_values("label")
    if form == "number alone":
        table = table.assign(file=table.file.str.extract(r"(\d+)")[0]).rename(columns={"file": "image"})
    table = {"third column": table.assign(camera="old"), "label first": table.iloc[:, ::-1]}.get(form, table)
    save(table, "y.csv", index=form == "index")
    assert "accuracy 100.00%" in says("auto 30 auto flat y.csv test Predict.csv")


@pytest.mark.parametrize("name", ["img{number}.png", "{label}/{place}.png"])
def test_predictions_for_images_are_scored_by_name(name):
    stripes("train", 30)
    save(stripes("test", 12, name).sample(frac=1, random_state=0), "key.csv")
    says("auto 30 auto train train test Predict.csv")
    assert Path("Predict.csv").read_text().startswith("id,label\n")
    assert "100.00%" in says("score key.csv Predict.csv")
