// Counting keys. They are gathered in a buffer first, since a key that is read just after the
// vector store that made it has to wait.
#pragma once

#include "simd.h"

namespace texfeat::TEXFEAT_TARGET {

constexpr Index kKeyBuffer = 2048;
constexpr int kTableCopies = 4;

// Calls add(cell, k) for the cell of each key. Neighbouring pixels often hit the same cell, and
// taking copies of the table in turn keeps one addition from waiting for the one before it.
template <class Cell, class Key, class Add>
TEXFEAT_INLINE void tally(Cell* table, Index copy_stride, const Key* keys, Index count, Add add) {
  Index k = 0;
  for (; k + 8 <= count; k += 8)
    unrolled<8>([&]<int n>() TEXFEAT_LAMBDA {
      add((table + n % kTableCopies * copy_stride)[keys[k + n]], k + n);
    });
  for (; k < count; ++k) add(table[keys[k]], k);
}

template <class Key>
TEXFEAT_INLINE void tally(uint32_t* table, Index copy_stride, const Key* keys, Index count) {
  tally(table, copy_stride, keys, count, [](uint32_t& cell, Index) TEXFEAT_LAMBDA { ++cell; });
}

// Room for `cells` counts of about `keys` keys. Few keys are not worth copies, and get a stride of
// 0.
template <class Cell> struct Table {
  Table(Index cells, Index keys, Workspace& work)
      : copy_stride(keys > 16 * cells ? cells : 0),
        data(work.take_zeroed<Cell>(cells + (kTableCopies - 1) * copy_stride)) {}

  Cell total(Index cell) const {
    Cell sum = data[cell];
    for (int copy = 1; copy_stride && copy < kTableCopies; ++copy)
      sum += data[cell + copy * copy_stride];
    return sum;
  }

  const Index copy_stride;
  Cell* const data;
};

} // namespace texfeat::TEXFEAT_TARGET
