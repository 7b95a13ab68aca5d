// The family: counting in bands, and averaging the statistics over the directions.
#include "formulas.h"
#include "kernels/families/family.h"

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
};
constexpr NanReasons kNoPairs = 1;

struct GlcmCall {
  GlcmSettings settings;
  DirectionSets directions;
};

Call configure(const Options& options, uint64_t wanted, Settings* stored) {
  const GlcmCall call{{.levels = int(option(options, "levels", 2, kMaxLevels)),
                       .distance = option(options, "distance", 1, kMaxPixels),
                       .symmetric = option(options, "symmetric", 0, 1) == 1,
                       .wanted = uint32_t(wanted)},
                      direction_sets(options)};
  store_settings(call, stored);
  return {Input::levels, call.directions.count, kGlcmStatistics};
}

// Calls visit(direction, matrix) for each direction, in order.
template <class Visit>
void for_each_matrix(const Region& region, const GlcmSettings& settings, Directions directions,
                     Scratch& scratch, Visit visit) {
  if (!has_bands(region.pixels)) {
    PairCounter counter(region, region.pixels.rows, settings, scratch);
    return for_each_direction(directions, [&](Direction d) { visit(d, counter.count(d)); });
  }
  Workspace work(scratch);
  const Index levels = settings.levels, area = levels * levels;
  uint32_t* totals = work.take_zeroed<uint32_t>(4 * area);
  // Counts do not depend on the cut. Each band adds all its cells to the totals, so few is best.
  const Index threads = thread_count(scratch), least = band_rows(region.pixels);
  const Index height =
      min(max(least, (region.pixels.rows - 1) / threads + 1), (levels > 64 ? 16 : 1) * least);
  for_each_part(scratch, (region.pixels.rows - 1) / height + 1, [&](Index k, Scratch& own) {
    const Band band{k * height, (k + 1) * height};
    PairCounter counter(rows_of(region, band, settings.distance), height, settings, own);
    for_each_direction(directions, [&](Direction d) {
      const Matrix matrix = counter.count(d);
      for (const Cell* cell = matrix.cells; cell < matrix.cells + matrix.size; ++cell)
        add_count(totals[int(d) * area + cell->i * levels + cell->j], cell->count, threads > 1);
    });
  });
  Cell* cells = work.take<Cell>(area + 1);
  for_each_direction(directions, [&](Direction d) {
    Index size = 0;
    for (uint16_t i = 0; i < levels; ++i)
      for (uint16_t j = settings.symmetric ? i : 0; j < levels; ++j) {
        cells[size] = {i, j, totals[int(d) * area + i * levels + j]};
        size += cells[size].count != 0;
      }
    visit(d, Matrix{cells, size});
  });
}

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  const GlcmSettings& settings = settings_as<GlcmCall>(stored).settings;
  const auto& [directions, sets] = settings_as<GlcmCall>(stored).directions;
  Directions all = 0, counted = 0;
  for (int set = 0; set < sets; ++set) all |= directions[set];
  double by_direction[4][kGlcmStatistics] = {};
  for_each_matrix(region, settings, all, scratch, [&](Direction direction, Matrix matrix) {
    if (matrix.size == 0) return;
    add_statistics(matrix, settings, by_direction[int(direction)]);
    counted |= 1u << int(direction);
  });
  NanReasons reasons = 0;
  for (int set = 0; set < sets; ++set, out += kGlcmStatistics) {
    const Directions used = directions[set] & counted;
    for (int k = 0; k < kGlcmStatistics; ++k) out[k] = used ? 0 : kNaN;
    for_each_bit(used, [&](int d) {
      for (int k = 0; k < kGlcmStatistics; ++k) out[k] += by_direction[d][k];
    });
    for (int k = 0; k < kGlcmStatistics; ++k) out[k] /= __builtin_popcount(used);
    if (!used) reasons |= kNoPairs;
  }
  return reasons;
}

void map(const Region& region, const Settings& stored, const Windows& windows, Scratch& scratch,
         float* const* planes) {
  const auto& [settings, directions] = settings_as<GlcmCall>(stored);
  for (int set = 0; set < directions.count; ++set, planes += kGlcmStatistics)
    slide_windows(region, settings, directions.sets[set], windows, scratch, planes);
}

MatrixShape matrix_shape(const Settings& stored, Index, Index) {
  const Index levels = settings_as<GlcmCall>(stored).settings.levels;
  return {levels, levels, PixelType::i64};
}

void write_matrix(const Region& region, const Settings& stored, Scratch& scratch, void* counts) {
  const GlcmCall& call = settings_as<GlcmCall>(stored);
  const GlcmSettings& settings = call.settings;
  int64_t* out = static_cast<int64_t*>(counts);
  for_each_matrix(region, settings, call.directions.sets[0], scratch,
                  [&](Direction, Matrix matrix) {
                    for (Index k = 0; k < matrix.size; ++k) {
                      const auto [i, j, count] = matrix.cells[k];
                      out[i * settings.levels + j] += count;
                      if (settings.symmetric) out[j * settings.levels + i] += count;
                    }
                  });
}

} // namespace

extern constinit const Family kGlcm{
    .name = "glcm",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .nan_reasons = {"GLCM has no pair of pixels to count"},
    .configure = configure,
    .measure = measure,
    .map = map,
    .matrix_shape = matrix_shape,
    .matrix = write_matrix,
};

} // namespace texfeat::TEXFEAT_TARGET
