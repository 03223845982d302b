"""Parquet, zip, workbooks, MATLAB and NumPy files give what a clean table gives. Other formats are named."""

import io
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import fails, flowers, says
from PIL import Image
from scipy.io import savemat
from test_images import stripes
from test_layouts import assert_is
from test_schema import SIZES, assert_reads_as

from nn.data import problem, reader
from nn.settings import Job, Settings

pytestmark = pytest.mark.usefixtures("folder")
TABLE = flowers(45)


def zipped(name, **tables):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.md", "About the flowers")
        for part, table in tables.items():
            archive.writestr(f"flowers/{part}.csv", table.to_csv(index=False))


WRITERS = {
    "t.parquet": TABLE.to_parquet,
    "lists.parquet": pd.DataFrame({"sizes": TABLE[SIZES].to_numpy().tolist(), "label": TABLE.label}).to_parquet,
    "t.xlsx": lambda name: TABLE.to_excel(name, startrow=2, startcol=1),
    "t.zip": lambda name: zipped(name, data=TABLE),
    "t.mat": lambda name: savemat(name, {"X": TABLE[SIZES].to_numpy(), "y": TABLE.label.to_numpy()}),
    "columns.mat": lambda name: savemat(name, {"X": TABLE[SIZES].to_numpy().T, "y": TABLE.label.to_numpy()}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_container_reads_as_its_table_and_a_cut_one_is_refused(name):
    WRITERS[name](name)
    assert_reads_as(TABLE, reader.read_training(Job(None, None, name, name), Settings(precision="float64")))
    Path("cut").write_bytes(Path(name).read_bytes()[:-60])
    fails("auto 30 auto cut cut --save-model m.safetensors", "cut:", "truncated")


def test_hugging_faces_column_of_images(digits):
    def png(pixels):
        Image.fromarray(pixels.reshape(28, 28)).save(content := io.BytesIO(), "PNG")
        return {"bytes": content.getvalue(), "path": None}

    x, y = digits[0][:300], digits[1][:300]
    pd.DataFrame({"image": list(map(png, x)), "label": y}).to_parquet("t.parquet")
    loaded = problem.load(Job(784, 10, *["t.parquet"] * 3), Settings())
    assert_is(loaded.train, x, y)
    assert_is(loaded.test, x, y)
    assert loaded.test.names is None


def test_sheets_are_chosen_by_name_and_twins_are_refused():
    for name, sheets in ("named.xlsx", ["Train", "Validation"]), ("twins.xlsx", ["7A", "Latest"]):
        with pd.ExcelWriter(name) as book:
            flowers(60).to_excel(book, sheet_name=sheets[0], index=False)
            flowers(21, 1).to_excel(book, sheet_name=sheets[1], index=False)
    assert "Wrote 21 " in says("auto 30 auto named.xlsx named.xlsx named.xlsx p.csv")
    fails("auto 30 auto twins.xlsx twins.xlsx twins.xlsx p.csv", "7A, Latest")


def test_a_zip_supplies_both_sets():
    zipped("tables.zip", train=flowers(150), test=flowers(33, 1))
    stripes("set/train", 30)
    stripes("set/test", 7)
    shutil.make_archive("images", "zip", base_dir="set")
    for name, count in ("tables.zip", 33), ("images.zip", 14):
        assert f"Wrote {count} predictions to p.csv, accuracy 100" in says(f"auto 30 auto {name} {name} {name} p.csv")


@pytest.mark.parametrize("names", [["X", "y", "Xtest", "ytest"], ["arr_0", "arr_1", "arr_2", "arr_3"]])
def test_an_npz_is_not_tested_on_its_training_arrays(names):
    arrays = [part.to_numpy() for table in (flowers(150), flowers(33, 1)) for part in (table[SIZES], table.label)]
    np.savez("t.npz", **dict(zip(names, arrays, strict=True)))
    assert "Wrote 33 predictions to p.csv, accuracy 100" in says("auto 30 auto t.npz t.npz t.npz p.csv")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"% by a botanist\n@RELATION flowers\n@attribute stem numeric\n@data\n1.5\n", "ARFF"),
        (b"-1 1:0.5 3:2.25 7:1\n+1 2:0.1 3:4\n", "LIBSVM"),
        (b'[{"stem": 1.5}]', "JSON"),
        (b"\x89HDF\r\n\x1a\n" + bytes(40), "HDF5"),
        (pickle.dumps([1]), "pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(content, name):
    Path("t.csv").write_bytes(content)
    fails("auto 30 auto t.csv t.csv --save-model m.safetensors", name)
