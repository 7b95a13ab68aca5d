// The minimum, maximum and sum of a region's values.
#include "tile.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

struct Totals : Survey {
  void operator+=(const Survey& other) {
    min = TEXFEAT_TARGET::min(min, other.min);
    max = TEXFEAT_TARGET::max(max, other.max);
    sum += other.sum;
  }
};

template <class Lane> [[gnu::noinline]] Survey survey_tile(const Tile<Lane, 0>& tile) {
  using V = Vec<Lane>;
  const V top = splat(Lane(std::is_integral_v<Lane> ? 255 : kInfinity));
  V lowest = top, highest = -top;
  Sum<Lane> sum;
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const V value = site.keep(site.template at<0, 0>());
        lowest = min(value + keep_where(~site.inside, top), lowest);
        highest = max(value - keep_where(~site.inside, top), highest);
        sum.add(value);
      },
      sum);
  return {double(reduce(lowest, [](V a, V b) { return min(a, b); })),
          double(reduce(highest, [](V a, V b) { return max(a, b); })), sum.total()};
}

} // namespace

Survey survey(const Region& region, Scratch& scratch) {
  return join_bands(region.pixels, scratch, [&](Band band, Scratch& own) {
    Totals found{{kInfinity, -kInfinity, 0}};
    with_lanes(region, [&]<class Lanes>(Lanes) {
      using Lane = typename Lanes::Exact;
      Workspace work(own);
      Tile<Lane, 0> tile(region, 96 / sizeof(Lane), 0, work);
      tile.for_each(band, [&] { found += survey_tile(tile); });
    });
    return found;
  });
}

} // namespace texfeat::TEXFEAT_TARGET
