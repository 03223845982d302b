import pickle
import tomllib

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, flowers, python
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import nn


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_scikit_learns_own_checks():
    results = check_estimator(nn.Classifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize(
    "kinds",
    [
        [True, False],
        [2.0, -1.0],
        ["10", "9", "2"],
        ["1", "01", "NA", "Oak", "oak"],
        np.array([7, 3], np.uint8),
        np.array(["b", "a"], object),
    ],
)
def test_labels_come_back_as_they_went_in(kinds):
    table = flowers(60, kinds=range(len(kinds)))
    x, y = table.iloc[:, :4], np.asarray(kinds)[table.label]
    model = nn.Classifier().fit(x, y)
    np.testing.assert_array_equal(model.predict(x), y, strict=True)
    np.testing.assert_array_equal(model.classes_, np.unique(y), strict=True)
    np.testing.assert_array_equal(model.classes_[model.predict_proba(x).argmax(1)], y)


def test_training_in_parts_gives_what_one_fit_gives():
    x, y = load_iris(return_X_y=True)
    whole, warm, partial = (
        nn.Classifier(optimizer="adam", epochs=epochs, warm_start=True, random_state=5) for epochs in (4, 2, 30)
    )
    for _ in range(4):
        partial.partial_fit(x, y, classes=[0, 1, 2])
    for other in partial, warm.fit(x, y).fit(x, y):
        assert len(other.history_) == 4
        np.testing.assert_array_equal(other.predict_proba(x), clone(whole).fit(x, y).predict_proba(x))
    assert nn.Classifier().partial_fit(x[:99], y[:99], [0, 1, 2]).predict_proba(x).shape == (150, 3)
    with pytest.raises(nn.Error, match="does not know"):
        nn.Classifier().partial_fit(x, y, [0, 1])
    with pytest.raises(nn.Error, match="hidden 30"):
        warm.set_params(hidden=9).fit(x, y)


def test_it_works_in_cross_validation_and_grid_search():
    x, y = load_iris(return_X_y=True, as_frame=True)
    y = y.map(dict(enumerate(["setosa", "versicolor", "virginica"]))).astype("category")
    assert is_classifier(nn.Classifier())
    assert cross_val_score(nn.Classifier(), x, y).mean() > 0.9
    search = GridSearchCV(nn.Classifier(), {"epochs": np.array([0, 40]), "hidden": [5, 9]}, scoring="neg_log_loss").fit(
        x, y
    )
    assert search.best_params_["epochs"] == 40


def test_byte_images_frames_files_and_pickles_give_the_same_predictions(digits, tmp_path):
    x, y = digits
    images = nn.Classifier(epochs=3).fit(x.reshape(-1, 28, 28), y)
    images.save(tmp_path / "m.safetensors")
    others = nn.Classifier(epochs=3).fit(pd.DataFrame(x), pd.Series(y)), nn.Classifier.load(tmp_path / "m.safetensors")
    for other in *others, pickle.loads(pickle.dumps(images)):
        np.testing.assert_array_equal(other.predict(x), images.predict(x))
    shares = images.predict_proba(x)
    np.testing.assert_allclose(shares.sum(1), 1)
    np.testing.assert_array_equal(images.classes_[shares.argmax(1)], images.predict(x))


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([[1, np.nan], [2, 3]], [0, 1], "row 1, column 2"),
        ([[1, 2], [2, 3]], [0, 1, 1], "3 for 2"),
        ([[1, 2], [2, 3]], [0, None], "labels"),
        ([[1, 2], [2, 3]], None, "labels"),
        ([[1, 2], [3]], [0, 1], "table of numbers"),
        ([1, 2], [0, 1], "row for each"),
        (np.zeros((0, 3)), [], "0 sample"),
    ],
)
def test_bad_arrays_get_the_commands_checks(x, y, cause):
    with pytest.raises(nn.Error, match=cause):
        nn.Classifier().fit(x, y)


def test_only_the_classifier_imports_scikit_learn():
    code = "import nn, sys; nn.train([[0], [1]], 'a b'.split()).predict([[1]]); print('sklearn' in sys.modules)"
    assert python("-c", code).stdout == "False\n"


def test_columns_are_matched_by_name_and_inverted_images_get_a_warning(digits):
    x, y = load_iris(return_X_y=True, as_frame=True)
    model = nn.Classifier().fit(x, pd.get_dummies(y.map(dict(enumerate("abc")))))
    assert model.classes_.tolist() == ["a", "b", "c"]
    np.testing.assert_array_equal(model.predict(x.iloc[:, ::-1].rename(columns=str.upper)), model.predict(x))
    with pytest.raises(nn.Error, match="lacks 1 column"):
        model.predict(x.iloc[:, ::-1].rename(columns={x.columns[0]: "other"}))
    with pytest.warns(UserWarning, match="light ground"):
        nn.Classifier(epochs=0).fit(*digits).predict(255 - digits[0])


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_quick_config_is_as_accurate_as_scikit_learns_mlp(load):
    x, y = load(return_X_y=True)
    ours = nn.Classifier(**tomllib.loads((ROOT / "configs" / "quick.toml").read_text()))
    theirs = make_pipeline(StandardScaler(), MLPClassifier(random_state=0))
    assert cross_val_score(ours, x, y).mean() > cross_val_score(theirs, x, y).mean() - 0.015
