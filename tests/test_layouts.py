"""Every layout that users bring, made from the same samples, must read as those samples."""

import gzip
import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from nn.data import answers, problem
from nn.settings import Job, Settings
from nn.training.run import Run

pytestmark = pytest.mark.usefixtures("course")
PIXELS = [f"pixel{i}" for i in range(784)]


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def text(array, fmt="%d", delimiter=",", **options):
    content = io.StringIO()
    np.savetxt(content, array, fmt, delimiter, **options)
    return content.getvalue()


def frame(x, y, name="label", first=True):
    table = pd.DataFrame(x, columns=PIXELS)
    table.insert(0 if first else 784, name, y)
    return table


def spreadsheet(x, y):
    lines = [line + "\t" for line in frame(x, y).to_csv(sep="\t", index=False, lineterminator="\n").splitlines()]
    return "\ufeff" + "\r\n".join(["My digits, week 3" + "\t" * 785, "", *lines[:9], "\t" * 785, *lines[9:], "", ""])


# Each gives the content of the samples' file, and of the labels' if that is another.
LAYOUTS = {
    "course": lambda x, y: (text(x / 255, "%.9f"), text(y)),
    "savetxt": lambda x, y: (text(x, "%.18e", " "), text(y, "%.18e")),
    "savetxt with a header": lambda x, y: (text(x, header="made for the lab"), text(y, header="labels")),
    "aligned columns": lambda x, y: (text(x, "%5d", " "), text(y, "%3d")),
    "kaggle": lambda x, y: (frame(x, y).to_csv(index=False),),
    "label first": lambda x, y: (text(np.c_[y, x]),),
    "label last": lambda x, y: (text(np.c_[x, y]),),
    "openml": lambda x, y: (frame(x, y, "class", False).to_csv(index=False),),
    "pandas": lambda x, y: (pd.DataFrame(x).to_csv(index=False), pd.Series(y).to_csv(index=False)),
    "pandas with an index": lambda x, y: (pd.DataFrame(x).to_csv(), pd.Series(y).to_csv()),
    "pandas, labels inside": lambda x, y: (pd.DataFrame(np.c_[y, x]).to_csv(),),
    "r": lambda x, y: (frame(x, y).set_axis(list(map(str, range(1, len(x) + 1)))).to_csv(quoting=2),),
    "r, decimal commas": lambda x, y: (frame(x / 255, y).to_csv(sep=";", decimal=",", quoting=2, float_format=None),),
    "spreadsheet": lambda x, y: (spreadsheet(x, y),),
    "utf-16": lambda x, y: (text(x, delimiter="\t").encode("utf-16"), text(y).encode("utf-16")),
    "usps": lambda x, y: (text(np.c_[y, x / 127.5 - 1], "%.8f", " ", newline=" \n"),),
    "idx": lambda x, y: (idx(x.reshape(-1, 28, 28)), idx(y)),
    "npy": lambda x, y: (npy(np.asfortranarray(x)), npy(y)),
    "npy images": lambda x, y: (npy(x.reshape(-1, 28, 28)), npy(np.eye(10)[y])),
    "labels in a row": lambda x, y: (text(x), text(y[None])),
    "one-hot labels": lambda x, y: (text(x), text(np.eye(10)[y])),
    "dummies": lambda x, y: (text(x), pd.get_dummies(y, prefix="digit", dtype=int).to_csv(index=False)),
}


def write(name, content, packed=False):
    content = content.encode() if isinstance(content, str) else content
    Path(name).write_bytes(gzip.compress(content, 1) if packed else content)
    return Path(name)


def inputs_of(data):
    return data.inputs.take(np.arange(len(data.inputs)))


def read_labels(path, cached=False):
    """The last reading is the one with a header, if the first line could be one."""
    return answers.read(path, Job(), "train", cached)[-1].values.tolist()


def assert_is(data, x, y):
    np.testing.assert_allclose(inputs_of(data), x / 255, atol=2e-7)
    np.testing.assert_array_equal(data.targets, y)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("inputs", "outputs", "packed"), [(784, 10, False), (None, None, True)])
def test_each_layout_reads_as_the_clean_samples(digits, layout, inputs, outputs, packed):
    x, y = digits[0][:70], digits[1][:70]
    train, test = (
        [write(f"{name}{i}.dat", each, packed) for i, each in enumerate(LAYOUTS[layout](x, y))] for name in "ab"
    )
    loaded = problem.load(Job(inputs, outputs, train[0], train[-1], test[0], test_labels=test[-1]), Settings())
    assert_is(loaded.train, x, y)
    assert_is(loaded.test, x, y)


def test_kaggles_test_file_may_lack_labels_or_order_its_columns_otherwise(digits):
    x, y = digits[0][:70], digits[1][:70]
    train = write("train.csv", frame(x, y).to_csv(index=False))
    test = write("test.csv", frame(x, y)[PIXELS[::-1]].to_csv(index=False))
    loaded = problem.load(Job(784, 10, train, train, test), Settings())
    assert_is(loaded.test, x, None)
    assert loaded.notes[0] == 'train.csv: 70 samples, labels in column "label", pixels 0-255 scaled to 0-1'


def test_keras_npz_supplies_both_sets(digits):
    x, y = digits
    np.savez(
        "mnist.npz",
        x_train=x[:90].reshape(-1, 28, 28),
        y_train=y[:90],
        x_test=x[90:99].reshape(-1, 28, 28),
        y_test=y[90:99],
    )
    loaded = problem.load(Job(784, 10, *["mnist.npz"] * 3), Settings())
    assert_is(loaded.train, x[:90], y[:90])
    assert_is(loaded.test, x[90:99], y[90:99])


@pytest.mark.parametrize(("mode", "inputs"), [("L", None), ("RGB", 784)])
def test_a_folder_has_a_subfolder_for_each_class(digits, mode, inputs):
    order = np.argsort(digits[1][:70], kind="stable")
    for i in order:
        Path(f"images/{digits[1][i]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(digits[0][i].reshape(28, 28)).convert(mode).save(f"images/{digits[1][i]}/{i}.PNG")
    write("images/3/.DS_Store", "junk")
    loaded = problem.load(Job(inputs, None, *["images"] * 3), Settings())
    assert_is(loaded.train, digits[0][order], digits[1][order])
    assert_is(loaded.test, digits[0][order], digits[1][order])
    assert problem.load(Job(None, None, "images", "images"), Settings(image_shape="8x6x3")).train.inputs.width == 144


@pytest.mark.parametrize(
    "names", [np.arange(1, 11), np.arange(10) * 7 - 7, np.array([f"kind {c}, é" for c in "abcdefghij"])]
)
def test_predictions_come_back_in_the_users_own_labels(digits, names):
    x, y = digits[0][:200], digits[1][:200]
    guesses = []
    for labels in y, names[y]:
        job = Job(784, 10, write("x.npy", npy(x)), write("y.csv", pd.Series(labels).to_csv(index=False, header=False)))
        guesses.append(Run(problem.load(job, Settings()), Settings(epochs=3)).finish().predict(x))
    np.testing.assert_array_equal(names[guesses[0]], guesses[1])


def test_scikit_learns_digits_file_trains_as_it_is():
    import sklearn

    path = Path(sklearn.__file__).parent / "datasets" / "data" / "digits.csv.gz"
    loaded = problem.load(Job(None, None, path, path, path), Settings())
    assert "labels in column 65, pixels 0-16 scaled to 0-1" in loaded.notes[0]
    assert Run(loaded, Settings()).finish().history[-1].test_accuracy > 0.95


def test_features_in_their_own_units_are_standardised_by_the_training_set():
    x = np.random.default_rng(0).normal([1000, 0.01, -5], [200, 0.001, 1], (80, 3))
    table = pd.DataFrame(x, columns=["mass", "depth", "tilt"]).assign(species=["oak", "ash"] * 40)
    train, test = write("a.csv", table[:60].to_csv(index=False)), write("b.csv", table[60:].to_csv(index=False))
    loaded = problem.load(Job(None, None, train, train, test), Settings(precision="float64"))
    np.testing.assert_allclose(inputs_of(loaded.test), (x[60:] - x[:60].mean(0)) / x[:60].std(0))
    assert loaded.preparation.classes == ["ash", "oak"]


@pytest.mark.parametrize("header", [True, False])
def test_the_test_files_labels_may_be_at_the_other_end(digits, header):
    x, y = digits[0][:70], digits[1][:70]
    train, test = (
        write(f"{first}.csv", frame(x, y, "numeral", first).to_csv(index=False, header=header))
        for first in (True, False)
    )
    assert_is(problem.load(Job(784, 10, train, train, test), Settings()).test, x, y)


def test_one_sample_may_be_a_column_or_a_square(digits):
    x, y = digits[0][:70], digits[1][:70]
    for content in text(x[0]), text(x[0].reshape(28, 28)), npy(x[0].reshape(28, 28)):
        job = Job(784, 10, write("x.npy", npy(x)), write("y.npy", npy(y)), write("one.dat", content))
        assert_is(problem.load(job, Settings()).test, x[:1], None)


@pytest.mark.parametrize(
    "save", [lambda s: s.to_csv(), lambda s: s.to_csv(quoting=1), lambda s: pd.get_dummies(s).to_csv(index=False)]
)
def test_named_labels_as_pandas_and_r_save_them(save):
    names = pd.Series(["oak", "ash", "elm"] * 4, name="Species")
    assert read_labels(write("y.csv", save(names))) == names.tolist()


def test_a_table_of_file_names_labels_a_folder_by_name(digits):
    x, y = digits[0][:30], digits[1][:30]
    Path("flat").mkdir()
    for i in range(30):
        Image.fromarray(x[i].reshape(28, 28)).save(f"flat/{i}.bmp")
    table = pd.DataFrame({"filename": [f"{i}.bmp" for i in range(30)], "label": y}).sort_values("filename")
    assert_is(problem.load(Job(784, 10, "flat", write("y.csv", table.to_csv(index=False))), Settings()).train, x, y)


def test_row_numbers_under_any_name_and_a_first_row_of_0_1():
    table = pd.DataFrame({"PassengerId": range(1, 41), "Survived": [0, 1] * 20, "Fare": np.arange(40) / 41})
    path = write("t.csv", table.to_csv(index=False))
    data = problem.load(Job(None, None, path, path), Settings())
    assert (data.train.inputs.width, data.preparation.classes) == (1, [0, 1])
    job = Job(2, 2, write("q.csv", "0,1\n0.5,0.5\n0.9,0.1\n"), write("y.csv", "1\n0\n1\n"))
    assert len(problem.load(job, Settings()).train.inputs) == 3
