"""Explaining a model's networks through whatever classifier follows them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from ...array_type import Array
from ...errors import import_extra
from ...families.network.names import output_of
from ...images.prepare.crops import Crop
from ...images.prepare.thumbnails import small_crop
from ...tables.rows import Row

if TYPE_CHECKING:
    from ...families.network.family import Deep

# From rows of a model's features to the number that is explained.
Score: TypeAlias = Callable[[Array], Array]

# In standard deviations: wide enough to cross some of a forest's steps.
SLOPE_STEP = 0.5
STOPS = (1 / 8, 3 / 8, 5 / 8, 7 / 8)
COLUMNS_AT_ONCE = 512


class Maps(NamedTuple):
    """See `Explanation` for the fields."""

    picture: Array
    grad_cams: dict[str, tuple[Array, Array]]
    lime: tuple[Array, Array] | None


class _Used(NamedTuple):
    """A network, and those of its features that a model takes."""

    network: "Deep"
    columns: Array
    """Their places among the model's features."""
    outputs: list[int]
    """Their places among the network's."""


class Mapper:
    """Pass `on_crop` to the extraction, so that it keeps what the networks were given.

    `names`, `blocks`, `means` and `spreads` are those of all the model's features in training.
    """

    def __init__(
        self,
        networks: Sequence["Deep"],
        *,
        names: Sequence[str],
        blocks: Sequence[str],
        means: Array,
        spreads: Array,
    ) -> None:
        self._means, self._spreads = means, spreads
        self._used: dict[str, _Used] = {}
        for network in networks:
            columns = np.flatnonzero(np.array(blocks) == network.label)
            outputs = [output_of(names[k]) for k in columns.tolist()]
            if outputs:
                self._used[network.label] = _Used(network, columns, outputs)
        for module in ("captum", "skimage") if self._used else ():
            import_extra(module, "deep", "explaining a network")
        self._side = max((max(each.backbone.shape) for each in networks), default=0)
        self._crops: dict[str, Crop] = {}

    def on_crop(self, row: Row, crop: Crop) -> None:
        if self._used:
            self._crops[row["pixel_hash"]] = small_crop(crop, self._side)

    def is_enough_for(self, inputs: Sequence[str]) -> bool:
        """One network alone has no other input to share a prediction with."""
        return len(inputs) == 1 and inputs[0] in self._used

    def maps(
        self, row: Row, features: Array, score: Score, *, samples: int, seed: int, threads: int
    ) -> Maps | None:
        """None if no network was given this row's image. Other columns keep their values."""
        if (crop := self._crops.get(row.get("pixel_hash", ""))) is None:
            return None
        from .attribution import grad_cam, lime

        grad_cams = {}
        for block, used in self._used.items():
            backbone = used.network.backbone
            slopes, view = np.zeros(backbone.width), backbone.view(crop)
            slopes[used.outputs] = self._slopes(features, used.columns, score)
            if slopes.any() and (heat := grad_cam(backbone, view, slopes, threads)) is not None:
                grad_cams[block] = np.moveaxis(view, 0, -1), heat

        def score_pictures(pictures: Sequence[Array]) -> Array:
            rows = np.tile(features, (len(pictures), 1))
            for network, columns, outputs in self._used.values():
                views = [network.backbone.view(crop._replace(pixels=each)) for each in pictures]
                rows[:, columns] = network.backbone.features(views, threads)[:, outputs]
            return score(rows)

        weights = lime(crop.pixels, score_pictures, samples, seed, threads) if samples else None
        return Maps(crop.pixels, grad_cams, weights)

    def _slopes(self, features: Array, columns: Array, score: Score) -> Array:
        """By differences, since the classifier need not be PyTorch's.

        They are averaged on the way from the mean row, as past a class's centre an RBF slopes
        backwards.
        """
        from_mean = np.zeros(len(features))
        for used in self._used.values():
            from_mean[used.columns] = (features - self._means)[used.columns]
        stops = [features - share * from_mean for share in STOPS]

        def slopes(part: Array) -> Array:
            steps = SLOPE_STEP * self._spreads[part]
            moves = np.zeros((len(part), len(features)))
            moves[np.arange(len(part)), part] = steps
            rise = np.mean([score(at + moves) - score(at - moves) for at in stops], axis=0)
            return np.asarray(rise / np.where(steps > 0, 2 * steps, np.inf))

        parts = np.array_split(columns, -(-len(columns) // COLUMNS_AT_ONCE))
        return np.concatenate([slopes(part) for part in parts])
