// Grey-level co-occurrence (Haralick, Shanmugam and Dinstein 1973).
#pragma once

#include "kernels/pixels/levels.h"

namespace texfeat::TEXFEAT_TARGET {

struct GlcmSettings {
  int levels;
  Index distance;
  bool symmetric;
  uint32_t wanted; // Bit k asks for statistic k.
};

// A matrix is the list of its non-zero cells, so small regions pay nothing for many levels. For a
// symmetric matrix only i <= j is listed, and each pair of pixels is counted once.
struct Cell {
  uint16_t i, j;
  uint32_t count;
};

struct Matrix {
  const Cell* cells;
  Index size;
};

// Counts the pairs whose upper pixel is in the first `rows` of a region, one direction at a time.
class PairCounter {
public:
  PairCounter(const Region&, Index rows, const GlcmSettings&, Scratch&);
  // Valid until the next call.
  Matrix count(Direction);

private:
  void split_into_planes();
  Index count_by_planes(Index offset, Index starts);
  Index count_by_table(Index offset, Index starts);

  const Region region_;
  const Index rows_;
  const GlcmSettings settings_;
  Scratch& scratch_;
  Workspace work_;
  const LevelLine line_;
  Cell* const cells_;
  uint64_t* planes_ = nullptr;
  Index plane_stride_ = 0;
};

// Adds the wanted statistics of a matrix that is not empty to `sums`.
void add_statistics(Matrix, const GlcmSettings&, double* sums);

// Fills a plane for each wanted statistic.
void slide_windows(const Region&, const GlcmSettings&, Directions, const Windows&, Scratch&,
                   float* const* planes);

} // namespace texfeat::TEXFEAT_TARGET
