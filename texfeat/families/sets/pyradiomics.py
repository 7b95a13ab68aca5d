"""PyRadiomics' default features, under its names and with its conventions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from ..bins import Bins, Levels, checked_levels
from ..first_order import FirstOrder
from ..glcm import GLCM
from ..glrlm import GLRLM
from ..glszm import GLSZM
from ..leveled import checked_aggregation
from ..ngldm import NGLDM
from ..ngtdm import NGTDM
from ..shape import Shape
from .named_set import Entry, NamedSet, entries

DEFAULT_BINS = Bins(width=25, start="multiple")

SHAPE = {
    "Elongation": "elongation",
    "Flatness": "flatness",
    "LeastAxisLength": "least_axis_over_n",
    "MajorAxisLength": "major_axis_over_n",
    "Maximum2DDiameterColumn": "max_diameter_column",
    "Maximum2DDiameterRow": "max_diameter_row",
    "Maximum2DDiameterSlice": "max_diameter_slice",
    "Maximum3DDiameter": "max_diameter",
    "MeshVolume": "volume",
    "MinorAxisLength": "minor_axis_over_n",
    "Sphericity": "sphericity",
    "SurfaceArea": "surface_area",
    "SurfaceVolumeRatio": "surface_to_volume",
    "VoxelVolume": "voxel_volume",
}
SHAPE_2D = {
    "Elongation": "elongation",
    "MajorAxisLength": "major_axis",
    "MaximumDiameter": "max_diameter",
    "MeshSurface": "contour_area",
    "MinorAxisLength": "minor_axis",
    "Perimeter": "perimeter",
    "PerimeterSurfaceRatio": "perimeter_to_area",
    "PixelSurface": "area",
    "Sphericity": "circularity",
}
FIRST_ORDER = {
    "10Percentile": "percentile_10",
    "90Percentile": "percentile_90",
    "Energy": "energy",
    "Entropy": "histogram_entropy",
    "InterquartileRange": "interquartile_range",
    "Kurtosis": "pearson_kurtosis",
    "Maximum": "maximum",
    "MeanAbsoluteDeviation": "mean_absolute_deviation",
    "Mean": "mean",
    "Median": "median",
    "Minimum": "minimum",
    "Range": "range",
    "RobustMeanAbsoluteDeviation": "robust_mean_absolute_deviation",
    "RootMeanSquared": "root_mean_square",
    "Skewness": "skewness",
    "TotalEnergy": "total_energy",
    "Uniformity": "histogram_uniformity",
    "Variance": "variance",
}
PAIRS = {
    "Autocorrelation": "autocorrelation",
    "ClusterProminence": "cluster_prominence",
    "ClusterShade": "cluster_shade",
    "ClusterTendency": "cluster_tendency",
    "Contrast": "contrast",
    "Correlation": "correlation",
    "DifferenceAverage": "difference_average",
    "DifferenceEntropy": "difference_entropy",
    "DifferenceVariance": "difference_variance",
    "Id": "inverse_difference",
    "Idm": "inverse_difference_moment",
    "Idmn": "inverse_difference_moment_normalized",
    "Idn": "inverse_difference_normalized",
    "Imc1": "information_correlation_1",
    "Imc2": "information_correlation_2",
    "InverseVariance": "inverse_variance",
    "JointAverage": "joint_average",
    "JointEnergy": "angular_second_moment",
    "JointEntropy": "entropy",
    "MCC": "maximal_correlation",
    "MaximumProbability": "max_probability",
    "SumAverage": "sum_average",
    "SumEntropy": "sum_entropy",
    "SumSquares": "variance",
}
DEPENDENCE = {
    "DependenceEntropy": "dependence_count_entropy",
    "DependenceNonUniformity": "dependence_count_nonuniformity",
    "DependenceNonUniformityNormalized": "dependence_count_nonuniformity_normalized",
    "DependenceVariance": "dependence_count_variance",
    "GrayLevelNonUniformity": "gray_level_nonuniformity",
    "GrayLevelVariance": "gray_level_variance",
    "HighGrayLevelEmphasis": "high_gray_level_count_emphasis",
    "LargeDependenceEmphasis": "high_dependence_emphasis",
    "LargeDependenceHighGrayLevelEmphasis": "high_dependence_high_gray_level_emphasis",
    "LargeDependenceLowGrayLevelEmphasis": "high_dependence_low_gray_level_emphasis",
    "LowGrayLevelEmphasis": "low_gray_level_count_emphasis",
    "SmallDependenceEmphasis": "low_dependence_emphasis",
    "SmallDependenceHighGrayLevelEmphasis": "low_dependence_high_gray_level_emphasis",
    "SmallDependenceLowGrayLevelEmphasis": "low_dependence_low_gray_level_emphasis",
}
RUNS = {
    "GrayLevelNonUniformity": "gray_level_nonuniformity",
    "GrayLevelNonUniformityNormalized": "gray_level_nonuniformity_normalized",
    "GrayLevelVariance": "gray_level_variance",
    "HighGrayLevelRunEmphasis": "high_gray_level_run_emphasis",
    "LongRunEmphasis": "long_run_emphasis",
    "LongRunHighGrayLevelEmphasis": "long_run_high_gray_level_emphasis",
    "LongRunLowGrayLevelEmphasis": "long_run_low_gray_level_emphasis",
    "LowGrayLevelRunEmphasis": "low_gray_level_run_emphasis",
    "RunEntropy": "run_length_entropy",
    "RunLengthNonUniformity": "run_length_nonuniformity",
    "RunLengthNonUniformityNormalized": "run_length_nonuniformity_normalized",
    "RunPercentage": "run_percentage",
    "RunVariance": "run_length_variance",
    "ShortRunEmphasis": "short_run_emphasis",
    "ShortRunHighGrayLevelEmphasis": "short_run_high_gray_level_emphasis",
    "ShortRunLowGrayLevelEmphasis": "short_run_low_gray_level_emphasis",
}
ZONES = {
    "GrayLevelNonUniformity": "gray_level_nonuniformity",
    "GrayLevelNonUniformityNormalized": "gray_level_nonuniformity_normalized",
    "GrayLevelVariance": "gray_level_variance",
    "HighGrayLevelZoneEmphasis": "high_gray_level_zone_emphasis",
    "LargeAreaEmphasis": "large_zone_emphasis",
    "LargeAreaHighGrayLevelEmphasis": "large_zone_high_gray_level_emphasis",
    "LargeAreaLowGrayLevelEmphasis": "large_zone_low_gray_level_emphasis",
    "LowGrayLevelZoneEmphasis": "low_gray_level_zone_emphasis",
    "SizeZoneNonUniformity": "zone_size_nonuniformity",
    "SizeZoneNonUniformityNormalized": "zone_size_nonuniformity_normalized",
    "SmallAreaEmphasis": "small_zone_emphasis",
    "SmallAreaHighGrayLevelEmphasis": "small_zone_high_gray_level_emphasis",
    "SmallAreaLowGrayLevelEmphasis": "small_zone_low_gray_level_emphasis",
    "ZoneEntropy": "zone_size_entropy",
    "ZonePercentage": "zone_percentage",
    "ZoneVariance": "zone_size_variance",
}
TONES = {name.capitalize(): name for name in sorted(NGTDM.known)}


@dataclass(frozen=True)
class PyRadiomics(NamedSet):
    """The 107 features that PyRadiomics gives by default, under its names.

    An image has its 9 ``shape2D`` features in place of the 14 of ``shape``.

    Parameters
    ----------
    bins : Bins
        ``binWidth`` is ``Bins(width=..., start="multiple")``, which a width with no start also
        means here, and ``binCount`` is ``Bins(count=...)``.
    aggregation : str, optional
        As in `IBSI`. ``force2D`` is ``2_5D_avg``, and ``weightingNorm: no_weighting`` is
        ``3D_comb``.
    statistics : sequence of str, optional
        Only these columns, by their names.

    References
    ----------
    van Griethuysen et al. (2017), "Computational radiomics system to decode the radiographic
    phenotype", Cancer Research 77:e104.

    Examples
    --------
    >>> PyRadiomics().columns()[0].name
    'original_shape_Elongation'
    """

    key = "pyradiomics"
    prefixes = ("original",)
    conventions = MappingProxyType(
        {"in_bits": True, "skip_flat_axes": True, "count_lone_pixels": True}
    )

    bins: Levels = DEFAULT_BINS
    aggregation: str | None = None
    statistics: Sequence[str] | None = None
    dimensions: int = field(default=3, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        bins = checked_levels(self.bins)
        if isinstance(bins, Bins) and bins.width and bins.start is None:
            bins = Bins(width=bins.width, start="multiple")
        self._store(
            bins=bins,
            aggregation=checked_aggregation(self.aggregation),
            statistics=self._checked_names("PyRadiomics feature"),
        )

    def table(self) -> list[Entry]:
        other_shape = "original_shape_" if self.dimensions == 2 else "original_shape2D_"
        return [entry for entry in self.choices() if not entry.name.startswith(other_shape)]

    def choices(self) -> list[Entry]:
        bins, aggregation = self.bins, self.aggregation or f"{self.dimensions}D_avg"
        runs = GLRLM(bins, relative=False, aggregation=aggregation)
        return [
            *entries(Shape(), "original_shape_{}", SHAPE),
            *entries(Shape(), "original_shape2D_{}", SHAPE_2D),
            *entries(FirstOrder(bins), "original_firstorder_{}", FIRST_ORDER),
            *entries(GLCM(bins, aggregation=aggregation), "original_glcm_{}", PAIRS),
            *entries(NGLDM(bins, aggregation), "original_gldm_{}", DEPENDENCE),
            *entries(runs, "original_glrlm_{}", RUNS),
            *entries(GLSZM(bins, aggregation), "original_glszm_{}", ZONES),
            *entries(NGTDM(bins, aggregation), "original_ngtdm_{}", TONES),
        ]
