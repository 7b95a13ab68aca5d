"""A model file is safe to share and to open."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from texfeat.learn import KernelRidgeClassifier, load_model, train
from texfeat.learn.fitting.classifiers import CLASSIFIERS
from texfeat.learn.steps import Chain

from ...support import STORED
from ..studies import IMAGES, LABELS, RNG, members

REFUSED = "damaged, or is not a texfeat model"


def patients(rows):
    frame = pd.DataFrame(RNG(rows).normal(70, 9, (rows, 3)), columns=["weight", "crp", "rate"])
    return frame.assign(label=np.arange(rows) % 3, rate=frame["rate"] + 9 * (np.arange(rows) % 3))


def saved(model):
    model.save("m.texfeat")
    return members("m.texfeat")


def arrays_of(contents):
    return {n: np.load(io.BytesIO(data)) for n, data in contents.items() if n.endswith(".npy")}


def zipped(contents):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in contents.items():
            with archive.open(name, "w") as member:
                if isinstance(content, np.ndarray):
                    np.save(member, content)
                else:
                    member.write(
                        content if isinstance(content, bytes) else json.dumps(content).encode()
                    )
    return stream.getvalue()


def load(contents):
    Path("bad.texfeat").write_bytes(zipped(contents))
    return load_model("bad.texfeat")


@pytest.mark.parametrize("classifier", [None, "nb", "fusion"])
def test_a_model_of_a_table_does_not_hold_its_rows(classifier):
    sizes = []
    for rows in 21, 61, 601:
        model = train(frame := patients(rows), classifier=classifier)
        values = np.concatenate([each.ravel() for each in arrays_of(saved(model)).values()])
        sizes.append(len(values))
        cells = frame.drop(columns="label").to_numpy()
        for form in cells, (cells - cells.mean(0)) / cells.std(0):
            assert not np.isclose(form.reshape(-1, 1), values, 1e-12, 0).any()
        assert not any("holds" in note for note in model.notes)
    assert len(set(sizes)) == 1


def test_ridge_is_the_default_and_holds_the_rows_of_images_alone():
    sources = patients(12).drop(columns="label"), RNG(0).normal(size=(12, 2)), IMAGES
    models = [train(source, LABELS) for source in sources]
    assert [model.classifier for model in models] == ["ridge"] * 3
    assert [model.pipeline.held_rows for model in models] == [0, 0, 12]
    assert any("ridge holds the features of 12 training rows" in note for note in models[2].notes)


@pytest.mark.parametrize(("rows", "columns"), [(12, 40), (60, 159), (5000, 20)])
def test_no_array_of_a_tables_ridge_is_near_a_row_in_any_steps_units(rows, columns):
    features = RNG(0).normal(size=(rows, columns)) + np.arange(rows)[:, np.newaxis] % 2

    def nearest(model):
        """In units of the rows' own spread."""
        standard, scoring, _ = model.pipeline.steps[0].steps
        weighting = scoring.steps[0]
        forms = [features, standard.apply(features), weighting.apply(standard.apply(features))]
        arrays = [np.atleast_2d(each) for each in arrays_of(saved(model)).values()]
        stored = np.vstack([each for each in arrays if each.shape[1:] == (columns,)]).clip(-99, 99)
        return min(cdist(form, stored).min() / np.sqrt(form.var(0).sum()) for form in forms)

    labels = np.arange(rows) % 2
    model = train(features, labels)
    assert nearest(model) > 0.25
    model.pipeline = Chain(
        [KernelRidgeClassifier(max_exact_rows=rows).fit(features, labels).steps_]
    )
    assert nearest(model) < 1e-9


@pytest.mark.parametrize("classifier", ["svm", "knn"])
def test_a_classifier_that_holds_rows_says_so(run, classifier):
    patients(30).to_csv("t.csv", index=False)
    result = run("train", "t.csv", "--classifier", classifier, "-o", "m.texfeat")
    (rows,) = [a for name, a in arrays_of(members("m.texfeat")).items() if "/rows" in name]
    assert f"{classifier} holds the features of {len(rows)} training rows" in result.stderr


def test_a_damaged_or_foreign_file_is_refused():
    train(IMAGES, LABELS).save("m.texfeat")
    good = Path("m.texfeat").read_bytes()
    foreign = io.BytesIO()
    np.savez(foreign, a=[1])
    flipped = good[:500] + bytes([good[500] ^ 1]) + good[501:]
    for data in (b"", good[:-100], flipped, pickle.dumps([1]), foreign.getvalue()):
        Path("bad.texfeat").write_bytes(data)
        with pytest.raises(ValueError, match=REFUSED):
            load_model("bad.texfeat")


@pytest.mark.parametrize(
    "classifier", ["ridge", "svm", "rf", "knn", "nb", "xgboost", "fusion-rotation"]
)
def test_every_array_is_checked(classifier):
    good = saved(train(patients(30), classifier=classifier, select=True))
    assert all(name.endswith((".json", ".npy")) for name in good)
    # An ensemble's members are alike, so the arrays of one will do.
    by_kind = {name.rpartition("/")[2]: (name, array) for name, array in arrays_of(good).items()}
    for name, array in by_kind.values():
        faults = [array[np.newaxis], array[:0], array.astype(str), array.astype(object)]
        for value in (-1, 2**40, 2**63 - 1) if array.dtype.kind == "i" else (np.nan, np.inf):
            faults.append(array.copy())
            faults[-1].flat[-1] = value
        for fault in faults:
            with pytest.raises(ValueError, match=REFUSED):
                load(good | {name: fault})


@pytest.mark.parametrize("classifier", ["ridge", *CLASSIFIERS])
def test_a_model_with_a_short_array_is_refused_or_still_predicts(classifier):
    good = saved(train(patients(30), classifier=classifier))
    by_kind = {name.rpartition("/")[2]: (name, array) for name, array in arrays_of(good).items()}
    for name, array in by_kind.values():
        try:
            model = load(good | {name: array[..., :-1]})
        except ValueError as error:
            assert REFUSED in str(error)
        else:
            np.testing.assert_allclose(model.predict(patients(9)).probabilities.sum(1), 1)


def test_a_tree_with_a_cycle_is_refused():
    good = saved(train(patients(30), classifier="dt"))
    ((name, children),) = [item for item in arrays_of(good).items() if "children" in item[0]]
    for node, child in (0, 0), (len(children) - 1, 0):
        looped = children.copy()
        looped[node, 1] = child
        with pytest.raises(ValueError, match="a tree has a cycle"):
            load(good | {name: looped})


def test_an_array_cannot_ask_for_memory_that_it_does_not_fill():
    stream = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
    np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(ValueError, match="not as long as it says"):
        load(saved(train(patients(30))) | {"background.npy": stream.getvalue()})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(texfeat_model=4), "newer texfeat"),
        (lambda header: header["classes"].append("third"), "not one per class"),
        (lambda header: header.update(classes="ab"), "not a list of names"),
        (lambda header: header["names"].pop(), "not one for each feature"),
        (lambda header: header.update(schema={"age": None}), "columns do not give"),
        (lambda header: header.update(pipeline=None), "no classifier"),
        (lambda header: header["pipeline"].update(kind="os.system"), "unknown kind"),
        (lambda header: header["pipeline"]["steps"][-1]["steps"].pop(), "no probabilities"),
        (lambda header: header["novelty"].update(usual_distance=0), "out of range"),
        (lambda header: header["novelty"].update(centres="novelty/spreads.npy"), "wrong type"),
        (lambda header: header["settings"].update(size=10**9), "size"),
        (lambda header: header["settings"].update(usual_side="24"), "out of range"),
    ],
)
def test_the_header_is_checked(change, message):
    good = saved(train(IMAGES, LABELS, features="glrlm", classifier="logistic"))
    change(header := json.loads(good["model.json"]))
    with pytest.raises(ValueError, match=f"{REFUSED}.*{message}"):
        load(good | {"model.json": header})


def old_model_with(name, change):
    outer = members(STORED / name)
    inner = members(io.BytesIO(outer["pipeline.skops"]))
    return outer | {"pipeline.skops": zipped({n: change(n, data) for n, data in inner.items()})}


def test_an_old_model_is_checked_too():
    def looped(name, data):
        if name.endswith(".npy") and (nodes := np.load(io.BytesIO(data))).dtype.names:
            nodes["right_child"][0] = 0
            return nodes
        return data

    def misindexed(_, data):
        start = data.find(b"split_indices[$l#L") + len("split_indices[$l#L") + 8
        return data[:start] + b"\x7f" + data[start + 1 :] if b"split_indices" in data else data

    for name, change, message in (
        ("format2-dt.texfeat", looped, "cycle"),
        ("format2-xgboost.texfeat", misindexed, "columns are out of range"),
        ("format2-nb.texfeat", lambda _, data: data.replace(b"GaussianNB", b"Popen"), "Popen"),
    ):
        with pytest.raises(ValueError, match=f"{REFUSED}.*{message}"):
            load(old_model_with(name, change))


def test_predicting_needs_no_library_but_for_the_features():
    code = f"""
import sys
from texfeat.learn import load_model
for name in "format2-xgboost", "format2-fusion-rotation", "format3-xgboost":
    model = load_model({str(STORED)!r} + f"/{{name}}.texfeat")
    assert all(model.predict({str(STORED / "new-rows.csv")!r}).labels)
assert not sys.modules.keys() & {{"skops", "xgboost", "pywt", "torch"}}
"""
    subprocess.run([sys.executable, "-c", code], check=True)
