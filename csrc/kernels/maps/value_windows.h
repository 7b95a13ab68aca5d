// The moments and the extremes of the values in each window.
#pragma once

#include "window_sums.h"

namespace texfeat::TEXFEAT_TARGET {

// The sums of powers 0 to kOrder, about one of the values themselves. However bright the window,
// nothing large is left to cancel, and a flat one has no spread at all.
template <int kOrder> struct Powers {
  using Lane = double;
  static constexpr int kPivot = kOrder + 1;
  Doubles of[kOrder + 2] = {};

  friend TEXFEAT_INLINE Powers operator+(Powers a, Powers b) {
    a.of[kPivot] = a.of[0] > 0 ? a.of[kPivot] : b.of[kPivot];
    move_origin<kOrder>(b.of, a.of[kPivot] - b.of[kPivot]);
    unrolled<kOrder + 1>([&]<int k>() TEXFEAT_LAMBDA { a.of[k] += b.of[k]; });
    return a;
  }

  // Turns them into the count, the mean, and the central moments.
  TEXFEAT_INLINE Powers centred() const {
    Powers found{{splat(1.0)}};
    const Doubles each = 1 / of[0];
    unrolled<kOrder>([&]<int k>() TEXFEAT_LAMBDA { found.of[k + 1] = of[k + 1] * each; });
    const Doubles offset = found.of[1];
    move_origin<kOrder>(found.of, offset);
    found.of[0] = of[0];
    found.of[1] = of[kPivot] + offset;
    found.of[2] = max(found.of[2], Doubles{});
    return found;
  }
};

struct Extremes {
  using Lane = double;
  Doubles of[2] = {splat(__builtin_inf()), splat(-__builtin_inf())};

  friend TEXFEAT_INLINE Extremes operator+(Extremes a, Extremes b) {
    return {{min(a.of[0], b.of[0]), max(a.of[1], b.of[1])}};
  }
};

// The intensities of a tile's source.
class ValueWindows {
public:
  ValueWindows(const Region& region, const MapTile& tile, Workspace& work)
      : tile_(tile), scale_(region.intensity.scale), work_(work),
        values_(Plane<double>::take(tile.source, work)),
        inside_(inside_plane<double>(region, tile.source, work)) {
    load_box(region, tile.source, region.intensity.origin, values_.data, values_.stride);
  }

  // These call visit(row, windows) for each row of cells, where windows.at(col) is the element.
  template <int kOrder, class Visit> void for_each_powers(Visit visit) const {
    slide<Powers<kOrder>>(tile_.cells.half, visit, [](Doubles value, Flags<double> inside) {
      Powers<kOrder> one{{keep_where(inside, splat(1.0))}};
      one.of[one.kPivot] = keep_where(inside, value);
      return one;
    });
  }
  template <class Visit> void for_each_extremes(Index half, Visit visit) const {
    slide<Extremes>(half, visit, [](Doubles value, Flags<double> inside) {
      const Extremes none;
      return Extremes{{inside ? value : none.of[0], inside ? value : none.of[1]}};
    });
  }

private:
  template <class Element, class Visit, class Make>
  void slide(Index half, Visit visit, Make make) const {
    Workspace work(work_.scratch());
    WindowSums<Element> windows(tile_, Extent::square(half), tile_.all(), work);
    const auto term = [values = values_, inside = inside_, scale = scale_, make](Index r, Index c)
                          TEXFEAT_LAMBDA {
                            return make(values.at(r, c) * scale, Flags<double>(inside.at(r, c)));
                          };
    for (Index row = 0; row < tile_.cells.rows; ++row) {
      windows.advance(row, term);
      visit(row, windows);
    }
  }

  const MapTile& tile_;
  const double scale_;
  Workspace& work_;
  const Plane<double> values_;
  const Plane<int64_t> inside_;
};

} // namespace texfeat::TEXFEAT_TARGET
