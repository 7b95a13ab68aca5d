"""What a model of pixels keeps of its training images, so that it measures all scenes alike."""

from dataclasses import dataclass

import numpy as np

from ... import _core
from ...array_type import Array
from ...errors import several, whole_number
from ..steps.checks import check_count, check_indices, check_reals, require

DEFAULT_WINDOWS = (3, 9, 31)
MAX_WINDOW, MAX_WINDOWS = 255, 8
MAX_CLASS_NUMBER = 65535
# A range holds all but this percentage of each class at either end, and this share more.
TRIMMED_PERCENT, HEADROOM = 0.5, 0.1
# Added to each band's variance, as a share of it, since bands can be copies of each other.
JITTER = 1e-4


@dataclass(frozen=True, eq=False)
class PixelSetup:
    windows: list[int]
    channel_count: int
    """In the training images, chosen or not."""
    band_names: list[str]
    """Empty if the training images named none."""
    pixel_type: str
    ranges: Array
    """For each band, the values that its textures take as black and white."""
    means: Array
    covariance: Array
    """Of the bands' labelled values, with their ranges as the unit."""
    class_numbers: Array
    class_colours: Array
    """Classes × red, green and blue."""

    def check(self, band_count: int, class_count: int) -> None:
        require(self.windows == check_windows(self.windows), "its windows are out of order")
        check_count("number of channels", self.channel_count, _core.MAX_PIXELS)
        texts = [self.pixel_type, *self.band_names]
        require(all(isinstance(each, str) for each in texts), "its bands' names are not text")
        require(len(self.band_names) in (0, band_count), "its bands' names are not one for each")
        check_reals("ranges", self.ranges, band_count, 2)
        check_reals("ranges' widths", np.diff(self.ranges), band_count, 1, positive=True)
        check_reals("bands' means", self.means, band_count)
        check_reals("bands' covariances", self.covariance, band_count, band_count)
        require(np.linalg.eigvalsh(self.covariance).min() > 0, "its bands' covariance is singular")
        check_indices("class numbers", self.class_numbers, class_count, below=MAX_CLASS_NUMBER + 1)
        is_rising = (np.diff(self.class_numbers, prepend=0) > 0).all()
        require(is_rising, "its class numbers are out of order")
        check_indices("classes' colours", self.class_colours, class_count, 3, below=256)

    def in_ranges(self, values: Array) -> Array:
        """Bands × pixels, from 0 at the low end of each band's range to 1 at the high."""
        return _in_ranges(values, self.ranges)

    def fill_gaps(self, values: Array) -> None:
        """Give the pixels that lack only some bands the values that their others predict.

        A constant would read as a class of its own: flat, and of no colour that the ground has.
        """
        gaps = np.isnan(values)
        is_partial = gaps.any(0) & ~gaps.all(0)
        if not is_partial.any():
            return
        offsets = self.in_ranges(values[:, is_partial]) - self.means[:, np.newaxis]
        patterns = np.packbits(np.isnan(offsets), axis=0)
        order = np.lexsort(patterns)
        for alike in np.split(order, np.flatnonzero(np.diff(patterns[:, order]).any(0)) + 1):
            lacks = np.isnan(offsets[:, alike[0]])
            known = self.covariance[~lacks]
            slopes = np.linalg.solve(known[:, ~lacks], known[:, lacks])
            offsets[np.ix_(lacks, alike)] = slopes.T @ offsets[np.ix_(~lacks, alike)]
        guesses = self.ranges[:, :1] + np.diff(self.ranges) * (offsets + self.means[:, np.newaxis])
        values[gaps & is_partial] = guesses[gaps[:, is_partial]]


def check_windows(windows: object) -> list[int]:
    sides = sorted(
        {whole_number("a window", w, 3, MAX_WINDOW) for w in several("windows", windows)}
    )
    for side in (each for each in sides if each % 2 == 0):
        raise ValueError(f"a window must be odd, so as to have a centre: try {side + 1}")
    if len(sides) > MAX_WINDOWS:
        raise ValueError(f"give up to {MAX_WINDOWS} windows, not {len(sides)}")
    return sides


def ranges_of(values: Array, labels: Array) -> Array:
    """From bands × labelled pixels. Clouds, or a bright speck, must not take all the levels."""
    found = []
    for band in values.astype(np.float64):
        classes = (band[(labels == label) & ~np.isnan(band)] for label in np.unique(labels))
        ends = [
            np.percentile(c, [TRIMMED_PERCENT, 100 - TRIMMED_PERCENT]) for c in classes if len(c)
        ]
        low, high = np.min(ends), np.max(ends)
        room = HEADROOM * (high - low or abs(high) or 1)
        found.append((low - room, high + room))
    return np.array(found)


def moments_of(values: Array, ranges: Array) -> tuple[Array, Array]:
    """The means and the covariance, of the pixels that have every band if there are enough."""
    shares = _in_ranges(values, ranges).clip(0, 1)
    if (is_whole := ~np.isnan(shares).any(0)).sum() > len(shares):
        shares = shares[:, is_whole]
    means = np.nanmean(shares, 1)
    offsets = np.nan_to_num(shares - means[:, np.newaxis])
    covariance = offsets @ offsets.T / offsets.shape[1]
    return means, covariance + JITTER * np.diag(covariance.diagonal() + JITTER)


def _in_ranges(values: Array, ranges: Array) -> Array:
    return np.asarray((values - ranges[:, :1]) / np.diff(ranges))
