// Grey-level run lengths (Galloway 1975; Chu, Sehgal and Greenleaf 1990).
#pragma once

#include "kernels/api.h"

namespace texfeat::TEXFEAT_TARGET {

unsigned glrlm(const Region&, const GlrlmSettings&, const Directions*, int sets, Scratch&,
               double* out);
void glrlm_matrix(const Region&, const GlrlmSettings&, Direction, Scratch&, int64_t* out);

} // namespace texfeat::TEXFEAT_TARGET
