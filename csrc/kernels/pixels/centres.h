// The centres of a region: the pixels that are in it together with their eight neighbours.
#pragma once

#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {

// The same box with only the centres inside, which may be none. It always has a mask. That of a
// whole box is one row with a stride of 0, so the first and last rows are for the caller to skip.
Region centres_of(const Region&, Workspace&);

// The region with each outside pixel of its box taken from the nearest inside.
Region filled(const Region&, Workspace&);

// The clipped value of its first pixel. It is not empty.
double first_value(const Region&);

} // namespace texfeat::TEXFEAT_TARGET
