// Grey levels, on a line. Past 256 they take a second plane of bytes, so that the same code serves.
#pragma once

#include "line.h"

namespace texfeat::TEXFEAT_TARGET {

// The region is not empty.
LevelRule level_rule(const Region&, const Binning&, Scratch&);

// The line stays in the scratch.
LevelLine quantise(const Region&, const LevelRule&, Index reach, Scratch&);
inline LevelLine quantise(const Region& region, const LevelRule& rule, Index reach,
                          Workspace& work) {
  return quantise(region, rule, reach, work.scratch());
}

// One slice as a line of its own.
LevelLine slice_of(const LevelLine&, Index slice, Workspace&);

// Adds the pixels of each level to `counts`, and says how many there are.
Index count_levels(const LevelLine&, uint64_t* counts, Scratch&);

TEXFEAT_INLINE int level_at(const LevelLine& line, Index p) {
  return line.level[p] | (line.high ? line.high[p] << 8 : 0);
}

// The levels of 64 pixels.
TEXFEAT_INLINE void load_levels(const LevelLine& line, Index p, uint16_t* __restrict out) {
  const uint8_t* __restrict level = line.level + p;
  for (int k = 0; k < 64; ++k) out[k] = level[k];
  if (!line.high) return;
  const uint8_t* __restrict high = line.high + p;
  for (int k = 0; k < 64; ++k) out[k] |= uint16_t(high[k] << 8);
}

// 0xFF for the pixels from `q` on that are inside, and have the level of those from `p` on.
TEXFEAT_INLINE Bytes same_level(const LevelLine& line, Index p, Index q) {
  const Bytes same = Bytes(load(line.level + p) == load(line.level + q)) & load(line.inside + q);
  return line.high ? same & Bytes(load(line.high + p) == load(line.high + q)) : same;
}

} // namespace texfeat::TEXFEAT_TARGET
