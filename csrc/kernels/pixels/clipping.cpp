// How many of a region's pixels a range cuts off.
#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// The values that are not clipped, in the pixels' own type if they are short integers. Comparing
// those as doubles would take four times as long.
template <class T> struct Kept {
  using Value = std::conditional_t<sizeof(T) <= 2, T, double>;
  Value low, high;

  explicit Kept(Range range) {
    if constexpr (sizeof(T) <= 2) {
      constexpr double kLeast = std::is_signed_v<T> ? -(1 << (8 * sizeof(T) - 1)) : 0;
      constexpr double kMost = kLeast + (1 << 8 * sizeof(T)) - 1;
      range = {max(__builtin_ceil(range.low), kLeast), min(__builtin_floor(range.high), kMost)};
      if (range.low > range.high) range = {1, 0};
    }
    low = Value(range.low), high = Value(range.high);
  }
  TEXFEAT_INLINE bool clips(Value value) const { return (value < low) | (value > high); }
};

template <class T> Index count_in(const Region& region, const Kept<T> kept) {
  constexpr Index kChunk = 1 << 15; // Its count fits the same narrow lanes as the pixels.
  const Pixels& pixels = region.pixels;
  const bool is_one_line = !region.mask.data && pixels.stride == pixels.cols * Index{sizeof(T)};
  const Index rows = is_one_line ? 1 : pixels.rows, cols = pixels.rows * pixels.cols / rows;
  Index total = 0;
  for (Index r = 0; r < rows; ++r)
    for (Index first = 0; first < cols; first += kChunk) {
      const T* row = row_of<T>(pixels, r);
      const Index end = min(cols, first + kChunk);
      uint16_t count = 0;
      if (region.mask.data) {
        const uint8_t* inside = region.mask.data + r * region.mask.stride;
        for (Index c = first; c < end; ++c) count += kept.clips(row[c]) & inside[c];
      } else {
        for (Index c = first; c < end; ++c) count += kept.clips(row[c]);
      }
      total += count;
    }
  return total;
}

} // namespace

Index count_outside(const Region& region, Range range, Scratch& scratch) {
  if (region.mask.data) { // On the short rows of an object, the extremes are much quicker to find.
    Region unclipped = region;
    unclipped.intensity.clip = {-__builtin_inf(), __builtin_inf()};
    const ValueSummary found = summarise_values(unclipped, false, scratch);
    if (range.low <= found.min && found.max <= range.high) return 0;
  }
  return with_type(region.pixels.type,
                   [&]<class T>(T) { return count_in(region, Kept<T>(range)); });
}

} // namespace texfeat::TEXFEAT_TARGET
