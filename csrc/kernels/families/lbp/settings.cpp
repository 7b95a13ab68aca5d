#include "settings.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

uint32_t code_of(int pattern, int points) {
  const uint64_t all_ones = (uint64_t{1} << points) - 1;
  if (pattern == 0) return 0;
  if (pattern == pattern_count(points) - 2) return uint32_t(all_ones);
  const int first = (pattern - 1) / (points - 1), ones = (pattern - 1) % (points - 1) + 1;
  const uint64_t arc = ((uint64_t{1} << ones) - 1) << first;
  return uint32_t((arc | arc >> points) & all_ones);
}

// A uniform pattern's bin is the rank of its code or, if rotation is to count for nothing, its
// ones.
void assign_bins(LbpSettings& settings, bool rotation_invariant) {
  const int uniform = pattern_count(settings.points) - 1;
  uint32_t codes[pattern_count(kMaxPoints)];
  for (int k = 0; k < uniform; ++k) codes[k] = code_of(k, settings.points);
  for (int k = 0; k < uniform; ++k) {
    int rank = 0;
    for (int other = 0; other < uniform; ++other) rank += codes[other] < codes[k];
    settings.bin_of[k] = uint16_t(rotation_invariant ? __builtin_popcount(codes[k]) : rank);
  }
  settings.bins = (rotation_invariant ? settings.points + 1 : uniform) + 1;
  settings.bin_of[uniform] = uint16_t(settings.bins - 1);
}

void add_taps(const Options& options, LbpSettings& settings) {
  const Numbers samples = option_list(options, "tap_samples", 0, settings.points - 1);
  const Numbers rows = option_list(options, "tap_rows", -settings.border, settings.border);
  const Numbers cols = option_list(options, "tap_cols", -settings.border, settings.border);
  const Numbers weights = option_list(options, "tap_weights", 0, kWholeWeight);
  require(rows.size == samples.size && cols.size == samples.size && weights.size == samples.size,
          "unequal lists of taps");
  for (Index k = 0; k < samples.size; ++k) {
    LbpSample& sample = settings.samples[samples.data[k]];
    require(sample.tap_count < kMaxTaps, "a sample has too many taps");
    sample.taps[sample.tap_count++] = {int16_t(rows.data[k]), int16_t(cols.data[k]),
                                       int16_t(weights.data[k])};
  }
  for (int k = 0; k < settings.points; ++k)
    require(settings.samples[k].tap_count > 0, "a sample has no taps");
}

} // namespace

Call configure_lbp(const Options& options, uint64_t, Settings* stored) {
  LbpSettings settings{};
  settings.points = int(option(options, "points", 2, kMaxPoints));
  settings.border = int(option(options, "border", 1, kMaxRadius));
  settings.ring = LbpRing::sampled;
  if (settings.points == 8 && settings.border == 1)
    settings.ring = option(options, "square", 0, 1) ? LbpRing::square3x3 : LbpRing::circle3x3;
  add_taps(options, settings);
  assign_bins(settings, option(options, "rotation_invariant", 0, 1) == 1);
  store_settings(settings, stored);
  return {Input::intensities, 1, settings.bins};
}

} // namespace texfeat::TEXFEAT_TARGET
