"""The feature families, from which column names, their listing and the kernel calls follow."""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from ..errors import one_of, several
from .base import Family
from .focus import Focus
from .glcm import GLCM
from .glrlm import GLRLM
from .lbp import LBP

__all__ = ["FAMILIES", "GLCM", "GLRLM", "LBP", "Family", "Features", "Focus", "resolve_families"]

FAMILIES: dict[str, type[Family]] = {family.key: family for family in (GLCM, GLRLM, LBP, Focus)}
DEFAULT_FEATURES = tuple(FAMILIES)

Features: TypeAlias = str | Family | Iterable[str | Family]


def resolve_families(features: Features) -> tuple[Family, ...]:
    """Family objects for family names (``"glcm"``), column names (``"focus_lapv"``) or objects."""
    families: list[Family] = []
    # Columns of one family that follow each other share a kernel call.
    for key, group in itertools.groupby(several("features", features), _family_of_column):
        if key:
            families.append(FAMILIES[key].only([str(name).partition("_")[2] for name in group]))
        else:
            families += map(_whole_family, group)
    return tuple(families)


def column_names(families: Iterable[Family]) -> list[str]:
    names = [name for family in families for name, _ in family.columns()]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the column {name} is asked for twice: list each feature once")
    return names


def _family_of_column(feature: object) -> str | None:
    if not isinstance(feature, str) or "_" not in feature:
        return None
    return one_of("feature family", feature.partition("_")[0], FAMILIES)


def _whole_family(feature: object) -> Family:
    if isinstance(feature, Family):
        return feature
    if isinstance(feature, type) and issubclass(feature, Family):
        return feature()
    return FAMILIES[one_of("feature family", feature, FAMILIES)]()
