// The family: counting in bands, and averaging the statistics over the directions.
#include "formulas.h"
#include "kernels/families/aggregation.h"

namespace texfeat::TEXFEAT_TARGET {

namespace {

constexpr Statistic kStatistics[] = {
    {kAutocorrelation, "autocorrelation"},
    {kContrast, "contrast"},
    {kCorrelation, "correlation"},
    {kCorrelationProduct, "correlation_product"},
    {kClusterProminence, "cluster_prominence"},
    {kClusterShade, "cluster_shade"},
    {kDissimilarity, "dissimilarity"},
    {kAngularSecondMoment, "angular_second_moment"},
    {kEntropy, "entropy"},
    {kInverseDifference, "inverse_difference"},
    {kInverseDifferenceMoment, "inverse_difference_moment"},
    {kMaxProbability, "max_probability"},
    {kVariance, "variance"},
    {kSumAverage, "sum_average"},
    {kSumVariance, "sum_variance"},
    {kSumEntropy, "sum_entropy"},
    {kDifferenceVariance, "difference_variance"},
    {kDifferenceEntropy, "difference_entropy"},
    {kInformationCorrelation1, "information_correlation_1"},
    {kInformationCorrelation2, "information_correlation_2"},
    {kInverseDifferenceNormalized, "inverse_difference_normalized"},
    {kInverseDifferenceMomentNormalized, "inverse_difference_moment_normalized"},
    {kJointAverage, "joint_average"},
    {kDifferenceAverage, "difference_average"},
    {kClusterTendency, "cluster_tendency"},
    {kInverseVariance, "inverse_variance"},
    {kMaximalCorrelation, "maximal_correlation"},
};
constexpr NanReasons kNoPairs = 1, kTooManyPairs = 2;

struct GlcmCall {
  GlcmSettings settings;
  Aggregation aggregation;
};

Call configure(const Options& options, uint64_t wanted, Settings* stored) {
  const Binning binning = binning_option(options);
  const GlcmCall call{{.levels = binning.count,
                       .distance = option(options, "distance", 1, kMaxPixels),
                       .symmetric = option(options, "symmetric", 0, 1) == 1,
                       .wanted = uint32_t(wanted),
                       .in_bits = option(options, "in_bits", 0, 1) == 1},
                      aggregation_option(options)};
  store_settings(call, stored);
  const Aggregation& aggregation = call.aggregation;
  const bool is_plain = binning.rule == Binning::kImageRange && binning.count <= kByteLevels;
  const bool is_merged = aggregation.group_count < __builtin_popcount(aggregation.all);
  return {.input = Input::intensities,
          .sets = aggregation.sets,
          .per_set = kGlcmStatistics,
          .binning = binning,
          .reach = call.settings.distance,
          .quantises_images = is_plain,
          .can_slide = is_plain && !is_merged && aggregation.all <= kInPlane &&
                       wanted >> kMaximalCorrelation == 0};
}

// Where the levels come from: a line that is made already, or an image, a band at a time.
struct Source {
  const Region& region;
  const LevelLine* line;
  const GlcmSettings& settings;

  Index rows() const { return line ? line->size / line->stride : region.pixels.rows; }

  // Calls use(counter) for the pairs whose earlier pixel is in `band`.
  template <class Use> void with_counter(Band band, Scratch& scratch, Use use) const {
    Workspace work(scratch);
    const LevelLine part =
        line ? part_of_line(band)
             : quantise(rows_of(region, band, settings.distance),
                        {settings.levels, region.intensity.levels, false}, settings.distance, work);
    PairCounter counter(part, (band.end - band.first) * part.stride, settings, scratch);
    use(counter);
  }

  LevelLine part_of_line(Band band) const {
    LevelLine part = *line;
    const Index first = band.first * part.stride;
    part.level += first;
    part.inside += first;
    if (part.high) part.high += first;
    const Index reach = settings.distance * furthest_neighbour(part);
    part.size = min(part.size, band.end * part.stride + reach) - first;
    return part;
  }
};

// Calls visit(k, matrix, scratch) for the kth group of directions, perhaps at the same time.
template <class Visit>
void for_each_matrix(const Source& source, const Aggregation& aggregation, Scratch& scratch,
                     Visit visit) {
  const Group* groups = aggregation.groups;
  const Index count = aggregation.group_count, rows = source.rows();
  const Index levels = source.settings.levels, area = levels * levels;
  const auto matrix_of = [&](PairCounter& counter, Index k) {
    return counter.count(groups[k].directions, k + 1 < count ? groups[k + 1].directions : 0);
  };
  const Index least = band_rows(source.region.pixels);
  if (rows <= least)
    return source.with_counter({0, rows}, scratch, [&](PairCounter& counter) {
      for (Index k = 0; k < count; ++k) visit(k, matrix_of(counter, k), scratch);
    });
  // Totals of so many levels would cost more than the counting, so the groups are shared out.
  if (levels > kByteLevels)
    return for_each_part(scratch, count, [&](Index k, Scratch& own) {
      source.with_counter({0, rows}, own, [&](PairCounter& counter) {
        visit(k, counter.count(groups[k].directions), own);
      });
    });
  Workspace work(scratch);
  uint32_t* totals = work.take_zeroed<uint32_t>(count * area);
  // Counts do not depend on the cut. Each band adds all its cells to the totals, so few is best.
  const Index threads = thread_count(scratch);
  const Index height = min(max(least, (rows - 1) / threads + 1), (levels > 64 ? 16 : 1) * least);
  for_each_part(scratch, (rows - 1) / height + 1, [&](Index band, Scratch& own) {
    const Band part{band * height, min(rows, (band + 1) * height)};
    source.with_counter(part, own, [&](PairCounter& counter) {
      for (Index k = 0; k < count; ++k) {
        const Matrix matrix = matrix_of(counter, k);
        for (const Cell* cell = matrix.cells; cell < matrix.cells + matrix.size; ++cell)
          add_count(totals[k * area + cell->i * levels + cell->j], cell->count, threads > 1);
      }
    });
  });
  Cell* cells = work.take<Cell>(area + 1);
  for (Index k = 0; k < count; ++k) {
    Index size = 0;
    for (uint16_t i = 0; i < levels; ++i)
      for (uint16_t j = source.settings.symmetric ? i : 0; j < levels; ++j) {
        cells[size] = {i, j, totals[k * area + i * levels + j]};
        size += cells[size].count != 0;
      }
    visit(k, Matrix{cells, size}, scratch);
  }
}

Means<kGlcmStatistics> measure_source(const Source& source, const Aggregation& aggregation,
                                      Scratch& scratch) {
  double found[kDirections][kGlcmStatistics];
  bool has_pairs[kDirections];
  for_each_matrix(source, aggregation, scratch, [&](Index k, Matrix matrix, Scratch& own) {
    has_pairs[k] = matrix.size > 0;
    found[k][kMaximalCorrelation] = 0;
    if (has_pairs[k]) write_statistics(matrix, source.settings, own, found[k]);
  });
  Means<kGlcmStatistics> means;
  for (int k = 0; k < aggregation.group_count; ++k)
    if (has_pairs[k]) means.add(aggregation.groups[k].set, found[k]);
  return means;
}

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  const Aggregation& aggregation = settings_as<GlcmCall>(stored).aggregation;
  GlcmSettings settings = settings_as<GlcmCall>(stored).settings;
  Means<kGlcmStatistics> means;
  const Index merged = __builtin_popcount(aggregation.all) - aggregation.group_count + 1;
  const bool has_too_many = merged * region.count > kMaxPixels;
  if (region.levels) settings.levels = region.levels->levels;
  const auto measure_line = [&](const LevelLine& line, Index, Scratch& own) {
    return measure_source({region, &line, settings}, aggregation, own);
  };
  if (!has_too_many)
    means = region.levels ? aggregate(*region.levels, aggregation, scratch, measure_line)
                          : measure_source({region, nullptr, settings}, aggregation, scratch);
  const bool any_empty = means.write(aggregation.sets, out);
  return has_too_many ? kTooManyPairs : any_empty ? kNoPairs : 0;
}

void map(const Region& region, const Settings& stored, const Windows& windows, Scratch& scratch,
         float* const* planes) {
  const auto& [settings, aggregation] = settings_as<GlcmCall>(stored);
  Directions sets[kMaxSets] = {};
  for (int k = 0; k < aggregation.group_count; ++k)
    sets[aggregation.groups[k].set] |= aggregation.groups[k].directions;
  for (int set = 0; set < aggregation.sets; ++set, planes += kGlcmStatistics)
    map_pairs(region, settings, sets[set], windows, scratch, planes);
}

MatrixShape matrix_shape(const Settings& stored, Index, Index) {
  const Index levels = settings_as<GlcmCall>(stored).settings.levels;
  require(levels, "a matrix needs a number of levels");
  return {levels, levels, PixelType::i64};
}

void write_matrix(const Region& region, const Settings& stored, Scratch& scratch, void* counts) {
  const GlcmCall& call = settings_as<GlcmCall>(stored);
  const GlcmSettings& settings = call.settings;
  int64_t* out = static_cast<int64_t*>(counts);
  const auto add = [&](Index group, Matrix matrix, Scratch&) {
    for (Index k = 0; group == 0 && k < matrix.size; ++k) {
      const auto [i, j, count] = matrix.cells[k];
      out[i * settings.levels + j] += count;
      if (settings.symmetric) out[j * settings.levels + i] += count;
    }
  };
  for_each_matrix({region, region.levels, settings}, call.aggregation, scratch, add);
}

} // namespace

extern constinit const Family kGlcm{
    .name = "glcm",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .nan_reasons = {"GLCM has no pair of pixels to count",
                    "GLCM has too many pairs to merge its directions"},
    .configure = configure,
    .measure = measure,
    .map = map,
    .matrix_shape = matrix_shape,
    .matrix = write_matrix,
};

} // namespace texfeat::TEXFEAT_TARGET
