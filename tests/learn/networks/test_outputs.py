"""Learning from only some of a network's columns."""

import numpy as np
import pytest

import texfeat
from texfeat.deep import Deep
from texfeat.images.prepare.crops import Crop
from texfeat.learn import evaluate, explain, load_model, train
from texfeat.learn.networks.attribution import grad_cam

from ...support import noise, photo
from ..studies import LABELS

IMAGES = [(photo, noise)[k % 2]((64, 64, 3), k) for k in range(12)]
OUTPUTS = [40, 3, 17, 9]


def some_outputs(folder, form):
    """Options that leave a model with the same four columns."""
    if form == "outputs":
        return {"features": Deep(folder, 64, outputs=OUTPUTS)}
    if form == "apart":
        return {"features": [Deep(folder, 64, outputs=[k]) for k in OUTPUTS]}
    return {"features": Deep(folder, 64), "columns": [f"deep_conv_{k:04}_s64" for k in OUTPUTS]}


@pytest.mark.parametrize("form", ["outputs", "apart", "columns"])
def test_a_model_of_some_outputs_predicts_and_is_explained(convolutional, form):
    options = some_outputs(convolutional, form)
    train(IMAGES, LABELS, classifier="logistic", **options).save("m.texfeat")
    model, network = load_model("m.texfeat"), Deep(convolutional, 64)
    whole = texfeat.extract(IMAGES, network)
    expected = np.column_stack([whole[name] for name in model.names])
    scored = evaluate(IMAGES, LABELS, classifiers="nb", folds=3, n_jobs=1, **options).dataset
    for found in (scored, model.predict(IMAGES), model.predict(whole)):
        np.testing.assert_allclose(found.features, expected, atol=1e-6)

    # A logistic regression's log odds are linear, so a unit step in a feature gives its slope.
    (found,) = explain(model, IMAGES[1:2], samples=20).rows
    steps = expected[1] + np.vstack([np.zeros(4), 1e-6 * np.eye(4)])
    shares = model.pipeline.predict_proba(steps)[:, model.classes.index(found.prediction)]
    odds = np.log(shares / (1 - shares))
    slopes = np.zeros(len(whole.names))
    slopes[[whole.names.index(name) for name in model.names]] = (odds[1:] - odds[0]) / 1e-6
    heat = grad_cam(network.backbone, network.backbone.view(Crop(IMAGES[1], False)), slopes, 1)
    assert heat.any() and found.lime[1].any()
    np.testing.assert_allclose(found.grad_cams[network.label][1], heat, atol=0.01 * heat.max())


@pytest.mark.parametrize("form", ["outputs", "columns"])
def test_fine_tuning_needs_all_the_outputs(convolutional, form):
    with pytest.raises(ValueError, match="needs every column of deep_conv_s64"):
        train(IMAGES, LABELS, classifier="network", **some_outputs(convolutional, form))


def test_a_networks_column_beside_one_of_a_channel():
    features = ["lbp_57_c1", "deep_resnet18_0003_s32"]
    train(IMAGES, LABELS, features=features).save("m.texfeat")
    found = load_model("m.texfeat").predict(IMAGES).features
    np.testing.assert_allclose(found, texfeat.extract(IMAGES, features), atol=1e-6)
