#include "intensity.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <vector>

#include "dispatch.h"
#include "kernels/pixels/pixel_type.h"

namespace texfeat {
namespace {

// One pixel in this many is ignored at each end, so that a hot pixel cannot flatten the levels.
constexpr Index kPixelsPerOutlier = 1000;

template <class T> T saturated(double value) {
  using Limits = std::numeric_limits<T>;
  return value >= double(Limits::max()) ? Limits::max()
                                        : T(std::max<double>(value, Limits::lowest()));
}

} // namespace

void RankFinder::offer(double value) {
  if (value >= limit_) return;
  kept_.push_back(value);
  if (Index(kept_.size()) < 2 * max_rank_ + 32) return;
  limit_ = value_at(max_rank_);
  kept_.resize(max_rank_);
}

double RankFinder::value_at(Index rank) {
  if (rank >= Index(kept_.size())) return limit_;
  std::nth_element(kept_.begin(), kept_.begin() + rank, kept_.end());
  return kept_[rank];
}

RangeFinder::RangeFinder(Index max_pixels)
    : low_(max_pixels / kPixelsPerOutlier), high_(max_pixels / kPixelsPerOutlier) {}

template <class T> void RangeFinder::add_pixels(const Region& region) {
  // Taking rows from all over the image finds tight limits early, even on a gradient.
  constexpr Index kRowStep = 16, kBlock = 64;
  for (Index phase = 0; phase < kRowStep; ++phase)
    for (Index r = phase; r < region.pixels.rows; r += kRowStep) {
      const T* row = row_of<T>(region.pixels, r);
      const uint8_t* inside =
          region.mask.data ? region.mask.data + r * region.mask.stride : nullptr;
      const T low = saturated<T>(low_.limit()), high = saturated<T>(-high_.limit());
      const bool unlimited = low_.limit() > double(low) || -high_.limit() < double(high);
      for (Index first = 0; first < region.pixels.cols; first += kBlock) {
        const Index count = std::min(kBlock, region.pixels.cols - first);
        // Few pixels have anything to offer. A vector loop marks them, a byte each.
        std::array<uint8_t, kBlock> marks{};
        for (Index k = 0; k < count; ++k)
          marks[k] = unlimited | (row[first + k] < low) | (row[first + k] > high);
        const auto words = std::bit_cast<std::array<uint64_t, kBlock / 8>>(marks);
        for (Index w = 0; w < kBlock / 8; ++w)
          for (uint64_t word = words[w]; word; word &= word - 1) {
            const Index c = first + 8 * w + std::countr_zero(word) / 8;
            if (inside && !inside[c]) continue;
            low_.offer(double(row[c]));
            high_.offer(-double(row[c]));
          }
      }
    }
}

void RangeFinder::add(const Region& part) {
  with_type(part.pixels.type, [&]<class T>(T) { add_pixels<T>(part); });
  count_ += part.count;
}

Range RangeFinder::at_rank(Index rank) {
  return count_ ? Range{low_.value_at(rank), -high_.value_at(rank)} : Range{0, 0};
}

Range RangeFinder::extremes() { return at_rank(0); }

Range RangeFinder::trimmed() {
  const Range range = at_rank(count_ / kPixelsPerOutlier);
  return range.low < range.high ? range : extremes();
}

Intensity choose_intensity(const Region& image, const ValueRange& choice, bool needs_levels,
                           Scratch& scratch) {
  Intensity intensity = image.intensity;
  if (choice.kind == ValueRange::kLevelsOnly) {
    if (!intensity.plain_bytes) intensity.levels = choice.given;
    return intensity;
  }
  if (image.count == 0) return intensity;
  if (choice.kind == ValueRange::kUnset) {
    if (intensity.plain_bytes || !needs_levels) return intensity;
    RangeFinder finder(image.count);
    finder.add(image);
    intensity.levels = finder.trimmed();
    return intensity;
  }
  Range range = choice.given;
  if (choice.kind == ValueRange::kOwnExtremes) {
    const ValueSummary found = kernels().summarise_values(image, false, scratch);
    range = {found.min, found.max};
  }
  if (intensity.plain_bytes && range.low == 0 && range.high == 255) return intensity;
  return {range, range.low, range.low < range.high ? 255 / (range.high - range.low) : 0, range,
          false};
}

} // namespace texfeat
