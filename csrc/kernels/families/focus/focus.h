// The 28 focus measures surveyed by Pertuz, Puig and Garcia (2013).
#pragma once

#include "kernels/pixels/pixels.h"

namespace texfeat::TEXFEAT_TARGET {

constexpr double kSqrtHalf = 0.7071067811865476;

// The groups of measures work on I / scale, and `focus` scales their results.
struct FocusJob {
  const Region& region; // With its outside pixels filled.
  uint32_t wanted;
  Survey values; // Of clip(v), so not relative to the origin. Only what is needed is found.
  Scratch& scratch;
  double* out;

  template <class... Measures> bool wants(Measures... measures) const {
    return (wanted & bits_of(measures...)) != 0;
  }
  double count() const { return double(region.count); }
  double mean() const { return values.sum / count() - region.intensity.origin; }
  // Filters see the image less its minimum, which keeps a large offset from costing precision.
  // This is what they add back.
  double lift() const { return values.min - region.intensity.origin; }
};

void measure_histogram(const FocusJob&);
void measure_gaps(const FocusJob&);
void measure_stencils(const FocusJob&);
void measure_windows(const FocusJob&);
void measure_wavelets(const FocusJob&);

unsigned focus(const Region&, uint32_t wanted, Scratch&, double* out);

} // namespace texfeat::TEXFEAT_TARGET
