// A region laid out as one long line.
//
//     a b c .          Each row is followed by outside pixels, and each slice by outside rows. So a
//     d e f .    =>    step in any direction is a constant offset along  a b c . d e f . g h i .
//     g h i .          and never wraps round. Narrow images fill vectors as well as wide ones.
#pragma once

#include "bands.h"
#include "kernels/simd/bits.h"

namespace texfeat::TEXFEAT_TARGET {

struct Step {
  int deeper, down, right;
};

// Each goes to the pixel's right, or to an earlier row.
constexpr Step kSteps[kDirections] = {
    {0, 0, 1},   {0, -1, 1}, {0, -1, 0}, {0, -1, -1}, {-1, -1, -1}, {-1, -1, 0}, {-1, -1, 1},
    {-1, 0, -1}, {-1, 0, 0}, {-1, 0, 1}, {-1, 1, -1}, {-1, 1, 0},   {-1, 1, 1}};

constexpr Index magnitude(Index n) { return n < 0 ? -n : n; }

TEXFEAT_INLINE Index offset_of(const Line& line, Step step) {
  return step.deeper * line.slice_stride + step.down * line.stride + step.right;
}
inline Index offset_of(const Line& line, Direction direction) {
  return offset_of(line, kSteps[int(direction)]);
}

// Those of `directions` in which the line's box has room for a step of `distance`.
inline Directions directions_within(const Line& line, Directions directions, Index distance = 1) {
  for_each_bit(directions, [&](int k) {
    const auto [deeper, down, right] = kSteps[k];
    const bool leaves = (deeper && distance >= line.slices) || (down && distance >= line.rows) ||
                        (right && distance >= line.cols);
    if (leaves) directions ^= 1u << k;
  });
  return directions;
}

template <class Visit> void for_each_direction(Directions directions, Visit visit) {
  for_each_bit(directions, [&](int k) { visit(Direction(k)); });
}

// The layout, without its pixels, in which steps of up to `reach` never wrap round.
inline Line layout_of(const Region& region, Index reach) {
  const Index slices = region.slices, rows = region.pixels.rows / slices, cols = region.pixels.cols;
  const Index stride = cols + min(reach, cols);
  const Index slice_stride = (rows + (slices > 1 ? min(reach, rows) : 0)) * stride;
  return {slices, rows, cols, stride, slice_stride, slices * slice_stride, nullptr};
}

// No neighbour of a pixel, in a direction that the box has room for, is further along the line.
inline Index furthest_neighbour(const Line& line) {
  return (line.slices > 1 ? line.slice_stride : 0) + line.stride + 1;
}

// A line can be read for this much, and as far as its furthest neighbour, beyond either end.
constexpr Index kLineSlack = 640;

// Room for a value at each pixel of a line. All that lies beyond its ends is zero.
template <class T> T* take_line(const Line& line, Scratch& scratch) {
  const Index margin = round_up(furthest_neighbour(line) + kLineSlack, 64);
  T* values = static_cast<T*>(take_bytes(scratch, (line.size + 2 * margin) * sizeof(T))) + margin;
  __builtin_memset(values - margin, 0, margin * sizeof(T));
  __builtin_memset(values + line.size, 0, margin * sizeof(T));
  return values;
}

// The region's shape, which stays in the scratch.
Line outline_of(const Region&, Scratch&);

// Whether a line is worth several threads.
inline bool is_large(const Line& line) { return line.size > 1 << 18; }

// The length of the parts that a line is cut into for counting, which no cut can change.
inline Index part_length(const Line& line, const Scratch& scratch) {
  constexpr Index kLongest = 1 << 22;
  const Index parts = is_large(line) ? thread_count(scratch) : 1;
  return round_up(min(kLongest, line.size / parts + 1), 64);
}

// Calls work(first, end, scratch) for each part, perhaps at the same time.
template <class Work> void for_each_part_of(const Line& line, Scratch& scratch, Work work) {
  const Index length = part_length(line, scratch);
  for_each_part(scratch, (line.size - 1) / length + 1, [&](Index k, Scratch& own) {
    work(k * length, min(line.size, (k + 1) * length), own);
  });
}

// Calls work(k, scratch) for k = 0..count-1, at the same time if the line is large.
template <class Work>
void for_each_task(const Line& line, Scratch& scratch, Index count, Work work) {
  if (is_large(line)) return for_each_part(scratch, count, work);
  for (Index k = 0; k < count; ++k) work(k, scratch);
}

// Calls visit(first, end) for each run of inside pixels in a row.
template <class Visit> void for_each_run(const uint8_t* inside, Index cols, Visit visit) {
  Index first = -1;
  for (Index c = 0; c <= cols; c += 64) {
    const uint64_t bits = inside_bits(inside + c) & low_bits(cols - c);
    for_each_bit(bits ^ (bits << 1 | (first >= 0)), [&](int k) {
      if (first >= 0) visit(first, c + k);
      first = first < 0 ? c + k : -1;
    });
  }
}

} // namespace texfeat::TEXFEAT_TARGET
