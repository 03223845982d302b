"""Damaged and mistaken input gives the right arrays or one clear error."""

import gzip
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from test_layouts import idx, npy, read_labels, text, write

import nn
from nn import limits
from nn.data import problem, reader
from nn.errors import Error
from nn.models import saved
from nn.settings import Job, Settings

pytestmark = pytest.mark.usefixtures("course")
TABLE = np.arange(11, 71).reshape(12, 5)


def read(content, features=5, name="x.csv", **options):
    return reader.read_numbers(write(name, content), Job(features, **options))


def read_training(content, features, **options):
    path = write("x.csv", content)
    return reader.read_training(Job(features, None, path, path, **options), Settings(), cached=False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(text(TABLE).encode())[:-20], "truncated"),
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"<!DOCTYPE html>\n<html><body>404</body></html>", "HTML"),
        (b"a,b,c,d,label\n", "no data"),
        (idx(TABLE)[:-1], "truncated"),
        (idx(TABLE) + b"x", "more data"),
        (b"\0\0\x08\x02\x7f\xff\xff\xff\0\0\0\x05", "limit"),
        (npy(np.array([{}])), "pickle"),
        (npy(np.where(TABLE == 18, np.nan, TABLE)), "row 2, column 3"),
        (b"1," * 70_000 + b"1\n", "limit"),
        (text(TABLE, "%d,000", "\t"), "thousands"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_an_unusable_file_is_named_with_the_cause(content, cause):
    with pytest.raises(Error, match=f"^x.csv.gz: .*{cause}"):
        read(content, name="x.csv.gz")


def test_a_gz_that_the_browser_unpacked_is_read():
    np.testing.assert_array_equal(read(text(TABLE), name="x.csv.gz").rows.dense(), TABLE)


@pytest.mark.parametrize("cell", ["", "abc", "nan", "inf", "1e999", "#N/A"])
@pytest.mark.parametrize(("line", "column"), [(1, 1), (1, 3), (7, 5), (12, 2), (30_000, 4)])
def test_a_bad_cell_is_found_by_line_and_column(cell, line, column):
    rows = [["1.000000000000000"] * 5 for _ in range(max(12, line))]
    rows[line - 1][column - 1] = cell
    with pytest.raises(Error, match=f"^x.csv: line {line + 1}, column {column}:"):
        read("\n" + "\n".join(map(",".join, rows)))


def test_an_endless_line_is_refused_before_it_is_read_whole(monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 1000)
    with pytest.raises(Error, match="characters on a line"):
        read(gzip.compress(b"0" * 5_000_000, 1))


def test_labels_that_could_be_at_either_end_need_the_option():
    with pytest.raises(Error, match="--label-column"):
        read_training(text(TABLE), 4)
    assert read_training(text(TABLE), 4, label_column="last").labels.tolist() == TABLE[:, 4].tolist()
    assert read_training(text(TABLE), 4, label_column="2").labels.tolist() == TABLE[:, 1].tolist()


@pytest.mark.parametrize("label", ["2.5", "seven", "nan"])
def test_a_stray_label_is_refused(label):
    with pytest.raises(Error, match="line 4"):
        read_labels(write("y.csv", "\n".join(["1", "2", "1", label, *"21212121"])))


@pytest.mark.parametrize(("trained", "asked"), [(255, 1), (1, 255)])
def test_arrays_in_other_units_get_a_warning_with_both_ranges(digits, trained, asked):
    x, y = digits
    with pytest.warns(UserWarning, match=f"0-{255 // asked}, but .* 0-{255 // trained};"):
        nn.train(x / trained, y, Settings(epochs=0)).predict(x / asked)


def test_a_file_sorted_by_label_still_trains(digits):
    order = np.argsort(digits[1])
    table = write("sorted.csv", text(np.c_[digits[1], digits[0]][order]))
    data = problem.load(Job(784, 10, table, table), Settings())
    np.testing.assert_array_equal(data.train.targets, digits[1][order])
    assert nn.train(digits[0][order], digits[1][order]).history[-1].train_accuracy > 0.7


@st.composite
def damaged(draw, content, alphabet=tuple(range(256))):
    at, length = draw(st.integers(0, len(content))), draw(st.sampled_from([0, 1, 1, 3, len(content)]))
    return content[:at] + bytes(draw(st.lists(st.sampled_from(alphabet), max_size=3))) + content[at + length :]


@settings(max_examples=300)
@given(damaged(text(TABLE).encode(), b'0123456789,,\n\r"; \t.-ex\0\xff'))
def test_a_damaged_table_gives_its_numbers_or_an_error(content):
    with suppress(Error):
        got = read(content).rows.dense()
        lines = [
            line.replace("\0", "").rstrip(", \t")
            for line in content.decode(errors="replace").replace("\r", "\n").split("\n")
        ]
        lines = [line for line in lines if line]
        assert len(lines) - len(got) <= 1  # at most a title
        np.testing.assert_allclose(
            got, [[float(cell) for cell in re.sub('[" ]', "", line).split(",")] for line in lines[-len(got) :]]
        )


@settings(max_examples=200)
@given(damaged(gzip.compress(idx(TABLE), mtime=0)) | damaged(idx(TABLE)) | damaged(npy(TABLE.astype(np.uint8))))
def test_a_damaged_array_gives_its_bytes_or_an_error(content):
    with suppress(Error):
        got = read(content).rows.dense()
        assert got.astype(np.uint8).tobytes() in (gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content)


MODEL = ROOT / "tests" / "models" / "format-1.safetensors"


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_model_is_whole_or_an_error(data):
    whole = saved.load(MODEL)
    with suppress(Error):
        got = saved.load(write("m.safetensors", data.draw(damaged(Path(MODEL).read_bytes()))))
        assert (got.preparation, got.settings, got.history) == (whole.preparation, whole.settings, whole.history)
        np.testing.assert_equal(got.network.tensors, whole.network.tensors)
