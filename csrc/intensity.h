// How an image's stored values become intensities and grey levels.
#pragma once

#include "scratch.h"

namespace texfeat {

struct ValueRange {
  enum Kind { kUnset, kGiven, kOwnExtremes } kind;
  Range given;
};

// `image` is tight and has its stored values. Without `needs_levels`, no range is looked for.
Intensity choose_intensity(const Region& image, const ValueRange&, bool needs_levels, Scratch&);

} // namespace texfeat
