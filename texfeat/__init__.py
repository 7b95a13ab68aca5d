"""Texture features for batches of images: GLCM, GLRLM, uniform LBP and 28 focus measures."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import ImageError
from .extraction import extract
from .families import GLCM, GLRLM, LBP, Focus
from .hardware import simd_target
from .maps import texture_map
from .matrices import glcm_matrix, glrlm_matrix, lbp_codes
from .table import FeatureTable, load
from .version import __version__

if TYPE_CHECKING:
    from . import learn as learn
    from .transformer import TextureFeatures as TextureFeatures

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
    # These two load scikit-learn, which takes longer than many an extraction.
    if name == "learn":
        return importlib.import_module(".learn", __name__)
    if name == "TextureFeatures":
        return importlib.import_module(".transformer", __name__).TextureFeatures
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
