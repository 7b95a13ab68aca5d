// The statistics that need a window's matrix itself: its entropies, energy and peak. The counts
// follow the window as it slides along a row, and change only where the pair that enters is not
// the one that leaves. All the sums are whole numbers, so a result does not depend on its route.
#pragma once

#include "formulas.h"
#include "kernels/maps/window_sums.h"

namespace texfeat::TEXFEAT_TARGET {

// The pairs in one direction. Each belongs to its first pixel.
struct PairPlane {
  const int32_t* levels; // Negative outside the region.
  Index stride, offset;
  Extent extent; // Of the first pixels whose pairs are within a window.
  Box domain;    // Of those whose pairs are within the source.

  TEXFEAT_INLINE const int32_t* first(Index r, Index c) const { return levels + r * stride + c; }
  TEXFEAT_INLINE const int32_t* second(Index r, Index c) const { return first(r, c) + offset; }
};

// What all the windows of a map look up.
struct CountTables {
  CountTables(const GlcmSettings&, Index max_pairs, Workspace&);

  // The counters that a pair changes, other than its cell's, and what it adds to its cell's entry.
  struct Bins {
    uint16_t first, second, sum, difference;
    uint32_t weight;
  };
  // A pair's key is i levels + j. Where there is none, a key counts in spare counters, and so needs
  // no branch.
  int32_t no_pair;
  Bins* bins;

  // n ln n in whole `unit`s, as fine as keep every sum exact. As doubles, the sums leave the other
  // registers free.
  Index max_pairs;
  double unit;
  double *n_log_n, *growth;
};

class SlidingCounts {
public:
  SlidingCounts() = default;
  SlidingCounts(const MapTile&, const PairPlane&, const GlcmSettings&, const CountTables&,
                Workspace&);

  void advance(Index cell_row);

  // Needs the summary's pairs.
  TEXFEAT_INLINE void complete(Summary& s, Index col) const {
    const auto at = [&](Result result) { return load(results_ + result * stride_ + col); };
    const Doubles per_unit = 1 / (s.pairs * tables_->unit);
    s.cell_entropy = at(kCells) * per_unit;
    s.entropy_i = at(kFirsts) * per_unit;
    s.entropy_j = at(kSeconds) * per_unit;
    s.sum_entropy = at(kSums) * per_unit;
    s.difference_entropy = at(kDifferences) * per_unit;
    s.diagonal_pairs = at(kDiagonal);
    s.entry_products = at(kProducts);
    s.peak_entry = at(kPeak);
  }

private:
  // The first five are the pairs times an entropy.
  enum Result { kCells, kFirsts, kSeconds, kSums, kDifferences, kDiagonal, kProducts, kPeak };
  static constexpr int kResults = kPeak + 1;
  template <bool kEverything> void slide(Index cell_row);

  Windows cells_;
  PairPlane pairs_;
  GlcmSettings settings_;
  const CountTables* tables_;
  Index column_size_, stride_;
  int32_t* keys_; // Column by column. Column -1 has no pairs.
  uint32_t* counters_;
  uint32_t* cells_reaching_; // For each entry, how many cells have grown through it.
  double* results_;
};

} // namespace texfeat::TEXFEAT_TARGET
