// Measures of a pixel and its nearest neighbours. For 8-bit images they are sums of integers.
#include "../tile.h"
#include "focus.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

template <class Lane> using StencilTile = Tile<Lane, 2>;

struct Totals {
  Moments grey, laplacian, sobel;
  double excess, brighter;
  double dx_squared, dy_squared, steepest, sloped, slope;
  double lag_two, vollath, contrast, fit_slopes, fit_bends, straight_bends, diagonal_bends;
};

template <class V> struct Neighbourhood {
  V nw, n, ne, w, centre, e, sw, s, se;
};

template <class Lane> TEXFEAT_INLINE Neighbourhood<Vec<Lane>> around(const Site<Lane, 2>& site) {
  return {site.template at<-1, -1>(), site.template at<-1, 0>(), site.template at<-1, 1>(),
          site.template at<0, -1>(),  site.template at<0, 0>(),  site.template at<0, 1>(),
          site.template at<1, -1>(),  site.template at<1, 0>(),  site.template at<1, 1>()};
}

// Calls visit with a² + b² for every lane, in lanes wide enough and in no particular order.
template <class Visit> TEXFEAT_INLINE void with_squared_norms(Doubles a, Doubles b, Visit visit) {
  visit(mul_add(a, a, b * b));
}
template <class Visit> TEXFEAT_INLINE void with_squared_norms(Shorts a, Shorts b, Visit visit) {
  constexpr int n = kLanes<int16_t>;
  unrolled<2>([&]<int kHalf>() TEXFEAT_LAMBDA {
    // Interleaving within each 16 bytes is one instruction on every target.
    const Shorts pairs =
        shuffle(a, b, [](int k) { return k % 2 * n + k / 8 * 8 + k % 8 / 2 + 4 * kHalf; });
    visit(dot_pairs(pairs, pairs));
  });
}

// Sums about `pivot`, the mean as nearly as a lane can hold it.
template <class Lane>
void add_grey_moments(const StencilTile<Lane>& tile, Lane pivot, Totals& totals) {
  Sum<Lane> sum, squares, excess, brighter;
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const Vec<Lane> offset = site.keep(site.template at<0, 0>() - pivot);
        sum.add(offset);
        squares.add_square(offset);
        excess.add(max(offset, Vec<Lane>{}));
        brighter.add(keep_where(offset > 0, splat<Lane>(1)));
      },
      sum, squares, excess, brighter);
  totals.grey += {sum.total(), squares.total()};
  totals.excess += excess.total();
  totals.brighter += brighter.total();
}

template <class Real, class Lane>
void add_gradients(const StencilTile<Lane>& tile, bool with_slope, Totals& totals) {
  Sum<Lane> dx_squared, dy_squared, steepest, sloped;
  Sum<Real> slope;
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const auto p = around(site);
        const Vec<Lane> dx = site.keep(p.e - p.centre), dy = site.keep(p.s - p.centre);
        const Vec<Lane> larger = max(abs(dx), abs(dy));
        dx_squared.add_square(dx);
        dy_squared.add_square(dy);
        steepest.add(larger);
        sloped.add(keep_where(larger > 0, splat<Lane>(1)));
        if (with_slope)
          with_squared_norms(dx, dy,
                             [&](auto norm) TEXFEAT_LAMBDA { slope.add(sqrt(to_real(norm))); });
      },
      dx_squared, dy_squared, steepest, sloped, slope);
  totals.dx_squared += dx_squared.total();
  totals.dy_squared += dy_squared.total();
  totals.steepest += steepest.total();
  totals.sloped += sloped.total();
  totals.slope += slope.total();
}

// Two steps on, a pixel past the edge counts as the pixel itself, which is not what replication
// gives.
template <class Lane>
void add_lag_two(const StencilTile<Lane>& tile, const Pixels& pixels, Totals& totals) {
  const Index rows_with_lag = pixels.rows - 2 - tile.box().row;
  const Index cols_with_lag = min(pixels.cols - 2 - tile.box().col, tile.box().cols);
  Sum<Lane> lag_two, vollath;
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const auto p = around(site);
        const Vec<Lane> below = site.row < rows_with_lag ? site.template at<2, 0>() : p.centre;
        const Vec<Lane> across = keep_where(lane_numbers<Lane>() < Lane(cols_with_lag - site.col),
                                            site.template at<0, 2>() - p.centre);
        lag_two.add_square(site.keep(max(abs(across), abs(below - p.centre))));
        vollath.add_product(p.centre, site.keep(p.s - below));
      },
      lag_two, vollath);
  totals.lag_two += lag_two.total();
  totals.vollath += vollath.total();
}

template <class Lane> void add_contrast(const StencilTile<Lane>& tile, Totals& totals) {
  Sum<Lane> contrast;
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const auto p = around(site);
        const auto gaps = [&](auto... neighbour) { return (abs(neighbour - p.centre) + ...); };
        contrast.add(site.keep(gaps(p.nw, p.n, p.ne, p.w) + gaps(p.e, p.sw, p.s, p.se)));
      },
      contrast);
  totals.contrast += contrast.total();
}

// The coefficients of a least-squares fit of ax + by + cx² + dy² (Helmli and Scherer 2001).
template <class Lane> void add_curvature(const StencilTile<Lane>& tile, Totals& totals) {
  Sum<Lane> slopes, bends;
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const auto p = around(site);
        const Vec<Lane> left = p.nw + p.w + p.sw, right = p.ne + p.e + p.se;
        const Vec<Lane> top = p.nw + p.n + p.ne, bottom = p.sw + p.s + p.se;
        const Vec<Lane> a = left + right, b = top + bottom, twice = (a - b) + (a - b);
        slopes.add(site.keep(abs(right - left) + abs(bottom - top)));
        bends.add(site.keep(abs(a + twice) + abs(b - twice)));
      },
      slopes, bends);
  totals.fit_slopes += slopes.total();
  totals.fit_bends += bends.total();
}

template <class Lane> void add_laplacians(const StencilTile<Lane>& tile, Totals& totals) {
  Sum<Lane> sum, squares, straight, diagonal;
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const auto p = around(site);
        const auto bend = [&](auto a, auto b) { return site.keep(a + b - (p.centre + p.centre)); };
        const Vec<Lane> b0 = bend(p.w, p.e), b90 = bend(p.n, p.s);
        const Vec<Lane> b45 = bend(p.sw, p.ne), b135 = bend(p.nw, p.se);
        const Vec<Lane> sixfold = 4 * (b0 + b90) + (b45 + b135);
        sum.add(sixfold);
        squares.add_square(sixfold);
        straight.add(abs(b0) + abs(b90));
        diagonal.add(abs(b45) + abs(b135));
      },
      sum, squares, straight, diagonal);
  totals.laplacian += {sum.total(), squares.total()};
  totals.straight_bends += straight.total();
  totals.diagonal_bends += diagonal.total();
}

template <class Lane> void add_sobel(const StencilTile<Lane>& tile, Totals& totals) {
  MomentSums energy;
  tile.sweep([&](auto site) TEXFEAT_LAMBDA {
    const auto p = around(site);
    const Vec<Lane> falling = p.se - p.nw, rising = p.ne - p.sw;
    const Vec<Lane> gx = falling + rising + 2 * (p.e - p.w),
                    gy = falling - rising + 2 * (p.s - p.n);
    with_squared_norms(site.keep(gx), site.keep(gy),
                       [&](auto norm) TEXFEAT_LAMBDA { energy.add(norm); });
  });
  totals.sobel += energy.total();
}

Index count_in_last_column(const Region& region) {
  if (!region.mask.data) return region.pixels.rows;
  Index count = 0;
  for (Index r = 0; r < region.pixels.rows; ++r)
    count += region.mask.data[r * region.mask.stride + region.pixels.cols - 1] & 1;
  return count;
}

void write_measures(const FocusJob& job, const Totals& totals) {
  const double n = job.count(), mean = job.mean();
  double* out = job.out;
  // Deviations above the mean balance those below it, and no pixel lies between pivot and mean.
  out[kAcmo] = 2 * max(totals.excess - totals.brighter * totals.grey.sum / n, 0.0) / n;
  out[kGlva] = totals.grey.variance(n);
  out[kGlvn] = mean > 0 ? out[kGlva] / mean : 0;
  out[kGrae] = (totals.dx_squared + totals.dy_squared) / n;
  out[kGras] = totals.dx_squared / (n - double(count_in_last_column(job.region)));
  out[kGrat] = totals.sloped > 0 ? totals.steepest / totals.sloped : 0;
  out[kSfrq] = totals.slope / n;
  out[kBren] = totals.lag_two / n;
  out[kVola] = totals.vollath / n;
  out[kCont] = totals.contrast / n;
  out[kCurv] = (totals.fit_slopes / 6 + totals.fit_bends / 10) / n;
  out[kLape] = totals.laplacian.squares / 36 / n;
  out[kLapv] = totals.laplacian.variance(n) / 36;
  out[kLapm] = totals.straight_bends / n;
  out[kLapd] = (totals.straight_bends + totals.diagonal_bends * kSqrtHalf) / n;
  out[kTeng] = totals.sobel.sum / n;
  out[kTenv] = totals.sobel.variance(n);
}

} // namespace

void measure_stencils(const FocusJob& job) {
  const bool grey = job.wants(kAcmo, kGlva, kGlvn), lag_two = job.wants(kBren, kVola);
  const bool gradients = job.wants(kGrae, kGras, kGrat, kSfrq), sobel = job.wants(kTeng, kTenv);
  const bool laplacians = job.wants(kLape, kLapm, kLapv, kLapd);
  if (!(grey || gradients || lag_two || laplacians || sobel || job.wants(kCont, kCurv))) return;
  Totals totals{};
  with_lanes(job.region, [&]<class Lanes>(Lanes) {
    using Lane = typename Lanes::Exact;
    Workspace work(job.scratch);
    StencilTile<Lane> tile(job.region, sizeof(Lane) == 2 ? 56 : 28, job.region.intensity.origin,
                           work);
    tile.for_each([&] {
      if (grey) add_grey_moments(tile, Lane(job.mean()), totals);
      if (gradients) add_gradients<typename Lanes::Real>(tile, job.wants(kSfrq), totals);
      if (lag_two) add_lag_two(tile, job.region.pixels, totals);
      if (job.wants(kCont)) add_contrast(tile, totals);
      if (job.wants(kCurv)) add_curvature(tile, totals);
      if (laplacians) add_laplacians(tile, totals);
      if (sobel) add_sobel(tile, totals);
    });
  });
  write_measures(job, totals);
}

} // namespace texfeat::TEXFEAT_TARGET
