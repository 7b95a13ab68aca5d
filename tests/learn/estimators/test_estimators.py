"""The steps of the recipe, against scikit-learn and the papers."""

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LassoCV, MultiTaskLassoCV
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from texfeat.learn import LassoSelector, ModeOutlierSampler, TunedSVC, folds
from texfeat.learn.estimators.selection import LAMBDAS

from ...support import shared
from ..studies import RNG, dataset


@parametrize_with_checks([LassoSelector(), TunedSVC()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("count", [2, 3])
def test_lasso_matches_scikit_learns_search(count):
    labels = np.arange(90) % count
    features = scale(RNG(0).normal(size=(90, 12)) + np.eye(12)[labels])
    splits = folds.inner_folds(labels, None, 0)
    search = LassoCV if count == 2 else MultiTaskLassoCV
    theirs = search(alphas=LAMBDAS, cv=splits).fit(
        features, labels if count == 2 else np.eye(3)[labels]
    )
    ours = LassoSelector().fit(features, labels)
    np.testing.assert_allclose(ours.errors_, theirs.mse_path_.mean(1), rtol=1e-3)
    assert ours.lambda_ == theirs.alpha_
    np.testing.assert_array_equal(ours.support_, np.atleast_2d(theirs.coef_).any(0))


def test_lasso_keeps_one_feature_when_it_would_keep_none():
    assert LassoSelector().fit(np.zeros((20, 4)), [0, 1] * 10).get_support().sum() == 1


def test_the_outlier_rule_touches_only_training_rows():
    features = np.array([[0, 1]] * 9 + [[3, 1]] + [[1, 1], [1, 2]] * 5)
    pipeline = make_pipeline(ModeOutlierSampler(threshold=0.9), GaussianNB())
    pipeline.fit(features, [0] * 10 + [1] * 10)
    assert pipeline[-1].class_count_.tolist() == [9, 10]
    assert len(pipeline.predict(features)) == 20


@pytest.mark.parametrize(("threshold", "rows"), [(1, 366), (0.9, 316), (0.8, 243), (0.7, 171)])
def test_the_outlier_rule_gives_the_published_counts(threshold, rows):
    data = dataset(shared("data", "dermatology", "dermatology.data"), "last")
    sampler = ModeOutlierSampler(threshold=threshold, columns=range(33))
    assert len(sampler.fit_resample(data.features, data.labels)[1]) == rows
