"""Focus measures."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import _core
from .base import TextureFamily, checked_choice, positions

# In the order of Measure in csrc/kernels/api.h.
OPERATORS = {
    "acmo": "absolute central moment: mean distance from the mean grey",
    "bren": "Brenner: mean of the larger squared difference two pixels apart",
    "cont": "contrast: mean total distance from the eight neighbours",
    "curv": "curvature: mean size of the coefficients of a 3×3 quadric fit",
    "dcte": "DCT energy ratio: AC over DC energy in 8×8 windows",
    "dctr": "reduced DCT ratio: the five lowest AC terms over DC energy",
    "gder": "Gaussian derivative: mean squared gradient at sigma 2.8",
    "glva": "grey-level variance",
    "gllv": "variance of the local variance in 15×15 windows",
    "glvn": "grey-level variance over the mean",
    "grae": "gradient energy: mean of dx² + dy²",
    "grat": "thresholded gradient: mean of the larger step, where there is one",
    "gras": "squared gradient: mean of dx²",
    "helm": "Helmli's mean ratio between a pixel and its 15×15 mean",
    "hise": "histogram entropy, in bits",
    "hisr": "histogram range: maximum less minimum",
    "lape": "Laplacian energy",
    "lapm": "modified Laplacian: mean absolute bend along rows and columns",
    "lapv": "Laplacian variance",
    "lapd": "diagonal Laplacian: the modified Laplacian with the diagonals too",
    "sfil": "steerable filter: mean of the strongest Gaussian slope in eight directions",
    "sfrq": "spatial frequency: mean gradient length",
    "teng": "Tenengrad: mean squared Sobel gradient",
    "tenv": "variance of the squared Sobel gradient",
    "vola": "Vollath's correlation, down the columns",
    "wavs": "mean absolute wavelet detail",
    "wavv": "summed variances of the absolute wavelet details",
    "wavr": "wavelet detail energy over the energy of three approximations",
}


@dataclass(frozen=True)
class Focus(TextureFamily):
    """28 measures of sharpness.

    Parameters
    ----------
    operators : sequence of str, optional
        The four-letter keys to compute, by default all.

    References
    ----------
    Pertuz, Puig and Garcia (2013), "Analysis of focus measure operators for shape-from-focus".

    Examples
    --------
    >>> Focus(["lapv"]).columns()
    [('focus_lapv', 'Laplacian variance')]
    """

    key = "focus"

    operators: Sequence[str] | None = None

    def __post_init__(self) -> None:
        self._store(operators=checked_choice("focus operator", self.operators, OPERATORS))

    @classmethod
    def only(cls, statistics: Sequence[str]) -> "Focus":
        return cls(statistics)

    def columns(self) -> list[tuple[str, str]]:
        return [(f"focus_{name}", OPERATORS[name]) for name in self.operators or OPERATORS]

    def add_to(self, plan: _core.Plan) -> None:
        plan.add_focus(positions(self.operators, OPERATORS))
