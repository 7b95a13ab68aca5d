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

} // namespace texfeat::TEXFEAT_TARGET
