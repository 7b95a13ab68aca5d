// Measures of the 8x8 or 15x15 window round each pixel. Every filter is separable: it runs one
// way into a line of scratch, and then the other way.
#include "box_sums.h"
#include "focus.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr Index kTileRows = 120; // A multiple of every filter's band.
static_assert(kBandStep % kTileRows == 0);

template <class Real> using Summed = Single<Sum<Real>>;

// Hides where a pointer came from. The compiler would otherwise carry a window's rows from one step
// to the next, in more registers than there are.
template <class T> TEXFEAT_INLINE T* afresh(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// The pixels x steps to the right, in a row that starts with its halo. The widest vectors would
// cross a cache line at every shift.
template <int x, class Real> TEXFEAT_INLINE Vec<Real> tap_along(const Real* row) {
  return kVectorBytes == 64 ? load_joined<kWindowHalo + x>(row)
                            : load_shifted<kWindowHalo + x>(row);
}

// A filter takes tap(kAt<x>), the pixels x steps from the centre. The Gaussian ones work on kRows
// rows at once, which then share each load of a weight, and take tap(kAt<row>, kAt<x>). They leave
// out the factor of their first weight.
template <int kRows, class Real> struct Stack {
  Vec<Real> of[kRows];
};

template <bool kSlope, int kRows, class Real> TEXFEAT_INLINE Stack<kRows, Real> gaussian(auto tap) {
  constexpr int kFirst = kSlope ? 1 : 0;
  constexpr const double* kWeights = kSlope ? kBellSlope : kBell;
  Stack<kRows, Real> sums;
  unrolled<8 - kFirst>([&]<int n>() TEXFEAT_LAMBDA {
    constexpr int x = kFirst + n;
    const Vec<Real> weight = splat(Real(kWeights[x] / kWeights[kFirst]));
    unrolled<kRows>([&]<int r>() TEXFEAT_LAMBDA {
      const Vec<Real> ahead = tap(kAt<r>, kAt<x>), behind = tap(kAt<r>, kAt<-x>);
      const Vec<Real> fold = kSlope ? ahead - behind : x ? ahead + behind : ahead;
      sums.of[r] = n ? mul_add(weight, fold, sums.of[r]) : fold;
    });
  });
  return sums;
}

// Term kOrder of the 8-point DCT-II, without its scale, over x = -3..4.
template <int kOrder, class Real, class Tap> TEXFEAT_INLINE Vec<Real> cosine(Tap tap) {
  const auto fold = [&]<int k>(At<k>) TEXFEAT_LAMBDA {
    const Vec<Real> near = tap(kAt<k - 3>), far = tap(kAt<4 - k>);
    return kOrder == 1 ? near - far : near + far;
  };
  const Vec<Real> f0 = fold(kAt<0>), f1 = fold(kAt<1>);
  const Vec<Real> f2 = fold(kAt<2>), f3 = fold(kAt<3>);
  const auto cos16 = [](int k) TEXFEAT_LAMBDA { // cos(k pi / 16)
    constexpr double values[8] = {1.0,
                                  0.9807852804032304,
                                  0.9238795325112867,
                                  0.8314696123025452,
                                  0.7071067811865476,
                                  0.5555702330196023,
                                  0.38268343236508984,
                                  0.19509032201612833};
    return splat(Real(values[k]));
  };
  if constexpr (kOrder == 0) return (f0 + f3) + (f1 + f2);
  else if constexpr (kOrder == 1)
    return mul_add(cos16(1), f0, mul_add(cos16(3), f1, mul_add(cos16(5), f2, cos16(7) * f3)));
  else return mul_add(cos16(2), f0 - f3, cos16(6) * (f1 - f2));
}

// The two slopes of the smoothed image, for a column of vectors.
template <class Real> class GaussianSlopes {
public:
  struct Row {
    Vec<Real> across, down;
  };

  GaussianSlopes(const WindowTile<Real>& tile, Workspace& work)
      : tile_(tile), rows_(work.take<Row>(kTileRows + 2 * kWindowHalo)) {}

  TEXFEAT_INLINE void begin_column(Index col) const {
    const Index rows = round_up(tile_.box().rows, kRowsDown);
    filter_along(tile_.row(-kWindowHalo) + col, rows + 2 * kWindowHalo, rows_);
    filter_down<false, &Row::across>(rows, rows_);
    filter_down<true, &Row::down>(rows, rows_);
  }
  TEXFEAT_INLINE const Row& at(Index row) const { return rows_[row]; }

private:
  // As many as sixteen registers have room for.
  static constexpr int kRowsDown = 4;
  static_assert(kTileRows % kRowsDown == 0);

  [[gnu::noinline]] static void filter_along(const Real* __restrict from, Index count,
                                             Row* __restrict rows) {
    for (Row* row = rows; row < rows + count; ++row, from += kTileStride<Real>) {
      const auto tap = [&]<int x>(int, At<x>) TEXFEAT_LAMBDA { return tap_along<x>(from); };
      *row = {gaussian<true, 1, Real>(tap).of[0], gaussian<false, 1, Real>(tap).of[0]};
    }
  }

  // In place: each result replaces the top row of its window.
  template <bool kSlope, Vec<Real> Row::* kPart>
  [[gnu::noinline]] static void filter_down(Index count, Row* rows) {
    for (Index first = 0; first < count; first += kRowsDown) {
      Row* top = afresh(rows + first);
      const auto sums = gaussian<kSlope, kRowsDown, Real>(
          [&](int r, int y) TEXFEAT_LAMBDA { return top[kWindowHalo + r + y].*kPart; });
      for (int r = 0; r < kRowsDown; ++r) top[r].*kPart = sums.of[r];
    }
  }

  const WindowTile<Real>& tile_;
  Row* const rows_;
};

// Below this, a reciprocal would overflow.
template <class Real> constexpr Real kTiny = Real(sizeof(Real) == 4 ? __FLT_MIN__ : __DBL_MIN__);

template <class Real>
[[gnu::noinline]] void add_gaussian_slopes(const WindowTile<Real>& tile, Scratch& scratch,
                                           auto& sink) {
  Workspace work(scratch);
  const GaussianSlopes<Real> slopes(tile, work);
  sink.sweep(
      tile.columns(), [&](Index col) TEXFEAT_LAMBDA { slopes.begin_column(col); },
      [&](auto site, auto& energy, auto& steered) TEXFEAT_LAMBDA {
        const Vec<Real> gx = site.keep(abs(slopes.at(site.row).across));
        const Vec<Real> gy = site.keep(abs(slopes.at(site.row).down));
        energy.add(mul_add(gx, gx, gy * gy));
        steered.add(max(max(gx, gy), (gx + gy) * Real(kSqrtHalf)));
      },
      Summed<Real>{{}, kGaussianEnergy}, Summed<Real>{{}, kSteered});
}

// The transforms along the rows, for a column of vectors. They come first because one set of
// shifted taps then serves all four.
template <bool kEnergy, bool kReduced, class Real> class RowCosines {
public:
  // The last two are only ever summed, so each is kept as its sum with the row above.
  struct Row {
    Vec<Real> zeroth, first, second_pair, squares_pair;
  };

  RowCosines(const WindowTile<Real>& tile, Workspace& work)
      : tile_(tile), rows_(work.take<Row>(kTileRows + 7)) {}

  TEXFEAT_INLINE void begin_column(Index col) const {
    transform(tile_.row(-3) + col, tile_.box().rows + 7, rows_);
  }
  // Rows -3 to 4 from here are the pixel's window.
  TEXFEAT_INLINE const Row* at(Index row) const { return afresh(rows_ + 3 + row); }

private:
  [[gnu::noinline]] static void transform(const Real* __restrict from, Index count,
                                          Row* __restrict rows) {
    Vec<Real> second_above{}, squares_above{};
    for (Row* row = rows; row < rows + count; ++row, from += kTileStride<Real>) {
      const auto taps = [&]<int x>(At<x>) TEXFEAT_LAMBDA { return tap_along<x>(from); };
      row->zeroth = cosine<0, Real>(taps);
      if constexpr (kReduced) {
        const Vec<Real> second = cosine<2, Real>(taps);
        row->first = cosine<1, Real>(taps);
        row->second_pair = second + second_above;
        second_above = second;
      }
      if constexpr (kEnergy) {
        Vec<Real> squares = taps(kAt<4>) * taps(kAt<4>);
        unrolled<7>([&]<int k>() TEXFEAT_LAMBDA {
          squares = mul_add(taps(kAt<k - 3>), taps(kAt<k - 3>), squares);
        });
        row->squares_pair = squares + squares_above;
        squares_above = squares;
      }
    }
  }

  const WindowTile<Real>& tile_;
  Row* const rows_;
};

// By Parseval's theorem, the energy of all the terms but the first needs no transform: only the sum
// of the squares.
template <bool kEnergy, bool kReduced, class Real>
[[gnu::noinline]] void add_dct(const WindowTile<Real>& tile, Real offset, Scratch& scratch,
                               auto& sink) {
  Workspace work(scratch);
  const RowCosines<kEnergy, kReduced, Real> along(tile, work);
  using Row = typename decltype(along)::Row;
  sink.sweep(
      tile.columns(), [&](Index col) TEXFEAT_LAMBDA { along.begin_column(col); },
      [&](auto site, auto& energy, auto& reduced) TEXFEAT_LAMBDA {
        const Row* rows = along.at(site.row);
        const auto zeroth = [&]<int y>(At<y>) TEXFEAT_LAMBDA { return rows[y].zeroth; };
        const auto first = [&]<int y>(At<y>) TEXFEAT_LAMBDA { return rows[y].first; };
        const auto sum_of = [&](Vec<Real> Row::* pair) TEXFEAT_LAMBDA {
          return (rows[-2].*pair + rows[0].*pair) + (rows[2].*pair + rows[4].*pair);
        };
        const Vec<Real> sum = cosine<0, Real>(zeroth), dc = sum + 64 * offset;
        const Vec<Real> per_dc = keep_where(site.inside & (dc * dc > kTiny<Real>), 1 / (dc * dc));
        if constexpr (kEnergy)
          energy.add_product(scatter_of_64(sum, sum_of(&Row::squares_pair)), per_dc);
        if constexpr (kReduced) {
          const Vec<Real> c10 = cosine<1, Real>(zeroth), c20 = cosine<2, Real>(zeroth);
          const Vec<Real> c01 = cosine<0, Real>(first), c11 = cosine<1, Real>(first);
          const Vec<Real> c02 = sum_of(&Row::second_pair);
          const Vec<Real> down = mul_add(c10, c10, c20 * c20);
          const Vec<Real> straight = mul_add(c01, c01, mul_add(c02, c02, down));
          reduced.add_product(mul_add(c11 + c11, c11, straight), per_dc);
        }
      },
      Summed<Real>{{}, kDctEnergy}, Summed<Real>{{}, kDctReduced});
}

template <class Real>
[[gnu::noinline]] void add_mean_ratios(const WindowTile<Real>& tile, Real offset, Scratch& scratch,
                                       auto& sink) {
  Workspace work(scratch);
  BoxSums<1, Real> sums(tile, work);
  sink.sweep(
      tile, [&](Index r) TEXFEAT_LAMBDA { sums.begin_row(r); },
      [&](auto site, auto& ratios) TEXFEAT_LAMBDA {
        const Vec<Real> own = 225 * (site.at(kAt<0>, kAt<0>) + offset);
        const Vec<Real> local = sums.at(site.col) + 225 * offset;
        const Vec<Real> term = max(own, local) / min(own, local);
        ratios.add(site.keep(own > 0 ? term : splat<Real>(1)));
      },
      Summed<Real>{{}, kMeanRatio});
}

template <class Real>
[[gnu::noinline]] void add_local_variances(const WindowTile<Real>& tile, double pivot,
                                           Scratch& scratch, auto& sink) {
  Workspace work(scratch);
  BoxSums<1, Real> sums(tile, work);
  BoxSums<2, Real> squares(tile, work);
  using Scatter = LaneOf<decltype(scatter<225>(sums.at(0), sums.at(0)))>;
  const auto pivots = splat(Scatter(pivot));
  using Spread = typename std::remove_reference_t<decltype(sink)>::template Spread<Real>;
  sink.sweep(
      tile,
      [&](Index r) TEXFEAT_LAMBDA {
        sums.begin_row(r);
        squares.begin_row(r);
      },
      [&](auto site, auto& scatters) TEXFEAT_LAMBDA {
        const auto scatters_here = scatter<225>(sums.at(site.col), squares.at(site.col));
        scatters.add(keep_where(site.inside, scatters_here - pivots));
      },
      Single<Spread>{{}, kLocalScatter});
}

// On a regular pattern the local variance is large and nearly constant, so its own variance
// survives rounding only if one of its values is subtracted first. This is that of the first pixel.
template <class Real> double first_scatter(WindowTile<Real>& tile) {
  tile.load({0, 0, 1, 1});
  tile.mirror_border();
  Vec<Real> sum{}, squares{};
  for (Index r = -kWindowHalo; r <= kWindowHalo; ++r)
    for (int c = 0; c <= 2 * kWindowHalo; c += kLanes<Real>) {
      const auto in_window = lane_numbers<Real>() <= Real(2 * kWindowHalo - c);
      const Vec<Real> value = keep_where(in_window, load(tile.row(r) + c));
      sum += value;
      squares += value * value;
    }
  return scatter<225>(splat(sum_lanes(sum)), splat(sum_lanes(squares)))[0];
}

template <class Real, class Area, class Sink>
void add_area(const FocusJob& job, Area area, Scratch& scratch, Sink& sink) {
  const Real offset = Real(job.offset());
  Workspace work(scratch);
  WindowTile<Real> tile(job.region, kTileRows, job.values.min, work);
  // A map's terms must not depend on where a block starts.
  const double pivot = job.wants(kGllv) && !Sink::kPerPixel ? first_scatter(tile) : 0;
  tile.for_each(area, [&] {
    if (job.wants(kGder, kSfil)) add_gaussian_slopes(tile, scratch, sink);
    if (job.wants(kDcte) && job.wants(kDctr)) add_dct<true, true>(tile, offset, scratch, sink);
    else if (job.wants(kDcte)) add_dct<true, false>(tile, offset, scratch, sink);
    else if (job.wants(kDctr)) add_dct<false, true>(tile, offset, scratch, sink);
    if (job.wants(kHelm)) add_mean_ratios(tile, offset, scratch, sink);
    if (job.wants(kGllv)) {
      tile.mirror_border();
      add_local_variances(tile, pivot, scratch, sink);
    }
  });
}

} // namespace

Totals sum_windows(const FocusJob& job) {
  // These subtract sums of squares, which floats hold exactly only for bytes.
  constexpr uint32_t kScatters = bits_of(kDcte, kGllv);
  const uint32_t floats_do = job.region.intensity.plain_bytes ? kWindowMeasures
                             : has_short_values(job.region)   ? kWindowMeasures & ~kScatters
                                                              : 0;
  FocusJob in_floats = job, in_doubles = job;
  in_floats.wanted &= floats_do;
  in_doubles.wanted &= kWindowMeasures & ~floats_do;
  return join_bands(job.region.pixels, job.scratch, [&](Band band, Scratch& own) {
    Totals totals;
    if (in_floats.wanted) add_area<float>(in_floats, band, own, totals);
    if (in_doubles.wanted) add_area<double>(in_doubles, band, own, totals);
    return totals;
  });
}

void write_windows(const FocusJob& job, TermPlanes<double>& planes) {
  add_area<double>(job, planes.area, job.scratch, planes);
}

} // namespace texfeat::TEXFEAT_TARGET
