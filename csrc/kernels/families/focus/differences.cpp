// Measures of the differences between neighbouring pixels. For 8-bit images they stay in byte
// lanes.
#include "focus.h"
#include "stencil.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

struct Totals {
  double across, down, steepest, sloped, brenner, contrast;

  void operator+=(const Totals& other) { add_members(*this, other); }
};

template <class Lane> struct Across : Group<Lane, 1> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    this->sums[0].add_square(site.keep(difference(p.e, p.centre)));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.across); }
};

template <class Lane> struct Down : Group<Lane, 1> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    this->sums[0].add_square(site.keep(difference(p.s, p.centre)));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.down); }
};

template <class Lane> struct Steepest : Group<Lane, 2> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    auto& [steepest, sloped] = this->sums;
    const Vec<Lane> larger =
        max(site.keep(difference(p.e, p.centre)), site.keep(difference(p.s, p.centre)));
    steepest.add(larger);
    sloped.add(keep_where(larger > 0, splat<Lane>(1)));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.steepest, t.sloped); }
};

template <class Lane> struct Brenner : Group<Lane, 1> {
  Index rows_left, cols_left;

  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    const Lane lanes_with_lag =
        Lane(min<Index>(max<Index>(cols_left - 2 - site.col, 0), kLanes<Lane>));
    const Vec<Lane> across = keep_where(lane_numbers<Lane>() < lanes_with_lag,
                                        difference(site.at(kAt<0>, kAt<2>), p.centre));
    this->sums[0].add_square(
        site.keep(max(across, difference(two_below(site, rows_left), p.centre))));
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.brenner); }
};

// Two sums, so that half of the additions need not wait for the others.
template <class Lane> struct Contrast : Group<Lane, 2> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    const auto add_differences = [&](Sum<Lane>& sum, auto... neighbour) TEXFEAT_LAMBDA {
      (sum.add_difference(site.keep(neighbour), site.keep(p.centre)), ...);
    };
    add_differences(this->sums[0], p.nw, p.n, p.ne, p.w);
    add_differences(this->sums[1], p.e, p.sw, p.s, p.se);
  }
  TEXFEAT_INLINE void finish(Totals& t) { this->add_sums_to(t.contrast, t.contrast); }
};

template <class Lane> Totals measure_band(const FocusJob& job, Band band, Scratch& scratch) {
  const Pixels& pixels = job.region.pixels;
  Workspace work(scratch);
  StencilTile<Lane> tile(job.region, kStencilRows<Lane>, job.region.intensity.origin, work);
  Totals totals{};
  tile.for_each(band, [&] {
    const auto add = [&](auto... groups) TEXFEAT_LAMBDA { add_groups(tile, totals, groups...); };
    const Box& box = tile.box();
    if (job.wants(kGrat) && job.wants(kGrae, kGras))
      add(Across<Lane>{}, Down<Lane>{}, Steepest<Lane>{});
    else if (job.wants(kGrat)) add(Steepest<Lane>{});
    else if (job.wants(kGrae)) add(Across<Lane>{}, Down<Lane>{});
    else if (job.wants(kGras)) add(Across<Lane>{});
    if (job.wants(kBren)) add(Brenner<Lane>{{}, pixels.rows - box.row, pixels.cols - box.col});
    if (job.wants(kCont)) add(Contrast<Lane>{});
  });
  return totals;
}

Index count_in_last_column(const Region& region) {
  if (!region.mask.data) return region.pixels.rows;
  Index count = 0;
  for (Index r = 0; r < region.pixels.rows; ++r)
    count += region.mask.data[r * region.mask.stride + region.pixels.cols - 1] & 1;
  return count;
}

} // namespace

void measure_differences(const FocusJob& job) {
  if (!job.wants(kBren, kCont, kGrae, kGras, kGrat)) return;
  const Totals totals = join_bands(job.region.pixels, job.scratch, [&](Band band, Scratch& own) {
    return with_lanes(job.region, [&]<class Lanes>(Lanes) {
      return measure_band<typename Lanes::Pixel>(job, band, own);
    });
  });
  const double n = job.count();
  job.out[kGrae] = (totals.across + totals.down) / n;
  job.out[kGras] = totals.across / (n - double(count_in_last_column(job.region)));
  job.out[kGrat] = totals.sloped > 0 ? totals.steepest / totals.sloped : 0;
  job.out[kBren] = totals.brenner / n;
  job.out[kCont] = totals.contrast / n;
}

} // namespace texfeat::TEXFEAT_TARGET
