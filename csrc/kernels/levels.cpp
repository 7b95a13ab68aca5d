#include "levels.h"

#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr int kBlock = 64;
constexpr Index kBandBytes = 8192;

// Both quantisers divide levels * (v - low) by the width of the range, so that for whole numbers
// a value on a threshold is decided exactly.
void quantise_line(const double* __restrict values, Index count, const LevelRule rule,
                   uint8_t* __restrict out) {
  const auto [low, high] = rule.range;
  const double levels = rule.levels, width = high > low ? high - low : 1;
  const auto run = [&](auto round) TEXFEAT_LAMBDA {
    for (Index c = 0; c < count; c += kBlock)
      for (int k = 0; k < kBlock; ++k) {
        const double quotient = levels * (min(values[c + k], high) - low) / width;
        out[c + k] = uint8_t(round(min(max(quotient, 0.0), levels - 0.5)));
      }
  };
  if (rule.ties_go_down) run([](double x) { return int(x * (1 - 0x1p-53)); });
  else run([](double x) { return int(x); });
}

void quantise_line(const int16_t* __restrict values, Index count, const LevelRule rule,
                   uint8_t* __restrict out) {
  const uint16_t low = uint16_t(rule.range.low), levels = uint16_t(rule.levels);
  const uint16_t width = max<uint16_t>(1, uint16_t(rule.range.high - rule.range.low));
  const uint16_t inverse = 65535 / width, tie = rule.ties_go_down, top = levels - 1;
  for (Index c = 0; c < count; c += kBlock)
    for (int k = 0; k < kBlock; ++k) {
      const uint16_t scaled = max(uint16_t(levels * uint16_t(values[c + k] - low)), tie) - tie;
      // The product with the inverse is the quotient, or one short of it.
      const uint16_t guess = uint16_t(uint32_t(scaled) * inverse >> 16);
      const uint16_t rest = uint16_t(scaled - guess * width);
      out[c + k] = uint8_t(min(uint16_t(guess + (rest >= width)), top));
    }
}

} // namespace

LevelLine quantise(const Region& region, const LevelRule& rule, Index gap, Workspace& work) {
  const Index rows = region.pixels.rows, cols = region.pixels.cols;
  const Index stride = cols + gap, size = rows * stride;
  uint8_t* level = work.take<uint8_t>(size + kLineSlack);
  uint8_t* inside = work.take<uint8_t>(size + kLineSlack);
  with_lanes(region, [&]<class Lanes>(Lanes) {
    using Lane = typename Lanes::Exact;
    const Index band = min(rows, max<Index>(1, kBandBytes / Index{sizeof(Lane)} / stride));
    Lane* values = work.take<Lane>(band * stride);
    for (Index r = 0; r < rows; r += band) {
      const Box box{r, 0, min(band, rows - r), cols};
      load_box(region, box, 0, values, stride);
      quantise_line(values, box.rows * stride, rule, level + r * stride);
    }
  });
  load_mask(region, {0, 0, rows, cols}, gap, inside, stride);
  __builtin_memset(level + size, 0, kLineSlack);
  __builtin_memset(inside + size, 0, kLineSlack);
  return {level, inside, stride, size};
}

} // namespace texfeat::TEXFEAT_TARGET
