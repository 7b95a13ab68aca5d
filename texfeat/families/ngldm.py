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
    levels, aggregation, statistics
        As in `GLSZM`.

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
