// A map is made in tiles of cells, so that what their windows share stays in cache.
#pragma once

#include "kernels/pixels/bands.h"
#include "kernels/pixels/pixels.h"

namespace texfeat::TEXFEAT_TARGET {

struct MapTile {
  Box source;    // The pixels of the region that its windows cover.
  Windows cells; // Within `source`.
  Index top;     // The row of the whole image at which `source` starts.
  Index first_cell, cells_across;

  Box all() const { return {0, 0, source.rows, source.cols}; }

  // Writes value(col), a vector at a time, to one row of the tile's cells in `plane`.
  template <class Value> TEXFEAT_INLINE void write(float* plane, Index row, Value value) const {
    using V = decltype(value(0));
    constexpr int kStep = kLanes<LaneOf<V>>;
    typedef float Narrow __attribute__((vector_size(kStep * sizeof(float))));
    float* const out = plane + first_cell + row * cells_across;
    const Index cols = cells.cols, whole = cols / kStep * kStep;
    const auto write_at = [&](Index col, Index count) TEXFEAT_LAMBDA {
      const Narrow found = __builtin_convertvector(value(col), Narrow) + 0; // This makes 0 of -0.
      __builtin_memcpy(out + col, &found, count * sizeof(float));
    };
    for (Index col = 0; col < whole; col += kStep) write_at(col, kStep);
    if (whole < cols) write_at(whole, cols - whole);
  }
};

// Sources start at a multiple of this column, so no filter's halo is cut short by the image's edge.
constexpr Index kSourceAlignment = 8;

// Calls work(tile, scratch) for each, perhaps at the same time. A source takes in `margin` pixels
// more than its windows do.
template <class Work>
void for_each_tile(const Region& region, const Windows& windows, Scratch& scratch, Work work,
                   Index margin = 0) {
  // Neighbouring tiles both read the pixels near their seam, so wide windows get larger tiles.
  const Index half = windows.half + margin, step = windows.step;
  const Index rows = (min<Index>(max<Index>(128, 8 * half), 1024) - 1) / step + 1;
  const Index cols = (min<Index>(max<Index>(512, 8 * half), 2048) - 1) / step + 1;
  const Index across = (windows.cols - 1) / cols + 1, down = (windows.rows - 1) / rows + 1;
  for_each_part(scratch, down * across, [&](Index k, Scratch& own) {
    const Index row = k / across * rows, col = k % across * cols;
    Windows cells = windows;
    cells.rows = min(rows, windows.rows - row);
    cells.cols = min(cols, windows.cols - col);
    const Index y = windows.first_row + row * step, x = windows.first_col + col * step;
    const Index top = max<Index>(0, y - half);
    const Index left = max<Index>(0, x - half) / kSourceAlignment * kSourceAlignment;
    const Index bottom = min(region.pixels.rows, y + (cells.rows - 1) * step + half + 1);
    const Index right = min(region.pixels.cols, x + (cells.cols - 1) * step + half + 1);
    cells.first_row = y - top;
    cells.first_col = x - left;
    work(MapTile{.source = {top, left, bottom - top, right - left},
                 .cells = cells,
                 .top = region.placement.first_row + top,
                 .first_cell = row * windows.cols + col,
                 .cells_across = windows.cols},
         own);
  });
}

// A value for each pixel of a tile's source. Rows are aligned, and may be overrun by a vector.
template <class Lane> struct Plane {
  Lane* data;
  Index stride;

  static Plane take(const Box& box, Workspace& work) {
    const Index stride = round_up(box.cols, kLoadBlock) + kLoadBlock;
    return {work.take<Lane>((box.rows + 1) * stride), stride};
  }
  TEXFEAT_INLINE Lane* row(Index r) const { return data + r * stride; }
  TEXFEAT_INLINE Vec<Lane> at(Index r, Index c) const { return load(row(r) + c); }
};

// All ones where a pixel is in the region, and otherwise zero.
template <class Lane>
Plane<FlagOf<Lane>> inside_plane(const Region& region, const Box& box, Workspace& work) {
  const auto plane = Plane<FlagOf<Lane>>::take(box, work);
  load_mask(region, box, kLanes<Lane>, plane.data, plane.stride);
  return plane;
}

} // namespace texfeat::TEXFEAT_TARGET
