// The extremes and the first two moments of a region's values.
#include "bands.h"
#include "centres.h"
#include "kernels/simd/sums.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// Squared bytes of this many rows and columns fit the 32-bit lanes of the narrowest vector.
constexpr Index kStripCols = 4096, kRowsPerCarry = 16;

struct Totals {
  double lowest, highest;
  Moments moments;

  void operator+=(const Totals& other) {
    lowest = min(lowest, other.lowest);
    highest = max(highest, other.highest);
    moments += other.moments;
  }
};

// This does so little with each pixel that a copy in a tile would double its time.
template <bool kMoments, class Lane, class T>
[[gnu::noinline]] Totals summarise_box(const Region& region, const Box box, Lane any_value,
                                       Lane pivot, FlagOf<Lane>* inside) {
  using V = Vec<Lane>;
  constexpr int kBlock = kBlockOf<Lane>;
  const Pixels pixels = region.pixels;
  const Range clip = region.intensity.clip;
  V lowest = splat(any_value), highest = lowest;
  Sum<Lane> sum, squares;
  const auto add = [&](const T* block, auto flags_at) TEXFEAT_LAMBDA {
    Lane values[kBlock];
    convert_block(block, clip, Lane{}, values);
    unrolled<kBlock / kLanes<Lane>>([&]<int n>() TEXFEAT_LAMBDA {
      const Flags<Lane> flags = flags_at(n * kLanes<Lane>);
      const V value = load(values + n * kLanes<Lane>);
      const V bounded = flags < 0 ? value : splat(any_value);
      lowest = min(bounded, lowest);
      highest = max(bounded, highest);
      if constexpr (kMoments) {
        // Bytes are summed as they are, so their pivot is zero.
        const V offset = keep_where(flags, sizeof(Lane) == 1 ? value : V(value - pivot));
        sum.add(offset);
        squares.add_square(offset);
      }
    });
  };
  // Without a mask, only the end of a row needs flags.
  const Index whole = region.mask.data ? 0 : box.cols / kBlock * kBlock, rest = box.cols - whole;
  for (Index r = 0; r < box.rows; ++r) {
    if (r == 0 || region.mask.data)
      load_mask(region, {box.row + r, box.col + whole, 1, rest}, kBlock, inside, 0);
    const T* row = row_of<T>(pixels, box.row + r) + box.col;
    for (Index c = 0; c < whole; c += kBlock) {
      __builtin_prefetch(row + c + kStripCols);
      add(row + c, [](int) { return ~Flags<Lane>{}; });
    }
    for_each_block<kBlock>(pixels, row + whole, rest, [&](const T* block, Index c) TEXFEAT_LAMBDA {
      add(block, [&](int k) { return Flags<Lane>(load(inside + c + k)); });
    });
    if (r % kRowsPerCarry == kRowsPerCarry - 1) sum.carry(), squares.carry();
  }
  return {double(reduce(lowest, [](V a, V b) { return min(a, b); })),
          double(reduce(highest, [](V a, V b) { return max(a, b); })),
          {sum.total(), squares.total()}};
}

// Calls visit(region, box) for boxes of at most kStripCols columns. Bytes have the same sums in any
// order, so rows that follow each other in memory are cut anew, into long ones that are aligned.
void for_each_strip(Region region, auto visit) {
  Pixels& pixels = region.pixels;
  if (region.intensity.plain_bytes && !region.mask.data && pixels.stride == pixels.cols) {
    const Index count = pixels.rows * pixels.cols;
    const Index head = min(count, Index(-uintptr_t(pixels.data) % kVectorBytes));
    const Index rows = (count - head) / kStripCols, tail = (count - head) % kStripCols;
    if (head) visit(region, Box{0, 0, 1, head});
    pixels.data += head;
    pixels.stride = kStripCols;
    if (rows) visit(region, Box{0, 0, rows, kStripCols});
    if (tail) visit(region, Box{rows, 0, 1, tail});
    return;
  }
  for (Index c = 0; c < pixels.cols; c += kStripCols)
    visit(region, Box{0, c, pixels.rows, min(kStripCols, pixels.cols - c)});
}

// The moments, if wanted, are about `pivot`.
template <bool kMoments>
Totals summarise_about(double pivot, double any_value, const Region& region, Scratch& scratch) {
  return join_bands(region.pixels, scratch, [&](Band band, Scratch& own) {
    Totals found{any_value, any_value, {}};
    const auto summarise = [&]<class Lanes>(Lanes) {
      using Lane = typename Lanes::Pixel;
      Workspace work(own);
      auto* inside = work.take<FlagOf<Lane>>(kStripCols + 3 * kBlockOf<Lane>);
      with_source_type<Lane>(region.pixels, [&]<class T>(T) {
        for_each_strip(rows_of(region, band), [&](const Region& part, const Box& box) {
          found +=
              summarise_box<kMoments, Lane, T>(part, box, Lane(any_value), Lane(pivot), inside);
        });
      });
    };
    if constexpr (kMoments) with_lanes(region, summarise);
    else with_narrowest_lanes(region, summarise);
    return found;
  });
}

} // namespace

ValueSummary summarise_values(const Region& region, bool with_moments, Scratch& scratch) {
  const double count = double(region.count), first = first_value(region);
  if (!with_moments) {
    const Totals found = summarise_about<false>(0, first, region, scratch);
    return {found.lowest, found.highest, kNaN, kNaN};
  }
  const bool exact = region.intensity.plain_bytes;
  double pivot = exact ? 0 : first;
  auto [lowest, highest, moments] = summarise_about<true>(pivot, first, region, scratch);
  // A pivot far from the mean would cost the variance its digits. Exact sums can simply be moved.
  if (exact) {
    pivot = int(moments.sum / count + 0.5);
    moments = {moments.sum - count * pivot,
               moments.squares - pivot * (2 * moments.sum - count * pivot)};
  } else if (lowest < highest && !(moments.variance(count) * count > moments.squares / 1000)) {
    pivot += moments.sum / count;
    moments = summarise_about<true>(pivot, first, region, scratch).moments;
  }
  return {lowest, highest, pivot * count + moments.sum, moments.variance(count)};
}

} // namespace texfeat::TEXFEAT_TARGET
