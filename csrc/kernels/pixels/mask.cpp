// What a mask's shape decides: the region's bounds, and the inside pixel that stands in for each
// outside one when a filter reaches past the region's edge.
#include "kernels/simd/bits.h"
#include "pixel_type.h"
#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// Which of the 64 pixels from column `c` on are inside and in the row.
TEXFEAT_INLINE uint64_t row_bits(const uint8_t* mask, Index c, Index cols) {
  return inside_bits(mask + c) & low_bits(cols - c);
}

// Splits the gap between two inside positions at its middle, the earlier winning a tie. A gap at
// either end of the line, where `before` is -1 or `after` is `length`, goes to its one neighbour.
template <class Copy>
TEXFEAT_INLINE void fill_gap(Index before, Index after, Index length, Copy copy) {
  const Index split = before < 0 ? 0 : after == length ? length : (before + after) / 2 + 1;
  if (before >= 0) copy(before, before + 1, split);
  if (after < length) copy(after, split, after);
}

// Says whether the row has an inside pixel.
template <class T> bool fill_row(const T* from, const uint8_t* mask, Index cols, T* to) {
  __builtin_memcpy(to, from, cols * sizeof(T));
  const auto copy = [&](Index source, Index first, Index end) {
    const T value = from[source];
    for (Index c = first; c < end; ++c) to[c] = value;
  };
  Index last_inside = -1;
  uint64_t carry = 0;
  for (Index c = 0; c < cols; c += 64) {
    const uint64_t inside = row_bits(mask, c, cols);
    for_each_bit(inside & ~(inside << 1 | carry), [&](int start) {
      const uint64_t earlier = inside & ((uint64_t{1} << start) - 1);
      fill_gap(earlier ? c + 63 - __builtin_clzll(earlier) : last_inside, c + start, cols, copy);
    });
    if (inside) last_inside = c + 63 - __builtin_clzll(inside);
    carry = inside >> 63;
  }
  fill_gap(last_inside, cols, cols, copy);
  return last_inside >= 0;
}

template <class T> void fill_box(const Pixels& pixels, Mask mask, T* out) {
  const Index rows = pixels.rows, cols = pixels.cols;
  const auto copy = [&](Index source, Index first, Index end) {
    for (Index r = first; r < end; ++r)
      __builtin_memcpy(out + r * cols, out + source * cols, cols * sizeof(T));
  };
  Index last_inside = -1;
  for (Index r = 0; r < rows; ++r) {
    if (!fill_row(row_of<T>(pixels, r), mask.data + r * mask.stride, cols, out + r * cols))
      continue;
    fill_gap(last_inside, r, rows, copy);
    last_inside = r;
  }
  fill_gap(last_inside, rows, rows, copy);
}

} // namespace

Index bound(Mask mask, Index rows, Index cols, Box* box) {
  Index count = 0, top = rows, bottom = 0, left = cols, right = 0;
  for (Index r = 0; r < rows; ++r)
    for (Index c = 0; c < cols; c += 64) {
      const uint64_t inside = row_bits(mask.data + r * mask.stride, c, cols);
      if (!inside) continue;
      count += __builtin_popcountll(inside);
      top = min(top, r);
      bottom = r + 1;
      left = min(left, c + __builtin_ctzll(inside));
      right = max(right, c + 64 - __builtin_clzll(inside));
    }
  if (count) *box = {top, left, bottom - top, right - left};
  return count;
}

void fill(const Pixels& pixels, Mask mask, void* out) {
  with_type(pixels.type, [&]<class T>(T) { fill_box(pixels, mask, static_cast<T*>(out)); });
}

} // namespace texfeat::TEXFEAT_TARGET
