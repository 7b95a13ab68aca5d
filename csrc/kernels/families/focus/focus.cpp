#include "focus.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// Scaling an image by s scales a measure by s to this power.
int degree(Measure measure) {
  switch (measure) {
  case kDcte:
  case kDctr:
  case kHelm:
  case kHise:
  case kWavr: return 0;
  case kAcmo:
  case kCont:
  case kCurv:
  case kGlvn:
  case kGrat:
  case kHisr:
  case kLapm:
  case kLapd:
  case kSfil:
  case kSfrq:
  case kWavs: return 1;
  case kGllv:
  case kTenv: return 4;
  default: return 2;
  }
}

// Ratios to the brightness, which mean nothing when values can be negative.
constexpr uint32_t kRatios = bits_of(kDcte, kDctr, kGlvn, kHelm);

// These need neither the least value nor the mean.
constexpr uint32_t kLocal = bits_of(kBren, kCont, kCurv, kGrae, kGras, kGrat, kHise, kLapd, kLape,
                                    kLapm, kLapv, kSfrq, kTeng, kTenv, kVola);

Pixels filled_copy(const Region& region, Workspace& work) {
  const Pixels& pixels = region.pixels;
  const Index stride = pixels.cols * size_of(pixels.type), size = pixels.rows * stride;
  char* copy = work.take<char>(size);
  fill(pixels, region.mask, copy);
  return {copy, copy + size + kScratchSlack, pixels.type, pixels.rows, pixels.cols, stride};
}

} // namespace

unsigned focus(const Region& region, uint32_t wanted, Scratch& scratch, double* out) {
  for (int k = 0; k < kFocusMeasures; ++k) out[k] = kNaN;
  if (region.pixels.rows < 3 || region.pixels.cols < 3) return kSmallBox;

  Workspace work(scratch);
  Region filled = region;
  if (region.mask.data) filled.pixels = filled_copy(region, work);
  FocusJob job{filled, wanted, {}, scratch, out};
  if (wanted & ~kLocal) job.values = survey(region, job.wants(kAcmo, kGlva, kGlvn), scratch);
  if (job.lift() < 0) job.wanted &= ~kRatios;

  measure_histogram(job);
  measure_gaps(job);
  measure_stencils(job);
  measure_windows(job);
  measure_wavelets(job);

  for (int k = 0; k < kFocusMeasures; ++k) {
    if (!job.wants(k)) out[k] = kNaN;
    for (int power = degree(Measure(k)); power > 0; --power) out[k] *= region.intensity.scale;
  }
  return job.wanted == wanted ? kNoGap : kNegativeValues;
}

} // namespace texfeat::TEXFEAT_TARGET
