// The extremes and the first two moments of a region's values.
#include "bands.h"
#include "pixels.h"
#include "sums.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// Squared bytes of this many rows and columns fit the 32-bit lanes of the narrowest vector.
constexpr Index kStripCols = 4096, kRowsPerCarry = 16;
// A whole vector of bytes, or the compiler would store halves that cannot be forwarded to a load.
constexpr int kBlock = kVectorBytes < kLoadBlock ? kLoadBlock : kVectorBytes;

// Lanes outside the region count as the pivot.
struct Totals {
  double lowest, highest;
  Moments moments; // About the pivot.

  void operator+=(const Totals& other) {
    lowest = min(lowest, other.lowest);
    highest = max(highest, other.highest);
    moments += other.moments;
  }
};

// This does so little with each pixel that a copy in a tile would double its time.
template <class Lane, class T>
[[gnu::noinline]] Totals survey_box(const Region& region, const Box box, Lane pivot,
                                    FlagOf<Lane>* inside) {
  using V = Vec<Lane>;
  const Pixels pixels = region.pixels;
  const Range clip = region.intensity.clip;
  V lowest = splat(pivot), highest = lowest;
  Sum<Lane> sum, squares;
  for (Index r = 0; r < box.rows; ++r) {
    if (r == 0 || region.mask.data)
      load_mask(region, {box.row + r, box.col, 1, box.cols}, kBlock, inside, 0);
    const auto add = [&](const T* block, Index c) TEXFEAT_LAMBDA {
      Lane values[kBlock];
      convert_block<kBlock>(block, clip, Lane{}, values);
      unrolled<kBlock / kLanes<Lane>>([&]<int n>() TEXFEAT_LAMBDA {
        constexpr int k = n * kLanes<Lane>;
        const V value = load(inside + c + k) < 0 ? load(values + k) : splat(pivot);
        lowest = min(value, lowest);
        highest = max(value, highest);
        sum.add(value - pivot);
        squares.add_square(value - pivot);
      });
    };
    for_each_block<kBlock>(pixels, row_of<T>(pixels, box.row + r) + box.col, box.cols, add);
    if (r % kRowsPerCarry == kRowsPerCarry - 1) sum.carry(), squares.carry();
  }
  return {double(reduce(lowest, [](V a, V b) { return min(a, b); })),
          double(reduce(highest, [](V a, V b) { return max(a, b); })),
          {sum.total(), squares.total()}};
}

double first_value(const Region& region) {
  const Mask mask = region.mask;
  Box box{0, 0, 1, 1};
  while (mask.data && !mask.data[box.row * mask.stride + box.col])
    if (++box.col == region.pixels.cols) box = {box.row + 1, 0, 1, 1};
  double values[kLoadBlock];
  load_box(region, box, 0, values, 0);
  return values[0];
}

Totals survey_about(double pivot, const Region& region, Scratch& scratch) {
  const Index cols = region.pixels.cols;
  return join_bands(region.pixels, scratch, [&](Band band, Scratch& own) {
    Totals found{pivot, pivot, {}};
    with_lanes(region, [&]<class Lanes>(Lanes) {
      using Lane = typename Lanes::Exact;
      Workspace work(own);
      auto* inside = work.take<FlagOf<Lane>>(kStripCols + 3 * kBlock);
      with_source_type<Lane>(region.pixels, [&]<class T>(T) {
        for (Index c = 0; c < cols; c += kStripCols) {
          const Box box{band.first, c, band.end - band.first, min(kStripCols, cols - c)};
          found += survey_box<Lane, T>(region, box, Lane(pivot), inside);
        }
      });
    });
    return found;
  });
}

} // namespace

Survey survey(const Region& region, Scratch& scratch) {
  const double count = double(region.count);
  double pivot = first_value(region);
  auto [lowest, highest, moments] = survey_about(pivot, region, scratch);
  // A first pixel far from all the others would cost the variance its digits.
  if (lowest < highest && !(moments.variance(count) * count > moments.squares / 1000)) {
    pivot += moments.sum / count;
    if (region.intensity.plain_bytes) pivot = int(pivot + 0.5);
    moments = survey_about(pivot, region, scratch).moments;
  }
  return {lowest, highest, pivot * count + moments.sum, moments.variance(count)};
}

} // namespace texfeat::TEXFEAT_TARGET
