"""The families and the named sets of them, by their names."""

from collections.abc import Mapping
from typing import Any

from ..errors import import_extra, one_of
from .base import Family, TextureFamily
from .focus import Focus
from .glcm import GLCM
from .glrlm import GLRLM
from .lbp import LBP
from .network import names as network

FAMILIES: dict[str, type[TextureFamily]] = {each.key: each for each in (GLCM, GLRLM, LBP, Focus)}
KEYS = (*FAMILIES, network.KEY)

SETS = {"paper": ("glcm", "glrlm", "lbp", "focus")}
DEFAULT_FEATURES = "paper"


def family_class(key: str) -> type[Family]:
    if one_of("feature family", key, KEYS) != network.KEY:
        return FAMILIES[key.strip().lower()]
    import_extra("timm", "deep", "using a network")
    from .network.family import Deep

    return Deep


def stored_options(family: Family) -> dict[str, Any]:
    """Plain data that JSON keeps as it is."""
    options = {k: list(v) if isinstance(v, tuple) else v for k, v in family.options().items()}
    return {"family": family.key, **options}


def family_from_options(stored: Mapping[str, Any]) -> Family:
    options = dict(stored)
    return family_class(options.pop("family"))(**options)
