"""SHAP, Grad-CAM and LIME, on models whose reasons are known."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import texfeat
from texfeat.deep import Deep
from texfeat.images.prepare.crops import Crop
from texfeat.learn import explain, load_model, train
from texfeat.learn.networks.attribution import grad_cam

from ...builders import save_network
from ...support import STORED, noise, photo
from ..studies import IMAGES, LABELS, make_folder, texture


def test_shap_matches_the_definition():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"dose": rng.normal(size=40), "site": rng.choice([*"xyz"], 40)})
    frame["label"] = np.where(frame["dose"] + (frame["site"] == "x") > 0.3, "yes", "no")
    model = train(frame, select=False, classifier="svm")
    (found,) = explain(model, frame[:1]).rows
    chosen = model.classes.index(found.prediction)

    def worth(*known):
        is_known = [name.startswith(known) for name in model.names]
        mixed = np.where(is_known, model.predict(frame[:1]).features, model.background)
        return model.predict(mixed).probabilities[:, chosen].mean()

    expected = {
        name: (worth(name) - worth() + worth(name, other) - worth(other)) / 2
        for name, other in itertools.permutations(["dose", "site"])
    }
    assert {each.name: each.shap for each in found.contributions} == pytest.approx(expected)
    assert found.base == pytest.approx(worth())
    assert {each.name: each.value for each in found.contributions} == dict(frame.iloc[0, :2])


@pytest.mark.parametrize("name", ["format1.texfeat", "format2-fusion.texfeat"])
def test_an_old_model_is_explained(name):
    model = load_model(STORED / name)
    (found,) = explain(model, [photo((64, 64))]).rows
    total = found.base + sum(each.shap for each in found.contributions)
    assert total == pytest.approx(model.predict([photo((64, 64))]).probabilities.max())


def test_a_model_of_one_class_explains_its_novelty():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=[*"xyz"])
    explanations = explain(train(frame, ["good"] * 80), frame[:1].assign(y=9.5))
    (found,) = explanations.rows
    assert (found.prediction, found.probability, found.contributions[0].name) == (
        "novel",
        None,
        "y",
    )
    assert found.base + sum(each.shap for each in found.contributions) == pytest.approx(
        found.novelty
    )
    assert len(explanations.save("why")) == 2


def test_grad_cam_of_a_pooled_network_is_its_class_activation_map(convolutional):
    backbone = Deep(convolutional).backbone
    view = backbone.view(Crop(photo((60, 60, 3)), False))
    slopes = np.random.default_rng(1).normal(0.3, size=backbone.width)
    maps = backbone.network.forward_features(backbone.normalised(backbone.tensor([view])))[0]
    expected = np.maximum(np.tensordot(slopes, maps.cpu().numpy(), 1), 0) / maps[0].numel()
    assert expected.any()
    np.testing.assert_allclose(grad_cam(backbone, view, slopes, 1), expected, 1e-3, 1e-7)


@pytest.mark.parametrize(
    ("architecture", "options", "side"),
    [
        ("test_vit", {}, 4),
        ("test_convnext", {}, 2),
        ("xcit_nano_12_p16_224", {"depth": 1}, 4),
        ("swin_tiny_patch4_window7_224", {"depths": (1, 1, 1, 1), "embed_dim": 12}, 2),
    ],
)
def test_grad_cam_takes_every_layout(architecture, options, side):
    torch.manual_seed(0)
    backbone = Deep(save_network("net", architecture, **options), 64).backbone
    view, slopes = backbone.view(Crop(noise((64, 64)), False)), np.arange(backbone.width) % 3 - 1
    both = grad_cam(backbone, view, slopes, 1) + grad_cam(backbone, view, -slopes, 1)
    assert both.shape == (side, side) and both.all()


@pytest.mark.parametrize("classifier", ["svm", "logistic", "network"])
def test_the_maps_point_at_what_makes_the_class(classifier):
    def picture(seed, spot=None):
        pixels = photo((128, 128, 3), seed) // 8 + 100
        if spot is not None:
            pixels[spot[0] : spot[0] + 32, spot[1] : spot[1] + 32] = noise((32, 32, 3), seed)
        return pixels

    spots = np.random.default_rng(0).integers(8, 88, (20, 2))
    images = [picture(k, spot if k % 2 else None) for k, spot in enumerate(spots)]
    options = {"features": "deep:resnet18.a1_in1k:128", "classifier": classifier, "epochs": 0}
    model = train(images, ["plain", "spot"] * 10, **options)
    (found,) = explain(model, [picture(99, (12, 84))], samples=100).rows
    assert (found.prediction, found.contributions) == ("spot", [])
    ((_, heat),) = found.grad_cams.values()
    row, col = np.unravel_index(heat.argmax(), heat.shape)
    assert row < 2 <= col
    segments, weights = found.lime
    # To this RBF, any patch that LIME hides is as far from plain as a spot is.
    if classifier != "svm":
        assert math.dist(np.argwhere(segments == weights.argmax()).mean(0), (28, 100)) < 20


def test_the_command(convolutional, run):
    make_folder(r"in/$\{label}$/P{patient}_{shot}.png")
    train("in", features=["glrlm", Deep(convolutional, 32)]).save("m.texfeat")
    for _ in range(2):  # Its own pictures are passed over the second time.
        result = run("explain", "m.texfeat", "in", "--limit", 2, "--samples", 9, "-o", "in/why")
        assert (result.exit_code, "22 more were passed over" in result.stderr) == (0, True)
    *rows, summary = sorted(Path("in/why").glob("*.png"))
    assert (len(rows), summary.name, len(texfeat.extract("in"))) == (2, "summary.png", 24)
    for path, label in zip(rows, ("rough", "smooth"), strict=True):
        numbers = json.loads(Path(f"{path}.json").read_text())
        assert label in numbers["prediction"] and len(numbers["shap"]) == 8
        total = numbers["base"] + sum(each["shap"] for each in numbers["shap"])
        assert total == pytest.approx(numbers["probability"])
        assert Image.open(path).width == 5 * 340
    Path(f"{summary}.json").unlink()
    assert "--overwrite" in run("explain", "m.texfeat", "in", "--samples", 0, "-o", "in/why").stderr


def test_many_features_are_summed_by_family_scale_and_plane():
    def picture(seed):
        """Only the grain of its colour tells its class."""
        grey, tint = texture(seed, 1.5, 64) // 2 + 60.0, texture(seed + 99, (0.5, 3)[seed % 2], 64)
        return np.uint8(np.dstack([grey] * 3) + np.multiply.outer(tint - 128.0, [0.2, -0.102, 0]))

    model = train([*map(picture, range(30))], [0, 1] * 15, features="rich", n_jobs=1)
    explanations = explain(model, [picture(30), picture(31)])
    for found in explanations.rows:
        assert 20 < len(found.contributions) < 100
        assert list(found.sums) == ["family", "scale", "plane"]
        for sums in found.sums.values():
            assert found.base + sum(sums.values()) == pytest.approx(found.probability)
        of_scale = [each.shap for each in found.contributions if each.name.endswith("scale 2")]
        assert found.sums["scale"]["2"] == pytest.approx(sum(of_scale))
    means = explanations.sums()
    assert max(means["family"], key=means["family"].get) == "chroma_lbp"
    assert means["plane"]["y"] < 0.2 * (means["plane"]["u"] + means["plane"]["v"])
    explanations.save("why")
    assert json.loads(Path("why/summary.png.json").read_text())["sums"] == means


def test_few_features_stay_apart_and_are_summed_where_they_differ():
    frame = texfeat.extract(IMAGES, ["glrlm", "lbp"]).to_pandas()
    (found,) = explain(model := train(frame, LABELS), frame[:1]).rows
    assert {each.name for each in found.contributions} == set(model.names)
    of_lbp = sum(each.shap for each in found.contributions if each.name.startswith("lbp"))
    assert (list(found.sums), found.sums["family"]["lbp"]) == (["family"], pytest.approx(of_lbp))
