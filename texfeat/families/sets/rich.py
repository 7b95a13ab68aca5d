"""The named set "rich": colour and four scales, for classifying photographs."""

from collections.abc import Iterable

from ..base import Family, TextureFamily
from ..clbp import CLBP
from ..focus import Focus
from ..glcm import GLCM
from ..glrlm import GLRLM
from ..lbp import LBP
from ..quantile import Quantile
from ..scattering import Scattering, statistics_up_to
from ..view import View, views
from ..xcorr import XCorr

SCALES = (1, 2, 4, 8)
# The scattering's second order goes no coarser than this, at any scale.
COARSEST = 16
MAX_SIDE = 224
# As in "paper", with the two that grow with the area divided by the number of runs.
RUN_STATISTICS = [
    name + "_normalized" if name.endswith("nonuniformity") else name
    for name in (column.name.removeprefix("glrlm_") for column in GLRLM().columns())
]

RICH: tuple[Family, ...] = (
    GLCM(),
    GLRLM(statistics=RUN_STATISTICS),
    LBP(),
    Focus(),
    *views(XCorr(), scale=SCALES),
    *views(Quantile(), plane="yuv", scale=[2]),
    *views(CLBP(), scale=SCALES),
    *views(LBP(), plane="uv", scale=SCALES),
    *(
        view
        for scale in SCALES
        for view in views(Scattering(list(statistics_up_to(COARSEST // scale))), scale=[scale])
    ),
)


# A classifier weights each block alike, so small families that tell the same things share one.
BLOCKS = {
    **dict.fromkeys([GLCM.key, GLRLM.key, LBP.key, Focus.key], "paper"),
    **dict.fromkeys([Quantile.key, View(Quantile(), "u").label], XCorr.key),
}


def block_of(label: str) -> str:
    """The block in which a family's columns are weighted. "rich" has five."""
    return BLOCKS.get(label, label)


def includes_rich(families: Iterable[Family]) -> bool:
    """However the set was spelled: by its name, its columns, or its families with other levels."""

    def parts(listed: Iterable[Family]) -> set[tuple[str, str, int]]:
        return {(f.key, f.plane, f.scale) for f in listed if isinstance(f, TextureFamily)}

    return parts(RICH) <= parts(families)
