// One step of the Daubechies-6 transform, low-pass only, along a row or across rows.
//
//     halving    a[k] = sum of h[m] x[2k + 1 - m], with x mirrored at both ends
//     doubling   x[2j] = sum of h[2i + 1] a[j + i]    x[2j + 1] = sum of h[2i] a[j + i]
#pragma once

#include "kernels/pixels/tile.h"

namespace texfeat::TEXFEAT_TARGET::db6 {

constexpr int kTaps = 12;
constexpr double kLowPass[kTaps] = {
    -0.0010773010853084796, 0.004777257510945511, 0.0005538422011614961, -0.03158203931748603,
    0.027522865530305727,   0.09750160558732304,  -0.12976686756726194,  -0.22626469396543983,
    0.31525035170919763,    0.7511339080210954,   0.49462389039845306,   0.11154074335010947};

// Rows are aligned, and have this many spare lanes before them.
constexpr int kMargin = 16;

constexpr Index halved(Index length) { return (length + kTaps - 1) / 2; }
// The lanes to set aside for a row: its margin, its mirrored end and whole pairs of vectors.
constexpr Index row_lanes(Index length) { return kMargin + round_up(length + 12, 32) + 32; }

// The sum of h[kFirst + kStep * i] * tap(kAt<i>) for i = 0..5.
template <int kFirst, int kStep, class Real, class Tap>
TEXFEAT_INLINE Vec<Real> half_filter(Tap tap) {
  Vec<Real> sum = Real(kLowPass[kFirst]) * tap(kAt<0>);
  unrolled<5>([&]<int i>() TEXFEAT_LAMBDA {
    const Real weight = Real(kLowPass[kFirst + kStep * (i + 1)]);
    sum = mul_add(splat(weight), tap(kAt<i + 1>), sum);
  });
  return sum;
}

// `rows` are x[2k - 10] to x[2k + 1].
template <class Real>
[[gnu::noinline]] void halve_rows(const Real* const* __restrict rows, Index cols, Real* out) {
  for (Index c = 0; c < cols; c += kLanes<Real>) {
    const auto even = [&]<int i>(At<i>) TEXFEAT_LAMBDA { return load(rows[2 * i] + c); };
    const auto odd = [&]<int i>(At<i>) TEXFEAT_LAMBDA { return load(rows[2 * i + 1] + c); };
    store(out + c, half_filter<11, -2, Real>(even) + half_filter<10, -2, Real>(odd));
  }
}

// x[2j] and x[2j + 1], worked out as they are read.
template <class Real> struct DoubledRows {
  const Real* halved[kTaps / 2]; // a[j] to a[j + 5]

  TEXFEAT_INLINE Vec<Real> at(int row, Index col) const {
    const auto tap = [&](int i) TEXFEAT_LAMBDA { return load(halved[i] + col); };
    return row ? half_filter<0, 2, Real>(tap) : half_filter<1, 2, Real>(tap);
  }
};

template <class Real>
[[gnu::noinline]] void double_rows(const DoubledRows<Real>& __restrict rows, Index cols,
                                   Real* even_row, Real* odd_row) {
  for (Index c = 0; c < cols; c += kLanes<Real>) {
    const Vec<Real> even = rows.at(0, c), odd = rows.at(1, c);
    store(even_row + c, even);
    store(odd_row + c, odd);
  }
}

template <class Real> void mirror_ends(Real* row, Index cols) {
  if (cols >= kTaps) {
    for (int k = 0; k < kTaps; ++k) row[-1 - k] = row[k];
    for (int k = 0; k < kTaps; ++k) row[cols + k] = row[cols - 1 - k];
  } else {
    for (int k = 0; k < kTaps; ++k) {
      row[-1 - k] = row[mirror_index(-1 - k, cols)];
      row[cols + k] = row[mirror_index(cols + k, cols)];
    }
  }
}

// `row` has its ends mirrored. `phases` has room for two rows.
template <class Real>
[[gnu::noinline]] void halve_along(const Real* row, Index cols, Real* phases, Real* out) {
  constexpr int n = kLanes<Real>;
  const Index count = halved(cols), split = round_up(count + kMargin / 2, n);
  Real* evens = phases; // x[2j - kMargin]
  Real* odds = phases + split + n;
  for (Index j = 0; j < split; j += n) {
    const Vec<Real> a = load(row - kMargin + 2 * j), b = load(row - kMargin + 2 * j + n);
    store(evens + j, alternate_lanes<0>(a, b));
    store(odds + j, alternate_lanes<1>(a, b));
  }
  for (Index k = 0; k < count; k += n) {
    const auto even = [&]<int i>(At<i>) TEXFEAT_LAMBDA { return load_joined<i + 3>(evens + k); };
    const auto odd = [&]<int i>(At<i>) TEXFEAT_LAMBDA { return load_joined<i + 3>(odds + k); };
    store(out + k, half_filter<11, -2, Real>(even) + half_filter<10, -2, Real>(odd));
  }
}

// Writes `cols` values from the halved(cols) of `row`.
template <class Real> [[gnu::noinline]] void double_along(const Real* row, Index cols, Real* out) {
  for (Index j = 0; 2 * j < cols; j += kLanes<Real>) {
    const auto tap = [&]<int i>(At<i>) TEXFEAT_LAMBDA { return load_joined<i>(row + j); };
    const Vec<Real> even = half_filter<1, 2, Real>(tap), odd = half_filter<0, 2, Real>(tap);
    store(out + 2 * j, interleave<0>(even, odd));
    store(out + 2 * j + kLanes<Real>, interleave<1>(even, odd));
  }
}

} // namespace texfeat::TEXFEAT_TARGET::db6
