// A matrix that counts things by their grey level i and a size j: runs by length, zones by size or
// by distance, and pixels by their equal neighbours. One set of formulas serves them all.
#pragma once

#include "kernels/simd/simd.h"

namespace texfeat::TEXFEAT_TARGET {

enum SizeStatistic {
  kSmall,
  kLarge,
  kLow,
  kHigh,
  kLevelNonuniformity,
  kLevelNonuniformityNormalized,
  kSizeNonuniformity,
  kSizeNonuniformityNormalized,
  kPercentage,
  kLevelVariance,
  kSizeVariance,
  kSmallLow, // From here on they need the cells, and not only the counts by level and by size.
  kSmallHigh,
  kLargeLow,
  kLargeHigh,
  kSizeEntropy,
  kSizeEnergy,
  kSizeStatistics
};

// The names of the statistics above, for a family whose results have them from `first` on.
#define TEXFEAT_SIZE_STATISTICS(first, prefix)                                                     \
  {first + kSmall, prefix "small"}, {first + kLarge, prefix "large"},                              \
      {first + kLow, prefix "low"}, {first + kHigh, prefix "high"},                                \
      {first + kLevelNonuniformity, prefix "level_nonuniformity"},                                 \
      {first + kLevelNonuniformityNormalized, prefix "level_nonuniformity_normalized"},            \
      {first + kSizeNonuniformity, prefix "size_nonuniformity"},                                   \
      {first + kSizeNonuniformityNormalized, prefix "size_nonuniformity_normalized"},              \
      {first + kPercentage, prefix "percentage"},                                                  \
      {first + kLevelVariance, prefix "level_variance"},                                           \
      {first + kSizeVariance, prefix "size_variance"}, {first + kSmallLow, prefix "small_low"},    \
      {first + kSmallHigh, prefix "small_high"}, {first + kLargeLow, prefix "large_low"},          \
      {first + kLargeHigh, prefix "large_high"}, {first + kSizeEntropy, prefix "entropy"},         \
      {first + kSizeEnergy, prefix "energy"}

// The counts by level, or by size.
struct Margin {
  double count = 0;
  double first = 0, offsets = 0, squared_offsets = 0; // From the first value.
  double inverse_squares = 0, squares = 0, nonuniformity = 0;

  // Each value is added once.
  void add(Index value, uint64_t count);
  double variance() const;
  // counts[k] is that of the value k + 1.
  static Margin of(const uint64_t* counts, Index size);
};

// Writes the statistics before kSmallLow. `most` is how many things there could have been.
void write_margins(const Margin& level, const Margin& size, double most, double* out);

// Small sizes are a table, and the few large ones a list.
class SizeMatrix {
public:
  SizeMatrix() = default;
  // Room for `count` things whose sizes are at most `largest`, and add up to at most `total`.
  SizeMatrix(int levels, Index largest, Index total, Index count, Workspace&);

  // Levels count from 0 here, and sizes from 1.
  TEXFEAT_INLINE void add(int level, Index size) {
    if (size <= table_sizes_) ++row(size)[level];
    else list_[listed_++] = double(size * kMaxLevels + level);
  }
  // The counts of each level, for a size of at most kLeastTableSizes.
  uint64_t* row(Index size) const { return table_ + (size - 1) * levels_; }
  // Gives size 1 to whatever is left of each level's pixels.
  void add_single_pixels(const uint64_t* pixels_by_level);
  // The other has the same levels and the same largest size.
  void operator+=(const SizeMatrix& other);

  // Calls visit(level, size, count) for each cell that is not zero, from the smallest size up.
  template <class Visit> void for_each_cell(Visit visit) {
    for (Index size = 1; size <= table_sizes_; ++size)
      for (int level = 0; level < levels_; ++level)
        if (const uint64_t count = row(size)[level]) visit(level, size, count);
    sort_values(list_, listed_);
    for (Index first = 0, end = 0; first < listed_; first = end) {
      while (end < listed_ && list_[end] == list_[first]) ++end;
      const Index key = Index(list_[first]);
      visit(int(key % kMaxLevels), key / kMaxLevels, uint64_t(end - first));
    }
  }
  uint64_t count() const;
  // It is not empty. `most` is how many things there could have been.
  void write_statistics(double most, Scratch&, double* out);

  static constexpr Index kLeastTableSizes = 27;

private:
  int levels_;
  Index table_sizes_, listed_;
  uint64_t* table_;
  double* list_;
};

} // namespace texfeat::TEXFEAT_TARGET
