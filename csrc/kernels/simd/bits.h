// Bit planes: one bit per pixel, so that one instruction handles hundreds of pixels.
#pragma once

#include "simd.h"

namespace texfeat::TEXFEAT_TARGET {

constexpr int kWordLanes = kLanes<uint64_t>;

// Words for `bits` bits, in whole vectors.
constexpr Index words_for(Index bits) { return round_up(bits, 64 * kWordLanes) / 64; }

// A word, or a vector of words, with only its first `count` bits set.
TEXFEAT_INLINE uint64_t low_bits(Index count) {
  return count > 0 ? ~uint64_t{0} >> max<Index>(0, 64 - count) : 0;
}
TEXFEAT_INLINE Words first_bits(Index count) {
  Words bits{};
  for (int k = 0; k < kWordLanes; ++k) bits[k] = low_bits(count - 64 * k);
  return bits;
}

// One word from `compare(k)`, which gives the bits of the kLanes<Lane> pixels from k on.
template <class Lane, class Compare> TEXFEAT_INLINE uint64_t gather_bits(Compare compare) {
  uint64_t word = 0;
  for (int k = 0; k < 64; k += kLanes<Lane>) word |= compare(k) << k;
  return word;
}

// Which of 64 mask bytes are inside.
TEXFEAT_INLINE uint64_t inside_bits(const uint8_t* mask) {
  return gather_bits<uint8_t>([&](int k) { return bits_equal(load(mask + k), ~Bytes{}); });
}

// The bits that lie `offset` pixels on from `plane`. Reads one word more than it returns.
TEXFEAT_INLINE Words load_bits(const uint64_t* plane, Index offset) {
  const uint64_t* from = plane + (offset >> 6);
  const int shift = offset & 63;
  return load(from) >> shift | load(from + 1) << 1 << (63 - shift);
}

template <class Visit> TEXFEAT_INLINE void for_each_bit(uint64_t word, Visit visit) {
  for (; word; word &= word - 1) visit(__builtin_ctzll(word));
}

} // namespace texfeat::TEXFEAT_TARGET
