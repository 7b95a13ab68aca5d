// Scanning label images.
#include "kernels/simd/bits.h"
#include "pixel_type.h"
#include "pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

template <class T> Index find_ends(const Pixels labels, Index r, uint32_t* ends) {
  const T* row = row_of<T>(labels, r);
  Index count = 0, c = 1;
  for (; c + 64 <= labels.cols; c += 64) {
    uint8_t changed[64];
    for (int k = 0; k < 64; ++k) changed[k] = row[c + k] != row[c + k - 1] ? 0xFF : 0;
    for_each_bit(inside_bits(changed), [&](int k) { ends[count++] = uint32_t(c + k); });
  }
  for (; c < labels.cols; ++c)
    if (row[c] != row[c - 1]) ends[count++] = uint32_t(c);
  ends[count++] = uint32_t(labels.cols);
  return count;
}

template <class T>
void match(const Pixels labels, const Box box, T label, Mask within, uint8_t* __restrict out) {
  for (Index r = 0; r < box.rows; ++r, out += box.cols) {
    for_each_block(labels, row_of<T>(labels, box.row + r) + box.col, box.cols,
                   [&](const T* __restrict block, Index c) TEXFEAT_LAMBDA {
                     for (int k = 0; k < kLoadBlock; ++k) out[c + k] = block[k] == label ? 0xFF : 0;
                   });
    for (Index c = 0; within.data && c < box.cols; c += kVectorBytes)
      store(out + c, load(out + c) & load(within.data + r * within.stride + c));
  }
}

} // namespace

Index find_run_ends(const Pixels& labels, Index row, uint32_t* ends) {
  return with_type(labels.type, [&]<class T>(T) { return find_ends<T>(labels, row, ends); });
}

void match_label(const Pixels& labels, const Box& box, int64_t label, Mask within, uint8_t* out) {
  with_type(labels.type, [&]<class T>(T) { match(labels, box, T(label), within, out); });
}

} // namespace texfeat::TEXFEAT_TARGET
