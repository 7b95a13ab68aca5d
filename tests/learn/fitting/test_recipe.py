"""Each fitted step makes a difference that a user can see."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

import texfeat
from texfeat.learn import train

from ..studies import RNG


def accuracy(draw, **options):
    features, labels = draw(RNG(1))
    found = train(*draw(RNG(0)), **options).predict(features).labels
    return np.mean(np.array(found) == labels)


@pytest.mark.parametrize("classifier", ["ridge", "logistic", "svm", "knn"])
def test_balancing_finds_a_rare_class(classifier):
    labels = np.arange(400) < 20
    features = RNG(0).normal(size=(400, 2)) + labels[:, np.newaxis]
    rare = RNG(1).normal(size=(500, 2)) + 1

    def sensitivity(**options):
        model = train(features, labels.astype(int), classifier=classifier, **options)
        return model.predict(rare).labels.count(1) / len(rare)

    assert sensitivity() > sensitivity(balance=False) + 0.25


def test_the_outlier_rule_drops_a_row_that_breaks_its_class():
    features, labels = np.array([[0.0]] * 19 + [[3]] + [[1], [2]] * 10), ["a"] * 20 + ["b"] * 20

    def label(**options):
        return train(features, labels, classifier="dt", **options).predict(features[19:20]).labels

    assert (label(), label(outliers=0.9)) == (["a"], ["b"])


@pytest.mark.parametrize(("shift", "most_loss"), [(0, 0.72), (6, 0.02)])
def test_an_svm_is_as_sure_as_held_out_groups_allow(shift, most_loss):
    """With no signal, it can still tell its own patients apart, which must not make it sure."""

    def visits(rng, subjects):
        subject = np.repeat(np.arange(subjects), 5)
        features = rng.normal(size=(subjects, 4))[subject] + rng.normal(0, 0.1, (len(subject), 4))
        return features + shift * (subject % 2)[:, np.newaxis], subject % 2, subject

    (features, labels, subjects), (new, truth, _) = visits(RNG(0), 60), visits(RNG(1), 200)
    model = train(features, labels, groups=subjects, classifier="svm")
    assert log_loss(truth, model.predict(new).probabilities) < most_loss


def test_a_gap_takes_the_median_of_the_training_rows():
    features = np.c_[np.exp(2 * RNG(0).normal(size=100)) + 5, RNG(1).normal(size=100)]
    model = train(features, features[:, 0] > 7, classifier="logistic")
    fills = np.nan, np.median(features[:, 0]), features[:, 0].mean(), 0
    gap, median, *others = model.predict(np.c_[fills, np.zeros(4)]).probabilities[:, 0]
    assert gap == pytest.approx(median) and min(abs(gap - others)) > 0.01


@pytest.mark.parametrize("classifier", ["ridge", "svm"])
def test_a_feature_that_training_never_had_changes_nothing(classifier):
    features = np.c_[RNG(0).normal(size=40), np.full(40, np.nan)]
    model = train(features, features[:, 0] > 0, classifier=classifier)
    without, given = model.predict(np.array([[1, np.nan], [1, 500]])).probabilities
    np.testing.assert_allclose(given, without)


@pytest.mark.parametrize("classifier", ["ridge", "logistic"])
def test_scaling_makes_units_irrelevant(classifier):
    labels = np.arange(100) % 2
    features = RNG(0).normal(size=(100, 2)) + labels[:, np.newaxis]
    plain, converted = (
        train(each, labels, classifier=classifier).predict(each).probabilities
        for each in (features, features * [1e-3, 50] + [0, 273])
    )
    np.testing.assert_allclose(converted, plain, atol=1e-6)


@pytest.mark.parametrize(("classifier", "gain"), [("knn", 0.1), ("ridge", 0.02)])
def test_selection_finds_one_feature_among_many(classifier, gain):
    def draw(rng):
        features, labels = rng.normal(size=(100, 300)), np.arange(100) % 2
        features[:, 7] += 3 * labels
        return features, labels

    without = accuracy(draw, classifier=classifier)
    assert accuracy(draw, classifier=classifier, select=True) > without + gain


def fused(features, blocks, labels):
    """A function that gives a fusion model's probabilities for other features."""
    names = [f"deep_{block}_{k:04}" for k, block in enumerate(blocks)]
    families = [f"deep_{block}" for block in blocks]
    table = texfeat.FeatureTable(features, names, [{}] * len(labels), families=families)
    model = train(table, labels, classifier="fusion")
    return lambda rows: model.predict(rows).probabilities


def test_fusion_passes_over_a_block_of_noise_and_sums_neighbours():
    labels, blocks = np.arange(200) % 2, np.repeat(["noise", "signal"], [400, 4])
    features = RNG(0).normal(size=(200, 404)) + np.outer(labels, blocks == "signal")
    features = (features - features.mean(0)) / features.std(0)
    shares = fused(features, blocks, labels)
    changed = np.c_[RNG(1).normal(size=(200, 400)), features[:, :399:-1]]
    np.testing.assert_allclose(shares(changed), shares(features), atol=1e-9)
    assert np.mean(shares(features).argmax(1) == labels) > 0.8


def test_fusion_passes_over_features_of_high_entropy():
    labels = np.arange(200) % 2
    peaked = labels[:, np.newaxis] + RNG(0).normal(0, 0.02, (200, 8))
    features = np.c_[RNG(1).normal(size=(200, 32)), peaked]
    shares = fused(features, ["net"] * 40, labels)
    changed = np.c_[RNG(2).normal(size=(200, 32)), peaked]
    np.testing.assert_allclose(shares(changed), shares(features), atol=1e-9)
