"""Grey-level distance zones."""

from dataclasses import dataclass

from .leveled import NeighbourhoodFamily
from .sizes import Words, size_statistics

WORDS = Words(
    small="small_distance",
    large="large_distance",
    thing="zone",
    size="zone_distance",
    things_in_prose="zones",
    size_in_prose="distance",
    percentage="zones per pixel",
)


@dataclass(frozen=True)
class GLDZM(NeighbourhoodFamily):
    """16 statistics of the grey-level distance-zone matrix.

    The zones are those of `GLSZM`. A zone's distance is the fewest steps along the axes that lead
    from it out of the region, so it is 1 at the edge.

    Parameters
    ----------
    levels, aggregation, statistics
        As in `GLSZM`.

    References
    ----------
    Thibault, Angulo and Meyer (2014), "Advanced statistical matrices for texture characterization".

    Examples
    --------
    The ring is at distance 1 and the centre at 2, and (1 + 4) / 2 is:

    >>> import texfeat
    >>> family = GLDZM(statistics=["large_distance_emphasis"])
    >>> texfeat.extract([[[1, 1, 1], [1, 5, 1], [1, 1, 1]]], family).values
    array([[2.5]])
    """

    key = "gldzm"
    kernel = "zones"
    known = size_statistics(WORDS, "distance_")
