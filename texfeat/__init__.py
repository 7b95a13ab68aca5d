"""Texture features for batches of images: GLCM, GLRLM, uniform LBP and 28 focus measures."""

from .errors import ImageError
from .extraction import extract
from .families import GLCM, GLRLM, LBP, Focus
from .hardware import simd_target
from .matrices import glcm_matrix, glrlm_matrix, lbp_codes
from .table import FeatureTable, load
from .version import __version__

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
]
