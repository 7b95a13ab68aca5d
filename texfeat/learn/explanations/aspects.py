"""The family, scale and plane of each texture feature, by which SHAP values are summed."""

from collections.abc import Sequence
from typing import TypeAlias

from ...extraction.stored import column_origins
from ...families.base import Origin
from ...families.choosing import origin_of
from ..models.model import Model

# For each of "family", "scale" and "plane", an amount for each of its values.
Sums: TypeAlias = dict[str, dict[str, float]]

NOT_TEXTURE = "other inputs"


def origins_of(model: Model) -> dict[str, Origin]:
    """Of its texture features."""
    if model.settings:
        return column_origins(model.settings)
    return {name: origin for name in model.names if (origin := origin_of(name))}


def name_of(origin: Origin) -> str:
    return f"{origin.family}, plane {origin.plane}, scale {origin.scale}"


def sums_of(amounts: Sequence[float], origins: Sequence[Origin | None]) -> Sums:
    """Only the aspects in which the features differ. Each aspect's sums have the same total."""
    sums: Sums = {}
    for aspect in "family", "scale", "plane":
        if len({getattr(origin, aspect) for origin in origins if origin}) > 1:
            totals = sums[aspect] = {}
            for amount, origin in zip(amounts, origins, strict=True):
                value = str(getattr(origin, aspect)) if origin else NOT_TEXTURE
                totals[value] = totals.get(value, 0) + amount
    return sums
