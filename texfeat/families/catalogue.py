"""The families and the named sets of them, by their names."""

from collections.abc import Mapping
from typing import Any

from ..errors import import_extra, one_of
from .base import Family, TextureFamily
from .bins import Bins
from .clbp import CLBP
from .first_order import FirstOrder
from .focus import Focus
from .glcm import GLCM
from .gldzm import GLDZM
from .glrlm import GLRLM
from .glszm import GLSZM
from .lbp import LBP
from .network import names as network
from .ngldm import NGLDM
from .ngtdm import NGTDM
from .quantile import Quantile
from .scattering import Scattering
from .sets.cell import CELL
from .sets.ibsi import IBSI
from .sets.pyradiomics import PyRadiomics
from .sets.rich import RICH
from .shape import Shape
from .view import SETTINGS as VIEW_SETTINGS
from .view import views
from .xcorr import XCorr

FAMILIES: dict[str, type[TextureFamily]] = {
    each.key: each
    for each in (
        *(GLCM, GLRLM, LBP, Focus),
        *(XCorr, Quantile, CLBP, Scattering),
        *(GLSZM, GLDZM, NGTDM, NGLDM, FirstOrder, Shape, IBSI, PyRadiomics),
    )
}
# The key of the family whose columns start with each word.
OWNERS = {prefix: key for key, each in FAMILIES.items() for prefix in each.prefixes or [key]}
KEYS = (*FAMILIES, network.KEY)

SETS: dict[str, tuple[Family, ...]] = {
    "paper": (GLCM(), GLRLM(), LBP(), Focus()),
    "rich": RICH,
    "cell": CELL,
}
DEFAULT_FEATURES = "paper"


def family_class(key: str) -> type[Family]:
    if one_of("feature family", key, KEYS) != network.KEY:
        return FAMILIES[key.strip().lower()]
    import_extra("timm", "deep", "using a network")
    from .network.family import Deep

    return Deep


def stored_options(family: Family) -> dict[str, Any]:
    """Plain data that JSON keeps as it is."""
    return {"family": family.key, **{k: _plain(v) for k, v in family.options().items()}}


def _plain(value: Any) -> Any:
    if isinstance(value, Bins):
        return value.to_dict()
    return list(value) if isinstance(value, tuple) else value


def family_from_options(stored: Mapping[str, Any]) -> Family:
    options = dict(stored)
    view = {name: [options.pop(name)] for name in VIEW_SETTINGS if name in options}
    return views(family_class(options.pop("family"))(**options), **view)[0]
