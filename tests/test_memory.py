"""Memory stays in proportion to the job. NumPy reports its arrays to tracemalloc."""

import gzip
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from conftest import fails, says
from scipy import sparse

import nn
from nn import limits

pytestmark = pytest.mark.usefixtures("folder")
ONCE = "--epochs 1 --no-cache --save-model m.safetensors"


@contextmanager
def at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def test_colour_images_stay_bytes():
    np.save("x", np.random.default_rng(0).integers(256, size=(10_000, 32, 32, 3), dtype=np.uint8))  # 31 MB
    np.save("y", np.arange(10_000) % 10)
    says(f"auto 30 auto x.npy y.npy {ONCE}")
    with at_most(90):
        says(f"auto 30 auto x.npy y.npy {ONCE}")


def test_ten_thousand_classes_need_no_table_of_all_scores():
    np.save("x", np.random.default_rng(0).random((10_000, 8)))
    np.save("y", np.arange(10_000))
    says(f"auto 8 auto x.npy y.npy {ONCE}")
    with at_most(100):
        assert "Accuracy" in says("evaluate m.safetensors x.npy y.npy")


def test_a_sparse_matrix_is_never_written_out():
    rng, rows = np.random.default_rng(0), np.arange(5000)
    words = np.c_[rows % 2, rng.integers(2, 50_000, (5000, 9))]  # 1 GB if it were dense
    counts = sparse.csr_array((rng.integers(1, 5, words.size), (rows.repeat(10), words.ravel())), (5000, 50_000))
    classifier = nn.Classifier(hidden=8, epochs=2, init="xavier").fit(counts[:40], rows[:40] % 2)
    with at_most(100):
        assert classifier.fit(counts[:4000], rows[:4000] % 2).score(counts[4000:], rows[4000:] % 2) > 0.95


def test_one_long_cell_is_named_and_not_copied_to_every_row():
    Path("t.csv").write_text("a,b,label\n" + "1,2,oak\n3,4,ash\n" * 10_000 + "5,6," + "z" * 30_000)
    with at_most(50):
        fails(f"auto 30 auto t.csv t.csv {ONCE}", "line 20002", "longer than the limit")


def test_endless_text_meets_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 1_000_000)
    Path("t.gz").write_bytes(gzip.compress((b"1,2," + b"z" * 999 + b"\n") * 1000) * 200)
    with at_most(100):
        fails(f"auto 30 auto t.gz t.gz {ONCE}", "characters of text", "limit")
