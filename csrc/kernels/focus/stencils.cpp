// Measures of a pixel and its nearest neighbours. For 8-bit images they are sums of integers.
#include "../tile.h"
#include "focus.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

template <class Lane> using StencilTile = Tile<Lane, 2>;

constexpr uint32_t kStencilMeasures =
    bits_of(kAcmo, kBren, kCont, kCurv, kGrae, kGrat, kGras, kLape, kLapm, kLapv, kLapd, kSfrq,
            kTeng, kTenv, kVola);

struct Totals {
  Moments laplacian, sobel;
  double deviations, excess, brighter;
  double dx_squared, dy_squared, steepest, sloped, slope;
  double lag_two, vollath, contrast, fit_slopes, fit_bends, straight_bends, diagonal_bends;

  void operator+=(const Totals& other) { add_members(*this, other); }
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

// Each group adds the terms of one vector of pixels to its sums, and at the end of a tile gives
// them to the totals.
template <class Lane, int kSums> struct Group {
  Sum<Lane> sums[kSums];

  TEXFEAT_INLINE void carry() {
    unrolled<kSums>([&]<int k>() TEXFEAT_LAMBDA { sums[k].carry(); });
  }
  template <class... Total> TEXFEAT_INLINE void add_sums_to(Total&... totals) {
    int k = 0;
    ((totals += sums[k++].total()), ...);
  }
};

template <class Lane> struct Deviations : Group<Lane, 3> {
  Lane pivot; // The mean, as nearly as a lane can hold it.

  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    auto& [sum, excess, brighter] = this->sums;
    const Vec<Lane> offset = site.keep(p.centre - pivot);
    sum.add(offset);
    excess.add(max(offset, Vec<Lane>{}));
    brighter.add(keep_where(offset > 0, splat<Lane>(1)));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.deviations, t.excess, t.brighter); }
};

template <class Lane> struct Gradients : Group<Lane, 4> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    auto& [dx_squared, dy_squared, steepest, sloped] = this->sums;
    const Vec<Lane> dx = site.keep(p.e - p.centre), dy = site.keep(p.s - p.centre);
    const Vec<Lane> larger = max(abs(dx), abs(dy));
    dx_squared.add_square(dx);
    dy_squared.add_square(dy);
    steepest.add(larger);
    sloped.add(keep_where(larger > 0, splat<Lane>(1)));
  }
  TEXFEAT_INLINE void finish(Totals& t) {
    this->add_sums_to(t.dx_squared, t.dy_squared, t.steepest, t.sloped);
  }
};

template <class Real> struct GradientLengths : Group<Real, 1> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    with_squared_norms(site.keep(p.e - p.centre), site.keep(p.s - p.centre),
                       [&](auto norm) TEXFEAT_LAMBDA { this->sums[0].add(sqrt(to_real(norm))); });
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.slope); }
};

// Two steps on, a pixel past the edge counts as the pixel itself, unlike a replicated one.
template <class Lane> struct LagTwo : Group<Lane, 2> {
  Index rows_with_lag, cols_with_lag;

  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    auto& [brenner, vollath] = this->sums;
    const Vec<Lane> below = site.row < rows_with_lag ? site.template at<2, 0>() : p.centre;
    const Vec<Lane> across = keep_where(lane_numbers<Lane>() < Lane(cols_with_lag - site.col),
                                        site.template at<0, 2>() - p.centre);
    brenner.add_square(site.keep(max(abs(across), abs(below - p.centre))));
    vollath.add_product(p.centre, site.keep(p.s - below));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.lag_two, t.vollath); }
};

template <class Lane> struct Contrast : Group<Lane, 1> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    const auto gaps = [&](auto... neighbour) { return (abs(neighbour - p.centre) + ...); };
    this->sums[0].add(site.keep(gaps(p.nw, p.n, p.ne, p.w) + gaps(p.e, p.sw, p.s, p.se)));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.contrast); }
};

// The coefficients of a least-squares fit of ax + by + cx² + dy² (Helmli and Scherer 2001).
template <class Lane> struct Curvature : Group<Lane, 2> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    auto& [slopes, bends] = this->sums;
    const Vec<Lane> left = p.nw + p.w + p.sw, right = p.ne + p.e + p.se;
    const Vec<Lane> top = p.nw + p.n + p.ne, bottom = p.sw + p.s + p.se;
    const Vec<Lane> a = left + right, b = top + bottom, twice = (a - b) + (a - b);
    slopes.add(site.keep(abs(right - left) + abs(bottom - top)));
    bends.add(site.keep(abs(a + twice) + abs(b - twice)));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.fit_slopes, t.fit_bends); }
};

template <class Lane> struct Laplacians : Group<Lane, 4> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    auto& [sum, squares, straight, diagonal] = this->sums;
    const auto bend = [&](auto a, auto b) { return site.keep(a + b - (p.centre + p.centre)); };
    const Vec<Lane> b0 = bend(p.w, p.e), b90 = bend(p.n, p.s);
    const Vec<Lane> b45 = bend(p.sw, p.ne), b135 = bend(p.nw, p.se);
    const Vec<Lane> sixfold = 4 * (b0 + b90) + (b45 + b135);
    sum.add(sixfold);
    squares.add_square(sixfold);
    straight.add(abs(b0) + abs(b90));
    diagonal.add(abs(b45) + abs(b135));
  }
  TEXFEAT_INLINE void finish(Totals& t) {
    this->add_sums_to(t.laplacian.sum, t.laplacian.squares, t.straight_bends, t.diagonal_bends);
  }
};

struct Sobel {
  MomentSums energy;

  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    const auto falling = p.se - p.nw, rising = p.ne - p.sw;
    const auto gx = falling + rising + 2 * (p.e - p.w), gy = falling - rising + 2 * (p.s - p.n);
    with_squared_norms(site.keep(gx), site.keep(gy),
                       [&](auto norm) TEXFEAT_LAMBDA { energy.add(norm); });
  }
  void carry() {}
  TEXFEAT_INLINE void finish(Totals& t) { t.sobel += energy.total(); }
};

template <class Lane, class... Groups>
TEXFEAT_INLINE void add_groups(const StencilTile<Lane>& tile, Totals& totals, Groups... groups) {
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const auto p = around(site);
        (groups.add(site, p), ...);
      },
      groups...);
  (groups.finish(totals), ...);
}

template <class Real, class Lane>
void add_tile(const FocusJob& job, const StencilTile<Lane>& tile, Totals& totals) {
  const Box& box = tile.box();
  const auto add = [&](auto... groups) TEXFEAT_LAMBDA { add_groups(tile, totals, groups...); };
  const Deviations<Lane> grey{{}, Lane(job.mean())};
  const LagTwo<Lane> lag_two{{},
                             job.region.pixels.rows - 2 - box.row,
                             min(job.region.pixels.cols - 2 - box.col, box.cols)};
  // Groups that run together share their loads, as far as their sums still fit in registers.
  if ((job.wanted & kStencilMeasures) == kStencilMeasures) {
    add(grey, Gradients<Lane>{}, lag_two);
    add(GradientLengths<Real>{}, Contrast<Lane>{}, Curvature<Lane>{}, Laplacians<Lane>{}, Sobel{});
    return;
  }
  if (job.wants(kAcmo)) add(grey);
  if (job.wants(kGrae, kGras, kGrat)) add(Gradients<Lane>{});
  if (job.wants(kBren, kVola)) add(lag_two);
  if (job.wants(kSfrq)) add(GradientLengths<Real>{});
  if (job.wants(kCont)) add(Contrast<Lane>{});
  if (job.wants(kCurv)) add(Curvature<Lane>{});
  if (job.wants(kLape, kLapm, kLapv, kLapd)) add(Laplacians<Lane>{});
  if (job.wants(kTeng, kTenv)) add(Sobel{});
}

Index count_in_last_column(const Region& region) {
  if (!region.mask.data) return region.pixels.rows;
  Index count = 0;
  for (Index r = 0; r < region.pixels.rows; ++r)
    count += region.mask.data[r * region.mask.stride + region.pixels.cols - 1] & 1;
  return count;
}

void write_measures(const FocusJob& job, const Totals& totals) {
  const double n = job.count();
  double* out = job.out;
  // Deviations above the mean balance those below it, and no pixel lies between pivot and mean.
  out[kAcmo] = 2 * max(totals.excess - totals.brighter * totals.deviations / n, 0.0) / n;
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
  if (!(job.wanted & kStencilMeasures)) return;
  write_measures(job, join_bands(job.region.pixels, job.scratch, [&](Band band, Scratch& scratch) {
                   Totals totals{};
                   with_lanes(job.region, [&]<class Lanes>(Lanes) {
                     using Lane = typename Lanes::Exact;
                     Workspace work(scratch);
                     StencilTile<Lane> tile(job.region, sizeof(Lane) == 2 ? 60 : 30,
                                            job.region.intensity.origin, work);
                     tile.for_each(band,
                                   [&] { add_tile<typename Lanes::Real>(job, tile, totals); });
                   });
                   return totals;
                 }));
}

} // namespace texfeat::TEXFEAT_TARGET
