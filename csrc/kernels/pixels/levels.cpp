#include "levels.h"

#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr int kBlock = 64;
constexpr Index kChunkBytes = 8192, kRunOn = 64;

template <class Lane, class LevelOf>
TEXFEAT_INLINE void write_levels(const Lane* __restrict values, Index count,
                                 uint8_t* __restrict out, LevelOf level_of) {
  for (Index c = 0; c < count; c += kBlock)
    for (int k = 0; k < kBlock; ++k) out[c + k] = uint8_t(level_of(values[c + k]));
}

// Both quantisers divide levels * (v - low) by the width of the range, so that for whole numbers
// a value on a threshold is decided exactly.
void quantise_line(const double* values, Index count, const LevelRule rule, uint8_t* out) {
  const double low = rule.range.low, high = rule.range.high;
  const double levels = rule.levels, width = high > low ? high - low : 1;
  // The factor takes a whole number to the one just below it, and no other number past a whole one.
  const double nudge = rule.ties_go_down ? 1 - 0x1p-53 : 1;
  write_levels(values, count, out, [&](double v) {
    return int(min(max(levels * (v - low) / width * nudge, 0.0), levels - 1));
  });
}

void quantise_line(const int16_t* values, Index count, const LevelRule rule, uint8_t* out) {
  const uint16_t low = uint16_t(rule.range.low), levels = uint16_t(rule.levels);
  const uint16_t width = max<uint16_t>(1, uint16_t(rule.range.high - rule.range.low));
  const uint16_t inverse = 65535 / width, tie = rule.ties_go_down, top = levels - 1;
  // For a power of two over the full range, the rule comes to keeping the high bits.
  if (width == 255 && !tie && (levels & top) == 0)
    return write_levels(values, count, out, [&](int16_t v) { return uint16_t(v * levels) >> 8; });
  write_levels(values, count, out, [&](int16_t v) {
    const uint16_t scaled = max(uint16_t(levels * uint16_t(v - low)), tie) - tie;
    // The product with the inverse is the quotient, or one short of it.
    const uint16_t guess = uint16_t(uint32_t(scaled) * inverse >> 16);
    const uint16_t rest = uint16_t(scaled - guess * width);
    return min(uint16_t(guess + (rest >= width)), top);
  });
}

// Writes the rows of `band`, and up to kRunOn arbitrary bytes after them.
void write_rows(const Region& region, const LevelRule& rule, Band band, Index stride,
                uint8_t* level, uint8_t* inside, Scratch& scratch) {
  const Index rows = band.end - band.first, cols = region.pixels.cols;
  with_lanes(region, [&]<class Lanes>(Lanes) {
    using Lane = typename Lanes::Exact;
    const Index chunk = min(rows, max<Index>(1, kChunkBytes / Index{sizeof(Lane)} / stride));
    Workspace work(scratch);
    Lane* values = work.take<Lane>(chunk * stride);
    for (Index r = 0; r < rows; r += chunk) {
      const Box box{band.first + r, 0, min(chunk, rows - r), cols};
      load_box(region, box, 0, values, stride);
      quantise_line(values, box.rows * stride, rule, level + r * stride);
    }
  });
  load_mask(region, {band.first, 0, rows, cols}, stride - cols, inside, stride);
}

} // namespace

LevelLine quantise(const Region& region, const LevelRule& rule, Index padding, Workspace& work) {
  const Index stride = region.pixels.cols + padding, size = region.pixels.rows * stride;
  uint8_t* level = work.take<uint8_t>(size + kLineSlack);
  uint8_t* inside = work.take<uint8_t>(size + kLineSlack);
  for_each_band(region.pixels, work.scratch(), [&](Band band, Scratch& scratch) {
    // A write may overrun its last row, into the next thread's band, so the last rows go through a
    // private buffer.
    const Index buffered = band.end < region.pixels.rows ? kRunOn / stride + 1 : 0;
    const Index first = band.first * stride, seam = (band.end - buffered) * stride;
    write_rows(region, rule, {band.first, band.end - buffered}, stride, level + first,
               inside + first, scratch);
    if (!buffered) return;
    Workspace own(scratch);
    uint8_t *levels = own.take<uint8_t>(buffered * stride),
            *mask = own.take<uint8_t>(buffered * stride);
    write_rows(region, rule, {band.end - buffered, band.end}, stride, levels, mask, scratch);
    __builtin_memcpy(level + seam, levels, buffered * stride);
    __builtin_memcpy(inside + seam, mask, buffered * stride);
  });
  __builtin_memset(level + size, 0, kLineSlack);
  __builtin_memset(inside + size, 0, kLineSlack);
  return {level, inside, stride, size};
}

} // namespace texfeat::TEXFEAT_TARGET
