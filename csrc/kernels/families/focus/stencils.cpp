// Measures of a pixel and its nearest neighbours. For 8-bit images they are sums of integers.
#include "focus.h"
#include "stencil.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr uint32_t kStencilMeasures =
    bits_of(kAcmo, kCurv, kLape, kLapm, kLapv, kLapd, kSfrq, kTeng, kTenv, kVola);

struct Totals {
  Moments laplacian, sobel;
  double deviations, excess, brighter;
  double slope, vollath, fit_slopes, fit_bends, straight_bends, diagonal_bends;

  void operator+=(const Totals& other) { add_members(*this, other); }
};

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

template <class Real> struct GradientLengths : Group<Real, 1> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    with_squared_norms(site.keep(p.e - p.centre), site.keep(p.s - p.centre),
                       [&](auto norm) TEXFEAT_LAMBDA { this->sums[0].add(sqrt(to_real(norm))); });
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.slope); }
};

template <class Lane> struct Vollath : Group<Lane, 1> {
  Index rows_left;

  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    this->sums[0].add_product(p.centre, site.keep(p.s - two_below(site, rows_left)));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.vollath); }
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

template <class Real, class Lane>
void add_tile(const FocusJob& job, const StencilTile<Lane>& tile, Totals& totals) {
  const auto add = [&](auto... groups) TEXFEAT_LAMBDA { add_groups(tile, totals, groups...); };
  const Deviations<Lane> grey{{}, Lane(job.mean())};
  const Vollath<Lane> vollath{{}, job.region.pixels.rows - tile.box().row};
  // Groups that run together share their loads, as far as their sums still fit in registers.
  if ((job.wanted & kStencilMeasures) == kStencilMeasures) {
    add(grey, vollath, GradientLengths<Real>{});
    add(Curvature<Lane>{}, Laplacians<Lane>{}, Sobel{});
    return;
  }
  if (job.wants(kAcmo)) add(grey);
  if (job.wants(kVola)) add(vollath);
  if (job.wants(kSfrq)) add(GradientLengths<Real>{});
  if (job.wants(kCurv)) add(Curvature<Lane>{});
  if (job.wants(kLape, kLapm, kLapv, kLapd)) add(Laplacians<Lane>{});
  if (job.wants(kTeng, kTenv)) add(Sobel{});
}

void write_measures(const FocusJob& job, const Totals& totals) {
  const double n = job.count();
  double* out = job.out;
  // Deviations above the mean balance those below it, and no pixel lies between pivot and mean.
  out[kAcmo] = 2 * max(totals.excess - totals.brighter * totals.deviations / n, 0.0) / n;
  out[kSfrq] = totals.slope / n;
  out[kVola] = totals.vollath / n;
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
  write_measures(
      job, join_bands(job.region.pixels, job.scratch, [&](Band band, Scratch& scratch) {
        Totals totals{};
        with_lanes(job.region, [&]<class Lanes>(Lanes) {
          using Lane = typename Lanes::Exact;
          Workspace work(scratch);
          StencilTile<Lane> tile(job.region, kStencilRows<Lane>, job.region.intensity.origin, work);
          tile.for_each(band, [&] { add_tile<typename Lanes::Real>(job, tile, totals); });
        });
        return totals;
      }));
}

} // namespace texfeat::TEXFEAT_TARGET
