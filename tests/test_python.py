"""What a notebook uses."""

import json
import zipfile
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, flowers, python, save, says
from PIL import Image

import nn


def test_read_gives_what_the_command_reads(course, digits):
    x, y = nn.read("TrainDigitX.csv.gz")
    np.testing.assert_allclose(x, digits[0][:300] / 256, atol=1e-6)
    np.testing.assert_array_equal(y, digits[1][:300])
    assert nn.read("TestDigitX2.csv.gz")[1] is None
    with zipfile.ZipFile("pictures.zip", "w") as archive:
        for n in range(12):
            with archive.open(f"{digits[1][n]}/{n:02}.png", "w") as file:
                Image.fromarray(digits[0][n].reshape(28, 28)).save(file, "PNG")
    x, y = nn.read("pictures.zip")
    order = np.argsort(digits[1][:12], kind="stable")
    np.testing.assert_array_equal(x, digits[0][order].reshape(12, 28, 28), strict=True)
    np.testing.assert_array_equal(y, digits[1][order])


def test_a_column_is_the_labels_only_if_something_says_so(folder):
    table = flowers(30)
    save(table, "named.csv")
    save(table, "bare.csv", header=False)
    assert [each.shape for each in nn.read("named.csv")] == [(30, 4), (30,)]
    assert (nn.read("bare.csv")[0].shape, nn.read("bare.csv")[1]) == ((30, 5), None)
    for _, y in nn.read("bare.csv", "bare.csv"), nn.read("bare.csv", label_column="last"):
        np.testing.assert_array_equal(y, table.label)


def test_an_array_is_matched_by_the_names_of_its_files_columns(folder):
    save(flowers(90), "train.csv")
    save(flowers(30, 1).iloc[:, ::-1], "test.csv")
    x, y = nn.read("test.csv")
    assert nn.train(*nn.read("train.csv")).evaluate(x[y > 0], y[y > 0]).accuracy == 1
    assert (isinstance(x, np.ndarray), type(x.mean()), type(x[:, :2])) == (True, np.float32, np.ndarray)


def test_either_half_of_a_file_can_be_read(folder):
    np.savez("both.npz", x_train=np.eye(4), y_train=[0, 1, 0, 1], x_test=np.eye(4)[:3], y_test=[1, 1, 0])
    assert [nn.read("both.npz", part=part)[1].tolist() for part in ("train", "test")] == [[0, 1, 0, 1], [1, 1, 0]]


def test_categories_stay_words_so_that_a_later_file_may_lack_one(folder):
    table = flowers(90).assign(soil=lambda table: np.array(["clay", "loam", "sand"])[table.label], stem=1.5)
    save(table[["stem", "soil", "label"]], "train.csv")
    save(table[table.soil != "clay"][["soil", "stem", "label"]], "test.csv")
    assert nn.train(*nn.read("train.csv")).evaluate(*nn.read("test.csv")).accuracy == 1


def test_an_interrupt_keeps_the_finished_epochs(capsys):
    table, seen = flowers(40), []

    def on_epoch(epoch):
        seen.append(epoch.epoch)
        if epoch.epoch == 3:
            raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="3 of 30 epochs"):
        model = nn.train(table.iloc[:, :4], table.label, verbose=True, on_epoch=on_epoch)
    assert seen == [1, 2, 3]
    assert "3.0/30 epochs" in capsys.readouterr().out
    whole = nn.train(table.iloc[:, :4], table.label, nn.Settings(epochs=3))
    np.testing.assert_equal(model.network.tensors, whole.network.tensors)
    assert not capsys.readouterr().out


def test_a_model_shows_saves_and_explains_itself(folder):
    table = flowers(40, kinds=("<b>", "$1-$2"))
    x, look = table.iloc[:, :4], dict(matplotlib.rcParams)
    model = nn.train(x, table.label, nn.Settings(hidden="5,3", cost="cross-entropy", scale="none"))
    model.save("m.safetensors")
    assert repr(nn.load("m.safetensors")) == repr(model)
    assert repr(model).startswith("<Model 4-5,3-2, 51 parameters, 30 epochs")
    assert model._repr_html_().count("<tr>") == 8
    result = model.evaluate(x, table.label[::-1])
    np.testing.assert_array_equal(result.mistakes, np.flatnonzero(model.predict(x) != table.label[::-1]))
    assert "<b>" not in result._repr_html_()
    assert all(figure._repr_png_().startswith(b"\x89PNG") for figure in (model.plot(), result.plot()))
    assert dict(matplotlib.rcParams) == look
    outputs, tensors = model.layer_outputs(x), model.network.tensors
    assert list(outputs) == ["0 Linear", "1 Sigmoid", "2 Linear", "3 Sigmoid", "4 Linear", "5 Softmax"]
    np.testing.assert_allclose(outputs["0 Linear"], x @ tensors["0.weight"].T + tensors["0.bias"], atol=1e-5)
    np.testing.assert_allclose(outputs["5 Softmax"], next(model.scores(model.scale(x))), atol=1e-5)


def test_a_model_still_saves_after_its_layers_cell_is_run_again(folder):
    def cell():
        @nn.layer("twice")
        class Twice:
            def forward(self, x):
                return 2 * x

            def backward(self, delta):
                return 2 * delta

    cell()
    model = nn.train(np.eye(2), [0, 1], nn.Settings(hidden="3,twice", engine="numpy"))
    cell()
    model.save("m.safetensors")
    np.testing.assert_array_equal(nn.load("m.safetensors").predict(np.eye(2)), model.predict(np.eye(2)))


def test_the_example_notebook_runs_and_holds_no_outputs(small_course_files, folder):
    cells = json.loads((ROOT / "docs" / "example.ipynb").read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") for cell in cells)
    (folder / "docs").mkdir()
    (folder / "data").symlink_to(small_course_files)
    done = python("-c", "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code"), cwd=folder / "docs")
    assert done.returncode == 0, done.stderr


def test_evaluate_lists_its_mistakes_by_row_or_id(garden):
    table = flowers(20, 1)
    table.loc[[3, 11], "label"] = (table.label[[3, 11]] + 1) % 3
    save(table, "rows.csv")
    save(table.assign(id=[f"plant-{n}" for n in range(20)]), "ids.csv")
    for name, column, wanted in ("rows", "row", [4, 12]), ("ids", "id", ["plant-3", "plant-11"]):
        says(f"evaluate m.safetensors {name}.csv --mistakes wrong.csv")
        listed = pd.read_csv(Path("wrong.csv"))
        assert (listed[column].tolist(), listed.label.tolist()) == (wanted, table.label[[3, 11]].tolist())
