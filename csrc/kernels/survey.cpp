// The minimum, maximum and sum of a region's values.
#include "tile.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

template <class Lane> [[gnu::noinline]] void add_tile(const Tile<Lane, 0>& tile, Survey& found) {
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
  found.min = min<double>(found.min, reduce(lowest, [](V a, V b) { return min(a, b); }));
  found.max = max<double>(found.max, reduce(highest, [](V a, V b) { return max(a, b); }));
  found.sum += sum.total();
}

} // namespace

Survey survey(const Region& region, Scratch& scratch) {
  Survey found{kInfinity, -kInfinity, 0};
  with_lanes(region, [&]<class Lanes>(Lanes) {
    using Lane = typename Lanes::Exact;
    Workspace work(scratch);
    Tile<Lane, 0> tile(region, 96 / sizeof(Lane), 0, work);
    tile.for_each([&] { add_tile(tile, found); });
  });
  return found;
}

} // namespace texfeat::TEXFEAT_TARGET
