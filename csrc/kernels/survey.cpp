#include "tile.h"

namespace texfeat::TEXFEAT_TARGET {

Survey survey(const Region& region, Scratch& scratch) {
  return with_lanes(region, [&]<class Lanes>(Lanes) {
    using Lane = typename Lanes::Exact;
    using V = Vec<Lane>;
    const V top = splat(Lane(std::is_integral_v<Lane> ? 255 : kInfinity));
    Survey found{kInfinity, -kInfinity, 0};
    Workspace work(scratch);
    Tile<Lane, 0> tile(region, 64 / sizeof(Lane), 0, work);
    V lowest = top, highest = -top;
    tile.for_each([&]() TEXFEAT_LAMBDA {
      Sum<Lane> sum;
      tile.sweep(
          [&](auto site) TEXFEAT_LAMBDA {
            const V value = site.template at<0, 0>();
            lowest = min(site.inside ? value : top, lowest);
            highest = max(site.inside ? value : -top, highest);
            sum.add(site.keep(value));
          },
          sum);
      found.sum += sum.total();
    });
    found.min = reduce(lowest, [](V a, V b) { return min(a, b); });
    found.max = reduce(highest, [](V a, V b) { return max(a, b); });
    return found;
  });
}

} // namespace texfeat::TEXFEAT_TARGET
