// Grey levels, laid out as one long line.
//
//     a b c .          Each row is followed by outside pixels, so a step in any direction is a
//     d e f .    =>    constant offset along  a b c . d e f . g h i .  and never wraps round.
//     g h i .          Narrow images then fill vectors as well as wide ones.
#pragma once

#include "bands.h"
#include "kernels/simd/bits.h"

namespace texfeat::TEXFEAT_TARGET {

struct LevelRule {
  int levels;
  Range range;
  bool ties_go_down; // Whether a value on a threshold takes the lower level.
};

struct Step {
  Index down, right;
};

inline Step step_of(Direction direction, Index distance) {
  constexpr Step kSteps[] = {{0, 1}, {-1, 1}, {-1, 0}, {-1, -1}};
  return {distance * kSteps[int(direction)].down, distance * kSteps[int(direction)].right};
}

// Both lines can be read for kLineSlack bytes past `size`, where every pixel is outside.
constexpr Index kLineSlack = 640;

struct LevelLine {
  const uint8_t* level; // From 0. Outside the region it is arbitrary, but in range.
  const uint8_t* inside;
  Index stride, size;

  // How far on the neighbour `distance` steps away lies. It is negative for the upward directions.
  Index offset(Direction direction, Index distance) const {
    const auto [down, right] = step_of(direction, distance);
    return down * stride + right;
  }
};

// `padding` outside pixels follow each row.
LevelLine quantise(const Region&, const LevelRule&, Index padding, Workspace&);

template <class Visit> void for_each_direction(Directions directions, Visit visit) {
  for_each_bit(directions, [&](int k) { visit(Direction(k)); });
}

} // namespace texfeat::TEXFEAT_TARGET
