"""A random sample of the labelled pixels, drawn in one pass and in bounded memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...array_type import Array
from .bands import Bands
from .labels import LabelImage
from .patches import Patches

# So many are drawn from all the labelled pixels alike, and only these are scored. A class with
# fewer than FEWEST among them gets more to train on.
DRAWN, FEWEST = 20_000, 1000
PART_CELLS = 8 << 20
# The labels, their patches and the lots take as much memory as this many bands.
WORKING_BANDS = 3


class Sample(NamedTuple):
    """Each labelled pixel draws a lot, and the lowest lots are kept."""

    lots: Array
    codes: Array
    images: Array
    rows: Array
    columns: Array
    patches: Array
    values: Array
    """Pixels × bands."""

    @classmethod
    def empty(cls, band_count: int) -> "Sample":
        nothing: Array = np.zeros(0, np.int64)
        fields = dict.fromkeys(cls._fields, nothing)
        return cls(**fields)._replace(values=np.zeros((0, band_count), np.float32))

    def of(self, chosen: Array) -> "Sample":
        return Sample._make(field[chosen] for field in self)

    @property
    def is_drawn_evenly(self) -> Array:
        return _are_lowest(self.lots, DRAWN)


class Drawn(NamedTuple):
    sample: Sample
    labelled: int
    without_data: int
    """Labelled pixels at which the image has no band. They are not among `labelled`."""


def draw_from(bands: Bands, labels: LabelImage, image: int, rng: np.random.Generator) -> Drawn:
    patches = Patches(bands.scene.shape[1])
    sample = Sample.empty(len(bands))
    labelled = without_data = 0
    for first, end in bands.row_ranges(PART_CELLS, WORKING_BANDS):
        codes = labels.read(first, end)
        pieces = patches.pieces_in(codes)
        if not (count := int(np.count_nonzero(codes))):
            continue
        values = bands.read(first, end)
        at = np.flatnonzero((codes != 0) & ~np.isnan(values).all(0))
        labelled += len(at)
        without_data += count - len(at)
        lots = rng.random(len(at))
        kept = _kept(lots, codes.ravel()[at])
        rows, columns = np.divmod(at[kept], codes.shape[1])
        more = Sample(
            lots=lots[kept],
            codes=codes[rows, columns],
            images=np.full(len(rows), image),
            rows=first + rows,
            columns=columns,
            patches=pieces[rows, columns],
            values=values[:, rows, columns].T,
        )
        sample = joined([sample, more])
    return Drawn(sample._replace(patches=patches.of(sample.patches)), labelled, without_data)


def joined(samples: Sequence[Sample]) -> Sample:
    """The sample that all their pixels together would have given."""
    whole = Sample._make(map(np.concatenate, zip(*samples, strict=True)))
    return whole.of(_kept(whole.lots, whole.codes))


def _kept(lots: Array, codes: Array) -> Array:
    kept = _are_lowest(lots, DRAWN)
    for code in pd.unique(codes):
        members = np.flatnonzero(codes == code)
        kept[members] |= _are_lowest(lots[members], FEWEST)
    return kept


def _are_lowest(lots: Array, count: int) -> Array:
    return np.asarray(lots < (np.partition(lots, count)[count] if len(lots) > count else np.inf))
