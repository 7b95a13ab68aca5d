"""Learning from "rich" where regions are too small for some of its scales."""

import numpy as np
import pytest

import texfeat
from texfeat.learn.data.per_pixel import area_columns

from ..support import colour_photo, noise, save


@pytest.mark.parametrize("classifier", ["ridge", "logistic"])
@pytest.mark.parametrize("side", [16, 32])
def test_every_small_image_is_classified(side, classifier):
    for seed in range(12):
        part = "train" if seed < 9 else "new"
        save(f"{part}/smooth/{seed}.png", colour_photo((side, side), seed))
        save(f"{part}/rough/{seed}.png", noise((side, side, 3), seed))
    assert np.isnan(texfeat.extract("new", "rich").values).any(1).all()
    model = texfeat.learn.train("train", features="rich", classifier=classifier, groups="none")
    found = model.predict("new").to_pandas()
    assert found["prediction"].tolist() == ["rough"] * 3 + ["smooth"] * 3


def test_no_column_of_rich_is_divided_by_the_area():
    assert len(area_columns(list(texfeat.describe_features("paper")))) == 2
    assert not area_columns(list(texfeat.describe_features("rich")))
