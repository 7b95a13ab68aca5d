// The family: filling the outside, running the groups of measures, and scaling their results.
#include "focus.h"

#include "kernels/families/family.h"
#include "kernels/pixels/centres.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr Statistic kStatistics[] = {
    {kAcmo, "acmo"}, {kBren, "bren"}, {kCont, "cont"}, {kCurv, "curv"}, {kDcte, "dcte"},
    {kDctr, "dctr"}, {kGder, "gder"}, {kGlva, "glva"}, {kGllv, "gllv"}, {kGlvn, "glvn"},
    {kGrae, "grae"}, {kGrat, "grat"}, {kGras, "gras"}, {kHelm, "helm"}, {kHise, "hise"},
    {kHisr, "hisr"}, {kLape, "lape"}, {kLapm, "lapm"}, {kLapv, "lapv"}, {kLapd, "lapd"},
    {kSfil, "sfil"}, {kSfrq, "sfrq"}, {kTeng, "teng"}, {kTenv, "tenv"}, {kVola, "vola"},
    {kWavs, "wavs"}, {kWavv, "wavv"}, {kWavr, "wavr"},
};
constexpr NanReasons kSmallBox = 1, kNegativeValues = 2;

Call configure(const Options&, uint64_t wanted, Settings* stored) {
  store_settings(uint32_t(wanted), stored);
  return {wanted & bits_of(kHise) ? Input::levels : Input::intensities, 1, kFocusMeasures};
}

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

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  const uint32_t wanted = settings_as<uint32_t>(stored);
  for (int k = 0; k < kFocusMeasures; ++k) out[k] = kNaN;
  if (region.pixels.rows < 3 || region.pixels.cols < 3) return kSmallBox;

  Workspace work(scratch);
  const Region box = filled(region, work);
  FocusJob job{box, wanted, {}, scratch, out};
  if (wanted & ~kLocal)
    job.values = summarise_values(region, job.wants(kAcmo, kGlva, kGlvn), scratch);
  if (job.offset() < 0) job.wanted &= ~kRatios;

  measure_histogram(job);
  measure_differences(job);
  measure_stencils(job);
  measure_windows(job);
  measure_wavelets(job);

  for (int k = 0; k < kFocusMeasures; ++k) {
    if (!job.wants(k)) out[k] = kNaN;
    for (int power = degree(Measure(k)); power > 0; --power) out[k] *= region.intensity.scale;
  }
  return job.wanted == wanted ? 0 : kNegativeValues;
}

} // namespace

extern constinit const Family kFocus{
    .name = "focus",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .nan_reasons = {"focus measures need at least 3×3 pixels",
                    "dcte, dctr, glvn and helm need values that are not negative"},
    .configure = configure,
    .measure = measure,
};

} // namespace texfeat::TEXFEAT_TARGET
