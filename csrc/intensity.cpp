#include "intensity.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "dispatch.h"
#include "kernels/pixel_type.h"

namespace texfeat {
namespace {

// One pixel in this many is ignored at each end, so that a hot pixel cannot flatten the levels.
constexpr Index kPixelsPerOutlier = 1000;

// Finds the value of a given rank in one pass, keeping only those that could still be it.
template <class T, class Before> class RankFinder {
public:
  RankFinder(Index rank, T last) : rank_(rank), limit_(last) { kept_.reserve(capacity()); }

  bool admits(T value) const { return Before{}(value, limit_); }

  void offer(T value) {
    if (!admits(value)) return;
    kept_.push_back(value);
    if (Index(kept_.size()) == capacity()) prune();
  }

  double value() {
    if (Index(kept_.size()) > rank_) prune();
    return double(limit_);
  }

private:
  Index capacity() const { return 2 * rank_ + 32; }

  void prune() {
    std::nth_element(kept_.begin(), kept_.begin() + rank_, kept_.end(), Before{});
    limit_ = kept_[rank_];
    kept_.resize(rank_);
  }

  const Index rank_;
  T limit_;
  std::vector<T> kept_;
};

template <class T> Range trimmed_range(const Region& region) {
  constexpr Index kBlock = 32;
  const Index rank = region.count / kPixelsPerOutlier, rows = region.pixels.rows;
  RankFinder<T, std::less<T>> low(rank, std::numeric_limits<T>::max());
  RankFinder<T, std::greater<T>> high(rank, std::numeric_limits<T>::lowest());
  // Taking rows from all over the image finds tight limits early, even on a gradient.
  constexpr Index kRowStep = 16;
  for (Index phase = 0; phase < kRowStep; ++phase)
    for (Index r = phase; r < rows; r += kRowStep) {
      const T* row = row_of<T>(region.pixels, r);
      const uint8_t* inside =
          region.mask.data ? region.mask.data + r * region.mask.stride : nullptr;
      for (Index first = 0; first < region.pixels.cols; first += kBlock) {
        const Index end = std::min(first + kBlock, region.pixels.cols);
        int candidates = end - first < kBlock;
        for (Index k = 0; k < kBlock && end - first == kBlock; ++k)
          candidates |= int(low.admits(row[first + k])) | int(high.admits(row[first + k]));
        for (Index c = first; candidates && c < end; ++c) {
          if (inside && !inside[c]) continue;
          low.offer(row[c]);
          high.offer(row[c]);
        }
      }
    }
  return {low.value(), high.value()};
}

Range extremes(const Region& region, Scratch& scratch) {
  const Survey found = kernels().survey(region, scratch);
  return {found.min, found.max};
}

} // namespace

Intensity choose_intensity(const Region& image, const ValueRange& choice, bool needs_levels,
                           Scratch& scratch) {
  Intensity intensity = image.intensity;
  if (image.count == 0) return intensity;
  if (choice.kind == ValueRange::kUnset) {
    if (intensity.plain_bytes || !needs_levels) return intensity;
    const Range trimmed =
        with_type(image.pixels.type, [&]<class T>(T) { return trimmed_range<T>(image); });
    intensity.levels = trimmed.low < trimmed.high ? trimmed : extremes(image, scratch);
    return intensity;
  }
  const Range range = choice.kind == ValueRange::kGiven ? choice.given : extremes(image, scratch);
  if (intensity.plain_bytes && range.low == 0 && range.high == 255) return intensity;
  return {range, range.low, range.low < range.high ? 255 / (range.high - range.low) : 0, range,
          false};
}

} // namespace texfeat
