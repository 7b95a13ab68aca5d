// Statistics of a region's values, wherever they lie: of the intensities, and of their grey levels
// (IBSI's intensity histogram). Both are a Sample, and share their formulas.
#include "formulas.h"
#include "kernels/families/aggregation.h"
#include "kernels/pixels/pixels.h"
#include "kernels/simd/entropy.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr Statistic kStatistics[] = {
    {kMean, "mean"},
    {kVariance, "variance"},
    {kSkewness, "skewness"},
    {kKurtosis, "kurtosis"},
    {kPearsonKurtosis, "pearson_kurtosis"},
    {kMinimum, "minimum"},
    {kMaximum, "maximum"},
    {kRange, "range"},
    {kMeanDeviation, "mean_absolute_deviation"},
    {kVariation, "coefficient_of_variation"},
    {kEnergy, "energy"},
    {kRootMeanSquare, "root_mean_square"},
    {kTotalEnergy, "total_energy"},
    {kMedian, "median"},
    {kPercentile10, "percentile_10"},
    {kPercentile90, "percentile_90"},
    {kInterquartileRange, "interquartile_range"},
    {kRobustDeviation, "robust_mean_absolute_deviation"},
    {kMedianDeviation, "median_absolute_deviation"},
    {kQuartileDispersion, "quartile_coefficient_of_dispersion"},
    {kMode, "mode"},
    {kEntropy, "entropy"},
    {kUniformity, "uniformity"},
    {kMaxGradient, "max_gradient"},
    {kMaxGradientLevel, "max_gradient_level"},
    {kMinGradient, "min_gradient"},
    {kMinGradientLevel, "min_gradient_level"},
};
constexpr NanReasons kUndefined = 1;

constexpr int kPercents[] = {10, 25, 50, 75, 90}, kPercentiles = length_of(kPercents);

// Values in any order, or in rising order with how often each occurs.
struct Sample {
  const double *values, *counts;
  Index size, total;
  Range range;

  // The mean of f(value).
  template <class Function> TEXFEAT_INLINE double mean(Function f) const {
    constexpr int kStep = kLanes<double>;
    const auto term = [&](Index k) TEXFEAT_LAMBDA {
      return counts ? f(load(values + k)) * load(counts + k) : f(load(values + k));
    };
    Doubles sums[2] = {};
    Index k = 0;
    for (; k + 2 * kStep <= size; k += 2 * kStep) {
      sums[0] += term(k);
      sums[1] += term(k + kStep);
    }
    for (; k < size; k += kStep)
      sums[0] += keep_where(lane_numbers<double>() < double(size - k), term(k));
    return sum_lanes(sums[0] + sums[1]) / double(total);
  }
};

Sample sample_of_counts(const uint64_t* counts, Index size, double first, Workspace& work) {
  double *values = work.take<double>(size), *kept = work.take<double>(size);
  Index used = 0, total = 0;
  for (Index k = 0; k < size; ++k) {
    values[used] = first + double(k);
    kept[used] = double(Index(counts[k]));
    total += counts[k];
    used += counts[k] != 0;
  }
  return {values, kept, used, total, {values[0], values[used - 1]}};
}

// Whole numbers in a short range become counts, which makes all that follows cheap.
Sample counted_if_whole(const Sample& sample, Workspace& work) {
  const double low = sample.range.low, span = sample.range.high - low;
  if (!(span < double(min<Index>(sample.size, 1 << 17)))) return sample;
  const auto is_fraction = [&](Doubles v) {
    constexpr double kRounder = 0x1.8p52;
    return keep_where(v + kRounder - kRounder != v, splat(1.0));
  };
  if (sample.mean(is_fraction) > 0) return sample;
  const Index size = Index(span) + 1;
  uint64_t* counts = work.take_zeroed<uint64_t>(size);
  for (Index k = 0; k < sample.size; ++k) ++counts[Index(sample.values[k] - low)];
  return sample_of_counts(counts, size, low, work);
}

Sample sample_of(const Region& region, Workspace& work) {
  const Index cols = region.pixels.cols;
  const Intensity& intensity = region.intensity;
  double* const values = work.take<double>(region.count + cols);
  Index size = 0;
  for (Index r = 0; r < region.pixels.rows; ++r) {
    const auto take = [&](Index first, Index end) {
      load_box(region, {r, first, 1, end - first}, intensity.origin, values + size, 0);
      size += end - first;
    };
    if (region.mask.data) for_each_run(region.mask.data + r * region.mask.stride, cols, take);
    else take(0, cols);
  }
  if (intensity.scale != 1)
    for (Index k = 0; k < size; ++k) values[k] *= intensity.scale;
  store(values + size, splat(values[0]));
  Doubles low = splat(values[0]), high = low;
  for (Index k = 0; k < size; k += kLanes<double>) {
    low = min(low, load(values + k));
    high = max(high, load(values + k));
  }
  const Range range{reduce(low, [](Doubles a, Doubles b) { return min(a, b); }),
                    reduce(high, [](Doubles a, Doubles b) { return max(a, b); })};
  return counted_if_whole({values, nullptr, size, size, range}, work);
}

// Of unsorted values, only those in the same bucket as a wanted one are sorted.
void select_ranks(const Sample& sample, const Index* ranks, int count, Scratch& scratch,
                  double* out) {
  Workspace work(scratch);
  const Index buckets = min<Index>(sample.size / 2 + 1, 1 << 14);
  const double low = sample.range.low, scale = double(buckets) / (sample.range.high - low);
  const double top = double(buckets - 1);
  // A range of no width, or past the largest number, gives NaN, and so the last bucket.
  const auto bucket_of = [&](double value) { return Index(min((value - low) * scale, top)); };
  uint32_t* sizes = work.take_zeroed<uint32_t>(buckets);
  for (Index k = 0; k < sample.size; ++k) ++sizes[bucket_of(sample.values[k])];

  uint8_t* is_wanted = work.take_zeroed<uint8_t>(buckets);
  Index places[2 * kPercentiles] = {}, before = 0, kept = 0;
  for (Index bucket = 0; bucket < buckets; before += sizes[bucket++]) {
    for (int k = 0; k < count; ++k) {
      if (ranks[k] < before || ranks[k] >= before + sizes[bucket]) continue;
      is_wanted[bucket] = 1;
      places[k] = kept + ranks[k] - before;
    }
    if (is_wanted[bucket]) kept += sizes[bucket];
  }
  double* chosen = work.take<double>(kept + 1);
  for (Index k = 0, filled = 0; k < sample.size; ++k) {
    chosen[filled] = sample.values[k];
    filled += is_wanted[bucket_of(sample.values[k])];
  }
  sort_values(chosen, kept);
  for (int k = 0; k < count; ++k) out[k] = chosen[places[k]];
}

// Each is linear between the two values nearest to it.
void find_percentiles(const Sample& sample, Scratch& scratch, double* out) {
  Index ranks[2 * kPercentiles];
  for (int k = 0; k < 2 * kPercentiles; ++k)
    ranks[k] = min(sample.total - 1, (sample.total - 1) * kPercents[k / 2] / 100 + k % 2);
  double values[2 * kPercentiles];
  if (!sample.counts) select_ranks(sample, ranks, 2 * kPercentiles, scratch, values);
  for (int k = 0; sample.counts && k < 2 * kPercentiles; ++k) {
    Index at = 0;
    for (double left = double(ranks[k]); left >= sample.counts[at];) left -= sample.counts[at++];
    values[k] = sample.values[at];
  }
  for (int k = 0; k < kPercentiles; ++k) {
    const double share = double((sample.total - 1) * kPercents[k] % 100) / 100;
    out[k] = values[2 * k] + (values[2 * k + 1] - values[2 * k]) * share;
  }
}

void write_moments(const Sample& sample, const Placement& placement, double* out) {
  const double low = sample.range.low;
  // Taken from the minimum, the mean of equal values is exact.
  const double above = sample.mean([&](Doubles v) { return v - low; }), mean = low + above;
  const auto central = [&](auto f) {
    return sample.mean([&](Doubles v) { return f(v - low - above); });
  };
  const Doubles moments[] = {splat(double(sample.total)), splat(mean),
                             splat(central([](Doubles d) { return d * d; })),
                             splat(central([](Doubles d) { return d * d * d; })),
                             splat(central([](Doubles d) { return d * d * (d * d); }))};
  for (int k = 0; k < kMinimum; ++k) out[k] = of_moments(k, moments, placement)[0];
  for (int k = kMinimum; k < kMeanDeviation; ++k) out[k] = of_extremes(k, low, sample.range.high);
  out[kMeanDeviation] = central([](Doubles d) { return abs(d); });
}

void write_order_statistics(const Sample& sample, Scratch& scratch, double* out) {
  double found[kPercentiles];
  find_percentiles(sample, scratch, found);
  const double low = found[0], lower = found[1], median = found[2], upper = found[3];
  const double high = found[4];
  out[kMedian] = median;
  out[kPercentile10] = low;
  out[kPercentile90] = high;
  out[kInterquartileRange] = upper - lower;
  out[kQuartileDispersion] = ratio(splat(upper - lower), splat(upper + lower))[0];
  out[kMedianDeviation] = sample.mean([&](Doubles v) { return abs(v - median); });
  const auto robust = [&](auto f) {
    return sample.mean([&](Doubles v) { return keep_where((v >= low) & (v <= high), f(v)); });
  };
  const double share = robust([](Doubles) { return splat(1.0); });
  const double mean = low + robust([&](Doubles v) { return v - low; }) / share;
  out[kRobustDeviation] = robust([&](Doubles v) { return abs(v - mean); }) / share;
}

NanReasons write_statistics(const Sample& sample, const Region& region, uint64_t wanted,
                            Scratch& scratch, double* out) {
  write_moments(sample, region.placement, out);
  wanted &= low_bits(kValueStatistics);
  if (wanted >> kMedian) write_order_statistics(sample, scratch, out);
  NanReasons reasons = 0;
  for_each_bit(wanted, [&](int k) { reasons |= out[k] != out[k] ? kUndefined : 0; });
  return reasons;
}

Call configure_values(const Options&, uint64_t wanted, Settings* stored) {
  store_settings(wanted, stored);
  return {.input = Input::intensities,
          .sets = 1,
          .per_set = kValueStatistics,
          .can_slide = wanted >> kMeanDeviation == 0};
}

NanReasons measure_values(const Region& region, const Settings& stored, Scratch& scratch,
                          double* out) {
  Workspace work(scratch);
  return write_statistics(sample_of(region, work), region, settings_as<uint64_t>(stored), scratch,
                          out);
}

Call configure_histogram(const Options& options, uint64_t wanted, Settings* stored) {
  store_settings(wanted, stored);
  return {Input::intensities, 1, kHistogramStatistics, binning_option(options)};
}

// Central differences of the counts, and one-sided ones at the ends. The lowest level wins a tie.
void write_gradients(const uint64_t* counts, int levels, double* out) {
  for (int level = 0; level < levels; ++level) {
    const int before = max(0, level - 1), after = min(levels - 1, level + 1);
    const double slope = (double(counts[after]) - double(counts[before])) / max(1, after - before);
    if (level == 0 || slope > out[kMaxGradient]) {
      out[kMaxGradient] = slope;
      out[kMaxGradientLevel] = level + 1;
    }
    if (level == 0 || slope < out[kMinGradient]) {
      out[kMinGradient] = slope;
      out[kMinGradientLevel] = level + 1;
    }
  }
}

NanReasons measure_histogram(const Region& region, const Settings& stored, Scratch& scratch,
                             double* out) {
  const int levels = region.levels->levels;
  Workspace work(scratch);
  uint64_t* counts = work.take_zeroed<uint64_t>(levels);
  count_levels(*region.levels, counts, scratch);
  const Sample sample = sample_of_counts(counts, levels, 1, work);
  const NanReasons reasons =
      write_statistics(sample, region, settings_as<uint64_t>(stored), scratch, out);

  Entropy entropy(sample.total);
  double squares = 0;
  Index mode = 0;
  // Of several modes, the nearest to the mean is taken, and then the lower.
  const auto from_mean = [&](Index k) { return __builtin_fabs(sample.values[k] - out[kMean]); };
  for (Index k = 0; k < sample.size; ++k) {
    const double count = sample.counts[k], most = sample.counts[mode];
    entropy.add(uint64_t(count));
    squares += count * count;
    if (count > most || (count == most && from_mean(k) < from_mean(mode) - 1e-10)) mode = k;
  }
  out[kMode] = sample.values[mode];
  out[kEntropy] = entropy.nats() * kBitsPerNat;
  out[kUniformity] = squares / double(sample.total) / double(sample.total);
  write_gradients(counts, levels, out);
  return reasons;
}

} // namespace

extern constinit const Family kFirstOrder{
    .name = "firstorder",
    .statistics = kStatistics,
    .statistic_count = kValueStatistics,
    .nan_reasons = {"a first-order statistic divides by zero"},
    .configure = configure_values,
    .measure = measure_values,
    .map = map_values,
};

extern constinit const Family kHistogram{
    .name = "histogram",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .nan_reasons = {"a histogram statistic divides by zero"},
    .configure = configure_histogram,
    .measure = measure_histogram,
};

} // namespace texfeat::TEXFEAT_TARGET
