// From a run-time pixel type to a compile-time one.
#pragma once

#include "kernels/api.h"

namespace texfeat {
namespace { // Private to each source file, as the driver and every target include this.

// Calls `action` with a zero of the C++ type that `type` stands for.
template <class Action> auto with_type(PixelType type, Action action) {
  switch (type) {
  case PixelType::u8: return action(uint8_t{});
  case PixelType::i8: return action(int8_t{});
  case PixelType::u16: return action(uint16_t{});
  case PixelType::i16: return action(int16_t{});
  case PixelType::u32: return action(uint32_t{});
  case PixelType::i32: return action(int32_t{});
  case PixelType::u64: return action(uint64_t{});
  case PixelType::i64: return action(int64_t{});
  case PixelType::f32: return action(float{});
  case PixelType::f64: break;
  }
  return action(double{});
}

inline Index size_of(PixelType type) {
  return with_type(type, [](auto zero) { return Index{sizeof zero}; });
}

template <class T> const T* row_of(const Pixels& pixels, Index row) {
  return reinterpret_cast<const T*>(pixels.data + row * pixels.stride);
}

} // namespace
} // namespace texfeat
