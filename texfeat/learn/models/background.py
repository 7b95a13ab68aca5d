"""A few made-up rows that stand for the training rows in explanations."""

import numpy as np

from ...array_type import Array
from ..fitting.novelty import summarised_rows

BACKGROUND_ROWS = 24
# No fewer rows than this go into a mean, so that none of them can be read from it.
BUNCH_ROWS = 5


def background_of(features: Array, labels: Array, seed: int) -> Array:
    """Means of equal bunches of like rows. A few rows make few bunches, which are then repeated."""
    rows = summarised_rows(len(features), features.shape[1], seed)
    features, labels = features[rows].astype(np.float64), labels[rows]
    missing = np.isnan(features)
    centres = features.sum(0, where=~missing) / np.maximum((~missing).sum(0), 1)
    filled = np.where(missing, centres, features)
    spreads = filled.std(0)
    scaled = (filled - centres) / np.where(spreads > 0, spreads, 1)
    # A few rounds of the power method come near enough to the first principal axis.
    axis = np.random.default_rng(seed).normal(size=features.shape[1])
    for _ in range(4):
        axis = scaled.T @ (scaled @ axis)
        axis /= np.linalg.norm(axis) or 1
    order = np.lexsort((scaled @ axis, labels))
    most = max(1, len(features) // BUNCH_ROWS)
    count = max(k for k in range(1, BACKGROUND_ROWS + 1) if BACKGROUND_ROWS % k == 0 and k <= most)
    means = [filled[bunch].mean(0) for bunch in np.array_split(order, count)]
    return np.repeat(means, BACKGROUND_ROWS // count, axis=0)
