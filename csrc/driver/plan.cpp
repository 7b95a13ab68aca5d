#include "plan.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "dispatch.h"
#include "region.h"

namespace texfeat {
namespace {

uint32_t as_bits(const std::vector<int>& picks, int available) {
  uint32_t bits = 0;
  for (int pick : picks) {
    require(0 <= pick && pick < available, "no such statistic");
    require(!(bits >> pick & 1), "a statistic is repeated");
    bits |= 1u << pick;
  }
  return bits;
}

void check_directions(const std::vector<Directions>& sets) {
  for (Directions set : sets) require(0 < set && set < 16, "no such directions");
}

Box window_box(const Windows& windows, Index cell, const Pixels& pixels) {
  const Index row = windows.first_row + cell / windows.cols * windows.step;
  const Index col = cell % windows.cols * windows.step;
  const Index top = std::max<Index>(0, row - windows.half);
  const Index left = std::max<Index>(0, col - windows.half);
  return {top, left, std::min(pixels.rows, row + windows.half + 1) - top,
          std::min(pixels.cols, col + windows.half + 1) - left};
}

} // namespace

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

GlcmSettings glcm_settings(int levels, Index distance, bool symmetric) {
  require(2 <= levels && levels <= kMaxLevels && distance >= 1, "bad levels or distance");
  return {levels, distance, symmetric, 0};
}

GlrlmSettings glrlm_settings(int levels, bool relative) {
  require(2 <= levels && levels <= kMaxLevels, "bad levels");
  return {levels, relative};
}

LbpSettings lbp_settings(LbpRing ring, int border,
                         const std::vector<std::vector<std::array<int, 3>>>& samples) {
  require(2 <= samples.size() && samples.size() <= kMaxPoints, "bad number of samples");
  require(1 <= border && border <= kMaxRadius, "bad border");
  require(ring == LbpRing::sampled || (samples.size() == 8 && border == 1), "not a 3x3 ring");
  LbpSettings settings{ring, int(samples.size()), border, {}};
  for (int k = 0; k < settings.points; ++k) {
    require(1 <= samples[k].size() && samples[k].size() <= 4, "bad number of taps");
    LbpSample& sample = settings.samples[k];
    for (const auto& [row, col, weight] : samples[k]) {
      require(-border <= std::min(row, col) && std::max(row, col) <= border, "tap past the border");
      sample.taps[sample.tap_count++] = {row, col, weight};
    }
  }
  return settings;
}

void Plan::add_glcm(GlcmSettings settings, std::vector<Directions> sets,
                    const std::vector<int>& statistics) {
  check_directions(sets);
  settings.wanted = as_bits(statistics, kGlcmStatistics);
  needs_levels_ = true;
  add_picks(
      [=](const Region& region, Scratch& scratch, double* out) {
        return kernels().glcm(region, settings, sets.data(), int(sets.size()), scratch, out);
      },
      sets.size(), kGlcmStatistics, statistics);
  steps_.back().slider = [=](const Region& region, const Windows& windows, Index set,
                             Scratch& scratch, float* const* planes) {
    kernels().glcm_map(region, settings, sets[set], windows, scratch, planes);
  };
}

void Plan::add_glrlm(GlrlmSettings settings, std::vector<Directions> sets,
                     const std::vector<int>& statistics) {
  check_directions(sets);
  as_bits(statistics, kGlrlmStatistics);
  needs_levels_ |= !settings.relative;
  add_picks(
      [=](const Region& region, Scratch& scratch, double* out) {
        return kernels().glrlm(region, settings, sets.data(), int(sets.size()), scratch, out);
      },
      sets.size(), kGlrlmStatistics, statistics);
}

void Plan::add_lbp(const LbpSettings& settings, const std::vector<int>& bins) {
  const Index patterns = settings.points * (settings.points - 1) + 3;
  require(Index(bins.size()) == patterns, "not one bin per pattern");
  Step step{[=](const Region& region, Scratch& scratch, double* out) {
              return kernels().lbp(region, settings, scratch, out);
            },
            patterns,
            {}};
  for (Index k = 0; k < patterns; ++k) {
    require(0 <= bins[k] && bins[k] < patterns, "no such bin");
    step.links.push_back({k, columns_ + bins[k]});
  }
  steps_.push_back(std::move(step));
  columns_ += *std::max_element(bins.begin(), bins.end()) + 1;
}

void Plan::add_focus(const std::vector<int>& measures) {
  const uint32_t wanted = as_bits(measures, kFocusMeasures);
  needs_levels_ |= (wanted >> kHise & 1) != 0;
  add_picks([=](const Region& region, Scratch& scratch,
                double* out) { return kernels().focus(region, wanted, scratch, out); },
            1, kFocusMeasures, measures);
}

void Plan::add_picks(Kernel kernel, Index sets, int per_set, const std::vector<int>& picks) {
  Step step{std::move(kernel), sets * per_set, {}};
  for (Index set = 0; set < sets; ++set)
    for (int pick : picks) step.links.push_back({set * per_set + pick, columns_++});
  steps_.push_back(std::move(step));
}

unsigned Plan::run(const Step& step, const Region& region, Scratch& scratch, double* row) {
  for (const Link& link : step.links)
    row[link.column] = region.count ? 0 : std::numeric_limits<double>::quiet_NaN();
  if (!region.count) return kNoPixels;
  ScratchScope scope(scratch);
  double* results = scratch.take<double>(step.results);
  const unsigned gaps = step.kernel(region, scratch, results);
  for (const Link& link : step.links) row[link.column] += results[link.result];
  return gaps;
}

unsigned Plan::measure(const Region& region, Scratch& scratch, double* row) const {
  unsigned gaps = kNoGap;
  for (const Step& step : steps_) gaps |= run(step, region, scratch, row);
  return gaps;
}

void Plan::map(const Region& image, const Windows& windows, Scratch& scratch, float* out,
               Index plane_size) const {
  ScratchScope scope(scratch);
  double* row = scratch.take<double>(columns_);
  for (const Step& step : steps_) {
    if (step.slider) {
      std::vector<float*> planes(step.results);
      for (const Link& link : step.links) planes[link.result] = out + link.column * plane_size;
      for (Index set = 0; set < step.results / kGlcmStatistics; ++set)
        step.slider(image, windows, set, scratch, &planes[set * kGlcmStatistics]);
      continue;
    }
    for (Index k = 0; k < windows.rows * windows.cols; ++k) {
      run(step, tighten(crop(image, window_box(windows, k, image.pixels))), scratch, row);
      for (const Link& link : step.links)
        out[link.column * plane_size + k] = float(row[link.column]);
    }
  }
}

} // namespace texfeat
