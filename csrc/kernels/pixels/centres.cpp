#include "centres.h"

namespace texfeat::TEXFEAT_TARGET {

Region centres_of(const Region& region, Workspace& work) {
  const Index rows = region.pixels.rows, cols = region.pixels.cols;
  const Mask mask = region.mask;
  uint8_t* inside = work.take_zeroed<uint8_t>((mask.data ? rows : 1) * cols);
  Region centres = region;
  centres.mask = {inside, mask.data ? cols : 0};
  centres.count = 0;
  if (rows < 3 || cols < 3) return centres;
  if (!mask.data) {
    __builtin_memset(inside + 1, 0xFF, cols - 2);
    centres.count = (rows - 2) * (cols - 2);
    return centres;
  }
  for (Index r = 1; r < rows - 1; ++r) {
    const uint8_t* above = mask.data + (r - 1) * mask.stride;
    uint8_t* to = inside + r * cols + 1;
    for (Index c = 0; c < cols - 2; c += kVectorBytes) {
      Bytes all = ~Bytes{};
      for (int k = 0; k < 9; ++k) all &= load(above + k / 3 * mask.stride + k % 3 + c);
      store(to + c, all);
    }
    store(to + cols - 2, Bytes{});
  }
  Box bounds;
  centres.count = bound(centres.mask, rows, cols, &bounds);
  return centres;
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
