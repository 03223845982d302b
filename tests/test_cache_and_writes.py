import os
from pathlib import Path

import numpy as np
import pytest
from conftest import JOB, succeeds
from test_layouts import read_labels

from nn.errors import Error
from nn.files import atomic, cache


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_changed_file_with_the_same_size_and_date_is_read_again(tmp_path, empty_cache):
    path = tmp_path / "y.csv"
    for text in "1\n2\n", "3\n4\n":
        path.write_text(text)
        os.utime(path, (5, 5))
        for _ in range(2):
            assert read_labels(path, cached=True) == list(map(int, text.split()))
    assert len(list(empty_cache.iterdir())) == 2


def test_a_damaged_cache_costs_only_time(course):
    def entries():
        return {path.name: path.read_bytes() for path in Path("cache").iterdir()}

    succeeds(*JOB, "a.csv", NN_CACHE_DIR="cache")
    whole = entries()
    for number, path in enumerate(Path("cache").iterdir()):
        content = np.fromfile(path, np.uint8)
        content[len(content) // 2] ^= 1
        content[: len(content) if number % 2 else 5].tofile(path)
    succeeds(*JOB, "b.csv", NN_CACHE_DIR="cache")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert entries() == whole


def test_an_unwritable_cache_is_only_a_miss(empty_cache):
    empty_cache.write_text("a file where the folder should be")
    cache.put("a", [b"content"])
    assert cache.get("a") is None


def test_the_cache_drops_its_oldest_entries_and_nothing_else(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 250)
    monkeypatch.setattr(cache, "SMALL_BYTES", 0)
    for age, name in enumerate("abc"):
        cache.put(name, [bytes(100)])
        os.utime(empty_cache / f"{name}{cache.SUFFIX}", (age, age))
        (empty_cache / "thesis.txt").write_bytes(bytes(1000))
    assert [cache.get(name) is not None for name in "abc"] == [False, True, True]
    assert (empty_cache / "thesis.txt").exists()


def test_a_locked_target_is_untouched_and_the_result_is_kept(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    target = tmp_path / "Predict.csv"
    target.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(Error, match="kept in"):
        atomic.write(target, [b"new"])
    assert {path.name[:5]: path.read_bytes() for path in tmp_path.iterdir()} == {"Predi": b"old", "kept-": b"new"}
