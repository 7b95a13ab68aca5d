"""The options of learning are those of the recipe and of `extract`, and a model repeats them."""

import dataclasses
import inspect
from pathlib import Path

import numpy as np
import pytest

import texfeat
from texfeat.extraction.options import OPTIONS
from texfeat.learn import evaluate, load_model, train
from texfeat.learn.fitting.recipe import Recipe

from ...support import noise, photo
from ..studies import IMAGES, LABELS, make_folder

COLOUR = [(photo, noise)[k % 2]((24, 24, 3), k) for k in range(12)]


@pytest.mark.parametrize("function", [evaluate, train])
def test_every_option_is_in_the_signature_with_its_default(function):
    defaults = {name: option.default for name, option in OPTIONS.items()}
    defaults |= dataclasses.asdict(Recipe())
    parameters = inspect.signature(function).parameters
    assert {name: parameters[name].default for name in defaults} == defaults
    assert all(f"\n{name}\n" in evaluate.__doc__ for name in defaults)


@pytest.mark.parametrize("function", [evaluate, train])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sise": 3}, "no option 'sise'"),
        ({"object_range": "image"}, "no option 'object_range'"),
        ({"size": 0}, "size must be"),
        ({"features": "glcn"}, "unknown feature"),
        ({"tile": 8, "objects": "labels"}, "cannot be combined"),
        ({"seed": -1}, "seed must be"),
        ({"select": "maybe"}, "select must be"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"fine_tune": True}, "a network among the features"),
    ],
)
def test_a_bad_option_is_refused_before_the_source_is_read(function, options, message):
    with pytest.raises(texfeat.OptionError, match=message):
        function("no such folder", **options)


@pytest.mark.parametrize(
    ("features", "whole"),
    [
        (["lbp_57", "glcm_contrast_l32_d2"], {}),
        (["lbp_57_c1", "glcm_contrast_c2", "lbp_57_c2"], {"channels": "each"}),
    ],
)
def test_a_model_of_single_columns(features, whole):
    train(COLOUR, LABELS, features=features).save("m.texfeat")
    model, table = load_model("m.texfeat"), texfeat.extract(COLOUR, features)
    assert model.names == features
    larger = texfeat.extract(COLOUR, ["lbp", "glcm", "glcm_contrast_l32_d2"], **whole)
    for source in (COLOUR, table, larger):
        found = model.predict(source)
        np.testing.assert_array_equal(found.features, table.values)
        assert found.labels == LABELS
    assert train(table, LABELS).predict(COLOUR).labels == LABELS


def test_a_table_is_compared_with_a_model_in_every_setting():
    model, table = train(IMAGES, LABELS, features="glcm"), texfeat.extract(IMAGES, "glcm")
    table.settings["a_later_option"] = 3
    with pytest.raises(ValueError, match="with a_later_option 3, and the model needs None"):
        model.predict(table)


def test_the_files_that_a_folder_search_passed_over_are_told():
    make_folder()
    Path("in/rough/notes.txt").write_text("x")
    (note,) = [note for note in texfeat.extract("in").notes if "passed over" in note]
    model = train("in", features="glcm", classifier="nb")
    evaluation = evaluate("in", features="glcm", classifiers="nb", folds=3, n_jobs=1)
    for notes in (model.notes, model.predict("in").notes, evaluation.notes):
        assert notes.count(note) == 1
