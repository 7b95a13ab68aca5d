// The few operations that vector extensions cannot spell. No other file names an instruction set.
#pragma once

#include "kernels/api.h"

#if defined(__AVX512VBMI2__) && defined(__AVX512VPOPCNTDQ__)
#define TEXFEAT_VECTOR_BYTES 64
#define TEXFEAT_X86(name) _mm512_##name
#elif defined(__AVX2__)
#define TEXFEAT_VECTOR_BYTES 32
#define TEXFEAT_X86(name) _mm256_##name
#elif defined(__SSE2__)
#define TEXFEAT_VECTOR_BYTES 16
#define TEXFEAT_X86(name) _mm_##name
#elif defined(__aarch64__)
#define TEXFEAT_VECTOR_BYTES 16
#else
#error "texfeat needs an x86-64 or a 64-bit ARM processor"
#endif

#ifdef TEXFEAT_X86
#pragma GCC diagnostic push
#ifndef __clang__ // GCC 12 warns about the undefined values in its own header.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#else
#include <arm_neon.h>
#endif

#define TEXFEAT_INLINE inline __attribute__((always_inline))

namespace texfeat::TEXFEAT_TARGET {

constexpr int kVectorBytes = TEXFEAT_VECTOR_BYTES;
template <class T> constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T> struct VectorOf {
  typedef T type __attribute__((vector_size(kVectorBytes)));
};
template <class T> using Vec = typename VectorOf<T>::type;

using Bytes = Vec<uint8_t>;
using Shorts = Vec<int16_t>;
using Ints = Vec<int32_t>;
using Words = Vec<uint64_t>;
using Floats = Vec<float>;
using Doubles = Vec<double>;

template <class T> TEXFEAT_INLINE Vec<T> load(const T* from) {
  Vec<T> v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

template <class T> TEXFEAT_INLINE void store(T* to, Vec<T> v) {
  // A typed store, unlike memcpy, does not make the compiler reload every pointer after it.
  typedef T Unaligned __attribute__((vector_size(kVectorBytes), aligned(1)));
  *reinterpret_cast<Unaligned*>(to) = v;
}

struct DoublePair {
  Doubles low, high;
};

#ifdef TEXFEAT_X86

using Raw = Vec<long long>;
constexpr bool kFastPopcount = kVectorBytes > 16;

TEXFEAT_INLINE Floats sqrt(Floats v) { return TEXFEAT_X86(sqrt_ps)(v); }
TEXFEAT_INLINE Doubles sqrt(Doubles v) { return TEXFEAT_X86(sqrt_pd)(v); }
// These give `b` where `a` is NaN.
TEXFEAT_INLINE Floats min(Floats a, Floats b) { return TEXFEAT_X86(min_ps)(a, b); }
TEXFEAT_INLINE Floats max(Floats a, Floats b) { return TEXFEAT_X86(max_ps)(a, b); }
TEXFEAT_INLINE Doubles min(Doubles a, Doubles b) { return TEXFEAT_X86(min_pd)(a, b); }
TEXFEAT_INLINE Doubles max(Doubles a, Doubles b) { return TEXFEAT_X86(max_pd)(a, b); }

// a[0] b[0] + a[1] b[1], a[2] b[2] + a[3] b[3], ...
TEXFEAT_INLINE Ints dot_pairs(Shorts a, Shorts b) {
  return Ints(TEXFEAT_X86(madd_epi16)(Raw(a), Raw(b)));
}
// floor(a b / 65536)
TEXFEAT_INLINE Shorts multiply_high(Shorts a, Shorts b) {
  return Shorts(TEXFEAT_X86(mulhi_epi16)(Raw(a), Raw(b)));
}
// The sum of |a - b| over each eight bytes.
TEXFEAT_INLINE Words sum_octets(Bytes a, Bytes b = Bytes{}) {
  return Words(TEXFEAT_X86(sad_epu8)(Raw(a), Raw(b)));
}

#ifdef __FMA__
TEXFEAT_INLINE Floats mul_add(Floats a, Floats b, Floats c) {
  return TEXFEAT_X86(fmadd_ps)(a, b, c);
}
TEXFEAT_INLINE Doubles mul_add(Doubles a, Doubles b, Doubles c) {
  return TEXFEAT_X86(fmadd_pd)(a, b, c);
}
#else
template <class V> TEXFEAT_INLINE V mul_add(V a, V b, V c) { return a * b + c; }
#endif

// bits_equal and bits_at_least compare lanes, and give lane k's answer in bit k.
#if TEXFEAT_VECTOR_BYTES == 64

TEXFEAT_INLINE uint64_t bits_equal(Bytes a, Bytes b) {
  return _mm512_cmpeq_epi8_mask(Raw(a), Raw(b));
}
TEXFEAT_INLINE uint64_t bits_at_least(Shorts a, Shorts b) {
  return _mm512_cmpge_epi16_mask(Raw(a), Raw(b));
}
TEXFEAT_INLINE uint64_t bits_at_least(Floats a, Floats b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
}
TEXFEAT_INLINE uint64_t bits_at_least(Doubles a, Doubles b) {
  return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ);
}
TEXFEAT_INLINE Words popcount(Words v) { return Words(_mm512_popcnt_epi64(Raw(v))); }
TEXFEAT_INLINE DoublePair widen(Floats v) {
  return {_mm512_cvtps_pd(_mm512_castps512_ps256(v)),
          _mm512_cvtps_pd(_mm512_extractf32x8_ps(v, 1))};
}
TEXFEAT_INLINE DoublePair widen(Ints v) {
  return {_mm512_cvtepi32_pd(_mm512_castsi512_si256(Raw(v))),
          _mm512_cvtepi32_pd(_mm512_extracti32x8_epi32(Raw(v), 1))};
}

#else

TEXFEAT_INLINE uint64_t bits_equal(Bytes a, Bytes b) {
  return uint32_t(TEXFEAT_X86(movemask_epi8)(Raw(a == b)));
}
TEXFEAT_INLINE uint64_t bits_at_least(Floats a, Floats b) {
  return TEXFEAT_X86(movemask_ps)(Floats(a >= b));
}
TEXFEAT_INLINE uint64_t bits_at_least(Doubles a, Doubles b) {
  return TEXFEAT_X86(movemask_pd)(Doubles(a >= b));
}

#if TEXFEAT_VECTOR_BYTES == 32

TEXFEAT_INLINE uint64_t bits_at_least(Shorts a, Shorts b) {
  const Raw below = Raw(a < b);
  return 0xFFFF ^ _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(below),
                                                    _mm256_extracti128_si256(below, 1)));
}
TEXFEAT_INLINE Words popcount(Words v) {
  const Raw ones =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  // The two halves of a byte are added by the difference of 4 + one and 4 - the other.
  return sum_octets(Bytes(_mm256_shuffle_epi8(Raw(4 + Bytes(ones)), Raw(Bytes(v) & 15))),
                    Bytes(_mm256_shuffle_epi8(Raw(4 - Bytes(ones)), Raw(Bytes(v >> 4) & 15))));
}
TEXFEAT_INLINE DoublePair widen(Floats v) {
  return {_mm256_cvtps_pd(_mm256_castps256_ps128(v)), _mm256_cvtps_pd(_mm256_extractf128_ps(v, 1))};
}
TEXFEAT_INLINE DoublePair widen(Ints v) {
  return {_mm256_cvtepi32_pd(_mm256_castsi256_si128(Raw(v))),
          _mm256_cvtepi32_pd(_mm256_extracti128_si256(Raw(v), 1))};
}

#else

TEXFEAT_INLINE uint64_t bits_at_least(Shorts a, Shorts b) {
  return 0xFF ^ _mm_movemask_epi8(_mm_packs_epi16(Raw(a < b), Raw{}));
}
TEXFEAT_INLINE Words popcount(Words v) {
  v -= v >> 1 & 0x5555555555555555;
  v = (v & 0x3333333333333333) + (v >> 2 & 0x3333333333333333);
  return sum_octets(Bytes(v + (v >> 4)) & 15);
}
TEXFEAT_INLINE DoublePair widen(Floats v) {
  return {_mm_cvtps_pd(v), _mm_cvtps_pd(_mm_movehl_ps(v, v))};
}
TEXFEAT_INLINE DoublePair widen(Ints v) {
  return {_mm_cvtepi32_pd(Raw(v)), _mm_cvtepi32_pd(_mm_unpackhi_epi64(Raw(v), Raw(v)))};
}

#endif
#endif

#else // NEON

constexpr bool kFastPopcount = true;

TEXFEAT_INLINE Floats sqrt(Floats v) { return vsqrtq_f32(v); }
TEXFEAT_INLINE Doubles sqrt(Doubles v) { return vsqrtq_f64(v); }
TEXFEAT_INLINE Floats min(Floats a, Floats b) { return vminnmq_f32(a, b); }
TEXFEAT_INLINE Floats max(Floats a, Floats b) { return vmaxnmq_f32(a, b); }
TEXFEAT_INLINE Doubles min(Doubles a, Doubles b) { return vminnmq_f64(a, b); }
TEXFEAT_INLINE Doubles max(Doubles a, Doubles b) { return vmaxnmq_f64(a, b); }
TEXFEAT_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
TEXFEAT_INLINE Doubles mul_add(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }

TEXFEAT_INLINE Ints dot_pairs(Shorts a, Shorts b) {
  return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}
TEXFEAT_INLINE Shorts multiply_high(Shorts a, Shorts b) {
  return vshrq_n_s16(vqdmulhq_s16(a, b), 1);
}
TEXFEAT_INLINE Words sum_octets(Bytes a, Bytes b = Bytes{}) {
  return vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8(a, b))));
}
TEXFEAT_INLINE Words popcount(Words v) { return sum_octets(vcntq_u8(Bytes(v))); }

TEXFEAT_INLINE uint64_t bits_equal(Bytes a, Bytes b) {
  const Bytes bits = Bytes(a == b) & Bytes(Words{} + 0x8040201008040201);
  return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
}
TEXFEAT_INLINE uint64_t bits_at_least(Shorts a, Shorts b) {
  return vaddvq_u16(vcgeq_s16(a, b) & uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128});
}
TEXFEAT_INLINE uint64_t bits_at_least(Floats a, Floats b) {
  return vaddvq_u32(vcgeq_f32(a, b) & uint32x4_t{1, 2, 4, 8});
}
TEXFEAT_INLINE uint64_t bits_at_least(Doubles a, Doubles b) {
  return vaddvq_u64(vcgeq_f64(a, b) & uint64x2_t{1, 2});
}
TEXFEAT_INLINE DoublePair widen(Floats v) {
  return {vcvt_f64_f32(vget_low_f32(v)), vcvt_high_f64_f32(v)};
}
TEXFEAT_INLINE DoublePair widen(Ints v) {
  return {vcvtq_f64_s64(vmovl_s32(vget_low_s32(v))), vcvtq_f64_s64(vmovl_high_s32(v))};
}

#endif

// The vector that starts kShift lanes after an aligned one. A 64-byte load there would cross a
// cache line, and would wait for any recent store to either side, so two aligned vectors are
// joined.
template <int kShift, class T> TEXFEAT_INLINE Vec<T> load_joined(const T* aligned) {
#if TEXFEAT_VECTOR_BYTES == 64
  constexpr int rest = kShift % kLanes<T>;
  if constexpr (sizeof(T) >= 4 && rest != 0) {
    const T* whole = aligned + kShift - rest;
    return Vec<T>(
        _mm512_alignr_epi32(Raw(load(whole + kLanes<T>)), Raw(load(whole)), rest * sizeof(T) / 4));
  }
#elif TEXFEAT_VECTOR_BYTES == 32
  // AVX2 joins only within each half, so the two loads are half a vector apart.
  constexpr int half = kLanes<T> / 2, rest = kShift % half;
  if constexpr (sizeof(T) >= 4 && rest != 0) {
    const T* whole = aligned + kShift - rest;
    return Vec<T>(_mm256_alignr_epi8(Raw(load(whole + half)), Raw(load(whole)), rest * sizeof(T)));
  }
#endif
  return load(aligned + kShift);
}

// Writes first + k for each set bit k, and says how many. It may write 64 values whatever the
// count.
TEXFEAT_INLINE int list_bits(uint64_t bits, uint16_t first, uint16_t* out) {
  const int count = __builtin_popcountll(bits);
#if TEXFEAT_VECTOR_BYTES == 64
  const Raw numbers = Raw(Words{0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808 + 0x0706050403020100);
  const Raw chosen = _mm512_mask_compress_epi8(numbers, bits, numbers);
  store(out, Vec<uint16_t>(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(chosen))) + first);
  if (count > 32)
    store(out + 32,
          Vec<uint16_t>(_mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(chosen, 1))) + first);
#else
  // Four at a time, and at least once, since a loop that stops at the last bit is mispredicted.
  do {
    for (int k = 0; k < 4; ++k, bits &= bits - 1)
      *out++ = uint16_t(first + __builtin_ctzll(bits | uint64_t{1} << 63));
  } while (bits);
#endif
  return count;
}

// Moves the chosen ones of 64 values to the front, and says how many they are.
TEXFEAT_INLINE int compress(uint16_t* values, uint64_t chosen) {
#if TEXFEAT_VECTOR_BYTES == 64
  const Raw low = _mm512_loadu_si512(values), high = _mm512_loadu_si512(values + 32);
  _mm512_storeu_si512(values, _mm512_mask_compress_epi16(low, uint32_t(chosen), low));
  _mm512_storeu_si512(values + __builtin_popcount(uint32_t(chosen)),
                      _mm512_mask_compress_epi16(high, uint32_t(chosen >> 32), high));
  return __builtin_popcountll(chosen);
#else
  int count = ~chosen ? __builtin_ctzll(~chosen) : 64;
  for (chosen &= chosen + 1; chosen; chosen &= chosen - 1)
    values[count++] = values[__builtin_ctzll(chosen)];
  return count;
#endif
}

} // namespace texfeat::TEXFEAT_TARGET
