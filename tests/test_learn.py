"""Evaluation: honest folds, metrics, estimators and plain tables."""

import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline
from PIL import Image
from sklearn import metrics
from sklearn.linear_model import LassoCV, MultiTaskLassoCV
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import PowerTransformer, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import texfeat
from texfeat import folds
from texfeat.learn import LassoSelector, ModeOutlierSampler, TunedSVC, train
from texfeat.learn.dataset import build_dataset
from texfeat.learn.inputs import read_inputs
from texfeat.learn.metrics import intervals, scores
from texfeat.learn.power import GridPowerTransformer
from texfeat.learn.selection import LAMBDAS

from .support import noise, photo, shared

RNG = np.random.default_rng


@pytest.fixture(autouse=True)
def _in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(*arguments, **options):
    defaults = {"classifiers": "nb", "folds": 3, "select": False, "n_jobs": 1}
    return texfeat.learn.evaluate(*arguments, **defaults | options)


def dataset(source, target=None, groups=None, **options):
    return build_dataset(
        read_inputs(source, options, 1, False, target, None), target, groups, False
    )


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name)


def make_folder(pattern="in/{label}/P{patient}_{shot}.png", patients=12, shape=(24, 24)):
    """Two classes, smooth and noisy, with two images of each patient."""
    for patient, shot in np.ndindex(patients, 2):
        label, texture = [("smooth", photo), ("rough", noise)][patient % 2]
        name = pattern.format(label=label, patient=patient, shot=shot, serial=2 * patient + shot)
        save(name, texture(shape, 2 * patient + shot))


def mean_auc(make, **options):
    """Over several draws of the data, since one AUC of 100 rows is itself noisy."""
    runs = [evaluate(*make(RNG(seed)), folds=5, **options) for seed in range(4)]
    return np.mean([[result["auc"] for result in run.results] for run in runs], axis=0)


def test_oversampling_does_not_leak():
    def make(rng):
        return rng.normal(size=(100, 50)), [0] * 85 + [1] * 15

    assert mean_auc(make, classifiers=["svm", "knn"]) == pytest.approx(0.5, abs=0.12)


def test_selection_does_not_leak():
    def make(rng):
        return rng.normal(size=(100, 500)), [0, 1] * 50

    assert mean_auc(make, select=True) == pytest.approx(0.5, abs=0.1)


def patients(rng):
    who = np.repeat(np.arange(30), 4)
    return rng.normal(size=(30, 40))[who] + rng.normal(0, 0.05, (120, 40)), who % 2


def test_patients_do_not_leak():
    who = np.repeat(np.arange(30), 4)
    assert mean_auc(patients, classifiers="rf", groups=who) == pytest.approx(0.5, abs=0.15)
    assert mean_auc(patients, classifiers="rf") > 0.95


def test_groups_reach_every_inner_loop(monkeypatch):
    made = []
    original = folds.grouped_folds

    def spy(labels, groups, count, seed):
        made.append((groups, original(labels, groups, count, seed)))
        return made[-1][1]

    monkeypatch.setattr(folds, "grouped_folds", spy)
    features, labels = patients(RNG(0))
    train(features[:100], labels[:100], groups=np.arange(100) // 4, select=True)
    assert len(made) >= 3
    for groups, splits in made:
        assert np.bincount(groups).tolist() == [4] * 25  # And so no synthetic row is among them.
        assert not any(set(groups[a]) & set(groups[b]) for a, b in splits)


def test_a_small_class_runs():
    features = RNG(0).normal(size=(46, 5)) + np.repeat([[0], [5]], [40, 6], axis=0)
    run = evaluate(features, [0] * 40 + [1] * 6, folds=5, classifiers=["svm", "rf", "xgboost"])
    assert min(result["sensitivity"] for result in run.results) > 0.8


def test_features_that_never_vary_run():
    run = evaluate(np.ones((30, 3)), [0, 1] * 15, select=True, classifiers=["svm", "nb"])
    assert [result["auc"] for result in run.results] == [0.5, 0.5]


def test_results_depend_on_the_seed_and_not_on_the_jobs():
    features, labels = patients(RNG(0))
    runs = [
        evaluate(features, labels, classifiers=["svm", "rf"], select="auto", **options).to_dict()
        for options in ({}, {"n_jobs": 2}, {"seed": 1})
    ]
    assert runs[0] == runs[1]
    assert runs[0]["results"] != runs[2]["results"]


@given(st.integers(2, 4), st.integers(0, 999))
def test_metrics_match_scikit_learn(count, seed):
    labels = np.arange(40) % count
    shares = RNG(seed).dirichlet(np.ones(count), 12)[RNG(seed).integers(12, size=40)]
    called = shares.argmax(1)
    for positive in (None, 1):
        chosen = range(count) if positive is None else [positive]
        average = {"labels": chosen, "average": "macro", "zero_division": 0}
        assert scores(labels, shares, positive) == pytest.approx(
            {
                "accuracy": metrics.accuracy_score(labels, called),
                "sensitivity": metrics.recall_score(labels, called, **average),
                "specificity": np.mean([(called[labels != k] != k).mean() for k in chosen]),
                "precision": metrics.precision_score(labels, called, **average),
                "f1": metrics.f1_score(labels, called, **average),
                "mcc": metrics.matthews_corrcoef(labels, called),
                "auc": np.mean([metrics.roc_auc_score(labels == k, shares[:, k]) for k in chosen]),
            }
        )


def test_copies_within_a_group_do_not_narrow_an_interval():
    labels, shares = np.arange(100) % 2, RNG(0).dirichlet([1, 1], 100)
    once = intervals(labels, shares, 1, np.arange(100), 0)
    copies = np.repeat(np.arange(100), 9)
    assert intervals(labels[copies], shares[copies], 1, copies, 0)["auc"] == pytest.approx(
        once["auc"]
    )
    assert np.diff(once["accuracy"]) == pytest.approx(2 * 1.96 * 0.05, abs=0.02)


@pytest.mark.parametrize(
    ("classes", "options", "expected"),
    [
        (["Others", "Others", "mpox"], {}, "mpox"),
        (["healthy", "sick", "sick"], {}, "sick"),
        (["cat", "dog", "dog"], {}, "cat"),
        (["cat", "dog", "dog"], {"positive": "DOG"}, "dog"),
        (["cat", "dog", "fox"], {}, None),
    ],
)
def test_the_positive_class(classes, options, expected):
    run = evaluate(RNG(0).normal(size=(30, 2)), classes * 10, **options)
    assert run.to_dict()["positive"] == expected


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


def test_selection_is_applied_where_it_clearly_helps():
    labels = np.arange(100) % 2
    features = RNG(0).normal(size=(100, 300))
    features[:, 7] += 3 * labels
    assert train(features, labels).pipeline["select"].get_support()[7]


def test_the_power_transform_is_close_to_scikit_learns():
    skewed = scale(np.exp(RNG(0).normal(size=(300, 3))) * [1, -1, 1] + RNG(1).normal(size=(300, 3)))
    ours, theirs = GridPowerTransformer().fit(skewed), PowerTransformer().fit(skewed)
    np.testing.assert_allclose(ours.powers_, theirs.lambdas_, atol=0.13)
    assert abs(ours.transform(skewed) - theirs.transform(skewed)).mean() < 0.03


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


@pytest.mark.parametrize(
    ("pattern", "options", "count"),
    [
        ("in/{label}/P{patient}_{shot}.png", {}, 12),
        ("in/{label}/img-{patient} ({shot}).png", {}, 12),
        ("in/{label}/P{patient}/{shot}.png", {}, 12),
        ("in/train/{label}/2026_P{patient}_{shot}.png", {}, 12),
        ("in/{label}/aug{shot}_P{patient}_01.png", {}, 12),
        ("in/{label}/{shot}00X/P{patient}_{shot}.png", {}, 12),
        ("in/{label}/output{shot}/P{patient}.png", {}, 12),
        ("in/Fold{shot}/training_set/{label}/P{patient}.png", {}, 12),
        ("in/{label}/IMG_{serial}.png", {}, 24),
        ("in/{label}/P{patient}_{shot}.png", {"groups": "none"}, 24),
        ("in/{label}/{shot}x{patient}.png", {"groups": r"x(\d+)"}, 12),
    ],
)
def test_groups_from_file_names(pattern, options, count):
    make_folder(pattern)
    data = dataset("in", **options)
    assert data.classes == ["rough", "smooth"]
    assert len(set(data.groups)) == count


def test_class_folders_under_other_names_do_not_split_patients():
    make_folder()
    Path("in/rough").rename("in/very coarse grain")
    paths = sorted(Path("in").glob("*/*"))
    assert len(set(dataset(paths, ["smooth" in str(path) for path in paths]).groups)) == 12


def test_copies_and_tiles_share_a_fold_whatever_the_groups():
    make_folder()
    save("in/rough/copy.bmp", photo((24, 24), 0))
    run = evaluate("in", groups="none", tile=12, features="glrlm")
    frame = pd.DataFrame(run.predictions())
    assert run.to_dict()["groups"] == 24
    assert frame.groupby("source")["fold"].nunique().max() == 1
    assert frame[frame["source"].str.contains("copy|P0_0")]["fold"].nunique() == 1
    assert run.notes == ["1 image occurs under more than one label"]


def test_images_that_agree_on_one_feature_are_not_copies():
    make_folder()
    assert len(set(dataset("in", groups="none", features="focus_hisr").groups)) == 24


def test_a_manifest_and_its_saved_table_give_the_same_study():
    make_folder("in/{serial}.png")
    rows = [f"in/{k}.png;{'ab'[k // 2 % 2]};Case {k // 2}" for k in range(24)]
    rows[1] = rows[1].upper().replace("IN/1.PNG", "in/1.png")
    Path("list.csv").write_text("\n".join(["file;Label;Patient ID", *rows]))
    direct = evaluate("list.csv").to_dict()
    assert (direct["groups"], direct["classes"]) == (12, ["a", "b"])
    for name in ("t.npy", "t.csv", "t.parquet"):
        texfeat.extract("list.csv").save(name)
        assert evaluate(name).to_dict() == direct
    Path("t.csv.json").unlink()
    assert evaluate("t.csv").to_dict()["results"] == direct["results"]


def test_mixed_sizes_are_scaled_and_a_size_shortcut_is_told():
    for k in range(24):
        save(f"in/{'ab'[k % 2]}/{k}.png", noise((20 + k, 30) if k % 2 else (60, 60 + k), k))
    run = evaluate("in")
    assert run.dataset.settings["size"] == 25
    assert "size of the source images alone predicts the class" in run.notes[-1]
    assert evaluate("in", size="keep").dataset.settings["size"] is None


def test_failed_files_are_left_out_and_counted():
    make_folder()
    Path("in/rough/broken.png").write_text("x")
    found = evaluate("in").to_dict()
    assert (found["rows"], len(found["failures"])) == (24, 1)
    assert found["notes"] == ["1 of 25 rows failed, and were left out"]


def test_families_one_by_one():
    make_folder()
    run = evaluate("in", by_family=True)
    assert [result.features for result in run.results] == ["all", "glcm", "glrlm", "lbp", "focus"]
    alone = evaluate("in", features="lbp").results[0]
    np.testing.assert_allclose(run.results[3].probabilities, alone.probabilities, atol=1e-9)


TABLE = pd.DataFrame(
    {
        "Patient_ID": [f"P{k // 2}" for k in range(24)],
        "record": range(100, 124),
        "weight": [np.nan, *(1000.5 + 3.25 * k for k in range(23))],
        "finding": ["None", "Fever", "fever ", None] * 6,
        "outcome": ["yes", "yes", "no", "no"] * 6,
    }
)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(),
        TABLE.to_csv(sep=";", decimal=",", index=False, na_rep="?"),
        "Ward 7,exported,today,,\n" + TABLE.to_csv(index=False),
        "Ward 7 export\n\n" + TABLE.to_csv(sep="\t", index=False).upper(),
        TABLE.to_csv(sep=";", index=False, float_format="{:,}".format),
    ],
)
def test_a_plain_table_however_it_is_saved(text):
    Path("t.csv").write_text(text)
    for source in ("t.csv", TABLE):
        data = dataset(source, "Outcome")
        assert [name.lower() for name in data.names] == ["weight", "finding=fever", "finding=none"]
        np.testing.assert_array_equal(data.features[:, 0], TABLE["weight"])
        np.testing.assert_array_equal(data.features[:4, 1:], [[0, 1], [1, 0], [1, 0], [np.nan] * 2])
        assert len(set(data.groups)) == 12


def test_a_patient_with_lesions_of_both_classes_is_one_group():
    for patient, lesion, shot in np.ndindex(6, 2, 2):
        save(
            f"in/{'ab'[lesion]}/P{patient}_L{2 * patient + lesion}_{shot}.png",
            noise((9, 9), 4 * patient + 2 * lesion + shot),
        )
    assert len(set(dataset("in").groups)) == 6


@pytest.mark.parametrize("name", ["case", "USUBJID", "PatientUID", "id", "Sample code number"])
def test_a_repeating_identifier_groups_and_is_no_feature(name):
    table = TABLE.assign(Patient_ID=np.arange(24) // 2 * 7).rename(columns={"Patient_ID": name})
    for source in (table, table.set_index(name)):
        data = dataset(source, "outcome")
        assert (len(set(data.groups)), len(data.names)) == (12, 3)


def test_the_target_under_another_name_is_no_feature():
    table = TABLE.assign(outcome_encoded=TABLE["outcome"] == "yes")
    assert len(dataset(table, "outcome").names) == 3
    assert (
        len(dataset(TABLE, TABLE["outcome"]).names)
        == len(dataset(TABLE, TABLE[["outcome"]]).names)
        == 3
    )


def test_copied_measurements_share_a_fold_but_equal_answers_do_not():
    copies, labels = np.repeat(np.arange(30), 4), np.repeat(np.arange(30) % 2, 4)
    assert len(set(dataset(RNG(0).normal(size=(30, 3))[copies], labels).groups)) == 30
    assert len(set(dataset(RNG(0).integers(2, size=(120, 3)), labels).groups)) == 120
    sites = TABLE.assign(source=["St. Mary", "Leeds"] * 12)
    assert len(set(dataset(sites, "outcome", "none").groups)) == 24


def test_a_data_frame_of_paths_is_a_manifest():
    make_folder()
    files = sorted(Path("in").glob("*/*"))
    frame = pd.DataFrame({"path": files, "label": [file.parent.name for file in files], "age": 40})
    for target in (None, 2):
        np.testing.assert_array_equal(dataset(frame, target).features, dataset("in").features)


def test_genotypes_keep_their_case():
    assert dataset(TABLE.assign(outcome=["AA", "Aa", "aa"] * 8), "outcome").classes == [
        "AA",
        "Aa",
        "aa",
    ]


def test_a_table_without_a_header():
    TABLE[["weight", "finding", "outcome"]].to_csv("t.data", header=False, index=False)
    for target in (3, "3", "last"):
        assert dataset("t.data", target).features.shape == (24, 3)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"outcome": "yes"}, {}, "only one class"),
        ({"Patient_ID": ["a", "a", "b", "b"] * 6}, {}, "too few groups.*Patient_ID"),
        ({}, {"folds": 7}, "too few groups.*has 6"),
        ({}, {"target": "result"}, "no column 'result'.*Patient_ID, record"),
        ({}, {"target": None}, "--target"),
        ({"outcome": ["yes", None, "no"] * 8}, {}, "8 of 24 rows have no label.*row 2"),
        ({}, {"target": "record"}, "not classes"),
        (
            {"Patient_ID": [k if k % 2 else None for k in range(24)]},
            {},
            "12 of 24 rows have no group",
        ),
        ({}, {"groups": "ward"}, "no column 'ward'"),
        ({}, {"positive": "maybe"}, "choose from no, yes"),
        ({}, {"classifiers": "mlp"}, "svm, rf"),
        ({}, {"size": 100}, "size applies to images"),
        ({"weight": ["<5", *map(str, range(23))]}, {}, "'weight'.*row 1 has '<5'"),
        ({"weight": ["1.200", "950"] * 12}, {}, "decimals or thousands"),
        ({"weight": ["1,234", "950"] * 12}, {}, "decimals or thousands"),
    ],
)
def test_a_study_that_cannot_be_done_says_why(change, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(TABLE.assign(**change), **{"target": "outcome"} | options)


def test_images_outside_class_folders_have_no_labels():
    make_folder("in/{serial}.png")
    with pytest.raises(ValueError, match="folder per class"):
        evaluate("in")
    make_folder()
    with pytest.raises(ValueError, match="24 of 48 rows have no label"):
        evaluate("in")


def test_the_command_writes_a_report_in_which_names_stay_text(run):
    make_folder("in/<i>{label}/=P{patient}_{shot}<u>.png")
    save("in/<i>rough/=P0_copy.png", photo((24, 24), 0))
    result = run("evaluate", "in", "-o", "out/report", "--classifiers", "svm", "nb", "-j", "1")
    assert result.exit_code == 0
    assert "the file name ('=p" in result.stdout
    found = json.loads(Path("out/report/metrics.json").read_text())
    assert found["groups"] == 12
    assert [(r["classifier"], r["features"]) for r in found["results"]] == [
        ("svm", "all"),
        ("nb", "all"),
    ]
    frame = pd.read_csv("out/report/predictions.csv")
    assert (frame["label"] == frame["svm"]).mean() == found["results"][0]["accuracy"] > 0.8

    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(Path("out/report/report.html").read_text(encoding="utf-8"))
    assert not {"i", "u", "script", "link"} & {tag for tag, _ in tags}
    kinds = [attributes["src"].partition(";")[0] for tag, attributes in tags if tag == "img"]
    assert kinds[:3] == ["data:image/svg+xml"] * 3
    assert kinds[3:] == ["data:image/jpeg"] * max(3, len(kinds) - 3)


def test_the_honest_figure_on_augmented_photos_needs_no_options():
    folder = shared("data", "msld", "augmented")
    run = texfeat.learn.evaluate(folder, classifiers="knn", folds=5, select=False)
    assert run.to_dict()["groups"] == 161  # Two of the 162 patients have the same photo.
    assert 0.58 < run.results[0]["accuracy"] < 0.75
