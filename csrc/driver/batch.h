// Measures a batch of images on several threads.
#pragma once

#include <optional>
#include <vector>

#include "intensity.h"
#include "plan.h"
#include "region.h"

namespace texfeat {

struct Image {
  Strided pixels;
  std::optional<Strided> mask, labels;
  std::optional<Strided> colour = {}; // Where the chroma comes from, if not from `pixels`.
};

struct BatchOptions {
  ValueRange range;
  Index tile_rows, tile_cols; // 0 for no tiles.
  int threads;
};

// What a row of features describes.
struct RowInfo {
  int64_t image, label, tile_top, tile_left, pixels, clipped, levels, is_scaled;
  uint64_t nan_reasons;
  Box bounds;
};

struct Rows {
  std::vector<RowInfo> info;
  std::vector<double> values;
};

// The rows of each image: one, or one per object, or one per tile.
std::vector<Rows> measure_batch(const Plan&, const std::vector<Image>&, const BatchOptions&);
// One row, on all the threads.
Rows measure_volume(const Plan&, const Volume&, const BatchOptions&);

} // namespace texfeat
