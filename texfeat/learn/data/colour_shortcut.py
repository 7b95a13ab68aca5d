"""Whether being grey or in colour is enough to tell a class from the others."""

import numpy as np
from scipy.stats import fisher_exact

from .dataset import Dataset
from .size_shortcut import SHORTCUT_SHARE

# In a grey image, however it was stored, these are all the same neutral value.
CHROMA_FAMILY = "chroma_quantile"
SIGNIFICANCE = 0.01


def colour_shortcut(data: Dataset) -> list[str]:
    """A note, if the features see colour and there is such a shortcut."""
    chroma = data.features[:, data.blocks == CHROMA_FAMILY]
    if chroma.shape[1] < 2 or len(data.classes) < 2:
        return []
    is_grey = np.ptp(chroma, axis=1) == 0
    sizes, greys = np.bincount(data.labels), np.bincount(data.labels, is_grey).astype(int)
    other_sizes, other_greys = sizes.sum() - sizes, greys.sum() - greys
    shares, other_shares = greys / sizes, other_greys / other_sizes
    k = np.lexsort((shares, np.abs(shares - other_shares).round(9)))[-1]
    counts = [greys[k], sizes[k] - greys[k]], [other_greys[k], other_sizes[k] - other_greys[k]]
    is_large = abs(shares[k] - other_shares[k]) >= SHORTCUT_SHARE
    if not is_large or fisher_exact(counts).pvalue >= SIGNIFICANCE:
        return []
    return [
        f"whether an image is grey or in colour alone predicts the class ({shares[k]:.0%} of"
        f" {data.classes[k]} are grey, and {other_shares[k]:.0%} of the rest), so scores may"
        " reflect where the images came from: --features paper sees only grey"
    ]
