// Measures of the differences between neighbouring pixels. For 8-bit images they stay in byte
// lanes.
#include "stencil.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

template <class Lane> struct Across : Group<Lane, 1> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    this->sums[0].add_square(site.keep(difference(p.e, p.centre)));
  }
  TEXFEAT_INLINE void finish(auto& sink) { this->give(sink, kAcross); }
};

template <class Lane> struct Down : Group<Lane, 1> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    this->sums[0].add_square(site.keep(difference(p.s, p.centre)));
  }
  TEXFEAT_INLINE void finish(auto& sink) { this->give(sink, kDown); }
};

template <class Lane> struct Steepest : Group<Lane, 2> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    auto& [steepest, sloped] = this->sums;
    const Vec<Lane> larger =
        max(site.keep(difference(p.e, p.centre)), site.keep(difference(p.s, p.centre)));
    steepest.add(larger);
    sloped.add(keep_where(larger > 0, splat<Lane>(1)));
  }
  TEXFEAT_INLINE void finish(auto& sink) { this->give(sink, kSteepest, kSloped); }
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
  TEXFEAT_INLINE void finish(auto& sink) { this->give(sink, kBrenner); }
};

// Two sums, so that half of the additions need not wait for the others.
template <class Lane> struct Contrast : Group<Lane, 2> {
  TEXFEAT_INLINE void add(const auto& site, const auto& p) {
    const auto add_differences = [&](Sum<Lane>& sum, auto... neighbour) TEXFEAT_LAMBDA {
      if constexpr (sizeof(Lane) == 1)
        (sum.add_difference(site.keep(neighbour), site.keep(p.centre)), ...);
      else sum.add(site.keep((... + difference(neighbour, p.centre))));
    };
    add_differences(this->sums[0], p.nw, p.n, p.ne, p.w);
    add_differences(this->sums[1], p.e, p.sw, p.s, p.se);
  }
  TEXFEAT_INLINE void finish(auto& sink) { sink.add(kContrast, this->sums[0], this->sums[1]); }
};

template <class Lane>
void add_tile(const FocusJob& job, const StencilTile<Lane>& tile, auto& sink) {
  const auto add = [&](auto... groups) TEXFEAT_LAMBDA { add_groups(tile, sink, groups...); };
  const Pixels& pixels = job.region.pixels;
  const Box& box = tile.box();
  const bool down = job.wants(kGrae), across = down || job.wants(kGras);
  if (job.wants(kGrat) && across) add(Across<Lane>{}, Down<Lane>{}, Steepest<Lane>{});
  else if (job.wants(kGrat)) add(Steepest<Lane>{});
  else if (down) add(Across<Lane>{}, Down<Lane>{});
  else if (across) add(Across<Lane>{});
  if (job.wants(kBren)) add(Brenner<Lane>{{}, pixels.rows - box.row, pixels.cols - box.col});
  if (job.wants(kCont)) add(Contrast<Lane>{});
}

} // namespace

Totals sum_differences(const FocusJob& job) {
  return join_bands(job.region.pixels, job.scratch, [&](Band band, Scratch& own) {
    Totals totals;
    with_narrowest_lanes(job.region, [&]<class Lanes>(Lanes) {
      for_each_stencil_tile<typename Lanes::Pixel>(
          job, band, own, [&](const auto& tile) { add_tile(job, tile, totals); });
    });
    return totals;
  });
}

template <class Real> void write_differences(const FocusJob& job, TermPlanes<Real>& planes) {
  if (!(job.wanted & kDifferenceMeasures)) return;
  for_each_stencil_tile<Real>(job, planes.area, job.scratch,
                              [&](const auto& tile) { add_tile(job, tile, planes); });
}
template void write_differences(const FocusJob&, TermPlanes<float>&);
template void write_differences(const FocusJob&, TermPlanes<double>&);

} // namespace texfeat::TEXFEAT_TARGET
