// How the matrices of several directions and slices become one set of statistics (IBSI, 3.6).
#pragma once

#include "family.h"
#include "kernels/pixels/levels.h"

namespace texfeat::TEXFEAT_TARGET {

constexpr int kMaxSets = 4;

inline Binning binning_option(const Options& options) {
  const auto rule =
      Binning::Rule(option(options, "binning", Binning::kImageRange, Binning::kWidthFromMultiple));
  if (rule <= Binning::kCount) return {rule, int(option(options, "levels", 2, kMaxLevels)), 0, 0};
  const double width = real_option(options, "width");
  require(width > 0, "bad width");
  return {rule, 0, width, real_option(options, "start")};
}

// The directions that share a matrix, and the set of results that it is averaged into.
struct Group {
  Directions directions;
  int set;
};

struct Aggregation {
  Group groups[kDirections];
  int group_count, sets;
  Directions all;
  bool by_slice; // Whether each slice has matrices of its own.
};

inline Aggregation aggregation_option(const Options& options) {
  const Numbers sets = option_list(options, "directions", 1, kInSpace);
  require(1 <= sets.size && sets.size <= kMaxSets, "bad number of direction sets");
  const bool merged = option(options, "merged", 0, 1);
  Aggregation found{{}, 0, int(sets.size), 0, option(options, "by_slice", 0, 1) == 1};
  for (int set = 0; set < found.sets; ++set) {
    const Directions directions = Directions(sets.data[set]);
    require(!(found.all & directions), "a direction is repeated");
    found.all |= directions;
    if (merged) found.groups[found.group_count++] = {directions, set};
    else
      for_each_bit(directions, [&](int k) { found.groups[found.group_count++] = {1u << k, set}; });
  }
  return found;
}

// The mean of each statistic over some matrices, in each set.
template <int kStatistics> struct Means {
  double sums[kMaxSets][kStatistics] = {};
  Index counts[kMaxSets] = {};

  void add(int set, const double* statistics, Index matrices = 1) {
    for (int k = 0; k < kStatistics; ++k) sums[set][k] += statistics[k];
    counts[set] += matrices;
  }
  // Says whether a set had no matrix, and so is NaN.
  bool write(int sets, double* out) const {
    bool any_empty = false;
    for (int set = 0; set < sets; ++set) {
      any_empty |= !counts[set];
      const double count = counts[set] ? double(counts[set]) : kNaN;
      for (int k = 0; k < kStatistics; ++k) *out++ = sums[set][k] / count;
    }
    return any_empty;
  }
};

// Joins the Means of measure(line, start, scratch): for the whole line, or for each slice apart.
// `start` is where that line starts in the whole.
template <class Measure>
auto aggregate(const LevelLine& whole, const Aggregation& aggregation, Scratch& scratch,
               Measure measure) {
  if (!aggregation.by_slice || whole.slices == 1) return measure(whole, Index{0}, scratch);
  using Found = decltype(measure(whole, Index{0}, scratch));
  constexpr Index kSlicesAtOnce = 256;
  Workspace work(scratch);
  Found total{}, *parts = work.take<Found>(kSlicesAtOnce);
  for (Index first = 0; first < whole.slices; first += kSlicesAtOnce) {
    const Index count = min(kSlicesAtOnce, whole.slices - first);
    for_each_task(whole, scratch, count, [&](Index k, Scratch& own) {
      Workspace slice_work(own);
      const Index slice = first + k;
      parts[k] = measure(slice_of(whole, slice, slice_work), slice * whole.slice_stride, own);
    });
    for (Index k = 0; k < count; ++k)
      for (int set = 0; set < aggregation.sets; ++set)
        total.add(set, parts[k].sums[set], parts[k].counts[set]);
  }
  return total;
}

} // namespace texfeat::TEXFEAT_TARGET
