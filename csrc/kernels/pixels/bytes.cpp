// An 8-bit picture that is stored in a deeper type, such as floats from 0 to 1, becomes bytes
// again. Planes and scales of bytes are rounded, and patterns count the ties that this makes, so
// without this the same picture would have other features in another type.
#include "planes.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// Far above the error of a float, and under the 1/257 between two 16-bit values.
constexpr double kTolerance = 1e-3;

// Says whether every inside pixel's intensity is a whole number.
template <class T>
bool round_row(const T* from, Index step, const uint8_t* inside, Index cols, Intensity intensity,
               uint8_t* __restrict to) {
  int faults = 0;
  for (Index c = 0; c < cols; ++c) {
    const double value = min(max(double(from[c * step]), intensity.clip.low), intensity.clip.high);
    const double level = (value - intensity.origin) * intensity.scale;
    const int whole = int(level + 0.5);
    faults |= int(__builtin_fabs(level - whole) > kTolerance) & inside[c];
    to[c] = uint8_t(whole);
  }
  return !faults;
}

} // namespace

void recover_bytes(ColourRegion& region, Scratch& scratch) {
  Region& grey = region.grey;
  if (grey.intensity.plain_bytes || !has_range(grey.intensity)) return;
  const Index rows = grey.pixels.rows, cols = grey.pixels.cols;
  const Strided image =
      region.colour.colour
          ? region.colour
          : Strided{grey.pixels.data,   grey.pixels.type,          rows, cols, false,
                    grey.pixels.stride, size_of(grey.pixels.type), 0};
  const int channels = image.colour ? 3 : 1, mark = scratch_mark(scratch);
  const Pixels planes = take_pixels<uint8_t>(channels * rows, cols, scratch);
  void* whole_row = __builtin_memset(take_bytes(scratch, cols), 0xFF, cols);
  const Mask mask = grey.mask.data ? grey.mask : Mask{static_cast<uint8_t*>(whole_row), 0};
  const bool is_whole = with_type(image.type, [&]<class T>(T) {
    for (Index r = 0; r < rows; ++r)
      for (int k = 0; k < channels; ++k) {
        const char* from = image.data + r * image.row_stride + k * image.channel_stride;
        if (!round_row(reinterpret_cast<const T*>(from), image.col_stride / Index{sizeof(T)},
                       mask.data + r * mask.stride, cols, grey.intensity,
                       writable<uint8_t>(planes) + (k * rows + r) * cols))
          return false;
      }
    return true;
  });
  if (!is_whole) return scratch_rewind(scratch, mark);
  region.colour = {planes.data, PixelType::u8, rows, cols, image.colour, cols, 1, rows * cols};
  grey.pixels = take_pixels<uint8_t>(rows, cols, scratch);
  grey.intensity = kPlainBytes;
  flatten(region.colour, writable<uint8_t>(grey.pixels));
}

} // namespace texfeat::TEXFEAT_TARGET
