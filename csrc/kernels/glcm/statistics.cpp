// The 22 statistics of a co-occurrence matrix. All but three depend only on the distributions of
// i, j, i + j and |i - j|, so the cells are visited once.
#include "../entropy.h"
#include "glcm.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// In the order of texfeat/families/glcm.py.
enum Statistic {
  kAutocorrelation,
  kContrast,
  kCorrelation,
  kCorrelationProduct,
  kClusterProminence,
  kClusterShade,
  kDissimilarity,
  kAngularSecondMoment,
  kEntropy,
  kInverseDifference,
  kInverseDifferenceMoment,
  kMaxProbability,
  kVariance,
  kSumAverage,
  kSumVariance,
  kSumEntropy,
  kDifferenceVariance,
  kDifferenceEntropy,
  kInformationCorrelation1,
  kInformationCorrelation2,
  kInverseDifferenceNormalized,
  kInverseDifferenceMomentNormalized,
};

constexpr double kLn2 = 0.6931471805599453;

// Counts of the values 0..size-1.
class Distribution {
public:
  explicit Distribution(int size) : end_(int(round_up(size, kStep))) {
    for (int k = 0; k < end_; k += kStep) store(counts_ + k, Vec<uint32_t>{});
  }

  uint32_t& operator[](int value) { return counts_[value]; }

  void operator+=(const Distribution& other) {
    for (int k = 0; k < end_; k += kStep)
      store(counts_ + k, load(counts_ + k) + load(other.counts_ + k));
  }

  // Ends the counting, and drops the empty values at both ends.
  void finish(uint64_t total) {
    total_ = total;
    const auto empty = [&](int k) {
      return bits_equal(Bytes(load(counts_ + k)), Bytes{}) == ~uint64_t{0} >> (64 - kVectorBytes);
    };
    while (empty(begin_)) begin_ += kStep;
    while (empty(end_ - kStep)) end_ -= kStep;
    for (int k = begin_; k < end_; k += kStep)
      for (int n = 0; n < kStep; ++n) weights_[k + n] = counts_[k + n];
  }

  // E[f(value)]
  template <class Function> TEXFEAT_INLINE double expect(Function f) const {
    Doubles sum{}, value = lane_numbers<double>() + double(begin_);
    for (int k = begin_; k < end_; k += kLanes<double>, value += double(kLanes<double>))
      sum += f(value) * load(weights_ + k);
    return sum_lanes(sum) / double(total_);
  }

  double mean() const {
    return expect([](Doubles x) { return x; });
  }
  // A single value has an exact mean, and so a variance of exactly zero.
  template <int kPower> double central_moment(double mean) const {
    return expect([&](Doubles x) {
      Doubles power = x - mean;
      for (int k = 1; k < kPower; ++k) power *= x - mean;
      return power;
    });
  }
  double nats() const { return entropy(counts_ + begin_, end_ - begin_, total_); }

private:
  static constexpr int kStep = kLanes<uint32_t>;
  int begin_ = 0, end_;
  uint64_t total_ = 0;
  alignas(kVectorBytes) uint32_t counts_[2 * kMaxLevels];
  alignas(kVectorBytes) double weights_[2 * kMaxLevels];
};

} // namespace

void add_statistics(const Matrix matrix, const GlcmSettings& settings, double* sums) {
  const auto wanted = [&](auto... statistic) {
    return (settings.wanted & bits_of(statistic...)) != 0;
  };
  const int levels = settings.levels, symmetric = settings.symmetric;

  Distribution first(levels), second(levels), level_sum(2 * levels - 1), gap(levels);
  uint64_t pairs = 0, squares = 0;
  uint32_t peak = 0;
  for (Index k = 0; k < matrix.size; ++k) {
    const auto [i, j, count] = matrix.cells[k];
    first[i] += count;
    second[j] += count;
    level_sum[i + j] += count;
    gap[max(i - j, j - i)] += count;
    // Adding the transpose doubles a cell on the diagonal, and repeats any other.
    const uint32_t entry = count << (symmetric & (i == j));
    pairs += count;
    squares += uint64_t{entry} * count;
    peak = max(peak, entry);
  }
  const uint64_t entries = pairs << symmetric;
  const double total = double(entries);
  sums[kAngularSecondMoment] += double(squares) / (total * double(pairs));
  sums[kMaxProbability] += peak / total;

  if (symmetric) first += second;
  else second.finish(pairs);
  first.finish(entries);
  level_sum.finish(pairs);
  gap.finish(pairs);

  // The distributions count levels from 0, and the statistics from 1.
  const double mean_i = first.mean(), mean_j = symmetric ? mean_i : second.mean();
  const double variance_i = first.central_moment<2>(mean_i);
  const double variance_j = symmetric ? variance_i : second.central_moment<2>(mean_j);
  const double sum_mean = level_sum.mean(), sum_variance = level_sum.central_moment<2>(sum_mean);
  const double covariance = (sum_variance - variance_i - variance_j) / 2;
  const bool constant = variance_i == 0 || variance_j == 0;
  const double correlation = constant ? 1 : covariance / __builtin_sqrt(variance_i * variance_j);
  sums[kAutocorrelation] += covariance + (mean_i + 1) * (mean_j + 1);
  sums[kCorrelation] += correlation;
  sums[kCorrelationProduct] += correlation;
  sums[kVariance] += variance_i;
  sums[kSumAverage] += sum_mean + 2;
  sums[kSumVariance] += sum_variance;
  if (wanted(kClusterShade)) sums[kClusterShade] += level_sum.central_moment<3>(sum_mean);
  if (wanted(kClusterProminence)) sums[kClusterProminence] += level_sum.central_moment<4>(sum_mean);

  const auto add_over_gaps = [&](Statistic statistic, auto f) {
    if (wanted(statistic)) sums[statistic] += gap.expect(f);
  };
  const double mean_gap = gap.mean(), side = levels, area = side * side;
  sums[kDissimilarity] += mean_gap;
  add_over_gaps(kContrast, [](Doubles d) { return d * d; });
  add_over_gaps(kDifferenceVariance, [&](Doubles d) { return (d - mean_gap) * (d - mean_gap); });
  add_over_gaps(kInverseDifference, [](Doubles d) { return 1 / (1 + d); });
  add_over_gaps(kInverseDifferenceMoment, [](Doubles d) { return 1 / (1 + d * d); });
  add_over_gaps(kInverseDifferenceNormalized, [&](Doubles d) { return side / (side + d); });
  add_over_gaps(kInverseDifferenceMomentNormalized,
                [&](Doubles d) { return area / (area + d * d); });

  if (wanted(kSumEntropy)) sums[kSumEntropy] += level_sum.nats();
  if (wanted(kDifferenceEntropy)) sums[kDifferenceEntropy] += gap.nats();
  if (!wanted(kEntropy, kInformationCorrelation1, kInformationCorrelation2)) return;

  Entropy of_cells(pairs);
  for (Index k = 0; k < matrix.size; ++k) of_cells.add(matrix.cells[k].count);
  // Splitting a cell evenly with its mirror image adds one bit.
  const double mirrored = symmetric ? double(pairs - gap[0]) / double(pairs) : 0;
  const double joint = of_cells.nats() + mirrored * kLn2;
  sums[kEntropy] += joint;
  if (constant) return; // Then neither level tells anything of the other.

  const double entropy_i = first.nats(), entropy_j = symmetric ? entropy_i : second.nats();
  const double information = max(entropy_i + entropy_j - joint, 0.0);
  sums[kInformationCorrelation1] -= information / max(entropy_i, entropy_j);
  sums[kInformationCorrelation2] += __builtin_sqrt(-__builtin_expm1(-2 * information));
}

} // namespace texfeat::TEXFEAT_TARGET
