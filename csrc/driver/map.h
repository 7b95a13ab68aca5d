// Texture maps: the features of a window round each of a grid of pixels.
#pragma once

#include "batch.h"

namespace texfeat {

// Fills one plane of windows.rows x windows.cols for each of the plan's columns.
void map_image(const Plan&, const Image&, const ValueRange&, const Windows&, const Placement&,
               int threads, float* out);

} // namespace texfeat
