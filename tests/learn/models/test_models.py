"""Training, model files, prediction, and the scikit-learn transformer."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import texfeat
from texfeat import GLCM, TextureFeatures
from texfeat.learn import load_model, train
from texfeat.learn.fitting.classifiers import CLASSIFIERS

from ...support import blob, noise, photo, save
from ..studies import IMAGES, LABELS, TABLE, make_folder, members


@pytest.fixture(autouse=True)
def _photos(_in_a_temporary_folder):
    make_folder("in/{label}/Smith{patient}_{shot}.png")


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_saved_model_predicts_as_before(classifier):
    model = train("in", classifier=classifier, select=True)
    model.save("m.texfeat")
    before, after = model.predict(IMAGES), load_model("m.texfeat").predict(IMAGES)
    assert after.labels == LABELS
    np.testing.assert_array_equal(after.probabilities, before.probabilities)
    assert not any(b"Smith" in data for data in members("m.texfeat").values())


def test_a_model_applies_its_own_settings_and_size():
    options = {"features": [GLCM(16), "lbp"], "preprocess": "median"}
    model, larger = train("in", **options), photo((72, 96))
    expected = model.pipeline.predict_proba(texfeat.extract(larger, size=24, **options).values)
    np.testing.assert_array_equal(model.predict(larger).probabilities, expected)
    same = model.predict(texfeat.extract("in", **options))
    np.testing.assert_array_equal(same.probabilities, model.predict("in").probabilities)
    with pytest.raises(ValueError, match="preprocess"):
        model.predict(texfeat.extract("in", options["features"]))


def test_a_model_trained_with_masks_needs_them():
    model = train(IMAGES, LABELS, masks=blob((24, 24)))
    assert model.predict(IMAGES, masks=blob((24, 24))).labels == LABELS
    with pytest.raises(ValueError, match="trained with masks"):
        model.predict(IMAGES)


def test_a_model_of_a_plain_table_takes_tables_and_refuses_images():
    table = TABLE.assign(finding=TABLE["outcome"].map({"yes": "Fever", "no": "None"}))
    train(table, "outcome").save("m.texfeat")
    model = load_model("m.texfeat")
    Path("new.csv").write_text("FINDING;weight\nfever;1010,5\nNone;\n")
    assert model.predict("new.csv").labels == ["yes", "no"]
    with pytest.raises(ValueError, match="settings are unknown"):
        model.predict("in")
    with pytest.raises(ValueError, match="no column 'weight'"):
        model.predict(table[["finding"]])


def test_new_rows_that_do_not_fit_the_training_table():
    TABLE[["outcome", "weight", "finding"]].to_csv("t.data", header=False, index=False)
    model = train("t.data", 1)
    Path("new.data").write_text("1010.5,Fever\n1020.5,Rash\n")
    assert [row.get("note") for row in model.predict("new.data").rows] == [
        None,
        "column_3 'rash' was not seen in training, and counts as missing",
    ]
    Path("new.data").write_text("1,2,1010.5,Fever\n1,2,1020.5,None\n")
    with pytest.raises(ValueError, match="no header and 4 columns"):
        model.predict("new.data")
    with pytest.raises(ValueError, match="an image or features"):
        train("in").predict(texfeat.extract("in", "rich").values)


def test_new_data_with_labels_is_scored(run):
    train("in").save("m.texfeat")
    for k, (folder, texture) in enumerate(
        [("smooth", photo)] * 3 + [("rough", noise), ("rough", photo)]
    ):
        save(f"new/{folder}/{k}.png", texture((24, 24), 50 + k))
    found = load_model("m.texfeat").predict("new")
    assert found.true_labels == ["rough"] * 2 + ["smooth"] * 3
    expected = roc_auc_score([1, 1, 0, 0, 0], found.probabilities[:, 0])
    assert found.scores == pytest.approx(
        {"accuracy": 0.8, "balanced_accuracy": 0.75, "auc": expected}
    )
    summary = run("predict", "m.texfeat", "new", "-o", "p.csv").stderr
    assert "labels of 5 rows: accuracy 0.800, balanced accuracy 0.750" in summary
    assert pd.read_csv("p.csv")["label"].tolist() == found.true_labels
    assert load_model("m.texfeat").predict(IMAGES).scores == {}
    assert load_model("m.texfeat").predict("new/rough").scores["accuracy"] == 0.5


def test_a_table_is_scored_on_its_labelled_rows_and_an_empty_row_gets_no_class():
    frame = pd.DataFrame({"x": np.arange(60) / 9 % 5, "y": np.arange(60) / 7})
    model = train(frame.assign(Outcome=["low"] * 30 + ["high"] * 30), "Outcome")
    new = pd.DataFrame({"x": [1, 1, 1, 1, np.nan], "y": [0, 9, 9, 9, np.nan]})
    found = model.predict(new.assign(outcome=["LOW", "high", None, "other", "low"]))
    assert found.labels == ["low", "high", "high", "high", None]
    assert np.isnan([*found.probabilities[4], found.novelty[4]]).all()
    assert found.scores["accuracy"] == pytest.approx(2 / 3)
    assert "such as other, count as wrong" in str(found)


def test_predict_takes_a_sheet_and_a_decimal_mark(run):
    doses = np.r_[np.linspace(1, 1.4, 30), np.linspace(1000, 1400, 30)]
    train(pd.DataFrame({"dose": doses}), ["low"] * 30 + ["high"] * 30).save("m.texfeat")
    Path("new.csv").write_text("dose;who\n1.200;a\n")
    for mark, label in (".", "low"), (",", "high"):
        assert (
            f"({label} 1)"
            in run("predict", "m.texfeat", "new.csv", "--decimal", mark, "-o", "p.csv").stderr
        )
    with pd.ExcelWriter("new.xlsx") as book:
        pd.DataFrame({"dose": [1.2]}).to_excel(book, sheet_name="first", index=False)
        pd.DataFrame({"dose": [1200]}).to_excel(book, sheet_name="second", index=False)
        pd.DataFrame({"path": ["in/rough/Smith1_0.png"]}).to_excel(
            book, sheet_name="images", index=False
        )
    assert load_model("m.texfeat").predict("new.xlsx", sheet="second").labels == ["high"]
    assert train("in").predict("new.xlsx", sheet="images").labels == ["rough"]


def test_one_class_gives_a_model_of_novelty(run):
    for k in range(40):
        save(f"line/good/{k}.png", noise((24, 24), k))
    for k in range(10):
        save(f"new/{('good', 'smear')[k // 5]}/{k}.png", (noise, photo)[k // 5]((24, 24), 50 + k))
    assert run("train", "line/good", "-o", "m.texfeat").exit_code == 0
    found = load_model("m.texfeat").predict("new")
    assert found.labels == ["good"] * 5 + ["novel"] * 5
    assert found.scores == {"accuracy": 1, "balanced_accuracy": 1, "auc": 1}
    assert "over 1 in 5 of 10 rows" in run("predict", "m.texfeat", "new", "-o", "p.csv").stderr
    written = pd.read_csv("p.csv")
    assert list(written) == ["source", "prediction", "novelty", "label", "note"]
    np.testing.assert_allclose(written["novelty"], found.novelty)
    with pytest.raises(ValueError, match="only one class"):
        train("line", classifier="rf")


def test_the_commands(run):
    assert run("extract", "in", "-o", "t.npy").exit_code == 0
    assert run("train", "t.npy", "-o", "m.texfeat").exit_code == 0
    save("new/=a.png", noise((50, 24)))
    Path("new/broken.png").write_text("x")
    result = run("predict", "m.texfeat", "new", "-o", "p.csv")
    assert result.exit_code == 1
    assert "2 rows (rough 1)" in result.stderr
    frame = pd.read_csv("p.csv")
    assert list(frame) == ["source", "prediction", "p_rough", "p_smooth", "novelty", "note"]
    assert frame["source"].tolist() == ["'=a.png", "broken.png"]
    assert frame["prediction"].isna().tolist() == [False, True]
    assert "not a texfeat model" in run("predict", "t.npy", "new", "-o", "p.csv").stderr
    assert run("train", "in", "-o", "t.npy").exit_code == 2


def test_the_transformer_takes_arrays_and_paths():
    paths = sorted(Path("in").glob("*/*"))
    expected = texfeat.extract(paths).values
    for batch in (paths, np.array(paths), pd.Series(paths), pd.DataFrame({"p": map(str, paths)})):
        np.testing.assert_array_equal(TextureFeatures().fit_transform(batch), expected)
    narrow = noise((4, 20, 9))
    np.testing.assert_array_equal(
        TextureFeatures().transform(narrow), texfeat.extract(list(narrow))
    )


def test_the_transformer_keeps_scikit_learns_contract():
    """Its own checks skip a transformer that takes no 2-D input, so the contract is tested here."""
    features = [GLCM(4), "glrlm"]
    step = TextureFeatures(features, size=16)
    parameters, images = step.get_params(), IMAGES.copy()
    assert step.fit(images, LABELS) is step
    assert step.get_params() == parameters
    assert step.features is features
    values = step.transform(images)
    np.testing.assert_array_equal(images, IMAGES)
    for other in (clone(step), pickle.loads(pickle.dumps(step))):
        np.testing.assert_array_equal(other.fit_transform(images), values)
    np.testing.assert_array_equal(step.transform(images[[5, 2]]), values[[5, 2]])
    assert step.set_params(features="lbp").transform(images).shape == (12, 59)
    TextureFeatures("nonsense")  # Only fit may refuse it.
    with pytest.raises(ValueError, match="nonsense"):
        TextureFeatures("nonsense").fit(images)


def test_the_transformer_names_its_columns_and_keeps_the_index():
    paths = pd.Series(sorted(Path("in").glob("*/*"))[:3], index=[7, 8, 9])
    frame = TextureFeatures("glrlm").set_output(transform="pandas").fit_transform(paths)
    assert (list(frame), list(frame.index)) == (texfeat.extract(IMAGES, "glrlm").names, [7, 8, 9])
    each = TextureFeatures("focus_lapv", channels="each").fit(noise((2, 9, 9, 3)))
    assert each.get_feature_names_out().tolist() == [f"focus_lapv_c{k}" for k in range(3)]
    with pytest.raises(ValueError, match="number of channels"):
        each.transform(IMAGES)


def test_the_transformer_in_a_grid_search():
    grid = {"texturefeatures__features": ["focus_hisr", GLCM(4)]}
    search = GridSearchCV(make_pipeline(TextureFeatures(), GaussianNB()), grid, cv=3, n_jobs=2)
    assert search.fit(IMAGES, LABELS).predict(IMAGES).tolist() == LABELS


def test_the_transformer_gives_one_row_per_image_or_refuses():
    tifffile.imwrite("stack.tif", IMAGES)
    for batch, message in (
        (["stack.tif"], "one each"),
        (IMAGES[0], "not a batch"),
        (noise((9, 9, 3)), "not a batch"),
    ):
        with pytest.raises(ValueError, match=message):
            TextureFeatures().transform(batch)
