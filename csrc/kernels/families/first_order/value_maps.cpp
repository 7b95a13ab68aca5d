#include "formulas.h"
#include "kernels/maps/value_windows.h"

namespace texfeat::TEXFEAT_TARGET {

void map_values(const Region& region, const Settings&, const Windows& windows, Scratch& scratch,
                float* const* planes) {
  const auto wants = [&](int first, int end) {
    while (first < end && !planes[first]) ++first;
    return first < end;
  };
  for_each_tile(region, windows, scratch, [&](const MapTile& tile, Scratch& own) {
    Workspace work(own);
    const ValueWindows values(region, tile, work);
    const auto write_moments = [&](Index row, const auto& sums) {
      for (int k = 0; k < kMinimum; ++k)
        if (planes[k])
          tile.write(planes[k], row, [&](Index col) TEXFEAT_LAMBDA {
            Doubles moments[5] = {};
            const auto found = sums.at(col).centred();
            for (int order = 0; order < found.kPivot; ++order) moments[order] = found.of[order];
            return of_moments(k, moments, region.placement);
          });
    };
    if (wants(kSkewness, kMinimum)) values.for_each_powers<4>(write_moments);
    else if (wants(0, kSkewness)) values.for_each_powers<2>(write_moments);
    if (!wants(kMinimum, kMeanDeviation)) return;
    values.for_each_extremes(windows.half, [&](Index row, const auto& extremes) {
      for (int k = kMinimum; k < kMeanDeviation; ++k)
        if (planes[k])
          tile.write(planes[k], row, [&](Index col) TEXFEAT_LAMBDA {
            return of_extremes(k, extremes.at(col).of[0], extremes.at(col).of[1]);
          });
    });
  });
}

} // namespace texfeat::TEXFEAT_TARGET
