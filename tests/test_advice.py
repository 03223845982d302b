"""When training fails, the advice fits the cause."""

import numpy as np
import pytest
from conftest import flowers, save, says

pytestmark = pytest.mark.usefixtures("folder")
TRAIN = "auto 30 auto t.csv t.csv t.csv Predict.csv"


def test_a_run_that_learns_gets_none():
    save(flowers(150), "t.csv")
    assert "Warning" not in says(TRAIN)


def test_prices_are_called_a_quantity():
    save(flowers(200).assign(label=np.random.default_rng(0).integers(100, 900, 200) * 50), "t.csv")
    assert "look like a quantity" in says(f"{TRAIN} --epochs 1")


def test_a_rate_that_is_too_high_is_named():
    save(flowers(150), "t.csv")
    said = says(f"{TRAIN} --learning-rate 100000")
    assert "commonest class" in said
    assert "rate may be too high" in said


def test_a_light_ground_is_named(digits):
    np.savetxt("t.csv", np.c_[digits[1], 255 - digits[0]][:200], "%d", ",")
    assert "light ground" in says(f"{TRAIN} --epochs 3")


def test_a_saturated_output_is_named(digits):
    np.savetxt("t.csv", np.c_[digits[1], digits[0]], "%d", ",")
    assert "may be saturated" in says("784 800 10 t.csv t.csv t.csv Predict.csv --epochs 15")
