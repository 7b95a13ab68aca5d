"""Neighbouring grey-level dependence."""

from dataclasses import dataclass

from .leveled import NeighbourhoodFamily, Statistic
from .ngtdm import NGTDM
from .sizes import Words, size_statistics

WORDS = Words(
    small="low_dependence",
    large="high_dependence",
    thing="count",
    size="dependence_count",
    things_in_prose="pixels",
    size_in_prose="dependence",
    percentage="share of the pixels that are counted, which is always 1",
)


@dataclass(frozen=True)
class NGLDM(NeighbourhoodFamily):
    """17 statistics of the neighbouring grey-level dependence matrix.

    A pixel's dependence is 1 more than the number of its 8 or 26 neighbours that have its level.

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
    Sun and Wee (1983), "Neighboring gray level dependence matrix for texture classification".

    Examples
    --------
    The dependences are 2, 2 and 1, and (4 + 4 + 1) / 3 is:

    >>> import texfeat
    >>> texfeat.extract([[[1, 1, 5]]], NGLDM(statistics=["high_dependence_emphasis"])).values
    array([[3.]])
    """

    key = "ngldm"
    kernel = NGTDM.kernel
    kernel_options = NGTDM.kernel_options
    known = size_statistics(WORDS, "dependence_") | {
        "dependence_count_energy": Statistic("dependence_energy", "sum of the squared shares")
    }
