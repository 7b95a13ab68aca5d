"""The plain steps, against the libraries whose estimators they stand for."""

import numpy as np
import pytest
import pywt
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from texfeat.learn import HaarFusion, evaluate, train
from texfeat.learn.fitting.classifiers import CLASSIFIERS, NearestRows
from texfeat.learn.models import ubjson
from texfeat.learn.steps import Contests, base
from texfeat.learn.steps.freezing import freeze, xgboost_steps

from .studies import RNG


def classes(seed, count, rows=60, columns=5):
    labels = np.r_[np.arange(count), RNG(seed).integers(0, count, rows - count)]
    return RNG(seed).normal(size=(rows, columns)) + np.eye(count, columns)[labels], labels


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name != "knn"])
@settings(max_examples=4)
@given(st.integers(0, 99), st.integers(2, 5), st.sampled_from([7, 60]), st.integers(1, 7))
def test_a_frozen_classifier_gives_its_librarys_probabilities(name, seed, count, rows, columns):
    features, labels = classes(seed, count, rows, columns)
    fitted = CLASSIFIERS[name](seed).fit(features, labels)
    # The training rows lie right on XGBoost's thresholds.
    new = np.vstack([features, 2 * RNG(seed + 1).normal(size=(50, columns))])
    steps = freeze(fitted)
    assert steps.check(columns) == count
    np.testing.assert_allclose(steps.apply(new), fitted.predict_proba(new), atol=2e-6)


def test_each_class_scores_its_worst_contest():
    features, labels = classes(0, 3)
    ab, ac, bc = (
        SVC(decision_function_shape="ovo").fit(features, labels).decision_function(features).T
    )
    expected = [np.minimum(ab, ac), np.minimum(-ab, bc), np.minimum(-ac, -bc)]
    np.testing.assert_array_equal(Contests().apply(np.c_[ab, ac, bc]).T, expected)
    assert (softmax(expected, axis=0).argmax(0) == labels).mean() > 0.7


def test_with_nothing_to_learn_from_a_model_gives_the_class_shares():
    features, labels = np.ones((12, 2)), [0, 0, 1] * 4
    expected = DummyClassifier().fit(features, labels).predict_proba(features)
    found = train(features, labels, classifier="svm", balance=False).predict(features + 5)
    np.testing.assert_allclose(found.probabilities, expected)


@pytest.mark.parametrize("count", [2, 3])
def test_boosted_trees_send_gaps_their_own_way_and_read_the_same_from_binary_json(count):
    features, labels = classes(0, count, 200)
    features[(labels == 1) & (features[:, 3] > -0.5), 2] = np.nan
    fitted = xgboost.XGBClassifier(n_estimators=8, n_jobs=1).fit(features, labels)
    content = bytes(fitted.get_booster().save_raw("ubj"))
    for steps in freeze(fitted), xgboost_steps(ubjson.loads(content)):
        np.testing.assert_allclose(steps.apply(features), fitted.predict_proba(features), atol=1e-6)
    with pytest.raises(ValueError, match="cut short"):
        ubjson.loads(content[:-40])


@given(st.integers(1, 13))
def test_fused_features_are_pywavelets(columns):
    features, labels = classes(0, 2, 4, columns)
    expected = pywt.dwt(pywt.dwt(features, "haar")[0], "haar")[0]
    np.testing.assert_allclose(freeze(HaarFusion().fit(features, labels)).apply(features), expected)


def test_neighbours_are_scikit_learns_where_none_tie():
    (features, labels), new = classes(0, 3), classes(1, 3)[0]
    expected = KNeighborsClassifier().fit(features, labels).predict_proba(new)
    np.testing.assert_allclose(NearestRows().fit(features, labels).apply(new), expected)


def test_neighbours_that_tie_share_the_last_places():
    """Two rows are nearest, and six tie for the other three places, whatever rounding says."""
    features = 0.1 * np.array([3, 3, 2, 2, 4, 4, 4, 4, 9])[:, np.newaxis] + 7
    labels = np.array([0, 0, 0, 0, 1, 1, 1, 1, 1])
    found = NearestRows().fit(features, labels).apply(features[:1])
    np.testing.assert_allclose(found, [[(2 + 1) / 5, 2 / 5]])


@pytest.mark.parametrize("name", ["ridge", *CLASSIFIERS])
def test_evaluate_scores_what_a_model_of_the_fold_predicts(name):
    features, labels = classes(0, 3)
    evaluation = evaluate(features, labels, classifiers=name, folds=2, n_jobs=1)
    held = evaluation.folds == 0
    found = train(features[~held], labels[~held], classifier=name).predict(features[held])
    expected = evaluation.results[0].probabilities[held]
    np.testing.assert_allclose(found.probabilities, expected, atol=1e-9)


@pytest.mark.parametrize("name", ["ridge", *CLASSIFIERS])
def test_a_rows_prediction_depends_on_that_row_alone(name, monkeypatch):
    features, labels = classes(0, 3)
    model, new = train(features.round(), labels, classifier=name), classes(1, 3, 20)[0].round()
    new[::3, 1] = np.nan
    together = model.predict(new)
    monkeypatch.setattr(base, "CELLS_AT_ONCE", 1)
    for found in [model.predict(new)], [model.predict(row[np.newaxis]) for row in new]:
        shares = np.vstack([each.probabilities for each in found])
        np.testing.assert_allclose(shares, together.probabilities, atol=1e-9)
        np.testing.assert_allclose(np.hstack([each.novelty for each in found]), together.novelty)


@pytest.mark.parametrize("name", ["ridge", *CLASSIFIERS])
def test_a_wild_value_gives_probabilities_or_no_class(name):
    found = train(*classes(0, 3), classifier=name).predict(np.full((2, 5), [[1e308], [-1e200]]))
    assert (found.novelty > 1).all()
    for label, shares, row in zip(found.labels, found.probabilities, found.rows, strict=True):
        assert "too large" in row["note"] if label is None else shares.sum() == pytest.approx(1)
