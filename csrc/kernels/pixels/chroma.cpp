// U = R - G and V = (R + G) / 2 - B. Where there is a value range, they are about its grey level
// 128, and are clipped to it.
#include "planes.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr int kNeutral = 128;

TEXFEAT_INLINE uint8_t about_neutral(int16_t difference) {
  return uint8_t(min<int16_t>(max<int16_t>(difference, -kNeutral), 255 - kNeutral) + kNeutral);
}

// Constant steps let the compiler vectorise the usual layout.
template <class T, class Lane, class Step, class Next>
void split_rows(const Strided image, Step step, Next next, Lane* __restrict u, Lane* __restrict v) {
  for (Index r = 0; r < image.rows; ++r, u += image.cols, v += image.cols) {
    const T* __restrict from = reinterpret_cast<const T*>(image.data + r * image.row_stride);
    for (Index c = 0; c < image.cols; ++c) {
      const T red = from[c * step], green = from[c * step + next], blue = from[c * step + 2 * next];
      if constexpr (sizeof(Lane) == 1) {
        u[c] = about_neutral(int16_t(red - green));
        v[c] = about_neutral(int16_t(uint8_t((red + green + 1) >> 1) - blue));
      } else {
        u[c] = double(red) - double(green);
        v[c] = (double(red) + double(green)) / 2 - double(blue);
      }
    }
  }
}

template <class Lane> void split(const Strided& image, Lane* u, Lane* v) {
  Pixels typed{};
  typed.type = image.type;
  with_source_type<Lane>(typed, [&]<class T>(T) {
    const Index step = image.col_stride / Index{sizeof(T)};
    const Index next = image.channel_stride / Index{sizeof(T)};
    if constexpr (sizeof(Lane) == 1)
      if (step == 3 && next == 1) return split_rows<T>(image, kAt<3>, kAt<1>, u, v);
    split_rows<T>(image, step, next, u, v);
  });
}

// Differences in stored units keep their ties exact, so it is the scale that moves.
Intensity about_zero(Intensity intensity) {
  const Range levels = intensity.levels;
  const double neutral = levels.low + (levels.high - levels.low) * kNeutral / 255;
  intensity.levels = {levels.low - neutral, levels.high - neutral};
  if (has_range(intensity)) {
    intensity.clip = intensity.levels;
    intensity.origin = intensity.levels.low;
  }
  return intensity;
}

} // namespace

void chroma_of(const ColourRegion& region, Scratch& scratch, Region* out) {
  const Region& grey = region.grey;
  const Strided& colour = region.colour;
  with_lanes(grey, [&]<class Lanes>(Lanes) {
    using Lane = typename Lanes::Pixel;
    constexpr bool kBytes = sizeof(Lane) == 1;
    Lane* planes[2];
    for (int k = 0; k < 2; ++k) {
      out[k] = grey;
      out[k].pixels = take_pixels<Lane>(grey.pixels.rows, grey.pixels.cols, scratch);
      if (!kBytes) out[k].intensity = about_zero(grey.intensity);
      planes[k] = writable<Lane>(out[k].pixels);
      if (!colour.colour)
        __builtin_memset(planes[k], kBytes ? kNeutral : 0, grey.pixels.rows * out[k].pixels.stride);
    }
    if (colour.colour) split(colour, planes[0], planes[1]);
  });
}

} // namespace texfeat::TEXFEAT_TARGET
