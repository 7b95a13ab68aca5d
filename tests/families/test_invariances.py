"""What must not change a feature. These need no oracle, so they hold whatever the definitions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import texfeat
from texfeat import GLCM, GLRLM, LBP, Focus

from ..support import CONTENTS, assert_matches, blob, noise

shapes = st.tuples(st.integers(3, 70), st.integers(3, 70))
images = st.builds(lambda make, shape: make(shape), st.sampled_from([*CONTENTS.values()]), shapes)
types = st.sampled_from(["uint8", "uint16", "int32", "float32", "float64"])
levels = st.sampled_from([2, 8, 21, 256])
# These two look along one axis only.
SYMMETRIC_FOCUS = [n[6:] for n, _ in Focus().columns() if n not in ("focus_gras", "focus_vola")]


@given(images, types, levels, st.booleans())
def test_transposition(targets, image, dtype, count, masked):
    image, mask = image.astype(dtype), blob(image.shape) if masked else None
    features = [GLCM(count, [1, 2]), GLRLM(count), LBP(mapping="riu2")]
    # Under a mask, focus measures fill the outside along the rows first.
    features += [] if masked else [Focus(SYMMETRIC_FOCUS)]
    options = {"features": features, "value_range": (0, 255)}
    for _ in targets():
        table = texfeat.extract([image], masks=mask, **options)
        turned = texfeat.extract([image.T], masks=mask.T if masked else None, **options)
        assert_matches(turned, dict(zip(table.names, table.values[0], strict=True)))


@given(images, levels)
def test_a_mirror_swaps_the_diagonals(image, count):
    def features(pixels, angle):
        families = [GLCM(count, angles=angle), GLRLM(count, angles=angle)]
        return texfeat.extract([pixels], families).values

    np.testing.assert_allclose(features(image[:, ::-1], 135), features(image, 45), 1e-9, 1e-7)


@given(st.lists(st.tuples(images, types), min_size=2, max_size=6), st.data())
def test_batch_order_and_threads(batch, data):
    """Bit for bit, so that nothing can be left in scratch memory by the image before."""
    batch = [image.astype(dtype) for image, dtype in batch]
    masks = [blob(image.shape, k) | (k % 2 == 0) for k, image in enumerate(batch)]
    order = data.draw(st.permutations(range(len(batch))))
    expected = texfeat.extract(batch, masks=masks, n_jobs=1).values[order]
    found = texfeat.extract([batch[k] for k in order], masks=[masks[k] for k in order], n_jobs=3)
    np.testing.assert_array_equal(found, expected)


@given(images, st.integers(0, 40), st.integers(0, 70))
def test_where_a_region_lies_and_what_is_round_it(image, top, left):
    mask, margins = blob(image.shape), ((top, 3), (left, 5))
    wider = np.pad(mask, margins)
    moved = np.where(wider, np.pad(image, margins), noise(wider.shape, 1))
    expected = texfeat.extract([image], masks=mask)
    np.testing.assert_array_equal(texfeat.extract([moved], masks=wider), expected)
