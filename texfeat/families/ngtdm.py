"""Neighbourhood grey-tone differences."""

from dataclasses import dataclass
from types import MappingProxyType

from .leveled import NeighbourhoodFamily, Statistic

# Level i has the share p(i) of the pixels, and s(i) sums their distances from their neighbours.
STATISTICS = {
    "coarseness": "1 / sum of p(i) s(i)",
    "contrast": "spread of the levels, times the mean distance from the neighbours",
    "busyness": "sum of p(i) s(i), over the sum of |i p(i) - j p(j)|",
    "complexity": "sum of |i - j| times the weighted mean of s(i) and s(j), per pixel",
    "strength": "sum of (p(i) + p(j)) (i - j)², over the sum of s(i)",
}


@dataclass(frozen=True)
class NGTDM(NeighbourhoodFamily):
    """5 statistics of the neighbourhood grey-tone difference matrix.

    For each level, it sums how far its pixels are from the mean level of those of their 8 or 26
    neighbours that are in the region. A pixel with no such neighbour is left out. A flat region has
    a coarseness of a million, and 0 for the rest.

    Parameters
    ----------
    levels, aggregation, statistics
        As in `GLSZM`.

    References
    ----------
    Amadasun and King (1989), "Textural features corresponding to textural properties".

    Examples
    --------
    Both pixels are 1 level from their neighbour:

    >>> import texfeat
    >>> texfeat.extract([[[0, 255]]], NGTDM(levels=2, statistics=["coarseness"])).values
    array([[1.]])
    """

    key = "ngtdm"
    kernel = "neighbours"
    kernel_options = MappingProxyType({"count_lone_pixels": False})
    known = MappingProxyType({name: Statistic(name, text) for name, text in STATISTICS.items()})
