// A large region is cut into bands of rows, which the driver may give to several threads. The cut
// depends only on the region's shape, so results do not depend on the threads.
#pragma once

#include "kernels/simd/simd.h"

namespace texfeat::TEXFEAT_TARGET {

struct Band {
  Index first, end;
};

// Calls work(k, scratch) for k = 0..count-1, perhaps at the same time.
template <class Work> void for_each_part(Scratch& scratch, Index count, Work work) {
  if (count == 1) return work(0, scratch);
  const auto call = [](void* context, Index k, Scratch& own) {
    (*static_cast<Work*>(context))(k, own);
  };
  share_out(scratch, count, call, &work);
}

// Bands start at a multiple of this. A filter that works on several rows at once asserts that its
// own height divides it.
constexpr Index kBandStep = 240;
// A filter reads some rows above and below its band again, so a tall image has taller bands.
constexpr Index kTallImageRows = 4000;

inline Index band_rows(const Pixels& pixels) {
  constexpr Index kLeastPixels = 1 << 18;
  const Index step = pixels.rows < kTallImageRows ? kBandStep : 2 * kBandStep;
  return round_up(kLeastPixels / pixels.cols + 1, step);
}

template <class Work> void for_each_band(const Pixels& pixels, Scratch& scratch, Work work) {
  const Index height = band_rows(pixels);
  for_each_part(scratch, (pixels.rows - 1) / height + 1, [&](Index k, Scratch& own) {
    work(Band{k * height, min(pixels.rows, (k + 1) * height)}, own);
  });
}

// The results of measure(band, scratch), joined by += from the top down.
template <class Measure> auto join_bands(const Pixels& pixels, Scratch& scratch, Measure measure) {
  const Index height = band_rows(pixels), count = (pixels.rows - 1) / height + 1;
  if (count == 1) return measure(Band{0, pixels.rows}, scratch);
  Workspace work(scratch);
  auto* parts = work.take<decltype(measure(Band{}, scratch))>(count);
  for_each_band(pixels, scratch,
                [&](Band band, Scratch& own) { parts[band.first / height] = measure(band, own); });
  for (Index k = 1; k < count; ++k) parts[0] += parts[k];
  return parts[0];
}

inline bool has_bands(const Pixels& pixels) { return pixels.rows > band_rows(pixels); }

// Counts come out the same in any order, so parts can add them to one `shared` total.
template <class T>
TEXFEAT_INLINE void add_count(T& total, std::type_identity_t<T> count, bool shared) {
  if (shared) __atomic_fetch_add(&total, count, __ATOMIC_RELAXED);
  else total += count;
}

// The rows of `band` and up to `extra` more below them.
inline Region rows_of(const Region& region, Band band, Index extra = 0) {
  Region part = region;
  part.pixels.data += band.first * part.pixels.stride;
  part.pixels.rows = min(band.end + extra, region.pixels.rows) - band.first;
  if (part.mask.data) part.mask.data += band.first * part.mask.stride;
  part.count = min(region.count, part.pixels.rows * part.pixels.cols); // An upper bound.
  return part;
}

} // namespace texfeat::TEXFEAT_TARGET
