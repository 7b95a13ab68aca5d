// Local binary patterns (Ojala, Pietikäinen and Mäenpää 2002).
//
//     3 2 1      Bit k is set when sample k is at least the centre.
//     4 . 0      Samples start to the east and turn anticlockwise.
//     5 6 7
#pragma once

#include "kernels/api.h"

namespace texfeat::TEXFEAT_TARGET {

unsigned lbp(const Region&, const LbpSettings&, Scratch&, double* out);
void lbp_codes(const Region&, const LbpSettings&, Scratch&, uint32_t* out);

} // namespace texfeat::TEXFEAT_TARGET
