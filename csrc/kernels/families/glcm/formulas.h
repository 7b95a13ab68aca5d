// The statistics, from a summary of the pairs. Whole regions and sliding windows arrive at that
// summary by different routes, and share everything here. Each lane is one matrix.
#pragma once

#include "glcm.h"
#include "kernels/simd/entropy.h"

namespace texfeat::TEXFEAT_TARGET {

enum GlcmStatistic {
  kAutocorrelation,
  kCorrelation,
  kCorrelationProduct,
  kClusterProminence,
  kClusterShade,
  kAngularSecondMoment,
  kEntropy,
  kMaxProbability,
  kVariance,
  kSumAverage,
  kSumVariance,
  kSumEntropy,
  kDifferenceVariance,
  kDifferenceEntropy,
  kInformationCorrelation1,
  kInformationCorrelation2,
  kJointAverage,
  kClusterTendency,
  kSummaryStatistics,
  // Each of these is the mean of a weight of the difference |i - j|.
  kContrast = kSummaryStatistics,
  kDissimilarity,
  kDifferenceAverage,
  kInverseDifference,
  kInverseDifferenceMoment,
  kInverseDifferenceNormalized,
  kInverseDifferenceMomentNormalized,
  kInverseVariance,
  kMaximalCorrelation, // This alone needs the whole matrix.
  kGlcmStatistics
};

constexpr uint32_t kDifferenceMeans = bits_of(kMaximalCorrelation) - bits_of(kContrast);
constexpr uint32_t kNeedMarginalEntropy =
    bits_of(kInformationCorrelation1, kInformationCorrelation2);
constexpr uint32_t kNeedCellEntropy = kNeedMarginalEntropy | bits_of(kEntropy);
constexpr uint32_t kNeedCells = kNeedCellEntropy | bits_of(kAngularSecondMoment, kMaxProbability);
constexpr uint32_t kNeedCounts = kNeedCells | bits_of(kSumEntropy, kDifferenceEntropy);

template <class V>
TEXFEAT_INLINE V difference_weight(GlcmStatistic statistic, V difference, LaneOf<V> levels) {
  switch (statistic) {
  case kContrast: return difference * difference;
  case kInverseDifference: return 1 / (1 + difference);
  case kInverseDifferenceMoment: return 1 / (1 + difference * difference);
  case kInverseDifferenceNormalized: return levels / (levels + difference);
  case kInverseDifferenceMomentNormalized:
    return levels * levels / (levels * levels + difference * difference);
  case kInverseVariance: return keep_where(difference > 0, 1 / (difference * difference));
  default: return difference;
  }
}

// In a symmetric matrix a pair adds 1 to two cells, or 2 to one on the diagonal.
TEXFEAT_INLINE uint32_t entry_of(uint32_t count, int i, int j, bool symmetric) {
  return count << (symmetric & (i == j));
}

// Levels count from 0 here. What no wanted statistic needs may hold anything.
struct Summary {
  Doubles pairs, diagonal_pairs;
  Doubles entry_products, peak_entry; // The sum of entry times count over the cells; the largest.
  Doubles mean_i, mean_j, variance_i, variance_j;
  Doubles sum_moments[3]; // The second to fourth central moments of i + j.
  Doubles difference_variance;
  Doubles cell_entropy, entropy_i, entropy_j, sum_entropy, difference_entropy;
};

// 1 - exp(-x), for x up to 24, to full precision near 0.
TEXFEAT_INLINE Doubles one_minus_exp(Doubles x) {
  constexpr int kHalvings = 8;
  const Doubles small = x / (1 << kHalvings);
  Doubles y{};
  for (int term = 9; term > 0; --term) y = small * (1.0 / term) * (1 - y);
  for (int k = 0; k < kHalvings; ++k) y *= 2 - y;
  return y;
}

TEXFEAT_INLINE void write_statistics(const Summary& s, const GlcmSettings& settings, Doubles* out) {
  const Doubles covariance = (s.sum_moments[0] - s.variance_i - s.variance_j) / 2;
  const Flags<double> varies = s.variance_i * s.variance_j > 0;
  out[kAutocorrelation] = covariance + (s.mean_i + 1) * (s.mean_j + 1);
  out[kCorrelation] = varies ? covariance / sqrt(s.variance_i * s.variance_j) : splat(1.0);
  out[kCorrelationProduct] = out[kCorrelation];
  out[kVariance] = s.variance_i;
  out[kSumAverage] = s.mean_i + s.mean_j + 2;
  out[kJointAverage] = s.mean_i + 1;
  out[kSumVariance] = out[kClusterTendency] = s.sum_moments[0];
  out[kClusterShade] = s.sum_moments[1];
  out[kClusterProminence] = s.sum_moments[2];

  out[kDifferenceVariance] = s.difference_variance;
  if (!(settings.wanted & kNeedCounts)) return;

  const Doubles per_entry = (settings.symmetric ? 0.5 : 1) / s.pairs;
  out[kAngularSecondMoment] = s.entry_products * per_entry / s.pairs;
  out[kMaxProbability] = s.peak_entry * per_entry;
  const double unit = settings.in_bits ? kBitsPerNat : 1;
  out[kSumEntropy] = unit * s.sum_entropy;
  out[kDifferenceEntropy] = unit * s.difference_entropy;

  // Splitting a cell evenly with its mirror image adds one bit.
  const double bit = settings.symmetric ? 0.6931471805599453 : 0;
  const Doubles entropy = s.cell_entropy + bit * (1 - s.diagonal_pairs / s.pairs);
  out[kEntropy] = unit * entropy;
  const Doubles information = max(s.entropy_i + s.entropy_j - entropy, Doubles{});
  out[kInformationCorrelation1] = keep_where(varies, -information / max(s.entropy_i, s.entropy_j));
  out[kInformationCorrelation2] = keep_where(varies, sqrt(one_minus_exp(2 * unit * information)));
}

} // namespace texfeat::TEXFEAT_TARGET
