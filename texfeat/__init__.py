"""Texture features for batches of images: GLCM, GLRLM, uniform LBP and 28 focus measures."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import ImageError
from .families import GLCM, GLRLM, LBP, Focus
from .hardware import simd_target
from .version import __version__

if TYPE_CHECKING:
    from . import deep as deep
    from . import learn as learn
    from .extraction.in_memory import extract
    from .extraction.matrices import glcm_matrix, glrlm_matrix, lbp_codes
    from .maps import texture_map
    from .tables.table import FeatureTable, load
    from .transformer import TextureFeatures as TextureFeatures

# Loaded on first use, so that nobody waits for scikit-learn, or for more than their command needs.
_MODULES = {
    "extract": "extraction.in_memory",
    "texture_map": "maps",
    "glcm_matrix": "extraction.matrices",
    "glrlm_matrix": "extraction.matrices",
    "lbp_codes": "extraction.matrices",
    "FeatureTable": "tables.table",
    "load": "tables.table",
    "TextureFeatures": "transformer",
}

__all__ = [
    "GLCM",
    "GLRLM",
    "LBP",
    "FeatureTable",
    "Focus",
    "ImageError",
    "__version__",
    "extract",
    "glcm_matrix",
    "glrlm_matrix",
    "lbp_codes",
    "load",
    "simd_target",
    "texture_map",
]


def __getattr__(name: str) -> Any:
    if name in ("learn", "deep"):
        return importlib.import_module(f".{name}", __name__)
    if name in _MODULES:
        globals()[name] = getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
