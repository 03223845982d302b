"""Class weights, metrics, and cross-validation."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import fails, flowers, save, says
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import nn
from nn.evaluation.metrics import Confusion
from nn.training import validation


def lopsided(count=600):
    rng = np.random.default_rng(0)
    y = (np.arange(count) % 12 == 0).astype(int)
    return rng.normal(size=(count, 3)) + 0.7 * y[:, None], y


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1))
def test_the_metrics_are_scikit_learns(pairs):
    truth, guesses = np.array(pairs).T
    matrix = Confusion.of(truth, guesses)
    assert matrix.score("balanced-accuracy") == pytest.approx(metrics.balanced_accuracy_score(truth, guesses))
    assert matrix.score("f1") == pytest.approx(metrics.f1_score(truth, guesses, average="macro"))


@pytest.mark.parametrize("cost", ["quadratic", "cross-entropy"])
def test_balanced_weights_are_the_same_as_repeating_the_rare_samples(cost):
    (x, y), chosen = lopsided(24), {"cost": cost, "batch_size": 99, "precision": "float64", "scale": "none"}
    rows = np.repeat(np.arange(24), np.where(y, 11, 1))
    weighted = nn.train(x, y, nn.Settings(class_weight="balanced", label_smoothing=0.1, **chosen))
    repeated = nn.train(x[rows], y[rows], nn.Settings(label_smoothing=0.1, **chosen))
    for name, tensor in weighted.network.tensors.items():
        np.testing.assert_allclose(tensor, repeated.network.tensors[name], atol=1e-10)


def test_early_stopping_goes_by_the_metric():
    x, y = lopsided()
    settings = nn.Settings(class_weight="balanced", metric="balanced-accuracy", validation=0.5, patience=30)
    model, held = nn.train(x, y, settings), validation.split(y, settings)[1]
    best = max(epoch.validation_metric for epoch in model.history)
    assert metrics.balanced_accuracy_score(y[held], model.predict(x[held])) == pytest.approx(best)
    assert model.kept_epoch.validation_accuracy < max(epoch.validation_accuracy for epoch in model.history)


@given(st.lists(st.integers(0, 3), min_size=7), st.integers(2, 7))
def test_each_sample_is_in_one_fold_and_each_class_is_shared_evenly(labels, count):
    folds = [validation.fold(np.array(labels), n + 1, count, 0) for n in range(count)]
    assert sorted(np.concatenate(folds)) == list(range(len(labels)))
    assert np.ptp([np.bincount(np.array(labels)[fold], minlength=4) for fold in folds], axis=0).max() <= 1


def sweep(table, text):
    save(table, "t.csv")
    Path("s.toml").write_text(f'train_x = "t.csv"\ntrain_y = "t.csv"\nfolds = 5\n{text}')
    return says("sweep s.toml")


def test_a_cross_validation_needs_no_test_file_and_says_which_leads_are_noise(folder):
    out = sweep(flowers(100), "[grid]\nlearning_rate = [1e-6, 2, 3]")
    runs, means = (pd.read_csv(f"results/s/{name}.csv") for name in ("summary", "means"))
    assert runs.updates.tolist() == [120] * 15
    np.testing.assert_allclose(means.mean_fold_accuracy, runs.groupby("learning_rate").fold_accuracy.mean())
    assert "It ties with learning rate 3" in out
    assert "commonest" not in out
    assert "15 already finished" in says("sweep s.toml")


def test_a_winner_that_only_matches_the_commonest_class_is_called_so(folder):
    table = flowers(200).assign(label=np.arange(200) % 10 == 0)
    assert "no better, beyond the noise, than always answering the commonest class (90.00%)" in sweep(
        table, "epochs = 9"
    )
    out = sweep(table, 'metric = "f1"\nepochs = 9\n[grid]\nclass_weight = ["none", "balanced"]')
    assert "Best by mean F1 over 5 folds" in out
    Path("s.toml").write_text('train_x = "t.csv"\ntrain_y = "t.csv"\nfolds = 21\nmetric = "f1"')
    fails("sweep s.toml", "only 20 samples")
    Path("s.toml").write_text('train_x = "t.csv"\ntrain_y = "t.csv"')
    fails("sweep s.toml", "test_x", "folds = 5")
