// The ring of samples, and the bin of each pattern.
#pragma once

#include "kernels/families/family.h"

namespace texfeat::TEXFEAT_TARGET {

constexpr int kMaxPoints = 32, kMaxRadius = 128, kMaxTaps = 4, kWholeWeight = 1 << 14;

struct LbpTap {
  int16_t row, col, weight;
};

struct LbpSample {
  int tap_count;
  LbpTap taps[kMaxTaps];
};

enum class LbpRing { circle3x3, square3x3, sampled };

// The kernel counts patterns in this order: no ones; m = 1..P-1 ones from bit t, at
// 1 + t(P-1) + m-1; all ones; the patterns that are not uniform.
constexpr int pattern_count(int points) { return points * (points - 1) + 3; }

struct LbpSettings {
  LbpRing ring;
  int points, border, bins;
  LbpSample samples[kMaxPoints];
  uint16_t bin_of[pattern_count(kMaxPoints)];
};

Call configure_lbp(const Options&, uint64_t wanted, Settings*);

// For each pixel that has all its neighbours in the box: its code and, if asked for, 1 if they are
// all in the region.
struct Codes {
  uint32_t *codes, *counted;
  Index stride;
};
void write_codes(const Region&, const LbpSettings&, Scratch&, Codes);

void map_patterns(const Region&, const Settings&, const Windows&, Scratch&, float* const* planes);

} // namespace texfeat::TEXFEAT_TARGET
