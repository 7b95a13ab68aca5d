"""Grey-level size zones."""

from dataclasses import dataclass

from .leveled import NeighbourhoodFamily
from .sizes import Words, size_statistics

WORDS = Words("small_zone", "large_zone", "zone", "zone_size", "zones", "size", "zones per pixel")


@dataclass(frozen=True)
class GLSZM(NeighbourhoodFamily):
    """16 statistics of the grey-level size-zone matrix.

    A zone is a connected piece of one level. Pixels that share a corner are connected.

    Parameters
    ----------
    levels : Bins or int
        By default 32 bins over each region's own range. A number is that many levels over the
        value range, as in `GLCM`.
    aggregation : {"2D", "2_5D", "3D"}, optional
        For volumes: average over the slices, merge the slices' matrices, or (the default) look
        across slices.
    statistics : sequence of str, optional
        The statistics to compute, by default all.

    References
    ----------
    Thibault et al. (2009), "Texture indexes and gray level size zone matrix".

    Examples
    --------
    Three zones in six pixels:

    >>> import texfeat
    >>> family = GLSZM(statistics=["zone_percentage"])
    >>> texfeat.extract([[[1, 1, 5], [5, 1, 5]]], family).values
    array([[0.5]])
    """

    key = "glszm"
    kernel = "zones"
    known = size_statistics(WORDS, "size_")
