"""Options are declared once, and every interface follows."""

import inspect
import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import texfeat
from texfeat import GLCM, GLRLM, OPTIONS, OptionError, TextureFeatures

from ..support import blob, noise, photo, save

BATCH = np.stack([photo((20, 24), seed) for seed in range(4)])


def test_each_interface_has_every_option(run):
    table = texfeat.extract(BATCH)
    helps = [run(command, "--help").stdout for command in ("extract", "evaluate", "train")]
    for name, option in OPTIONS.items():
        for function in (texfeat.extract, texfeat.extract_to_file):
            assert inspect.signature(function).parameters[name].default == option.default
            assert f"\n{name}\n    {option.meaning[:20]}" in function.__doc__
        assert name in table.settings
        assert all(f"--{option.flag or name} ".replace("_", "-") in text for text in helps)
    assert OPTIONS.keys() - TextureFeatures().get_params().keys() == {"tile"}


def test_an_option_that_an_interface_lacks_is_refused():
    for call in (
        lambda: texfeat.extract(BATCH, sizes=3),
        lambda: texfeat.extract(BATCH, columns=["lbp_00"]),
        lambda: texfeat.texture_map(BATCH[0], size=9),
        lambda: TextureFeatures(tile=9),
    ):
        with pytest.raises(TypeError, match="there is no option"):
            call()


@pytest.mark.parametrize(
    "options",
    [{}, {"size": 1}, {"size": 20}, {"preprocess": "median"}, {"channels": "each"},
     {"channels": [0]}, {"tile": 9}, {"value_range": "image"}],
)  # fmt: skip
@pytest.mark.parametrize("colours", [False, True])
def test_a_stack_is_prepared_as_a_list_is(options, colours):
    batch = np.stack([BATCH, BATCH[::-1], 255 - BATCH], axis=3) if colours else BATCH
    for masks in (None, np.stack([blob((20, 24), seed) for seed in range(4)]) * np.uint8(255)):
        stacked, listed = (texfeat.extract(b, masks=masks, **options) for b in (batch, list(batch)))
        np.testing.assert_array_equal(stacked.values, listed.values)
        assert vars(stacked) | {"values": None} == vars(listed) | {"values": None}


def test_planes_are_made_one_at_a_time():
    bands = noise((8, 8, 40))
    texfeat.extract([bands], "focus_hisr", channels=[0], size=9)
    tracemalloc.start()
    texfeat.extract([bands], "focus_hisr", channels="each", size=1000, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6  # All forty would be 40 MB.


def test_a_search_sets_a_familys_parameters():
    # Only the finer levels can tell these faint textures apart.
    images = [(photo, noise)[k % 2]((24, 24), k) // 16 for k in range(12)]
    pipeline = make_pipeline(TextureFeatures(["glcm_contrast", "lbp_00"]), GaussianNB())
    step = pipeline.steps[0][0]
    search = GridSearchCV(pipeline, {f"{step}__glcm__levels": [2, 256]}, cv=2).fit(
        images, [0, 1] * 6
    )
    fitted = search.best_estimator_[0]
    levels = search.best_params_[f"{step}__glcm__levels"]
    assert list(fitted.get_feature_names_out()) == [f"glcm_contrast_l{levels}", "lbp_00"]
    assert clone(fitted).get_params()["glcm__levels"] == levels


def test_parameters_of_one_family_or_of_all():
    step = TextureFeatures(GLCM()).set_params(features__levels=4, features=["glcm", "glrlm"])
    assert step.features == [GLCM(4), GLRLM(4)]
    assert step.set_params(glrlm__relative=False, size=9).features == [GLCM(4), GLRLM(4, False)]
    for wrong in ({"lbp__points": 4}, {"glcm__points": 4}, {"levels": 4}):
        with pytest.raises(ValueError, match=r"points|levels"):
            step.set_params(**wrong)


def test_extraction_to_a_file_takes_what_extract_takes():
    save("a.png", BATCH[0])
    for images in (lambda: BATCH, lambda: iter(BATCH), lambda: ["a.png", BATCH[1], "gone.png"]):
        summary = texfeat.extract_to_file(images(), "t.csv", "glrlm", tile=12)
        table, expected = (
            texfeat.load("t.csv"),
            texfeat.extract(images(), "glrlm", tile=12, on_error="nan"),
        )
        np.testing.assert_array_equal(table.values, expected.values)
        assert (table.rows, summary.rows, summary.failures) == (
            expected.rows,
            len(table),
            table.failures,
        )
    with pytest.raises(OptionError, match="overwrite=True"):
        texfeat.texture_map_to_file(BATCH[0], "a.png")


def test_a_stopped_call_continues_with_its_files_but_not_its_arrays():
    names = [f"{k}.png" for k in range(40)]
    for k, name in enumerate(names):
        save(name, photo((20, 20), k))

    def stopped():
        yield from [BATCH[0], *names]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        texfeat.extract_to_file(stopped(), "t.npy", n_jobs=1)
    assert texfeat.extract_to_file([BATCH[1], *names], "t.npy").resumed == 32
    np.testing.assert_array_equal(np.load("t.npy"), texfeat.extract([BATCH[1], *names]))
