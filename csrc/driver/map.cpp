#include "map.h"

#include <algorithm>
#include <cmath>

#include "region.h"

namespace texfeat {

void map_image(const Plan& plan, const Image& source, const ValueRange& range,
               const Windows& windows, const Placement& placement, int threads, float* out) {
  ScratchPool pool(threads);
  Scratch& scratch = pool.scratches[0];
  ScratchScope scope(scratch);
  Region image = whole_region(source.pixels, source.mask, scratch);
  const Region tight = tighten(image);
  if (!tight.count) {
    std::fill_n(out, plan.columns() * windows.rows * windows.cols, std::nanf(""));
    return;
  }
  image.intensity = choose_intensity(tight, range, plan.needs_levels(), scratch);
  if (tight.count == image.count) image.mask.data = nullptr;
  image.count = tight.count;
  image.placement = placement;
  scratch.team = pool.scratches;
  plan.map(image, source.pixels, windows, scratch, out);
}

} // namespace texfeat
