// Sums over square windows. Nothing is ever subtracted, so a window of zeros sums to exactly zero
// whatever lies beside it. For 8-bit pixels every sum is below 2^24, and so exact in float lanes.
#pragma once

#include "kernels/pixels/tile.h"

namespace texfeat::TEXFEAT_TARGET {

constexpr int kWindowHalo = 7;
template <class Real> using WindowTile = Tile<Real, kWindowHalo>;

// The sum of the pixels (kPower 1) or their squares (2) in the 15x15 window round each.
template <int kPower, class Real> class BoxSums {
public:
  BoxSums(const WindowTile<Real>& tile, Workspace& work)
      : tile_(tile), band_(work.take<Real>(kSide * kTileStride<Real>)) {}

  // Rows are taken in order from 0.
  TEXFEAT_INLINE void begin_row(Index r) {
    if (r % kSide == 0) sum_band(tile_, r, band_);
    row_ = band_ + r % kSide * kTileStride<Real>;
  }

  TEXFEAT_INLINE Vec<Real> at(Index col) const {
    const Real* triples = row_ + col;
    return (load(triples) + load_shifted<3>(triples)) +
           (load_shifted<6>(triples) + load_shifted<9>(triples)) + load_shifted<12>(triples);
  }

private:
  static constexpr int kSide = 2 * kWindowHalo + 1;

  // Column sums for kSide rows. Each is the end of one block of rows plus the start of the next
  // (van Herk 1992), which takes three additions whatever the side.
  [[gnu::noinline]] static void sum_band(const WindowTile<Real>& tile, Index first_row,
                                         Real* band) {
    const Index stride = kTileStride<Real>, width = tile.width();
    const Real* top = tile.row(first_row - kWindowHalo);
    for (Index c = 0; c < width; c += kLanes<Real>) {
      const Real* from = top + c;
      const auto next_term = [&]() TEXFEAT_LAMBDA {
        const Vec<Real> value = load(from);
        from += stride;
        return kPower == 2 ? value * value : value;
      };
      Vec<Real> ends[kSide];
      unrolled<kSide>([&]<int k>() TEXFEAT_LAMBDA { ends[k] = next_term(); });
      unrolled<kSide - 1>([&]<int k>()
                              TEXFEAT_LAMBDA { ends[kSide - 2 - k] += ends[kSide - 1 - k]; });
      Real* to = band + c;
      store(to, ends[0]);
      Vec<Real> start{};
      unrolled<kSide - 1>([&]<int k>() TEXFEAT_LAMBDA {
        start += next_term();
        store(to += stride, ends[k + 1] + start);
      });
    }
    // Columns are added in threes once, which five windows then share.
    for (Real* row = band; row < band + kSide * stride; row += stride)
      for (Real* at = row; at < row + width; at += kLanes<Real>)
        store(at, load(at) + load_joined<1>(at) + load_joined<2>(at));
  }

  const WindowTile<Real>& tile_;
  Real* const band_;
  const Real* row_ = nullptr;
};

// n Q - S²: n² times the variance of a window of n pixels with sum S and sum of squares Q.
template <int kCount> TEXFEAT_INLINE Doubles scatter(Doubles sum, Doubles squares) {
  return max(double(kCount) * squares - sum * sum, Doubles{});
}
template <int kCount> TEXFEAT_INLINE Ints scatter(Floats sum, Floats squares) {
  // Float would round the products. They can wrap in 32 bits, but their difference fits.
  const auto whole = [](Floats v) { return Vec<uint32_t>(__builtin_convertvector(v, Ints)); };
  return Ints(kCount * whole(squares) - whole(sum) * whole(sum));
}

// The same as a real number. With a power of two, one fused step rounds nothing but the result.
TEXFEAT_INLINE Doubles scatter_of_64(Doubles sum, Doubles squares) {
  return scatter<64>(sum, squares);
}
TEXFEAT_INLINE Floats scatter_of_64(Floats sum, Floats squares) {
#ifdef __FP_FAST_FMAF
  return mul_add(-sum, sum, 64 * squares);
#else
  return to_real(scatter<64>(sum, squares));
#endif
}

} // namespace texfeat::TEXFEAT_TARGET
