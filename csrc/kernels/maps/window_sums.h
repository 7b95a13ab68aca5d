// Sums over sliding windows, at a cost that hardly grows with the window: first down the columns,
// and then along the row. A window's sum never depends on where a tile or a block starts.
//
// Whole numbers are added as they enter and subtracted as they leave, and may wrap on the way.
// Real numbers are never subtracted, so a large value leaves no trace beyond its own windows, and
// any way of joining two elements will do in place of adding.
#pragma once

#include "map_tile.h"

namespace texfeat::TEXFEAT_TARGET {

// The plain element: some sums side by side. Any element has these members, and is empty as made.
template <class L, int kCount> struct Sums {
  using Lane = L;
  Vec<Lane> of[kCount] = {};

  friend TEXFEAT_INLINE Sums operator+(Sums a, const Sums& b) {
    unrolled<kCount>([&]<int k>() TEXFEAT_LAMBDA { a.of[k] += b.of[k]; });
    return a;
  }
};

// How far a window reaches from its centre. With nothing left between two ends, it is empty.
struct Extent {
  Index up, down, left, right;

  static Extent square(Index half) { return {half, half, half, half}; }
  Index rows() const { return up + down + 1; }
  Index cols() const { return left + right + 1; }
};

// Down a taller window, a sum in floats could lose more than a millionth.
constexpr Index kWidestInFloats = 45;

// Inclusive sums over the lanes, from the first.
template <int kShift = 1, class V> TEXFEAT_INLINE V running_sums(V v) {
  constexpr int n = kLanes<LaneOf<V>>;
  if constexpr (kShift == n) return v;
  else return running_sums<2 * kShift>(v + shuffle(V{}, v, [](int k) { return n + k - kShift; }));
}

template <class Element> class WindowSums {
public:
  using Lane = typename Element::Lane;
  static constexpr int kStep = kLanes<Lane>;

  WindowSums() = default;
  // The pixels of the source that are not in `domain` have no term.
  WindowSums(const MapTile& tile, Extent extent, Box domain, Workspace& work)
      : cells_(tile.cells), top_(tile.top), extent_(extent) {
    const Index start = cells_.first_col - extent.left;
    const Index span = (cells_.cols - 1) * cells_.step + max<Index>(1, extent.cols());
    first_col_ = min(max(domain.col, start), start + span);
    pad_ = first_col_ - start;
    cols_ = max<Index>(0, min(domain.col + domain.cols, start + span) - first_col_);
    const bool is_empty = extent.rows() <= 0 || extent.cols() <= 0 || domain.rows <= 0 || !cols_;
    first_row_ = domain.row;
    end_row_ = is_empty ? domain.row : domain.row + domain.rows;
    if (is_empty) extent_ = {0, 0, extent.left, -extent.left};
    span_ = span;
    stride_ = round_up(pad_, kStep) + round_up(span, kStep) + 4 * kStep;
    const auto take = [&](Index rows) { return work.take<Lane>(rows * kFields * stride_); };
    columns_ = take(1) + round_up(pad_, kStep);
    sums_ = take(1);
    running_ = take(1);
    if (!kIsWhole) suffixes_ = take(min(extent_.rows(), end_row_ - first_row_));
    clear(columns_ - pad_, span_ + kStep);
    held_ = {kNever, kNever};
  }

  // Finds the sums of one row of cells. Rows come in rising order. term(r, c) is the Element for a
  // vector of pixels of the source.
  template <class Term> void advance(Index cell_row, Term term) {
    const Index centre = cells_.first_row + cell_row * cells_.step;
    const Band rows{centre - extent_.up, centre + extent_.down + 1};
    if constexpr (kIsWhole) slide_down(within_domain(rows), term);
    else join_down(rows, term);
    finish_row();
  }

  const Lane* row() const { return sums_; } // Of the first field.
  TEXFEAT_INLINE Element at(Index cell_col) const { return get(sums_ + cell_col, stride_); }

private:
  static constexpr int kFields = sizeof(Element) / kVectorBytes;
  static constexpr bool kIsWhole = std::is_integral_v<Lane>;
  static constexpr Index kNever = -4 * kMaxPixels;

  TEXFEAT_INLINE static Element get(const Lane* from, Index stride) {
    Element element;
    unrolled<kFields>([&]<int k>() TEXFEAT_LAMBDA { element.of[k] = load(from + k * stride); });
    return element;
  }
  TEXFEAT_INLINE static void put(Lane* to, Index stride, const Element& element) {
    unrolled<kFields>([&]<int k>() TEXFEAT_LAMBDA { store(to + k * stride, element.of[k]); });
  }
  // Sets each vector of a row to make(col).
  template <class Make> TEXFEAT_INLINE void fill(Lane* row, Index count, Make make) const {
    const Index stride = stride_;
    for (Index c = 0; c < count; c += kStep) put(row + c, stride, make(c, stride));
  }
  void clear(Lane* row, Index count) const {
    fill(row, count, [](Index, Index) TEXFEAT_LAMBDA { return Element{}; });
  }

  Band within_domain(Band rows) const {
    return {min(max(rows.first, first_row_), end_row_), min(max(rows.end, first_row_), end_row_)};
  }

  template <class Term> TEXFEAT_INLINE void slide_down(const Band rows, const Term term) {
    Lane* const columns = columns_;
    const Index first = first_col_;
    if (rows.first >= held_.end) {
      clear(columns, cols_);
      held_ = {rows.first, rows.first};
    }
    const auto change = [&](bool enters, bool leaves) TEXFEAT_LAMBDA {
      const Band held = held_;
      fill(columns, cols_, [&](Index c, Index stride) TEXFEAT_LAMBDA {
        Element sum = get(columns + c, stride);
        if (enters) sum = sum + term(held.end, first + c);
        if (leaves) {
          const Element old = term(held.first, first + c);
          unrolled<kFields>([&]<int k>() TEXFEAT_LAMBDA { sum.of[k] -= old.of[k]; });
        }
        return sum;
      });
      held_ = {held.first + leaves, held.end + enters};
    };
    while (held_.end < rows.end && held_.first < rows.first) change(true, true);
    while (held_.end < rows.end || held_.first < rows.first)
      change(held_.end < rows.end, held_.first < rows.first);
  }

  // The image's rows are cut into blocks as tall as the window, which then is the end of one block
  // and the start of the next (van Herk 1992). `held_` is that start.
  template <class Term> TEXFEAT_INLINE void join_down(const Band rows, const Term term) {
    const Index height = extent_.rows(), first = first_col_, row_size = kFields * stride_;
    const Index seam = rows.first + (height - (rows.first + top_) % height) % height;
    const Band ending = within_domain({rows.first, seam});
    const auto suffix = [&](Index r) { return suffixes_ + (ending.end - 1 - r) * row_size; };
    const auto extend = [&](Lane* to, const Lane* from, Index r) TEXFEAT_LAMBDA {
      fill(to, cols_, [&](Index c, Index stride) TEXFEAT_LAMBDA {
        return get(from + c, stride) + term(r, first + c);
      });
    };
    if (seam != held_.first) {
      clear(running_, cols_);
      for (Index r = ending.end - 1; r >= ending.first; --r)
        extend(suffix(r), r == ending.end - 1 ? running_ : suffix(r + 1), r);
      held_ = {seam, seam};
    }
    const Band starting = within_domain({held_.end, rows.end});
    for (Index r = starting.first; r < starting.end; ++r) extend(running_, running_, r);
    held_.end = rows.end;
    const Lane *start = running_, *end = ending.first < ending.end ? suffix(ending.first) : nullptr;
    fill(columns_, cols_, [&](Index c, Index stride) TEXFEAT_LAMBDA {
      return end ? get(end + c, stride) + get(start + c, stride) : get(start + c, stride);
    });
  }

  [[gnu::noinline]] void finish_row() {
    clear(columns_ + cols_, kIsWhole ? 1 : span_ - pad_ - cols_ + 1);
    if constexpr (kIsWhole) subtract_along();
    else join_along();
    for (int k = 0; cells_.step > 1 && k < kFields; ++k)
      for (Index c = 1; c < cells_.cols; ++c)
        sums_[k * stride_ + c] = sums_[k * stride_ + c * cells_.step];
  }

  TEXFEAT_INLINE void subtract_along() {
    const Index width = extent_.cols(), span = span_;
    for (int k = 0; k < kFields; ++k) {
      const Lane* columns = columns_ - pad_ + k * stride_;
      Lane *const totals = running_ + k * stride_ + kStep, *const sums = sums_ + k * stride_;
      Vec<Lane> before{};
      totals[-1] = 0;
      for (Index c = 0; c < span; c += kStep) {
        const Vec<Lane> own = running_sums(load(columns + c));
        store(totals + c, before + own);
        before += shuffle(own, own, [](int) { return kStep - 1; });
      }
      for (Index c = 0; c <= span - width; c += kStep)
        store(sums + c, load(totals + c + width - 1) - load(totals + c - 1));
    }
  }

  // The width is written in base 4, and each digit takes that many of the sums of 1, 4, 16...
  TEXFEAT_INLINE void join_along() {
    Lane *const line = columns_ - pad_, *const sums = sums_;
    const Index count = span_ - extent_.cols() + 1;
    Index taken = 0;
    for (Index rest = extent_.cols(), length = 1;; length *= 4, rest /= 4) {
      const Index digit = rest < 8 ? rest : rest % 4;
      if (digit)
        fill(sums, count, [&, from = line + taken](Index c, Index stride) TEXFEAT_LAMBDA {
          Element sum = get(from + c, stride);
          for (Index k = 1; k < digit; ++k) sum = sum + get(from + c + k * length, stride);
          return taken ? get(sums + c, stride) + sum : sum;
        });
      taken += digit * length;
      if (rest < 8) break;
      fill(line, span_ - 4 * length + 1, [&](Index c, Index stride) TEXFEAT_LAMBDA {
        const auto part = [&](int k) TEXFEAT_LAMBDA { return get(line + c + k * length, stride); };
        return (part(0) + part(1)) + (part(2) + part(3));
      });
    }
    clear(line, pad_);
  }

  Windows cells_;
  Index top_;
  Extent extent_;
  Index first_row_, end_row_, first_col_, cols_; // The domain, as far as the windows reach.
  Index pad_, span_, stride_; // The windows cover `span_` columns, from `pad_` before the domain.
  Lane *columns_, *sums_, *running_, *suffixes_;
  Band held_;
};

// How many pixels, or pairs, each window has.
template <class Real> class WindowCounts {
public:
  WindowCounts() = default;
  WindowCounts(const MapTile& tile, Extent extent, Box domain, bool is_masked, Workspace& work)
      : cells_(tile.cells), extent_(extent), domain_(domain), is_masked_(is_masked), height_(-1),
        counts_(work.take<Real>(cells_.cols)) {
    if (is_masked) sums_ = {tile, extent, domain, work};
  }

  // inside(r, c) is all ones where a pixel counts. This says whether any count has changed.
  template <class Inside> bool advance(Index cell_row, Inside inside) {
    if (is_masked_) {
      sums_.advance(cell_row, [=](Index r, Index c) TEXFEAT_LAMBDA {
        return Sums<uint32_t, 1>{{Vec<uint32_t>(inside(r, c)) & 1}};
      });
      for (Index c = 0; c < cells_.cols; c += kLanes<int32_t>)
        store_as(counts_ + c, Ints(sums_.at(c).of[0]));
      return true;
    }
    const auto overlap = [](Index first, Index end, Index start, Index length) {
      return max<Index>(0, min(end, start + length) - max(first, start));
    };
    const Index y = cells_.first_row + cell_row * cells_.step;
    const Index height = overlap(y - extent_.up, y + extent_.down + 1, domain_.row, domain_.rows);
    if (height == height_) return false;
    height_ = height;
    for (Index c = 0, x = cells_.first_col; c < cells_.cols; ++c, x += cells_.step)
      counts_[c] = Real(
          height * overlap(x - extent_.left, x + extent_.right + 1, domain_.col, domain_.cols));
    return true;
  }

  TEXFEAT_INLINE Vec<Real> at(Index cell_col) const { return load(counts_ + cell_col); }

private:
  TEXFEAT_INLINE static void store_as(float* to, Ints v) { store(to, to_real(v)); }
  TEXFEAT_INLINE static void store_as(double* to, Ints v) {
    const auto [low, high] = widen(v);
    store(to, low);
    store(to + kLanes<double>, high);
  }

  Windows cells_;
  Extent extent_;
  Box domain_;
  bool is_masked_;
  Index height_;
  Real* counts_;
  WindowSums<Sums<uint32_t, 1>> sums_;
};

// Moves sums of powers 0 to kOrder from one origin to another that is `by` higher.
template <int kOrder, class V> TEXFEAT_INLINE void move_origin(V* sums, V by) {
  unrolled<kOrder>([&]<int pass>() TEXFEAT_LAMBDA {
    unrolled<kOrder - pass>([&]<int k>()
                                TEXFEAT_LAMBDA { sums[kOrder - k] -= by * sums[kOrder - k - 1]; });
  });
}

} // namespace texfeat::TEXFEAT_TARGET
