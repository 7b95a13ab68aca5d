// The 28 focus measures surveyed by Pertuz, Puig and Garcia (2013).
#pragma once

#include "kernels/pixels/pixels.h"

namespace texfeat::TEXFEAT_TARGET {

// clang-format off
enum Measure {
  kAcmo, kBren, kCont, kCurv, kDcte, kDctr, kGder, kGlva, kGllv, kGlvn, kGrae, kGrat, kGras, kHelm,
  kHise, kHisr, kLape, kLapm, kLapv, kLapd, kSfil, kSfrq, kTeng, kTenv, kVola, kWavs, kWavv, kWavr,
  kFocusMeasures
};
// clang-format on

constexpr double kSqrtHalf = 0.7071067811865476;

// The groups of measures work on I / scale, and focus.cpp scales their results.
struct FocusJob {
  const Region& region; // With its outside pixels filled.
  uint32_t wanted;
  ValueSummary values; // Of clip(v), so not relative to the origin. Only what is needed is found.
  Scratch& scratch;
  double* out;

  template <class... Measures> bool wants(Measures... measures) const {
    return (wanted & bits_of(measures...)) != 0;
  }
  double count() const { return double(region.count); }
  double mean() const { return values.sum / count() - region.intensity.origin; }
  // Filters see the image less its minimum, which keeps a large offset from costing precision.
  // This is what they add back.
  double offset() const { return values.min - region.intensity.origin; }
};

void measure_histogram(const FocusJob&);
void measure_differences(const FocusJob&);
void measure_stencils(const FocusJob&);
void measure_windows(const FocusJob&);
void measure_wavelets(const FocusJob&);

} // namespace texfeat::TEXFEAT_TARGET
