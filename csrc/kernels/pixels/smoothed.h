// An image smoothed by [1 2 1] both ways, a row at a time, for filters on 3×3 pixels of it.
// The image's border is replicated. Nothing is divided, so sums of bytes are exact in floats.
#pragma once

#include "centres.h"

namespace texfeat::TEXFEAT_TARGET {

// Smoothed values are this many times those of the image.
constexpr double kSmoothingGain = 16;

// One vector of smoothed pixels, and their neighbours.
template <class Real> struct Neighbourhood {
  const Real* rows[3]; // From one column to the left.

  template <int kDown, int kRight> TEXFEAT_INLINE Vec<Real> at(At<kDown>, At<kRight>) const {
    return load_shifted<1 + kRight>(rows[1 + kDown]);
  }
  TEXFEAT_INLINE Neighbourhood from(Index col) const {
    return {{rows[0] + col, rows[1] + col, rows[2] + col}};
  }
};

// `read(row, out)` writes a row of the image, and may run on for up to kLoadBlock lanes.
template <class Real, class Read> class SmoothedRows {
public:
  SmoothedRows(Read read, Index rows, Index cols, Index first_row, Workspace& work)
      : read_(read), rows_(rows), cols_(cols), next_row_(first_row - 2),
        width_(round_up(cols + 2, kStep)) {
    const Index stride = width_ + 2 * kStep + kLoadBlock;
    Real* memory = work.take_zeroed<Real>(6 * stride);
    line_ = memory + kStep;
    across_ = memory + stride;
    pairs_ = memory + 2 * stride;
    for (int k = 0; k < 3; ++k) smoothed_[k] = memory + (3 + k) * stride;
    for (int k = 0; k < 4; ++k) advance();
  }

  // The first row, and then each below it.
  Neighbourhood<Real> next() {
    advance();
    return {{smoothed_[0], smoothed_[1], smoothed_[2]}};
  }

private:
  static constexpr int kStep = kLanes<Real>;

  [[gnu::noinline]] void advance() {
    Real *const line = line_, *const across = across_, *const pairs = pairs_;
    read_(min(max<Index>(next_row_++, 0), rows_ - 1), line);
    const Vec<Real> first = splat(line[0]), last = splat(line[cols_ - 1]);
    store(line - kStep, first);
    for (Index c = cols_; c < width_; c += kStep) store(line + c, last);
    Real* const newest = smoothed_[0];
    smoothed_[0] = smoothed_[1];
    smoothed_[1] = smoothed_[2];
    smoothed_[2] = newest;
    // [1 2 1] is [1 1] twice, so each row adds to the one before it and then to that one's sum.
    for (Index c = 0, width = width_; c < width; c += kStep) {
      const Real* before = line + c - kStep;
      const Vec<Real> middle = load_joined<kStep - 1>(before);
      const Vec<Real> sum = (load_joined<kStep - 2>(before) + load(line + c)) + (middle + middle);
      const Vec<Real> pair = sum + load(across + c);
      store(newest + c, pair + load(pairs + c));
      store(across + c, sum);
      store(pairs + c, pair);
    }
  }

  Read read_;
  const Index rows_, cols_;
  Index next_row_;
  const Index width_;
  Real *line_, *across_, *pairs_, *smoothed_[3];
};

// Reads a region's clipped values, less `offset`.
template <class Real> struct RegionRows {
  const Region* region;
  double offset;

  void operator()(Index row, Real* out) const {
    load_box(*region, {row, 0, 1, region->pixels.cols}, offset, out, 0);
  }
};

// Which pixels of each row are centres, in lanes as wide as Real.
template <class Real> class CentreFlags {
public:
  CentreFlags(const Region& centres, Workspace& work)
      : centres_(centres), none_(work.take_zeroed<Flag>(centres.pixels.cols + kLanes<Real>)),
        flags_(work.take<Flag>(centres.pixels.cols)) {
    load_row(0);
  }

  const FlagOf<Real>* row(Index r) {
    if (r == 0 || r == centres_.pixels.rows - 1) return none_;
    if (centres_.mask.stride) load_row(r);
    return flags_;
  }

private:
  using Flag = FlagOf<Real>;

  void load_row(Index r) {
    load_mask(centres_, {r, 0, 1, centres_.pixels.cols}, kLanes<Real>, flags_, 0);
  }

  const Region& centres_;
  Flag *const none_, *const flags_;
};

// What one of 255 grey levels is in stored values. Floors that keep a flat region's features
// finite are stated in grey levels, so that they suit any units.
inline double grey_level(const Intensity& intensity) {
  const double span = intensity.levels.high - intensity.levels.low;
  return span > 0 ? span / 255 : 1;
}

} // namespace texfeat::TEXFEAT_TARGET
