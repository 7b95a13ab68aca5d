"""The named set "cell": the shape of each object, and its intensity and texture in each channel."""

from ..base import Family
from ..first_order import OF_VALUES, FirstOrder
from ..glcm import GLCM
from ..glrlm import GLRLM
from ..lbp import LBP
from ..shape import Shape
from .rich import RUN_STATISTICS

# A cell has too few pixels to fill LBP's 59 bins, and lies at any angle.
CELL: tuple[Family, ...] = (
    Shape(),
    FirstOrder(statistics=list(OF_VALUES)),
    GLCM(),
    GLRLM(statistics=RUN_STATISTICS),
    LBP(mapping="riu2"),
)
