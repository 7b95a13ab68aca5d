"""Files that a release wrote must open in every later one."""

from pathlib import Path

import numpy as np
import pytest

import texfeat

STORED = Path(__file__).with_name("stored")
TEXTURES = Path(__file__).parents[1] / "examples" / "textures"


@pytest.mark.parametrize("suffix", ["npy", "csv", "parquet"])
def test_a_table_of_format_1(suffix):
    table = texfeat.load(STORED / f"format1.{suffix}")
    fresh = texfeat.extract(TEXTURES / "spots" / "00.png", ["glrlm", "focus_lapv"], tile=48)
    assert (table.names, table.settings["tile"]) == (fresh.names, [48, 48])
    np.testing.assert_allclose(table.values, [*fresh.values, [np.nan] * 8], rtol=1e-9)
    assert table.rows[3] == fresh.rows[3] | {"source": "textures/spots/00.png", "patient": "=007"}
    assert table.rows[4]["patient"] == "Zoë"
    assert [failure["source"] for failure in table.failures] == ["textures/missing.png"]


def test_a_model_of_format_1():
    predictions = texfeat.learn.load_model(STORED / "format1.texfeat").predict(TEXTURES)
    assert predictions.labels == [row["source"].partition("/")[0] for row in predictions.rows]


def test_a_model_of_format_2():
    model = texfeat.learn.load_model(STORED / "format2-fusion.texfeat")
    predictions = model.predict(TEXTURES)
    assert predictions.labels == [row["source"].partition("/")[0] for row in predictions.rows]
