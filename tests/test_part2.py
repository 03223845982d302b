import itertools

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, python, refused
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.cluster import KMeans

from experiments.part2 import em, kmeans, som
from nn.errors import Error
from nn.files.guard import Guard


def test_the_three_programs_give_the_sheets_answers(tmp_path):
    out = python("-m", "experiments.part2", "--results-dir", tmp_path, cwd=tmp_path).stdout
    assert "Neuron 3 wins. Neuron 3 moves to (1.975, 0.66). The others stay." in out
    assert "(0.71, 0.58)" in out
    assert "(0.80, 0.52)" in out
    assert "made up" in out
    table = pd.read_csv(tmp_path / "part2" / "som.csv")
    assert (table.weights != table["new weights"]).tolist() == [False, False, True, False]
    assert len(list((tmp_path / "part2").glob("*.png"))) == 4


def test_a_radius_of_one_moves_the_winners_neighbours_but_not_the_diagonal():
    new = som.step(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [2], [3]]), np.array([5]), 1, 0.5)[
        2
    ]
    assert new.ravel().tolist() == [0, 3, 3.5, 4]


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 3))
def test_kmeans_agrees_with_scikit_learn(seed, k, width):
    points = np.random.default_rng(seed).random((40, width))
    steps, theirs = kmeans.kmeans(points, np.arange(k)), KMeans(k, init=points[:k], n_init=1, tol=0).fit(points)
    np.testing.assert_array_equal(steps[-1].clusters, theirs.labels_)
    np.testing.assert_allclose(steps[-1].means, theirs.cluster_centers_)
    assert steps[-1].cost == pytest.approx(theirs.inertia_)


def test_a_tie_goes_to_the_first_cluster_despite_rounding():
    assert kmeans.kmeans(np.array([[0.1], [0.3], [0.2]]), np.array([0, 1]))[0].clusters.tolist() == [0, 1, 0]


def test_an_empty_cluster_keeps_its_mean():
    first = kmeans.kmeans(np.array([[1.0], [1], [7]]), np.array([0, 1]))[0]
    assert (first.clusters.tolist(), first.means.tolist()) == ([0, 0, 0], [[3], [1]])


def test_k_above_the_number_of_rows_is_refused():
    with pytest.raises(Error, match="k is 5, but the table has only 3 rows"):
        kmeans.starting_rows({"k": 5, "seed": 0}, 3)


def test_a_students_own_table_and_starting_rows_are_used(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "No.;density;sugar;ripe\n1;0,1;0,1;no\n2;0,2;0,1;no\n3;0,8;0,9;yes\n4;0,9;0,7;yes\n"
    )
    (tmp_path / "k.toml").write_text('table = "mine.csv"\nk = 2\nstart = [4, 3]')
    finding = kmeans.run(tmp_path / "k.toml", tmp_path, Guard())
    assert finding.answers[1] == "Cluster 1 has rows 1, 2, with mean (0.15, 0.1)."
    assert "made" not in finding.title


@given(st.integers(0, 999), st.sampled_from([1, 10, 50_000]), st.booleans())
def test_ems_log_likelihood_never_falls_or_underflows(seed, n, learn):
    rng = np.random.default_rng(seed)
    wins, rounds = rng.binomial(n, rng.choice([0, 0.3, 0.9, 1], 8)), np.full(8, n)
    steps = em.em(wins, rounds, rng.uniform(0.05, 0.95, 3), np.full(3, 1 / 3), learn, 30)
    assert all(new.log_likelihood >= old.log_likelihood - 1e-7 for old, new in itertools.pairwise(steps))
    joint = binom.logpmf(wins[:, None], n, steps[0].chances) - np.log(3)
    assert steps[0].log_likelihood == pytest.approx(np.logaddexp.reduce(joint, axis=1).sum())
    np.testing.assert_allclose(steps[-1].responsibilities.sum(1), 1)


def test_a_wrong_number_on_the_sheet_is_named(tmp_path):
    (tmp_path / "em.toml").write_text((ROOT / "configs" / "em.toml").read_text().replace("[5, 9,", "[5, 11,"))
    refused(python("-m", "experiments.part2.em", "--config", tmp_path / "em.toml"), "em.toml", "day 2")
