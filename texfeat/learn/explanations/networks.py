"""Explaining a model's networks through whatever classifier follows them."""

from collections.abc import Sequence

import numpy as np

from ...array_type import Array
from ...families import DEEP
from ...images.prepare.crops import Crop
from ..models.model import Model
from ..networks.attribution import grad_cam, lime
from .explanation import Explanation

# In standard deviations: wide enough to cross some of a forest's steps.
SLOPE_STEP = 0.5
STOPS = (1 / 8, 3 / 8, 5 / 8, 7 / 8)
COLUMNS_AT_ONCE = 512
TINY = 1e-15


def add_maps(
    explanation: Explanation,
    model: Model,
    crop: Crop,
    features: Array,
    chosen: int,
    samples: int,
    threads: int,
) -> None:
    """Both methods explain the log odds of the chosen class, or else the log of the novelty.

    Other columns keep their values.
    """
    blocks = {network.label: network for network in model.networks}
    columns = {block: np.flatnonzero(np.array(model.blocks) == block) for block in blocks}

    def log_odds(rows: Array) -> Array:
        if model.pipeline is None:
            return np.log(model.novelty.score(rows) + TINY)
        shares = model.pipeline.predict_proba(rows)
        others = np.delete(shares, chosen, axis=1).sum(1)
        return np.asarray(np.log(shares[:, chosen] + TINY) - np.log(others + TINY))

    # The classifier need not be PyTorch's, so its part of the gradient comes from differences. They
    # are averaged on the way from the mean row, as past a class's centre an RBF slopes backwards.
    mean, spreads = np.zeros((2, len(features)))
    mean[model.novelty.known] = model.novelty.centres
    spreads[model.novelty.known] = model.novelty.spreads
    on_the_way = np.where(np.char.startswith(model.blocks, DEEP), features - mean, 0)
    stops = [features - share * on_the_way for share in STOPS]

    def slopes(part: Array) -> Array:
        steps = SLOPE_STEP * spreads[part]
        moves = np.zeros((len(part), len(features)))
        moves[np.arange(len(part)), part] = steps
        rise = np.mean([log_odds(at + moves) - log_odds(at - moves) for at in stops], axis=0)
        return np.asarray(rise / np.where(steps > 0, 2 * steps, np.inf))

    for block, network in blocks.items():
        parts = np.array_split(columns[block], -(-len(columns[block]) // COLUMNS_AT_ONCE))
        found, view = np.concatenate([*map(slopes, parts)]), network.backbone.view(crop)
        if found.any() and (heat := grad_cam(network.backbone, view, found, threads)) is not None:
            explanation.grad_cams[block] = np.moveaxis(view, 0, -1), heat

    def score(pictures: Sequence[Array]) -> Array:
        rows = np.tile(features, (len(pictures), 1))
        for block, network in blocks.items():
            changed = [crop._replace(pixels=pixels) for pixels in pictures]
            rows[:, columns[block]] = network.measure(changed, threads)
        return log_odds(rows)

    explanation.picture = crop.pixels
    if samples:
        explanation.lime = lime(crop.pixels, score, samples, model.recipe.seed, threads)
