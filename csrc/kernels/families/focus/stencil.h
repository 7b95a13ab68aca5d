// Sums over each pixel's nearest neighbours, in groups that can share one sweep of a tile.
#pragma once

#include "kernels/pixels/tile.h"

namespace texfeat::TEXFEAT_TARGET {

// The height of a tile that stays in the first-level cache.
template <class Lane> constexpr Index kStencilRows = sizeof(Lane) == 2 ? 60 : 30;
static_assert(kBandStep % kStencilRows<int16_t> == 0 && kBandStep % kStencilRows<double> == 0);

template <class Lane> using StencilTile = Tile<Lane, 2>;

template <class V> struct Neighbourhood {
  V nw, n, ne, w, centre, e, sw, s, se;
};

template <class Lane> TEXFEAT_INLINE Neighbourhood<Vec<Lane>> around(const Site<Lane, 2>& site) {
  return {site.at(kAt<-1>, kAt<-1>), site.at(kAt<-1>, kAt<0>), site.at(kAt<-1>, kAt<1>),
          site.at(kAt<0>, kAt<-1>),  site.at(kAt<0>, kAt<0>),  site.at(kAt<0>, kAt<1>),
          site.at(kAt<1>, kAt<-1>),  site.at(kAt<1>, kAt<0>),  site.at(kAt<1>, kAt<1>)};
}

// Two steps on, a pixel past the edge counts as the pixel itself, unlike a replicated one. The
// image has `rows_left` rows from the top of the tile.
TEXFEAT_INLINE auto two_below(const auto& site, Index rows_left) {
  return site.row + 2 < rows_left ? site.at(kAt<2>, kAt<0>) : site.at(kAt<0>, kAt<0>);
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

template <class Lane, class... Groups>
TEXFEAT_INLINE void add_groups(const StencilTile<Lane>& tile, auto& totals, Groups... groups) {
  tile.sweep(
      [&](auto site) TEXFEAT_LAMBDA {
        const auto p = around(site);
        (groups.add(site, p), ...);
      },
      groups...);
  (groups.finish(totals), ...);
}

} // namespace texfeat::TEXFEAT_TARGET
