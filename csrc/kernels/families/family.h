// What the families share in describing themselves. See Family in api.h.
#pragma once

#include "kernels/simd/simd.h"

namespace texfeat::TEXFEAT_TARGET {

template <class Own> void store_settings(const Own& own, Settings* settings) {
  static_assert(sizeof(Own) <= sizeof(Settings) && alignof(Own) <= alignof(Settings));
  static_assert(std::is_trivially_copyable_v<Own>);
  __builtin_memcpy(settings->bytes, &own, sizeof own);
}

template <class Own> const Own& settings_as(const Settings& settings) {
  return *reinterpret_cast<const Own*>(settings.bytes);
}

template <class T, int kSize> constexpr int length_of(const T (&)[kSize]) { return kSize; }

// Each set of directions is averaged or merged into one set of results.
struct DirectionSets {
  Directions sets[4];
  int count;

  Direction first() const { return Direction(__builtin_ctz(sets[0])); }
};

inline DirectionSets direction_sets(const Options& options) {
  const Numbers given = option_list(options, "directions", 1, 15);
  DirectionSets found{{}, int(given.size)};
  require(1 <= given.size && given.size <= length_of(found.sets), "bad number of direction sets");
  for (int k = 0; k < found.count; ++k) found.sets[k] = Directions(given.data[k]);
  return found;
}

} // namespace texfeat::TEXFEAT_TARGET
