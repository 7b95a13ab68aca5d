"""Knowing a model's training rows again, without holding them.

A row leaves only a fingerprint: some bits of a hash of its features. They are fewer than it takes
to tell the rows that the columns could form, so trying every such row does not give a row back.
The fingerprints are then merged in a Bloom filter, whose size does not depend on the rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xxhash
from scipy.stats import binom

from ...array_type import Array
from ..data.groups.codes import codes_of
from ..data.groups.copies import whole_columns
from ..steps.checks import check_indices, check_number, require

# At least 2 to this power of the possible rows share each fingerprint.
SPARE_BITS = 8
MAX_BITS = 44
# With these, 1 new row in 10,000 matches a model of 100,000 rows.
FILTER_BITS, PROBES = 1 << 21, 8
# The binary digits of a value that count. A spreadsheet keeps these, and another processor the
# fewer of an image's features, of which there are then enough to tell it.
DIGITS, IMAGE_DIGITS, MANY_FEATURES = 24, 8, 64
# In place of digits: a network's features depend on their batch, so its pixels are hashed.
BY_PIXELS = 0
# Matches are taken for training rows if new rows would give so many less often than this.
SIGNIFICANCE = 0.01
# If a greater share of new rows match, a few training rows among them would go unnoticed.
MAX_CHANCE = 0.05


@dataclass(repr=False, eq=False)
class TrainedRows:
    digits: int
    bits: int
    words: Array
    """The filter's bits, 32 to a number."""
    chance: float
    """The share of new rows that match one."""
    checksum: int
    """Of all the rows together, in any order. It tells a whole table whose rows tell too little."""

    def among(self, features: Array, pixel_hashes: Sequence[object]) -> Array | None:
        """True for the rows that were trained on, or None if that cannot be told."""
        if self.digits == BY_PIXELS and len(pixel_hashes) != len(features):
            return None
        hashes = _hashes(features, pixel_hashes, self.digits)
        if _checksum(hashes) == self.checksum:
            return np.ones(len(hashes), bool)
        is_set = np.unpackbits(self.words.astype("<u4").view(np.uint8))
        matches = np.asarray(is_set[_places(hashes % 2**self.bits)].all(1))
        distinct, matched = len(np.unique(hashes)), len(np.unique(hashes[matches]))
        if binom.sf(matched - 1, distinct, self.chance) < SIGNIFICANCE:
            return matches
        return None if matched and self.chance > MAX_CHANCE else np.zeros_like(matches)

    def notes(self, matches: Array | None) -> list[str]:
        """A word on the new rows that may be among the matches."""
        if matches is None or not matches.any() or matches.all() or self.chance < SIGNIFICANCE:
            return []
        return [f"about {self.chance:.0%} of new rows are taken for training rows by chance"]

    def check(self) -> None:
        counts = self.digits, self.bits, self.checksum
        require(all(type(each) is int for each in counts), "its fingerprints are not described")
        require(0 <= self.digits <= DIGITS, "its fingerprints have too many digits")
        require(0 <= self.bits <= MAX_BITS, "its fingerprints have too many bits")
        check_indices("filter's words", self.words, FILTER_BITS // 32, below=2**32)
        check_number("chance of a match", self.chance, above=0)


def fingerprints_of(
    features: Array, groups: Array, *, of_images: bool, pixel_hashes: Sequence[object] = ()
) -> TrainedRows:
    digits = IMAGE_DIGITS if of_images and features.shape[1] >= MANY_FEATURES else DIGITS
    digits = BY_PIXELS if len(pixel_hashes) else digits
    hashes = _hashes(features, pixel_hashes, digits)
    distinct = np.unique(hashes, return_index=True)[1]
    bits = MAX_BITS if digits == BY_PIXELS else _safe_bits(features, distinct)
    fingerprints, places = np.unique(hashes % 2**bits, return_inverse=True)
    # Rows of few values repeat by chance, as often among new rows as between training groups.
    once_a_group = np.unique(codes_of(places, groups), return_index=True)[1]
    repeats = (np.bincount(places[once_a_group]) > 1)[places].mean()
    is_set = np.zeros(FILTER_BITS, bool)
    is_set[_places(fingerprints)] = True
    chance = float(max(repeats, len(fingerprints) / 2**bits) + is_set.mean() ** PROBES)
    words = np.packbits(is_set).view("<u4").astype(np.int64)
    return TrainedRows(digits, bits, words, min(chance, 1.0), _checksum(hashes))


def _places(fingerprints: Array) -> Array:
    """The bits of the filter that each sets, by double hashing."""
    hashes = [xxhash.xxh3_64_intdigest(b"%d" % each) for each in fingerprints.tolist()]
    steps, starts = np.divmod(np.array(hashes, np.uint64)[:, np.newaxis], FILTER_BITS)
    return np.asarray((starts + (steps | 1) * np.arange(PROBES, dtype=np.uint64)) % FILTER_BITS)


def _safe_bits(features: Array, rows: Array) -> int:
    """From how seldom two of these rows agree in each column, which understates what it holds."""
    bits = float(-SPARE_BITS)
    for column in whole_columns(features, rows):
        counts = np.bincount(codes_of(column))
        bits += math.log2((math.comb(len(rows), 2) + 1) / (counts @ (counts - 1) / 2 + 1))
        if bits >= MAX_BITS:
            return MAX_BITS
    return max(0, int(bits))


def _hashes(features: Array, pixel_hashes: Sequence[object], digits: int) -> Array:
    def rounded(row: Array) -> bytes:
        fractions, exponents = np.frexp(row)
        values = np.ldexp(np.rint(fractions * 2**digits), exponents - digits)
        # Zero has two signs, and NaN many spellings.
        return np.where(np.isfinite(values), values + 0.0, np.inf).astype("<f8").tobytes()

    of_pixels = (str(each).encode() for each in pixel_hashes)
    contents = of_pixels if digits == BY_PIXELS else map(rounded, features)
    hashes = map(xxhash.xxh3_64_intdigest, contents)
    return (np.fromiter(hashes, np.uint64) >> np.uint64(1)).astype(np.int64)


def _checksum(hashes: Array) -> int:
    return xxhash.xxh32_intdigest(np.sort(hashes).astype("<i8").tobytes())
