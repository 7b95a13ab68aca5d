// How many of a region's pixels a range cuts off.
#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// For a short integer, being outside a range is being below its first whole number or above its
// last. That test needs no conversion to double, which would quarter the speed.
template <class T> auto end_of_range(double end, bool is_low) {
  if constexpr (sizeof(T) > 2) return end;
  else {
    constexpr double kBeyondAnyShort = 1 << 17;
    const double near = min(max(end, -kBeyondAnyShort), kBeyondAnyShort);
    return int(is_low ? __builtin_ceil(near) : __builtin_floor(near));
  }
}

template <class T> Index count_in(const Region& region, Range range) {
  const auto low = end_of_range<T>(range.low, true), high = end_of_range<T>(range.high, false);
  const auto is_outside = [&](decltype(low) value) { return (value < low) | (value > high); };
  const Index cols = region.pixels.cols;
  uint32_t count = 0; // kMaxPixels fits.
  for (Index r = 0; r < region.pixels.rows; ++r) {
    const T* row = row_of<T>(region.pixels, r);
    if (region.mask.data) {
      const uint8_t* inside = region.mask.data + r * region.mask.stride;
      for (Index c = 0; c < cols; ++c) count += is_outside(row[c]) & inside[c];
    } else {
      for (Index c = 0; c < cols; ++c) count += is_outside(row[c]);
    }
  }
  return count;
}

} // namespace

Index count_outside(const Region& region, Range range) {
  return with_type(region.pixels.type, [&]<class T>(T) { return count_in<T>(region, range); });
}

} // namespace texfeat::TEXFEAT_TARGET
