#include "centres.h"

namespace texfeat::TEXFEAT_TARGET {

Centres centres_of(const Region& region, Index padding, Workspace& work) {
  const Index rows = region.pixels.rows, cols = region.pixels.cols, stride = cols + padding;
  if (rows < 3 || cols < 3) return {nullptr, rows, cols, stride, 0};
  const Mask mask = region.mask;
  uint8_t* inside = work.take<uint8_t>(rows * stride);
  __builtin_memset(inside, 0, stride + 1);
  for (Index r = 1; r < rows - 1; ++r) {
    uint8_t* to = inside + r * stride + 1;
    for (Index c = 0; c < cols - 2; c += kVectorBytes) {
      Bytes all = ~Bytes{};
      for (int k = 0; mask.data && k < 9; ++k)
        all &= load(mask.data + (r - 1 + k / 3) * mask.stride + c + k % 3);
      store(to + c, all);
    }
    store(to + cols - 2, Bytes{}); // Up to the next row's first centre.
  }
  __builtin_memset(inside + (rows - 1) * stride, 0, stride);
  Box bounds;
  const Index count =
      mask.data ? bound({inside, stride}, rows, cols, &bounds) : (rows - 2) * (cols - 2);
  return {inside, rows, cols, stride, count};
}

Region filled(const Region& region, Workspace& work) {
  if (!region.mask.data) return region;
  const Pixels& pixels = region.pixels;
  const Index stride = pixels.cols * size_of(pixels.type), size = pixels.rows * stride;
  char* copy = work.take<char>(size);
  fill(pixels, region.mask, copy);
  Region result = region;
  result.pixels = {copy,  copy + size + kScratchSlack, pixels.type, pixels.rows, pixels.cols,
                   stride};
  return result;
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

} // namespace texfeat::TEXFEAT_TARGET
