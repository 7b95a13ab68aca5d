// Measures of the 8x8 or 15x15 window round each pixel. Every filter is separable: it runs down
// the tile into a row of scratch, and then along that row.
#include "box_sums.h"
#include "focus.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr Index kTileRows = 120; // A multiple of every filter's band.
static_assert(kBandStep % kTileRows == 0);

template <class Real> using Summed = Single<Sum<Real>>;

// Half of each filter, for sigma = 2.8: exp(-x² / 2 sigma²) with a sum of 1 over x = -7..7, and x
// times it with an absolute sum of 1.
constexpr double kBell[8] = {0.14349595431936948,  0.1346301422650291,  0.11118603629996843,
                             0.08082830794862937,  0.05172279940715066, 0.02913438485618713,
                             0.014445579843192922, 0.006304772220157637};
constexpr double kBellSlope[8] = {0.0,
                                  0.06216431357508177,
                                  0.1026783974143811,
                                  0.1119653339852493,
                                  0.09553023616353593,
                                  0.0672627617243326,
                                  0.040020735625979596,
                                  0.020378221511439726};

// The filters take tap(kAt<x>), the pixels x steps from the centre.
template <class Real, class Tap> TEXFEAT_INLINE Vec<Real> bell(Tap tap) {
  Vec<Real> sum = Real(kBell[0]) * tap(kAt<0>);
  unrolled<7>([&]<int k>() TEXFEAT_LAMBDA {
    const Vec<Real> pair = tap(kAt<k + 1>) + tap(kAt<-k - 1>);
    sum = mul_add(splat(Real(kBell[k + 1])), pair, sum);
  });
  return sum;
}

template <class Real, class Tap> TEXFEAT_INLINE Vec<Real> slope(Tap tap) {
  Vec<Real> sum{};
  unrolled<7>([&]<int k>() TEXFEAT_LAMBDA {
    const Vec<Real> rise = tap(kAt<k + 1>) - tap(kAt<-k - 1>);
    sum = k ? mul_add(splat(Real(kBellSlope[k + 1])), rise, sum) : Real(kBellSlope[1]) * rise;
  });
  return sum;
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

// Runs kFilters filters down a tile, a band of rows at a time, so that each pixel is loaded once
// for all the rows that need it. filters(taps, put) hands their results to put(k, value).
template <int kFilters, class Real, class Filters> class FilteredRows {
public:
  FilteredRows(const WindowTile<Real>& tile, Workspace& work)
      : tile_(tile), band_(work.take<Real>(kBand * kFilters * kStride)) {}

  // Rows are taken in order from 0.
  TEXFEAT_INLINE void begin_row(Index r) {
    if (r % kBand == 0) filter_band(tile_.row(r), tile_.width(), band_);
    row_ = band_ + r % kBand * kFilters * kStride;
  }

  // The taps along the row, of filter k's results.
  TEXFEAT_INLINE auto taps(int k, Index col) const {
    return [start = row_ + k * kStride + col]<int x>(At<x>)
               TEXFEAT_LAMBDA { return load_shifted<kWindowHalo + x>(start); };
  }

private:
  static constexpr int kBand = 4;
  static constexpr Index kStride = kTileStride<Real>;

  [[gnu::noinline]] static void filter_band(const Real* __restrict top, Index width,
                                            Real* __restrict band) {
    for (Index c = 0; c < width; c += kLanes<Real>)
      unrolled<kBand>([&]<int r>() TEXFEAT_LAMBDA {
        Filters{}([&]<int x>(At<x>) TEXFEAT_LAMBDA { return load(top + (r + x) * kStride + c); },
                  [&](int k, Vec<Real> value)
                      TEXFEAT_LAMBDA { store(band + (r * kFilters + k) * kStride + c, value); });
      });
  }

  const WindowTile<Real>& tile_;
  Real* const band_;
  const Real* row_ = nullptr;
};

// Below this, a reciprocal would overflow.
template <class Real> constexpr Real kTiny = Real(sizeof(Real) == 4 ? __FLT_MIN__ : __DBL_MIN__);

template <class Real>
[[gnu::noinline]] void add_gaussian_slopes(const WindowTile<Real>& tile, Scratch& scratch,
                                           auto& sink) {
  Workspace work(scratch);
  const auto filters = [](auto taps, auto put) TEXFEAT_LAMBDA {
    const Vec<Real> smoothed = bell<Real>(taps), sloped = slope<Real>(taps);
    put(0, smoothed);
    put(1, sloped);
  };
  FilteredRows<2, Real, decltype(filters)> down(tile, work);
  sink.sweep(
      tile, [&](Index r) TEXFEAT_LAMBDA { down.begin_row(r); },
      [&](auto site, auto& energy, auto& steered) TEXFEAT_LAMBDA {
        const Vec<Real> gx = site.keep(abs(slope<Real>(down.taps(0, site.col))));
        const Vec<Real> gy = site.keep(abs(bell<Real>(down.taps(1, site.col))));
        energy.add(mul_add(gx, gx, gy * gy));
        steered.add(max(max(gx, gy), (gx + gy) * Real(kSqrtHalf)));
      },
      Summed<Real>{{}, kGaussianEnergy}, Summed<Real>{{}, kSteered});
}

// By Parseval's theorem, the energy of all the terms but the first needs no transform: only the sum
// of the squares, which is the first term of the squared pixels.
template <bool kEnergy, bool kReduced, class Real>
[[gnu::noinline]] void add_dct(const WindowTile<Real>& tile, Real offset, Scratch& scratch,
                               auto& sink) {
  Workspace work(scratch);
  constexpr int kSquares = 3;
  const auto filters = [](auto taps, auto put) TEXFEAT_LAMBDA {
    const auto squared = [&]<int x>(At<x>) TEXFEAT_LAMBDA { return taps(kAt<x>) * taps(kAt<x>); };
    put(0, cosine<0, Real>(taps));
    if constexpr (kReduced) put(1, cosine<1, Real>(taps)), put(2, cosine<2, Real>(taps));
    if constexpr (kEnergy) put(kSquares, cosine<0, Real>(squared));
  };
  FilteredRows<4, Real, decltype(filters)> down(tile, work);
  sink.sweep(
      tile, [&](Index r) TEXFEAT_LAMBDA { down.begin_row(r); },
      [&](auto site, auto& energy, auto& reduced) TEXFEAT_LAMBDA {
        const auto taps = [&](int k) TEXFEAT_LAMBDA { return down.taps(k, site.col); };
        const Vec<Real> sum = cosine<0, Real>(taps(0)), dc = sum + 64 * offset;
        const Vec<Real> per_dc = keep_where(site.inside & (dc * dc > kTiny<Real>), 1 / (dc * dc));
        if constexpr (kEnergy)
          energy.add_product(to_real(scatter<64>(sum, cosine<0, Real>(taps(kSquares)))), per_dc);
        if constexpr (kReduced) {
          const Vec<Real> c01 = cosine<1, Real>(taps(0)), c02 = cosine<2, Real>(taps(0));
          const Vec<Real> c10 = cosine<0, Real>(taps(1)), c11 = cosine<1, Real>(taps(1));
          const Vec<Real> c20 = cosine<0, Real>(taps(2));
          const Vec<Real> across = mul_add(c01, c01, c02 * c02),
                          along = mul_add(c10, c10, c20 * c20);
          reduced.add_product(mul_add(c11 + c11, c11, across + along), per_dc);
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
  return join_bands(job.region.pixels, job.scratch, [&](Band band, Scratch& own) {
    Totals totals;
    with_lanes(job.region,
               [&]<class Lanes>(Lanes) { add_area<typename Lanes::Real>(job, band, own, totals); });
    return totals;
  });
}

void write_windows(const FocusJob& job, TermPlanes<double>& planes) {
  add_area<double>(job, planes.area, job.scratch, planes);
}

} // namespace texfeat::TEXFEAT_TARGET
