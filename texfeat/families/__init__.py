"""The feature families, one to a file. `catalogue` lists them."""

from .base import ColourFamily as ColourFamily
from .catalogue import DEFAULT_FEATURES as DEFAULT_FEATURES
from .catalogue import FAMILIES as FAMILIES
from .choosing import texture_family_of
from .network.names import COLUMN as DEEP_COLUMN
from .network.names import KEY as DEEP
from .network.names import label_by_name

__all__ = ["DEEP", "DEEP_COLUMN"]


def block_of(column: str) -> str | None:
    return label_by_name(column, [{"family": DEEP}]) or texture_family_of(column)
