// The planes and scales of one region, each made when it is first asked for.
#pragma once

#include "scratch.h"

namespace texfeat {

enum class Plane { y, u, v };
constexpr int kPlanes = 3, kMaxHalvings = 7;

struct View {
  Plane plane = Plane::y;
  int halvings = 0;

  bool operator==(const View&) const = default;
};

// What it makes stays taken in the scratch, so ask outside any scope that ends before it does.
class Pyramid {
public:
  // `colour` is the whole image that the region is in. A region whose shorter side is over
  // `max_side` is first shrunk to that, unless it is 0.
  Pyramid(const Region& region, const Strided& colour, Index max_side, Scratch& scratch)
      : region_(region), colour_(colour), max_side_(max_side), scratch_(scratch) {}

  // It can be empty.
  const Region& at(View);
  // Y at that scale, with its chroma unless the image is grey.
  Region in_colour(int halvings);
  bool is_too_large() const;

private:
  double shorter_side() const;
  void find_source();
  const Region& made(View);
  Region fitted(const Region&) const;

  const Region& region_;
  const Strided& colour_;
  const Index max_side_;
  Scratch& scratch_;
  ColourRegion source_;
  int scales_[kPlanes] = {}; // How many of each plane's are made.
  Region (*levels_)[kPlanes] = nullptr;
};

} // namespace texfeat
