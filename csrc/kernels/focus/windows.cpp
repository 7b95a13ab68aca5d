// Measures of the 8x8 or 15x15 window round each pixel. Every filter is separable: it runs down
// the tile into a row of scratch, and then along that row.
#include "box_sums.h"
#include "focus.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr Index kTileRows = 120; // A multiple of both window sides.

struct Totals {
  double gaussian_energy, steered, dct_energy, dct_reduced, mean_ratio;
  Moments local_variance; // About the pivot.
  double pivot;
};

// Half of each filter, for sigma = 2.8: exp(-x² / 2 sigma²) with a sum of 1 over x = -7..7, and x
// times it with an absolute sum of 1.
constexpr double kBell[8] = {0.14349595431936948,  0.1346301422650291,  0.11118603629996843,
                             0.08082830794862937,  0.05172279940715066, 0.02913438485618713,
                             0.014445579843192922, 0.006304772220157637};
constexpr double kSlope[8] = {0.0,
                              0.06216431357508177,
                              0.1026783974143811,
                              0.1119653339852493,
                              0.09553023616353593,
                              0.0672627617243326,
                              0.040020735625979596,
                              0.020378221511439726};

// The filters take tap.operator()<x>(), the pixels x steps from the centre.
template <class Real, class Tap> TEXFEAT_INLINE Vec<Real> bell(Tap tap) {
  Vec<Real> sum = Real(kBell[0]) * tap.template operator()<0>();
  unrolled<7>([&]<int k>() TEXFEAT_LAMBDA {
    const Vec<Real> pair = tap.template operator()<k + 1>() + tap.template operator()<-k - 1>();
    sum = mul_add(splat(Real(kBell[k + 1])), pair, sum);
  });
  return sum;
}

template <class Real, class Tap> TEXFEAT_INLINE Vec<Real> slope(Tap tap) {
  Vec<Real> sum{};
  unrolled<7>([&]<int k>() TEXFEAT_LAMBDA {
    const Vec<Real> rise = tap.template operator()<k + 1>() - tap.template operator()<-k - 1>();
    sum = k ? mul_add(splat(Real(kSlope[k + 1])), rise, sum) : Real(kSlope[1]) * rise;
  });
  return sum;
}

// Term kOrder of the 8-point DCT-II, without its scale, over x = -3..4.
template <int kOrder, class Real, class Tap> TEXFEAT_INLINE Vec<Real> cosine(Tap tap) {
  const auto fold = [&]<int k>() TEXFEAT_LAMBDA {
    const Vec<Real> near = tap.template operator()<k - 3>(), far = tap.template operator()<4 - k>();
    return kOrder == 1 ? near - far : near + far;
  };
  const Vec<Real> f0 = fold.template operator()<0>(), f1 = fold.template operator()<1>();
  const Vec<Real> f2 = fold.template operator()<2>(), f3 = fold.template operator()<3>();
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

template <class Real> TEXFEAT_INLINE auto taps_down(const Real* centre, Index stride) {
  return [=]<int x>() TEXFEAT_LAMBDA { return load(centre + x * stride); };
}
template <class Real> TEXFEAT_INLINE auto taps_across(const Real* start) {
  return [=]<int x>() TEXFEAT_LAMBDA { return load_shifted<kWindowHalo + x>(start); };
}

// a / b, or 0 where b is 0.
template <class V> TEXFEAT_INLINE V ratio(V a, V b) { return keep_where(b > 0, a / b); }

template <class Real>
void add_gaussian_slopes(const WindowTile<Real>& tile, Scratch& scratch, Totals& totals) {
  Workspace work(scratch);
  const Index stride = tile.stride(), width = tile.width();
  Real* smoothed = work.take<Real>(2 * stride);
  Real* sloped = smoothed + stride;
  Sum<Real> energy, steered;
  tile.sweep_rows(
      [&](Index r) TEXFEAT_LAMBDA {
        const Real* row = tile.row(r);
        for (Index c = 0; c < width; c += kLanes<Real>) {
          const auto taps = taps_down(row + c, stride);
          const Vec<Real> even = bell<Real>(taps), odd = slope<Real>(taps);
          store(smoothed + c, even);
          store(sloped + c, odd);
        }
      },
      [&](auto site) TEXFEAT_LAMBDA {
        const Vec<Real> gx = site.keep(abs(slope<Real>(taps_across(smoothed + site.col))));
        const Vec<Real> gy = site.keep(abs(bell<Real>(taps_across(sloped + site.col))));
        energy.add(mul_add(gx, gx, gy * gy));
        steered.add(max(max(gx, gy), (gx + gy) * Real(kSqrtHalf)));
      },
      energy, steered);
  totals.gaussian_energy += energy.total();
  totals.steered += steered.total();
}

// By Parseval's theorem, the energy of all the terms but the first needs no transform.
template <class Real>
void add_dct_energy(const WindowTile<Real>& tile, Real lift, Scratch& scratch, Totals& totals) {
  Workspace work(scratch);
  BoxSums<8, 1, Real> sums(tile, work);
  BoxSums<8, 2, Real> squares(tile, work);
  Sum<Real> energy;
  tile.sweep_rows(
      [&](Index r) TEXFEAT_LAMBDA {
        sums.begin_row(r);
        squares.begin_row(r);
      },
      [&](auto site) TEXFEAT_LAMBDA {
        const Vec<Real> sum = sums.at(site.col), dc = sum + 64 * lift;
        energy.add(site.keep(ratio(to_real(scatter<64>(sum, squares.at(site.col))), dc * dc)));
      },
      energy);
  totals.dct_energy += energy.total();
}

template <class Real>
void add_reduced_dct(const WindowTile<Real>& tile, Real lift, Scratch& scratch, Totals& totals) {
  Workspace work(scratch);
  const Index stride = tile.stride(), width = tile.width();
  Real* down = work.take<Real>(3 * stride);
  Sum<Real> energy;
  tile.sweep_rows(
      [&](Index r) TEXFEAT_LAMBDA {
        const Real* row = tile.row(r);
        for (Index c = 0; c < width; c += kLanes<Real>) {
          const auto taps = taps_down(row + c, stride);
          const Vec<Real> terms[] = {cosine<0, Real>(taps), cosine<1, Real>(taps),
                                     cosine<2, Real>(taps)};
          for (int k = 0; k < 3; ++k) store(down + k * stride + c, terms[k]);
        }
      },
      [&](auto site) TEXFEAT_LAMBDA {
        const auto taps = [&](int k) { return taps_across(down + k * stride + site.col); };
        const Vec<Real> dc = cosine<0, Real>(taps(0)) + 64 * lift;
        const Vec<Real> c01 = cosine<1, Real>(taps(0)), c02 = cosine<2, Real>(taps(0));
        const Vec<Real> c10 = cosine<0, Real>(taps(1)), c11 = cosine<1, Real>(taps(1));
        const Vec<Real> c20 = cosine<0, Real>(taps(2));
        const Vec<Real> along_axes =
            mul_add(c01, c01, mul_add(c02, c02, mul_add(c10, c10, c20 * c20)));
        energy.add(site.keep(ratio(mul_add(c11 + c11, c11, along_axes), dc * dc)));
      },
      energy);
  totals.dct_reduced += 2 * energy.total();
}

template <class Real>
void add_mean_ratios(const WindowTile<Real>& tile, Real lift, Scratch& scratch, Totals& totals) {
  Workspace work(scratch);
  BoxSums<15, 1, Real> sums(tile, work);
  Sum<Real> ratios;
  tile.sweep_rows([&](Index r) TEXFEAT_LAMBDA { sums.begin_row(r); },
                  [&](auto site) TEXFEAT_LAMBDA {
                    const Vec<Real> own = 225 * (site.template at<0, 0>() + lift);
                    const Vec<Real> local = sums.at(site.col) + 225 * lift;
                    const Vec<Real> term = max(own, local) / min(own, local);
                    ratios.add(site.keep(own > 0 ? term : splat<Real>(1)));
                  },
                  ratios);
  totals.mean_ratio += ratios.total();
}

template <class Real>
void add_local_variances(const WindowTile<Real>& tile, Scratch& scratch, Totals& totals) {
  Workspace work(scratch);
  BoxSums<15, 1, Real> sums(tile, work);
  BoxSums<15, 2, Real> squares(tile, work);
  const auto begin_row = [&](Index r) TEXFEAT_LAMBDA {
    sums.begin_row(r);
    squares.begin_row(r);
  };
  const auto scatter_at = [&](Index col) TEXFEAT_LAMBDA {
    return scatter<225>(sums.at(col), squares.at(col));
  };
  // On a regular pattern the local variance is large and nearly constant, so its own variance
  // survives rounding only if one of its values is subtracted first.
  if (tile.box().row == 0 && tile.box().col == 0) {
    begin_row(0);
    totals.pivot = scatter_at(0)[0];
  }
  const auto pivot = splat(LaneOf<decltype(scatter_at(0))>(totals.pivot));
  MomentSums scatters;
  tile.sweep_rows(begin_row, [&](auto site) TEXFEAT_LAMBDA {
    scatters.add(keep_where(site.inside, scatter_at(site.col) - pivot));
  });
  totals.local_variance += scatters.total();
}

} // namespace

void measure_windows(const FocusJob& job) {
  if (!job.wants(kGder, kSfil, kDcte, kDctr, kHelm, kGllv)) return;
  Totals totals{};
  with_lanes(job.region, [&]<class Lanes>(Lanes) {
    using Real = typename Lanes::Real;
    const Real lift = Real(job.lift());
    Workspace work(job.scratch);
    WindowTile<Real> tile(job.region, kTileRows, job.values.min, work);
    tile.for_each([&] {
      if (job.wants(kGder, kSfil)) add_gaussian_slopes(tile, job.scratch, totals);
      if (job.wants(kDcte)) add_dct_energy(tile, lift, job.scratch, totals);
      if (job.wants(kDctr)) add_reduced_dct(tile, lift, job.scratch, totals);
      if (job.wants(kHelm)) add_mean_ratios(tile, lift, job.scratch, totals);
      if (job.wants(kGllv)) {
        tile.mirror_border();
        add_local_variances(tile, job.scratch, totals);
      }
    });
  });
  const double n = job.count(), scatter_per_variance = 225.0 * 224.0;
  job.out[kGder] = totals.gaussian_energy / n;
  job.out[kSfil] = totals.steered / n;
  job.out[kDcte] = totals.dct_energy / n;
  job.out[kDctr] = totals.dct_reduced / n;
  job.out[kHelm] = totals.mean_ratio / n;
  job.out[kGllv] =
      totals.local_variance.variance(n) / (scatter_per_variance * scatter_per_variance);
}

} // namespace texfeat::TEXFEAT_TARGET
