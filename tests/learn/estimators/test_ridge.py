"""The ridge classifier, against scikit-learn's kernel ridge and its own promises."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.datasets import make_classification, make_moons
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from texfeat import FeatureTable
from texfeat.learn import KernelRidgeClassifier, evaluate, train
from texfeat.learn.estimators import kernel_fits
from texfeat.learn.steps import base

from ...support import shared
from ..studies import RNG

BOTH_WAYS = pytest.mark.parametrize("exact", [4000, 0])


@parametrize_with_checks([KernelRidgeClassifier(), KernelRidgeClassifier(max_exact_rows=0)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def plain_scores(features, labels, blocks, new, balance):
    scaler = StandardScaler().fit(features)
    old, new = (np.nan_to_num(scaler.transform(each)).clip(-5, 5) for each in (features, new))
    by_class = pd.DataFrame(old).groupby(labels)
    ratios = by_class.mean().var(ddof=0) / (by_class.var(ddof=0).mean() + 1e-3)
    weights = (ratios.to_numpy() + 1e-4) ** 0.25 / np.sqrt(np.bincount(blocks)[blocks])
    weights /= np.sqrt((old * weights).var(0).sum())
    old, new = (old - old.mean(0)) * weights, (new - old.mean(0)) * weights
    within, across = (1 + x @ old.T / 4 + rbf_kernel(x, old, gamma=0.25) for x in (old, new))
    sizes = np.bincount(labels)
    fitted = KernelRidge(alpha=0.03, kernel="precomputed").fit(
        within, np.eye(len(sizes))[labels], (sizes.mean() / sizes)[labels] if balance else None
    )
    return fitted.predict(across)


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(2, 4), st.integers(1, 9), st.booleans())
def test_the_scores_are_kernel_ridges(seed, classes, columns, balance):
    rng = RNG(seed)
    labels = np.r_[np.arange(classes), rng.integers(classes, size=50) // rng.integers(1, 3, 50)]
    features = np.exp(rng.normal(size=(len(labels) + 20, columns)))
    features[rng.random(features.shape) < 0.1] = np.nan
    features[5, 0], blocks = 1e4, rng.integers(3, size=columns)
    old, new = features[:-20], features[-20:]
    ours = KernelRidgeClassifier(blocks=blocks, balance=balance).fit(old, labels)
    expected = softmax(plain_scores(old, labels, blocks, new, balance) / ours.temperature_, axis=1)
    np.testing.assert_allclose(ours.predict_proba(new), expected, atol=1e-7)


@pytest.mark.parametrize("rows", [100, 900], ids=["fewer rows than terms", "more"])
def test_landmarks_give_the_exact_scores_where_they_cover_the_rows(rows):
    points = RNG(0).uniform(-1.2, 1.2, (rows + 50, 2))
    targets = np.sin(3 * points[:rows])
    problem = kernel_fits.Problem(
        points[:rows].__getitem__, targets, RNG(1).random(rows) + 0.1, 0.5
    )
    np.testing.assert_allclose(
        kernel_fits.fit_by_landmarks(problem, 1024, RNG(0)).apply(points[rows:]),
        kernel_fits.fit_exactly(problem).apply(points[rows:]),
        atol=0.01,
    )


@pytest.mark.parametrize(("rows", "columns"), [(1500, 40), (600, 450)])
def test_the_accuracy_does_not_jump_at_the_switch(rows, columns):
    features, labels = make_classification(
        rows + 3000, columns, n_informative=10, n_redundant=20, n_classes=3, random_state=0
    )
    exact, approximate = (
        KernelRidgeClassifier(max_exact_rows=most, max_landmarks=rows // 4)
        .fit(features[:rows], labels[:rows])
        .score(features[rows:], labels[rows:])
        for most in (rows, rows - 1)
    )
    assert approximate > exact - 0.02 > 0.55


@BOTH_WAYS
@pytest.mark.parametrize(("shift", "most_loss"), [(0, 0.71), (0.25, 0.4), (3, 0.02)])
def test_it_is_as_sure_as_held_out_groups_allow(exact, shift, most_loss):
    """It can always tell its own patients apart, and some of many columns always seem to help."""

    def visits(rng, subjects):
        subject = np.repeat(np.arange(subjects), 3)
        features = rng.normal(size=(subjects, 300))[subject] + rng.normal(
            0, 0.1, (3 * subjects, 300)
        )
        return features + shift * (subject % 2)[:, np.newaxis], subject % 2, subject

    ridge = KernelRidgeClassifier(max_exact_rows=exact, max_landmarks=64).fit(*visits(RNG(0), 60))
    new, truth, _ = visits(RNG(1), 300)
    shares = ridge.predict_proba(new)
    assert log_loss(truth, shares) < most_loss
    assert shares.max(1).mean() == pytest.approx((shares.argmax(1) == truth).mean(), abs=0.08)


def test_a_rare_class_does_not_spoil_the_calibration():
    features, labels = make_classification(
        5600, 200, n_informative=6, weights=[0.95], random_state=0
    )
    shares = train(features[:600], labels[:600]).predict(features[600:]).probabilities
    assert shares.max(1).mean() == pytest.approx(
        (shares.argmax(1) == labels[600:]).mean(), abs=0.03
    )


def test_a_given_temperature_changes_only_the_confidence():
    features, labels = make_moons(60, noise=0.3, random_state=0)
    found, given = (KernelRidgeClassifier(temperature=t).fit(features, labels) for t in (None, 9))
    np.testing.assert_array_equal(given.predict(features), found.predict(features))
    assert given.predict_proba(features).max() < 0.6 < found.predict_proba(features).max()


@BOTH_WAYS
def test_the_size_of_the_parts_changes_nothing(exact, monkeypatch):
    features, labels = make_moons(400, noise=0.3, random_state=0)
    ridge = KernelRidgeClassifier(max_exact_rows=exact)
    whole = ridge.fit(features, labels).predict_proba(features)
    monkeypatch.setattr(base, "CELLS_AT_ONCE", 300)
    np.testing.assert_allclose(
        ridge.fit(features, labels).predict_proba(features), whole, atol=1e-6
    )


@BOTH_WAYS
def test_columns_that_say_nothing_change_nothing(exact):
    features, labels = make_moons(60, noise=0.2, random_state=0)
    idle = np.tile([0.1, np.nan, 0, 1e300], (60, 1))
    ridge = KernelRidgeClassifier(max_exact_rows=exact)
    expected = ridge.fit(features, labels).predict_proba(features)
    found = ridge.fit(np.c_[features, idle], labels).predict_proba(
        np.c_[features, np.ones((60, 4))]
    )
    np.testing.assert_allclose(found, expected, atol=0.005)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_training_makes_no_copy_of_a_large_table_and_leaves_it_alone(kind, monkeypatch):
    monkeypatch.setattr(base, "CELLS_AT_ONCE", 1 << 16)
    monkeypatch.setattr("texfeat.learn.fitting.novelty.MAX_ROWS", 1000)
    labels = np.arange(30_000) % 2
    features = RNG(0).standard_normal((30_000, 300), kind)
    features[:, 0] += 5 * labels
    features[1], features[::9, 5] = features[3], np.nan
    features.flags.writeable = False
    tracemalloc.start()
    model = train(features, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * features.size
    assert np.mean(model.predict(features[:500]).labels == labels[:500]) > 0.95


@pytest.mark.parametrize("form", ["frame", "frame by rows", "table"])
def test_nor_of_a_data_frame_or_a_feature_table(form, monkeypatch):
    monkeypatch.setattr(base, "CELLS_AT_ONCE", 1 << 16)
    monkeypatch.setattr("texfeat.learn.fitting.novelty.MAX_ROWS", 1000)
    labels, names = np.arange(20_000) % 2, [f"x{k}" for k in range(400)]
    features = RNG(0).standard_normal((20_000, 400))
    if form == "table":
        monkeypatch.setattr("texfeat.learn.data.groups.likeness.ROWS_JUDGED", 100)
        rows = [{"source": f"img_{k}.png", "pixels": 64} for k in range(len(labels))]
        source = FeatureTable(features, names, rows)
    else:
        source = pd.DataFrame(features, columns=names, copy=form == "frame")
    tracemalloc.start()
    train(source, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The search for relatives among numbered files holds the features as float32.
    assert peak < features.nbytes * (1.25 if form == "table" else 1)


@pytest.mark.parametrize(
    ("path", "least"), [("dermatology/dermatology.data", 0.965), ("symptoms/DATA.csv", 0.685)]
)
def test_public_tables(path, least):
    """No classifier can pass 0.704 on the symptoms."""
    run = evaluate(shared("data", path), "last", classifiers="ridge", folds=3, balance=False)
    (result,) = run.results
    assert result["accuracy"] > least
    assert result.probabilities.max(1).mean() == pytest.approx(result["accuracy"], abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"penalty": 0}, "above 0"), ({"blocks": [1]}, "1 blocks"), ({"max_landmarks": 0}, "landm")],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        KernelRidgeClassifier(**options).fit(np.eye(4), [0, 1, 0, 1])
