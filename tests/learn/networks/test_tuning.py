"""Fine-tuning, and models that hold networks."""

import io
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import log_loss

import texfeat
from texfeat.deep import Deep, FineTunedClassifier
from texfeat.families.network.backbone import Backbone
from texfeat.learn import evaluate, load_model, train
from texfeat.learn.folds import inner_folds
from texfeat.learn.networks import tuning

from ...builders import save_network
from ...support import STORED, noise, save
from ..studies import IMAGES, LABELS, make_folder, members


def test_the_classifier_learns_and_keeps_its_best_weights(convolutional):
    images, labels = np.vstack([IMAGES, IMAGES[:, ::-1], IMAGES[..., ::-1]]), np.array(LABELS * 3)
    frozen, groups = Deep(convolutional, 32), np.arange(36) % 12
    before, state = texfeat.extract(images, frozen).values, torch.get_rng_state()
    options = {"epochs": 4, "learning_rate": 1e-3, "augment": False}
    fitted = FineTunedClassifier(convolutional, 32, **options).fit(images, labels, groups)
    assert fitted.predict(images).tolist() == labels.tolist()
    assert min(fitted.losses_) < fitted.losses_[0]
    assert not np.allclose(fitted.transform(images), before)
    # The kept weights, run through the plain head, give the lowest loss that training saw.
    held = inner_folds(np.unique(labels, return_inverse=True)[1], groups, 0)[0][1]
    loss = log_loss(labels[held], fitted.predict_proba(images[held]))
    assert loss == pytest.approx(min(fitted.losses_), abs=1e-5)

    np.testing.assert_array_equal(texfeat.extract(images, frozen).values, before)
    assert torch.equal(torch.get_rng_state(), state)
    for other in (clone(fitted).fit(images, labels, groups), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_allclose(other.predict_proba(images), fitted.predict_proba(images), 1e-4)


def test_training_stops_when_the_held_out_loss_rises(convolutional):
    classifier = FineTunedClassifier(convolutional, 32, epochs=50, patience=2, learning_rate=0.01)
    losses = classifier.fit(noise((20, 24, 24)), [0, 1] * 10).losses_
    assert len(losses) == np.argmin(losses) + 3 < 50


def test_augmentation_moves_each_image_its_own_way_and_adds_no_border():
    torch.manual_seed(0)
    batch = torch.full((8, 3, 32, 32), 100.0)
    batch[..., 14:18, 14:18] = 200
    moved = tuning.augmented(batch)[:, 0].numpy()
    assert moved.min() >= 80 and moved.max() <= 220
    centres = np.array([np.argwhere(each > 150).mean(0) for each in moved])
    assert len(np.unique(centres.round(1), axis=0)) == 8 and np.abs(centres - 15.5).max() < 11


def test_a_frozen_network_sees_each_image_once(convolutional, monkeypatch):
    make_folder()
    deep, features, seen = Deep(convolutional, 32), Backbone.features, []
    monkeypatch.setattr(Backbone, "features", lambda b, v, t: seen.extend(v) or features(b, v, t))
    evaluation = evaluate("in", features=[deep, "lbp"], classifiers=["svm", "fusion"], n_jobs=1)
    assert len(seen) == 24
    assert [result["accuracy"] for result in evaluation.results] == [1, 1]


def test_no_network_is_tuned_on_a_group_that_it_is_tested_on(convolutional, monkeypatch):
    make_folder()
    fine_tune, trained = tuning.fine_tune, []

    def watching(backbone, views, **rest):
        trained.append({view.tobytes() for view in views})
        return fine_tune(backbone, views=views, **rest)

    monkeypatch.setattr(tuning, "fine_tune", watching)
    deep = Deep(convolutional, 32)
    options = {"classifiers": ["vote", "fusion"], "fine_tune": True, "epochs": 1, "folds": 3}
    evaluation = evaluate("in", features=deep, **options)
    assert len(trained) == 3 and evaluation.dataset.groups.max() == 11
    for row, fold in zip(evaluation.dataset.rows, evaluation.folds, strict=True):
        pixels = next(iter(texfeat.images.formats.opening.read_pictures(f"in/{row['source']}")))[
            0
        ].pixels
        view = deep.backbone.view(texfeat.images.prepare.crops.Crop(pixels, False)).tobytes()
        assert [view in each for each in trained] == [k != fold for k in range(3)]


def test_a_copy_in_another_format_stays_in_one_fold(convolutional):
    make_folder("in/{label}/{serial}.png")
    save("in/rough/copy.bmp", noise((24, 24), 2))
    table = texfeat.extract("in", Deep(convolutional, 32))
    table.values += np.random.default_rng(0).normal(0, 1e-7, table.shape)  # As other batches round.
    assert evaluate(table, groups="none", classifiers="nb").dataset.groups.max() + 1 == 24


@pytest.mark.parametrize(
    "options", ["svm", "vote", "vote-max", "network", "fusion-rotation --fine-tune"]
)
def test_a_model_holds_its_networks(convolutional, transformer, run, options):
    make_folder()
    shutil.copytree(convolutional, "Smith/conv")
    features = f"deep:Smith/conv:32,glrlm,deep:{transformer}:32"
    words = ["in", "--features", features, "--epochs", 1, "--classifier", *options.split()]
    assert run("train", *words, "-o", "m.texfeat").exit_code == 0
    arguments = {"classifier": options.split()[0], "fine_tune": "tune" in options, "epochs": 1}
    expected = train("in", features=features.split(","), **arguments).predict(IMAGES)
    shutil.rmtree("Smith")
    found = load_model("m.texfeat").predict(IMAGES)
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-6)
    files = members("m.texfeat")
    assert {"networks/0/model.safetensors", "networks/1/config.json"} < files.keys()
    assert {Path(name).suffix for name in files} <= {".json", ".npy", ".safetensors"}
    assert not any(b"Smith" in content for content in files.values())


def test_a_saved_table_trains_a_model_of_images(convolutional):
    make_folder()
    texfeat.extract("in", Deep(convolutional, 32)).save("t.parquet")
    model = train("t.parquet")
    np.testing.assert_allclose(
        model.predict("in").probabilities, model.predict("t.parquet").probabilities, atol=1e-6
    )
    with pytest.raises(ValueError, match="fine-tuning needs images"):
        train("t.parquet", classifier="vote")
    tuned = train("in", features=Deep(convolutional, 32), fine_tune=True, epochs=3)
    with pytest.raises(ValueError, match="not extracted with this model's networks"):
        tuned.predict("t.parquet")


def test_features_are_classified_without_pytorch(convolutional):
    make_folder()
    texfeat.extract("in", Deep(convolutional, 32)).save("t.npy")
    train("t.npy").save("m.texfeat")
    code = """
import sys, texfeat
model = texfeat.learn.load_model("m.texfeat")
found = model.predict("t.npy")
assert found.labels == found.true_labels and found.was_trained_on.all()
model.save("again.texfeat")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert load_model("again.texfeat").predict(IMAGES).labels == LABELS


def test_the_stored_model_opens():
    model = load_model(path := STORED / "format2-vote.texfeat")
    found = model.predict(IMAGES)  # It was trained on these, and holds their features of the time.
    then = np.load(io.BytesIO(members(path)["features.npy"]))
    np.testing.assert_allclose(found.features, then, rtol=1e-3, atol=1e-6)
    np.testing.assert_allclose(found.probabilities[:4, 0], [0.47, 0.57, 0.54, 0.59], atol=0.005)
    model.save("again.texfeat")
    for other in load_model("again.texfeat"), load_model(path.with_name("format3-vote.texfeat")):
        np.testing.assert_allclose(other.predict(IMAGES).probabilities, found.probabilities, 1e-6)


def test_a_model_with_shared_tensors_saves_and_copies():
    folder = save_network("net", "test_vit")
    network = Deep(folder, 32).backbone.network
    network.blocks[1].norm1 = network.blocks[0].norm1  # As CoaT shares its position encodings.
    model = train(IMAGES, LABELS, features=Deep(folder, 32))
    model.save("m.texfeat")
    features = model.predict(IMAGES).features
    shutil.rmtree(folder)
    for other in (load_model("m.texfeat"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(other.predict(IMAGES).features, features, 0, 1e-5)
