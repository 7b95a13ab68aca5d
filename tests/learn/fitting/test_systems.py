"""Fusion, voting and stacking, as far as they need no network."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

import texfeat
from texfeat.learn import EntropySelector, HaarFusion, evaluate, load_model, train
from texfeat.learn.estimators.ensembles import SubsetRotation
from texfeat.learn.fitting.classifiers import FUSIONS
from texfeat.learn.networks.heads import Head
from texfeat.learn.networks.voting import best_heads, vote_of

from ...support import noise, photo, save
from ..studies import RNG, mean_auc


@parametrize_with_checks([HaarFusion(), EntropySelector()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@given(st.integers(1, 12), st.integers(0, 99))
def test_a_fused_feature_is_half_the_sum_of_four(quarters, seed):
    features = RNG(seed).normal(size=(2, 4 * quarters))
    fused = HaarFusion().fit_transform(features, [0, 1])
    np.testing.assert_allclose(fused, features.reshape(2, -1, 4).sum(2) / 2, atol=1e-12)


def test_the_search_keeps_blocks_that_add_something():
    labels = np.arange(300) % 2
    blocks, shifts = (
        np.repeat(each, [800, 8, 8]) for each in (["noise", "weak", "strong"], [0, 0.5, 0.8])
    )
    features = RNG(0).normal(size=(300, len(blocks))) + np.outer(labels, shifts)
    fusion = HaarFusion(blocks).fit(features, labels)
    assert (fusion.ranking_, fusion.chosen_) == (["strong", "weak", "noise"], ["strong", "weak"])


def test_the_lowest_entropies_are_kept():
    labels = np.arange(200) % 2
    peaked = labels[:, np.newaxis] + RNG(0).normal(0, 0.02, (200, 2))
    features = np.hstack([RNG(1).uniform(0, 9, (200, 7)), peaked, np.ones((200, 1))])
    selector = EntropySelector().fit(features, labels)
    for column, found in zip(features.T, selector.entropies_, strict=True):
        shares = np.histogram(column, 16)[0] / 200
        assert found == pytest.approx(-sum(p * np.log2(p) for p in shares if p))
    assert selector.get_support(indices=True).tolist() == [7, 8]


def test_a_rotation_finds_each_subsets_principal_axes():
    features = RNG(0).normal(size=(20_000, 3)) @ [[3, 1, 0], [0, 1, 1], [0, 0, 0.3]]
    turned = SubsetRotation(random_state=0).fit_transform(features)
    expected = PCA().fit(features).explained_variance_[::-1]
    np.testing.assert_allclose(turned.var(0), expected, rtol=0.01)


def test_fusion_does_not_leak():
    def make(rng):
        names = [f"deep_net{k // 8}_{k % 8:04}" for k in range(160)]
        families = [name.rpartition("_")[0] for name in names]
        table = texfeat.FeatureTable(
            rng.normal(size=(60, 160)), names, [{}] * 60, families=families
        )
        return table, [0, 1] * 30

    assert mean_auc(make, classifiers=[*FUSIONS]) == pytest.approx(0.5, abs=0.12)


def test_a_nearly_silent_feature_of_a_network_does_not_drown_the_rest():
    labels = np.arange(60) % 2
    values = np.column_stack(
        [RNG(0).normal(4 * labels, 1, (3, 60)).T.clip(0), 1e-6 * (labels == 0)]
    )
    names = [f"deep_net_{k:04}" for k in range(4)]
    table = texfeat.FeatureTable(values, names, [{}] * 60, families=["deep_net"] * 4)
    model = train(table, labels, classifier="svm")
    assert model.predict(np.array([[0, 0, 0, 0.1], [4, 4, 4, 0.1]])).labels == [0, 1]


def test_the_two_ways_of_voting():
    def head(shares, loss):
        return Head(np.zeros((1, 1)), np.zeros(1), np.zeros((3, 1)), np.log(shares), loss)

    heads = {
        "worst": head([0.01, 0.01, 0.98], 3),
        "sure": head([0.6, 0.39, 0.01], 2),
        "best": head([0.05, 0.55, 0.4], 1),
    }

    def shares(count, by_max):
        vote = vote_of(best_heads(heads, count), np.array([*heads]), by_max)
        return vote.predict_proba(np.zeros((1, 3)))[0]

    np.testing.assert_allclose(shares(1, False), [0.05, 0.55, 0.4])
    np.testing.assert_allclose(shares(2, False), [0.325, 0.47, 0.205])
    np.testing.assert_allclose(shares(2, True), np.array([0.6, 0.55, 0.4]) / 1.55)


def paired(count=90):
    """A synthetic pairing: the image tells class a from the others, and a column b from c."""
    labels = np.array([*"abc"] * (count // 3))
    for k, label in enumerate(labels):
        save(f"in/{k}.png", (photo if label == "a" else noise)((16, 16), k))
    fever = np.where(labels == "a", RNG(0).choice(["b", "c"], count), labels) == "b"
    return pd.DataFrame(
        {
            "path": [f"in/{k}.png" for k in range(count)],
            "patient": [f"P{k}" for k in range(count)],
            "focus_distance": RNG(1).integers(1, 4, count),
            "Fever": np.where(fever, "High", "None"),
            "label": labels,
        }
    )


def test_stacking_beats_both_sides():
    options = {"features": "glrlm", "folds": 3, "by_family": True}
    evaluation = evaluate(paired(), classifiers=["stacking", "nb"], **options)
    found = {(r.classifier, r.features): r["accuracy"] for r in evaluation.results}
    assert found["stacking", "all"] > 0.95
    assert max(found["stacking", "glrlm"], found["stacking", "columns"]) < 0.8
    assert found["nb", "all"] == found["nb", "glrlm"]
    assert "stacking uses the manifest's 'focus_distance', 'Fever'" in evaluation.notes


def test_the_combiner_learns_from_held_out_rows():
    """Boosted trees fit columns of noise well, and would be believed on their own training rows."""
    frame = paired().assign(label=["a", "b", "b"] * 30).drop(columns="Fever")
    frame = frame.join(pd.DataFrame(RNG(0).normal(size=(90, 8))).add_prefix("x"))
    combiner = train(frame, features="glrlm", classifier="stacking").pipeline.steps[-1]
    images, columns = combiner.steps[0].weights[1]
    assert abs(columns) < 0.3 * images


def test_a_stacked_model_takes_a_manifest(run):
    frame = paired(30)
    frame.to_csv("m.csv", index=False)
    assert (
        run(
            "train", "m.csv", "--classifier", "stacking", "--features", "paper", "-o", "m.texfeat"
        ).exit_code
        == 0
    )
    model = load_model("m.texfeat")
    Path("new.csv").write_text(
        "Title\nFEVER;Path;Focus_Distance\nnone;in/1.png;1\nhigh;in/1.png;\n"
    )
    expected = (
        train("m.csv", classifier="stacking", features="paper").predict("new.csv").probabilities
    )
    np.testing.assert_array_equal(model.predict("new.csv").probabilities, expected)
    assert model.predict("new.csv").labels == ["c", "b"]
    with pytest.raises(ValueError, match="takes a manifest of images with the columns"):
        model.predict("in")
    with pytest.raises(ValueError, match="stacking needs a manifest"):
        train(frame[["path", "label"]], classifier="stacking")


@pytest.mark.parametrize(
    ("module", "words", "extra"),
    [
        ("timm", "extract . -o t.npy --features glcm,deep:resnet18", "deep"),
        ("pywt", "evaluate . --classifiers fusion", "fusion"),
        ("xgboost", "evaluate . --classifiers stacking", "xgboost"),
    ],
)
def test_a_missing_extra_is_named(module, words, extra):
    code = f"import sys; sys.modules[{module!r}] = None; from texfeat.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, *words.split()], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert f"install texfeat[{extra}]".encode() in done.stderr


def test_fine_tuning_needs_a_network():
    with pytest.raises(ValueError, match="a network among the features"):
        evaluate(paired(9), classifiers="vote")


@pytest.mark.parametrize("tile", [None, 8])
def test_counters_and_names_in_a_manifest_never_become_features(tile):
    frame = paired(36).sort_values("label", ignore_index=True)
    frame = frame.assign(
        n=frame.index[::-1],
        patient=frame.index // 2,
        born=[f"May {k // 2} 1980" for k in range(36)],
        lbp_history=["no", "yes"] * 18,
    )
    Path(frame["path"][5]).unlink()
    frame.sample(frac=1, random_state=0).to_csv("m.csv")
    model = train("m.csv", features="glrlm", classifier="stacking", tile=tile)
    assert list(model.schema) == ["focus_distance", "Fever", "lbp_history"]
    Path("one.csv").write_text("path,focus_distance,Fever,lbp_history\nin/0.png,,None,no\n")
    assert set(model.predict("one.csv").labels) == {"a"}


def test_a_blank_cell_does_not_move_a_manifests_last_column():
    frame = paired(9)
    frame.loc[0, "Fever"] = None
    assert train(frame, "last", features="glrlm", classifier="nb").classes == [*"abc"]
