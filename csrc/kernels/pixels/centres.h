// The centres of a region: the pixels that are in it together with their eight neighbours.
#pragma once

#include "bands.h"
#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {

struct Centres {
  const uint8_t* inside; // 0xFF or 0, for each pixel of the region's box and of the padding.
  Index rows, cols, stride;
  Index count;
};

// `padding` outside pixels, at most 14, follow each row.
Centres centres_of(const Region&, Index padding, Workspace&);

// Which pixels of some rows are centres, in lanes as wide as Lane. A vector of zeros follows.
template <class Lane>
const FlagOf<Lane>* flags_of(const Centres& centres, Band rows, Workspace& work) {
  const Index size = (rows.end - rows.first) * centres.stride;
  Region line{};
  line.mask = {centres.inside + rows.first * centres.stride, 0};
  auto* flags = work.take<FlagOf<Lane>>(size);
  load_mask(line, {0, 0, 1, size}, kLanes<Lane>, flags, 0);
  return flags;
}

// The region with each outside pixel of its box taken from the nearest inside.
Region filled(const Region&, Workspace&);

// The clipped value of its first pixel. It is not empty.
double first_value(const Region&);

} // namespace texfeat::TEXFEAT_TARGET
