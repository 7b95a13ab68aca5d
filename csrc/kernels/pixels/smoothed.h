// An image smoothed by [1 2 1] both ways, some rows at a time, for filters on 3×3 pixels of it.
//
// Its border is replicated, and the padded rows form one long line. A neighbour is then a constant
// offset, and narrow images fill vectors as well as wide ones. Nothing is divided, so the sums of
// bytes are exact.
#pragma once

#include "bands.h"
#include "centres.h"

namespace texfeat::TEXFEAT_TARGET {

// Smoothed values are this many times those of the image.
constexpr double kSmoothingGain = 16;
// One pixel for the smoothing and one for the filter. Both sides of a row's padding follow it.
constexpr Index kBorder = 2, kPadding = 2 * kBorder;

// Calls visit(rows) for the parts of a band that stay in cache. Each starts an even way into it.
template <class Visit> void for_each_strip(Band band, Index stride, Visit visit) {
  constexpr Index kStripPixels = 3072, kLeastRows = 8;
  const Index height = max(kLeastRows, kStripPixels / stride / 2 * 2);
  for (Index r = band.first; r < band.end; r += height) visit(Band{r, min(band.end, r + height)});
}

// One vector of smoothed pixels, and their neighbours.
template <class Real> struct Neighbourhood {
  const Real* centre;
  Index stride;

  TEXFEAT_INLINE Vec<Real> at(int down, int right) const {
    return load(centre + down * stride + right);
  }
  TEXFEAT_INLINE Neighbourhood from(Index p) const { return {centre + p, stride}; }
};

// out[p] = from[p] + 2 from[p + step] + from[p + 2 step], in whole blocks.
template <class Exact, class Out>
TEXFEAT_INLINE void add_binomial(const Exact* __restrict from, Index step, Index size,
                                 Out* __restrict out) {
  for (Index p = 0; p < size; p += kLoadBlock)
    for (int k = 0; k < kLoadBlock; ++k) {
      const Exact* first = from + p + k;
      out[p + k] = Out(Exact((first[0] + first[2 * step]) + (first[step] + first[step])));
    }
}

// Smooths the `strip` of an image of the centres' size. read(rows, out, stride) writes some of its
// rows, top first, as load_box does.
template <class Exact, class Real, class Read>
[[gnu::noinline]] Neighbourhood<Real> smooth(const Read& read, const Centres& centres, Band strip,
                                             Workspace& work) {
  const Index cols = centres.cols, stride = centres.stride, rows = strip.end - strip.first;
  const Index size = (rows + 2) * stride;
  // The centres' own pixels start a vector.
  Real* const smoothed =
      work.take<Real>(size + kLanes<Real>) + (-(stride + 1) & (kLanes<Real> - 1));
  Workspace own(work.scratch());
  const Index padded_size = round_up(size + 2 * stride + 2 * kLoadBlock, kLoadBlock);
  Exact *const padded = own.take<Exact>(padded_size + size), *const down = padded + padded_size;

  const Band present{max<Index>(0, strip.first - kBorder), min(centres.rows, strip.end + kBorder)};
  Exact* const top = padded + (present.first - strip.first + kBorder) * stride;
  Exact* const bottom = top + (present.end - present.first - 1) * stride;
  read(present, top + kBorder, stride);
  for (Exact* row = top; row <= bottom; row += stride) {
    row[0] = row[1] = row[kBorder];
    row[kBorder + cols] = row[kBorder + cols + 1] = row[kBorder + cols - 1];
  }
  for (Exact* row = padded; row < top; row += stride)
    __builtin_memcpy(row, top, stride * sizeof(Exact));
  for (Exact* row = bottom + stride; row < padded + size + 2 * stride; row += stride)
    __builtin_memcpy(row, bottom, stride * sizeof(Exact));

  add_binomial(padded, stride, size, down);
  add_binomial(down, 1, size, smoothed);
  return {smoothed + stride + 1, stride};
}

// Reads a region's clipped values, less `offset`.
struct RegionRows {
  const Region* region;
  double offset;

  template <class Exact> void operator()(Band rows, Exact* out, Index stride) const {
    load_box(*region, {rows.first, 0, rows.end - rows.first, region->pixels.cols}, offset, out,
             stride);
  }
};

// What one of 255 grey levels is in stored values. Floors that keep a flat region's features
// finite are stated in grey levels, so that they suit any units.
inline double grey_level(const Intensity& intensity) {
  const double span = intensity.levels.high - intensity.levels.low;
  return span > 0 ? span / 255 : 1;
}

} // namespace texfeat::TEXFEAT_TARGET
