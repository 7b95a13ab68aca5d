"""The feature families, from which column names, their listing and the kernel calls follow."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

from ..errors import one_of, several
from .base import ColourFamily, Family, TextureFamily
from .focus import Focus
from .glcm import GLCM
from .glrlm import GLRLM
from .lbp import LBP

__all__ = ["GLCM", "GLRLM", "LBP", "ColourFamily", "Family", "Focus", "TextureFamily"]

FAMILIES: dict[str, type[TextureFamily]] = {each.key: each for each in (GLCM, GLRLM, LBP, Focus)}
DEFAULT_FEATURES = tuple(FAMILIES)
DEEP = "deep"
DEEP_COLUMN = re.compile(rf"({DEEP}_.+)_\d{{4,}}(_s\d+)?")

Features: TypeAlias = str | Family | Iterable[str | Family]


def resolve_families(features: Features) -> tuple[Family, ...]:
    """Family objects for objects, and for names like "glcm", "focus_lapv" or "deep:resnet50"."""
    families: list[Family] = []
    follows_column = False
    for feature in several("features", features):
        is_column = isinstance(feature, str) and "_" in feature and not names_a_network(feature)
        family = _family_of_column(feature) if is_column else _whole_family(feature)
        if is_column and follows_column and (joined := families[-1].joined(family)):
            families[-1] = joined
        else:
            families.append(family)
        follows_column = is_column
    return tuple(families)


def column_names(families: Iterable[Family]) -> list[str]:
    names = [name for family in families for name, _ in family.columns()]
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the column {name} is asked for twice: list each feature once")
    return names


def family_from_options(family: str, **options: Any) -> Family:
    kind: type[Family] = _deep_family() if family == DEEP else FAMILIES[family]
    return kind(**options)


def block_of(column: str) -> str | None:
    """The texture family, or the network, that a column's name says it came from."""
    if deep := DEEP_COLUMN.fullmatch(column):
        return deep[1] + (deep[2] or "")
    return key if (key := column.partition("_")[0]) in FAMILIES else None


def names_a_network(feature: object) -> bool:
    return isinstance(feature, str) and feature.lstrip()[: len(DEEP)].lower() == DEEP


def _family_of_column(name: str) -> Family:
    name = name.strip().lower()
    kind = FAMILIES[one_of("feature family", name.partition("_")[0], FAMILIES)]
    if (family := kind.of_column(name)) is None:
        known = (column.name.partition("_")[2] for column in kind().columns())
        raise ValueError(
            f"unknown column {name!r}: after {kind.key}_, choose from {', '.join(known)}"
        )
    return family


def _whole_family(feature: Any) -> Family:
    if isinstance(feature, type) and issubclass(feature, TextureFamily):
        feature = feature()
    if names_a_network(feature):
        if not (model := feature.partition(":")[2].strip()):
            raise ValueError(f"say which network {feature!r} is, as in deep:resnet50")
        feature = _deep_family().from_text(model)
    if isinstance(feature, Family):
        return feature
    return FAMILIES[one_of("feature family", feature, (*FAMILIES, f"{DEEP}:NAME"))]()


def _deep_family() -> Any:
    """The extra is loaded only when it is asked for by name."""
    from .network.family import Deep

    return Deep
