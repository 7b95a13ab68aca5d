"""What GDAL finds in the TIFF of a map."""

import numpy as np
import pytest
import rasterio

from texfeat import texture_map, texture_map_to_file

from ..builders import geotiff
from ..support import photo


@pytest.mark.parametrize("features", [["glcm_contrast"], ["glcm_contrast", "glcm_correlation"]])
@pytest.mark.parametrize(
    ("shape", "overviews"), [((256, 40), []), ((257, 300), [2]), ((60, 1030), [2, 4, 8])]
)
def test_a_map_is_tiled_and_compressed_with_overviews(features, shape, overviews):
    scene = photo(shape)
    texture_map_to_file(geotiff("a.tif", scene), "m.tif", features, window=3)
    expected = np.array([*texture_map(scene, features, window=3).values()])
    with rasterio.open("m.tif") as result, rasterio.open("a.tif") as source:
        np.testing.assert_array_equal(result.read(), expected)
        assert (result.block_shapes[0], result.compression.name) == ((256, 256), "deflate")
        assert (result.overviews(1), result.transform) == (overviews, source.transform)
        assert list(result.descriptions) == features
    if overviews:
        with rasterio.open("m.tif", overview_level=0) as half:
            middles = expected[:, 1::2, 1::2]
            np.testing.assert_array_equal(half.read()[:, : middles.shape[1]], middles)
