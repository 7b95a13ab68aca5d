// How an image's stored values become intensities and grey levels.
#pragma once

#include <vector>

#include "scratch.h"

namespace texfeat {

struct ValueRange {
  // kLevelsOnly is what kUnset would find on a whole image, given for a part of it.
  enum Kind { kUnset, kGiven, kOwnExtremes, kLevelsOnly } kind;
  Range given;
};

// Finds the value of a given rank in one pass, keeping only those that could still be it.
class RankFinder {
public:
  explicit RankFinder(Index max_rank) : max_rank_(max_rank) {}
  // Only values below this are worth offering.
  double limit() const { return limit_; }
  void offer(double value);
  double value_at(Index rank);

private:
  const Index max_rank_;
  double limit_ = __builtin_inf();
  std::vector<double> kept_;
};

// An image's own range, from any number of its parts.
class RangeFinder {
public:
  explicit RangeFinder(Index max_pixels);
  void add(const Region& part);
  Range extremes();
  // Without the outliers at both ends, unless that leaves only one value.
  Range trimmed();

private:
  template <class T> void add_pixels(const Region&);
  Range at_rank(Index rank);

  RankFinder low_, high_; // The second is given negated values.
  Index count_ = 0;
};

// `image` is tight and has its stored values. Without `needs_levels`, no range is looked for.
Intensity choose_intensity(const Region& image, const ValueRange&, bool needs_levels, Scratch&);

} // namespace texfeat
