"""How unlike the training rows a row is."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis

from texfeat.learn.fitting.novelty import fit_novelty

RNG = np.random.default_rng


def fitted(features, groups=None):
    return fit_novelty(features, np.arange(len(features)) if groups is None else groups, 0)


def related(rng, rows, columns=12):
    return rng.normal(size=(rows, 3)) @ RNG(9).normal(size=(3, columns)) + rng.normal(
        0, 0.1, (rows, columns)
    )


def with_gaps(rng, rows):
    return np.where(rng.random((rows, 12)) < 0.2, np.nan, related(rng, rows))


@pytest.mark.parametrize(
    "draw",
    [
        related,
        with_gaps,
        lambda rng, rows: np.exp(2 * rng.normal(size=(rows, 5))),
        lambda rng, rows: np.c_[related(rng, rows), np.full((rows, 2), [0.1, np.nan])],
        lambda rng, rows: np.c_[rng.normal(size=rows), rng.random((rows, 30)) < 0.003],
        lambda rng, rows: related(rng, rows, 1500),
    ],
    ids=["related", "gaps", "skewed", "constant", "rare", "wide"],
)
def test_about_one_new_row_in_a_hundred_is_over_1(draw):
    scores = fitted(draw(RNG(0), 1000)).score(draw(RNG(1), 4000))
    assert 0.002 < np.mean(scores > 1) < 0.02


def test_what_is_usual_is_judged_on_other_groups():
    def visits(rng, subjects):
        subject = np.repeat(np.arange(subjects), 20)
        return rng.normal(size=(subjects, 60))[subject] + rng.normal(0, 0.1, (len(subject), 60))

    training, new = visits(RNG(0), 30), visits(RNG(1), 200)
    assert np.mean(fitted(training, np.arange(600) // 20).score(new) > 1) < 0.05
    assert np.mean(fitted(training).score(new) > 1) > 0.9


def test_the_distance_is_mahalanobiss_over_the_features_that_a_row_has():
    novelty, rows = fitted(related(RNG(0), 300)), with_gaps(RNG(1), 20)
    assert (novelty.powers == 1).all()
    covariance = novelty.axes.T * novelty.variances @ novelty.axes
    for row, score in zip(rows, novelty.score(rows), strict=True):
        known = ~np.isnan(row)
        inverse = np.linalg.inv(covariance[np.ix_(known, known)])
        scaled = ((row - novelty.centres) / novelty.spreads)[known]
        expected = mahalanobis(scaled, 0 * scaled, inverse) / known.sum() ** 0.5
        assert score * novelty.usual_distance == pytest.approx(expected, rel=1e-4)


def test_rows_that_are_odd_in_one_way_are_novel():
    size = RNG(0).normal(size=400)
    features = np.c_[size, size + RNG(1).normal(0, 0.1, 400), np.exp(size), np.full(400, 5)]
    usual, unrelated = [1, 1, np.e, 5], [1, -1, np.e, 5]
    wild, changed = [1, 1, 1e300, 5], [1, 1, np.e, 6]
    scores = fitted(features).score(np.array([usual, unrelated, wild, changed]))
    assert (scores > 1).tolist() == [False, True, True, True]


@given(st.integers(1, 12), st.integers(1, 30), st.integers(1, 4), st.floats(0, 0.9))
def test_any_small_table_gives_a_score_to_each_row_with_a_feature(rows, columns, groups, gaps):
    features = RNG(rows).integers(0, 3, (rows, columns)).astype(float)
    features[RNG(columns).random(features.shape) < gaps] = np.nan
    assume(np.isfinite(features).any())
    novelty = fitted(features, np.arange(rows) % groups)
    scores = novelty.score(features)
    np.testing.assert_array_equal(np.isfinite(scores), ~np.isnan(features).all(1))
    np.testing.assert_allclose(novelty.score(features[-1:]), scores[-1:], rtol=1e-6, atol=1e-9)
