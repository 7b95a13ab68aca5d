#include "map.h"

#include "parallel.h"
#include "region.h"

namespace texfeat {

void map_image(const Plan& plan, const Image& source, const ValueRange& range,
               const Windows& windows, int threads, float* out) {
  ScratchPool pool(threads);
  Scratch& scratch = pool.scratches[0];
  ScratchScope scope(scratch);
  Region image = whole_region(source.pixels, source.mask, scratch);
  image.intensity = choose_intensity(tighten(image), range, plan.needs_levels(), scratch);

  // A task sets up tables and converts a halo, so it takes a few rows where there are enough.
  const Index rows_per_task = std::clamp<Index>(windows.rows / (4 * threads), 1, 16);
  parallel_for((windows.rows - 1) / rows_per_task + 1, pool.scratches, [&](Index k, Scratch& own) {
    Windows part = windows;
    part.rows = std::min(rows_per_task, windows.rows - k * rows_per_task);
    const Index first = windows.first_row + k * rows_per_task * windows.step;
    const Index top = std::max<Index>(0, first - windows.half);
    const Index end =
        std::min(image.pixels.rows, first + (part.rows - 1) * windows.step + windows.half + 1);
    part.first_row = first - top;
    plan.map(crop(image, {top, 0, end - top, image.pixels.cols}), source.pixels, part, own,
             out + k * rows_per_task * windows.cols, windows.rows * windows.cols);
  });
}

} // namespace texfeat
