"""The features of the Image Biomarker Standardisation Initiative, under its tags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from ...errors import OptionError
from .. import first_order, glrlm, shape
from ..base import checked_choice
from ..bins import Levels, checked_levels
from ..glcm import GLCM
from ..gldzm import GLDZM
from ..glszm import GLSZM
from ..leveled import AGGREGATIONS, DEFAULT_BINS, checked_aggregation
from ..ngldm import NGLDM
from ..ngtdm import NGTDM
from .named_set import Entry, NamedSet, entries


def _tags(tags: str, statistics: Iterable[str]) -> dict[str, str]:
    """For a family whose statistics are in IBSI's order."""
    return dict(zip(tags.split(), statistics, strict=True))


MORPHOLOGY = _tags(
    "volume vol_approx area_mesh av comp_1 comp_2 sph_dispr sphericity asphericity com diam"
    " pca_maj_axis pca_min_axis pca_least_axis pca_elongation pca_flatness vol_dens_aabb"
    " area_dens_aabb vol_dens_aee area_dens_aee vol_dens_conv_hull area_dens_conv_hull integ_int",
    shape.IN_SPACE,
)
OF_BOTH = "mean var skew kurt median min p10 p90 max iqr range mad rmad medad cov qcod"
VALUES = _tags(f"{OF_BOTH} energy rms", first_order.OF_VALUES)
HISTOGRAM = _tags(
    f"{OF_BOTH} mode entropy uniformity max_grad max_grad_g min_grad min_grad_g",
    [first_order.HISTOGRAM + name for name in first_order.OF_LEVELS],
)
PAIRS = {
    "joint_max": "max_probability",
    "joint_avg": "joint_average",
    "joint_var": "variance",
    "joint_entr": "entropy",
    "diff_avg": "difference_average",
    "diff_var": "difference_variance",
    "diff_entr": "difference_entropy",
    "sum_avg": "sum_average",
    "sum_var": "sum_variance",
    "sum_entr": "sum_entropy",
    "energy": "angular_second_moment",
    "contrast": "contrast",
    "dissimilarity": "dissimilarity",
    "inv_diff": "inverse_difference",
    "inv_diff_norm": "inverse_difference_normalized",
    "inv_diff_mom": "inverse_difference_moment",
    "inv_diff_mom_norm": "inverse_difference_moment_normalized",
    "inv_var": "inverse_variance",
    "corr": "correlation",
    "auto_corr": "autocorrelation",
    "clust_tend": "cluster_tendency",
    "clust_shade": "cluster_shade",
    "clust_prom": "cluster_prominence",
    "info_corr1": "information_correlation_1",
    "info_corr2": "information_correlation_2",
}
RUNS = _tags(
    "sre lre lgre hgre srlge srhge lrlge lrhge glnu glnu_norm rlnu rlnu_norm r_perc gl_var rl_var"
    " rl_entr",
    glrlm.STATISTICS,
)
ZONE_SIZES = _tags(
    "sze lze lgze hgze szlge szhge lzlge lzhge glnu glnu_norm zsnu zsnu_norm z_perc gl_var zs_var"
    " zs_entr",
    GLSZM.known,
)
ZONE_DISTANCES = _tags(
    "sde lde lgze hgze sdlge sdhge ldlge ldhge glnu glnu_norm zdnu zdnu_norm z_perc gl_var zd_var"
    " zd_entr",
    GLDZM.known,
)
TONES = {name: name for name in NGTDM.known}
DEPENDENCE = _tags(
    "lde hde lgce hgce ldlge ldhge hdlge hdhge glnu glnu_norm dcnu dcnu_norm dc_perc gl_var dc_var"
    " dc_entr dc_energy",
    NGLDM.known,
)
FAMILIES = (
    *("morphology", "statistics", "intensity_histogram"),
    *("glcm", "glrlm", "glszm", "gldzm", "ngtdm", "ngldm"),
)


@dataclass(frozen=True)
class IBSI(NamedSet):
    """159 of the 169 features that IBSI standardised, in its units and under its tags.

    An image has all but the 23 of morphology, which need a volume.

    Parameters
    ----------
    bins : Bins
        How intensities become grey levels.
    aggregation : str, optional
        How a volume's matrices are combined. ``3D_avg`` (the default for volumes) averages the
        statistics of 13 directions, and ``3D_comb`` merges their matrices. ``2D_avg`` (for images)
        and ``2D_comb`` do so with the 4 directions of each slice, and then average the slices.
        ``2_5D_avg`` and ``2_5D_comb`` merge the slices first.
    families : sequence of str, optional
        Any of morphology, statistics, intensity_histogram, glcm, glrlm, glszm, gldzm, ngtdm and
        ngldm.
    statistics : sequence of str, optional
        Only these columns, by their tags.

    References
    ----------
    Zwanenburg et al. (2020), Radiology 295:328, and the reference manual, arXiv:1612.07003.

    Examples
    --------
    >>> [name for name, meaning in IBSI(families="ngtdm").columns()][:2]
    ['ngt_coarseness_3D', 'ngt_contrast_3D']
    """

    key = "ibsi"
    prefixes = ("morph", "stat", "ih", "cm", "rlm", "szm", "dzm", "ngt", "ngl")
    conventions = MappingProxyType({"in_bits": True})

    bins: Levels = DEFAULT_BINS
    aggregation: str | None = None
    families: Sequence[str] | None = None
    statistics: Sequence[str] | None = None
    dimensions: int = field(default=3, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        self._store(
            bins=checked_levels(self.bins),
            aggregation=checked_aggregation(self.aggregation),
            families=checked_choice("IBSI family", self.families, FAMILIES),
            statistics=self._checked_names("IBSI tag"),
        )
        if self.dimensions == 2 and "morphology" in (self.families or ()):
            raise OptionError("IBSI's morphology needs a volume: for images, ask for 'shape'")

    def table(self) -> list[Entry]:
        by_family = self._by_family(self.aggregation or f"{self.dimensions}D_avg")
        chosen = self.families or FAMILIES[self.dimensions == 2 :]
        return [entry for family in chosen for entry in by_family[family]]

    def choices(self) -> list[Entry]:
        tables = (self._by_family(aggregation).values() for aggregation in AGGREGATIONS)
        return [entry for table in tables for family in table for entry in family]

    def _by_family(self, aggregation: str) -> dict[str, list[Entry]]:
        bins, extent = self.bins, aggregation.rpartition("_")[0]
        values = first_order.FirstOrder(bins)
        runs = glrlm.GLRLM(bins, relative=False, aggregation=aggregation)
        tables = [
            entries(shape.Shape(), "morph_{}", MORPHOLOGY),
            entries(values, "stat_{}", VALUES),
            entries(values, "ih_{}", HISTOGRAM),
            entries(GLCM(bins, aggregation=aggregation), "cm_{}_" + aggregation, PAIRS),
            entries(runs, "rlm_{}_" + aggregation, RUNS),
            entries(GLSZM(bins, extent), "szm_{}_" + extent, ZONE_SIZES),
            entries(GLDZM(bins, extent), "dzm_{}_" + extent, ZONE_DISTANCES),
            entries(NGTDM(bins, extent), "ngt_{}_" + extent, TONES),
            entries(NGLDM(bins, extent), "ngl_{}_" + extent, DEPENDENCE),
        ]
        return dict(zip(FAMILIES, tables, strict=True))
