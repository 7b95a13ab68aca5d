// The first-order statistics, and the formulas of those that regions and sliding windows share.
#pragma once

#include "kernels/simd/simd.h"

namespace texfeat::TEXFEAT_TARGET {

enum ValueStatistic {
  kMean,
  kVariance,
  kVariation,
  kEnergy,
  kRootMeanSquare,
  kTotalEnergy,
  kSkewness, // From here they need higher moments,
  kKurtosis,
  kPearsonKurtosis,
  kMinimum, // or the extremes,
  kMaximum,
  kRange,
  kMeanDeviation, // or each value again,
  kMedian,        // or percentiles.
  kPercentile10,
  kPercentile90,
  kInterquartileRange,
  kRobustDeviation,
  kMedianDeviation,
  kQuartileDispersion,
  kValueStatistics,
  kMode = kValueStatistics, // From here they are the histogram's alone.
  kEntropy,
  kUniformity,
  kMaxGradient,
  kMaxGradientLevel,
  kMinGradient,
  kMinGradientLevel,
  kHistogramStatistics
};

// Each lane is one region.
TEXFEAT_INLINE Doubles ratio(Doubles a, Doubles b) {
  return b != 0 ? a / b : keep_where(a != 0, splat(kNaN));
}

// `moments` are the count, the mean, and the central moments up to the second or, for the
// statistics that need them, the fourth.
TEXFEAT_INLINE Doubles of_moments(int statistic, const Doubles* moments, const Placement& place) {
  const Doubles count = moments[0], mean = moments[1], variance = moments[2];
  const Doubles mean_square = variance + mean * mean;
  const double* spacing = place.spacing;
  switch (statistic) {
  case kMean: return mean;
  case kVariance: return variance;
  case kVariation: return ratio(sqrt(variance), mean);
  case kEnergy: return mean_square * count;
  case kRootMeanSquare: return sqrt(mean_square);
  case kTotalEnergy: return mean_square * count * (spacing[0] * spacing[1] * spacing[2]);
  case kSkewness: return keep_where(variance > 0, moments[3] / (variance * sqrt(variance)));
  default:
    const double excess = statistic == kKurtosis ? 3 : 0;
    return keep_where(variance > 0, moments[4] / (variance * variance) - excess);
  }
}

template <class V> TEXFEAT_INLINE V of_extremes(int statistic, V low, V high) {
  return statistic == kMinimum ? low : statistic == kMaximum ? high : high - low;
}

// For the statistics before kMeanDeviation.
void map_values(const Region&, const Settings&, const Windows&, Scratch&, float* const* planes);

} // namespace texfeat::TEXFEAT_TARGET
