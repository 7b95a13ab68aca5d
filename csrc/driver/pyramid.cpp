#include "pyramid.h"

#include <algorithm>
#include <cmath>

#include "dispatch.h"
#include "region.h"

namespace texfeat {

const Region& Pyramid::at(View view) {
  return view == View{} && !is_too_large() ? region_ : made(view);
}

Region Pyramid::in_colour(int halvings) {
  Region grey = made({Plane::y, halvings});
  if (!colour_.colour) return grey;
  made({Plane::v, halvings});
  grey.chroma = &made({Plane::u, halvings});
  return grey;
}

// By its box alone, a thin or scattered region would be shrunk until nothing was left of it.
double Pyramid::shorter_side() const {
  const Index rows = region_.pixels.rows, cols = region_.pixels.cols;
  return double(std::min(rows, cols)) * std::sqrt(double(region_.count) / double(rows * cols));
}

bool Pyramid::is_too_large() const {
  return max_side_ && region_.slices == 1 && shorter_side() > double(max_side_);
}

void Pyramid::find_source() {
  require(region_.slices == 1, "a volume has no planes or scales");
  levels_ = scratch_.take<Region[kPlanes]>(kMaxHalvings + 1);
  source_ = {region_, colour_};
  source_.grey.outline = {};
  if (Strided& box = source_.colour; box.colour) {
    box.data += region_.top * box.row_stride + region_.left * box.col_stride;
    box.rows = region_.pixels.rows;
    box.cols = region_.pixels.cols;
  }
  kernels().recover_bytes(source_, scratch_);
}

const Region& Pyramid::made(View view) {
  if (!levels_) find_source();
  const int plane = int(view.plane);
  if (!scales_[plane] && view.plane == Plane::y) {
    levels_[0][0] = fitted(source_.grey);
    scales_[0] = 1;
  } else if (!scales_[plane]) {
    kernels().chroma_of(source_, scratch_, &levels_[0][1]);
    for (int k = 1; k < kPlanes; ++k) {
      levels_[0][k] = fitted(levels_[0][k]);
      scales_[k] = 1;
    }
  }
  for (int& next = scales_[plane]; next <= view.halvings; ++next) {
    const Region& finer = levels_[next - 1][plane];
    levels_[next][plane] = finer.count ? tighten(kernels().halved(finer, scratch_)) : finer;
  }
  return levels_[view.halvings][plane];
}

Region Pyramid::fitted(const Region& region) const {
  if (!is_too_large()) return region;
  const auto scaled = [&](Index side) {
    return std::llround(double(side * max_side_) / shorter_side());
  };
  return tighten(
      kernels().shrunk(region, scaled(region.pixels.rows), scaled(region.pixels.cols), scratch_));
}

} // namespace texfeat
