// Maps of co-occurrence. Most statistics are sums over the pairs, and so come from sums over
// windows. sliding.h has the others.
#include "sliding.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

struct PairPlanes {
  PairPlane of[4];
  int count;
  bool is_masked;
};

PairPlanes pair_planes(const Region& region, const MapTile& tile, const GlcmSettings& settings,
                       Directions directions, Workspace& work) {
  const Index rows = tile.source.rows, cols = tile.source.cols, half = tile.cells.half;
  const auto plane = Plane<int32_t>::take(tile.source, work);
  {
    Workspace bytes(work.scratch());
    const LevelLine line = quantise(crop(region, tile.source),
                                    {settings.levels, region.intensity.levels, false}, 0, bytes);
    for (Index r = 0; r < rows; ++r) {
      const uint8_t* __restrict level = line.level + r * line.stride;
      const uint8_t* __restrict inside = line.inside + r * line.stride;
      int32_t* __restrict out = plane.row(r);
      for (Index c = 0; c < plane.stride; ++c) out[c] = level[c] | ~int32_t(int8_t(inside[c]));
    }
  }
  PairPlanes planes{{}, 0, region.mask.data != nullptr};
  for_each_direction(directions, [&](Direction direction) {
    const Index down = settings.distance * kSteps[int(direction)].down;
    const Index right = settings.distance * kSteps[int(direction)].right;
    const auto before = [](Index step) { return max<Index>(0, -step); };
    planes.of[planes.count++] = {
        .levels = plane.data,
        .stride = plane.stride,
        .offset = down * plane.stride + right,
        .extent = {half - before(down), half - before(-down), half - before(right),
                   half - before(-right)},
        .domain = {before(down), before(right), rows - magnitude(down), cols - magnitude(right)}};
  });
  // A direction with no pair anywhere in the tile counts for nothing.
  int kept = 0;
  for (const PairPlane* pairs = planes.of; pairs < planes.of + planes.count; ++pairs)
    if (min(pairs->extent.rows(), pairs->domain.rows) > 0 &&
        min(pairs->extent.cols(), pairs->domain.cols) > 0)
      planes.of[kept++] = *pairs;
  planes.count = kept;
  return planes;
}

// What each direction's sum is multiplied by: 1 over its pairs, and over the directions that have
// any. With none at all it is NaN.
class DirectionWeights {
public:
  DirectionWeights(const MapTile& tile, const PairPlanes& planes, Workspace& work)
      : planes_(planes), cols_(round_up(tile.cells.cols, kLanes<float>)),
        weights_(work.take<float>(4 * cols_)) {
    for (int d = 0; d < planes.count; ++d)
      counts_[d] = {tile, planes.of[d].extent, planes.of[d].domain, planes.is_masked, work};
  }

  void advance(Index cell_row) {
    bool changed = false;
    for (int d = 0; d < planes_.count; ++d)
      changed |= counts_[d].advance(cell_row, [pairs = planes_.of[d]](Index r, Index c) {
        return (load(pairs.first(r, c)) | load(pairs.second(r, c))) >= 0;
      });
    for (Index c = 0; changed && c < cols_; c += kLanes<float>) {
      Floats directions{};
      for (int d = 0; d < planes_.count; ++d) directions += min(counts_[d].at(c), splat(1.0f));
      for (int d = 0; d < planes_.count; ++d)
        store(weights_ + d * cols_ + c, 1 / (max(counts_[d].at(c), splat(1.0f)) * directions));
    }
  }

  TEXFEAT_INLINE Floats at(int direction, Index col) const {
    return load(weights_ + direction * cols_ + col);
  }

private:
  const PairPlanes& planes_;
  const Index cols_;
  float* const weights_;
  WindowCounts<float> counts_[4];
};

// The weights are summed in Lane, and the directions averaged in Real.
template <class Lane, class Real, class Weight>
void map_difference_mean(const MapTile& tile, const PairPlanes& planes, Weight weight,
                         Scratch& scratch, float* out) {
  const auto narrowed = [](auto v) TEXFEAT_LAMBDA {
    if constexpr (std::is_same_v<Real, double>) return widen(v).low;
    else return v;
  };
  Workspace work(scratch);
  DirectionWeights weights(tile, planes, work);
  WindowSums<Sums<Lane, 1>> sums[4];
  for (int d = 0; d < planes.count; ++d)
    sums[d] = {tile, planes.of[d].extent, planes.of[d].domain, work};
  for (Index row = 0; row < tile.cells.rows; ++row) {
    weights.advance(row);
    const auto advance = [&](auto is_masked) {
      for (int d = 0; d < planes.count; ++d)
        sums[d].advance(row, [=, pairs = planes.of[d]](Index r, Index c) TEXFEAT_LAMBDA {
          const Ints a = load(pairs.first(r, c)), b = load(pairs.second(r, c));
          const auto term = weight(a - b);
          return Sums<Lane, 1>{{narrowed(is_masked ? keep_where((a | b) >= 0, term) : term)}};
        });
    };
    if (planes.is_masked) advance(std::true_type{});
    else advance(std::false_type{});
    const Lane* found[4] = {};
    for (int d = 0; d < planes.count; ++d) found[d] = sums[d].row();
    tile.write(out, row, [=, count = planes.count, &weights](Index col) TEXFEAT_LAMBDA {
      Vec<Real> mean = count ? Vec<Real>{} : splat(Real(kNaN));
      unrolled<4>([&]<int d>() TEXFEAT_LAMBDA {
        if (d >= count) return;
        const Vec<Lane> sum = load(found[d] + col);
        if constexpr (std::is_integral_v<Lane>) mean += to_real(Ints(sum)) * weights.at(d, col);
        else mean += sum * narrowed(weights.at(d, col));
      });
      return mean;
    });
  }
}

void map_difference_mean(const MapTile& tile, const PairPlanes& planes, GlcmStatistic statistic,
                         int levels, Scratch& scratch, float* out) {
  const Index side = 2 * tile.cells.half + 1;
  const bool is_whole = statistic <= kDifferenceAverage && side * side * levels * levels < 1u << 31;
  const auto square = [](Ints difference) TEXFEAT_LAMBDA {
    const Shorts size = Shorts(abs(difference)); // It fits the lower half of its lane.
    return Vec<uint32_t>(dot_pairs(size, size));
  };
  const auto size = [](Ints difference) TEXFEAT_LAMBDA { return Vec<uint32_t>(abs(difference)); };
  const auto any = [=](Ints difference) TEXFEAT_LAMBDA {
    return difference_weight(statistic, to_real(abs(difference)), float(levels));
  };
  if (is_whole && statistic == kContrast)
    map_difference_mean<uint32_t, float>(tile, planes, square, scratch, out);
  else if (is_whole) map_difference_mean<uint32_t, float>(tile, planes, size, scratch, out);
  else if (side <= kWidestInFloats)
    map_difference_mean<float, float>(tile, planes, any, scratch, out);
  else map_difference_mean<double, double>(tile, planes, any, scratch, out);
}

constexpr double kTwoTo52 = 0x1p52;

// For whole numbers under 2^52. Most processors have no instruction for these.
TEXFEAT_INLINE Words to_words(Doubles v) { return Words(v + kTwoTo52) - Words(splat(kTwoTo52)); }
TEXFEAT_INLINE Doubles real(Words v) {
  if constexpr (kVectorBytes == 64) return __builtin_convertvector(Vec<int64_t>(v), Doubles);
  const auto exact = [](Words part) { return Doubles(part | Words(splat(kTwoTo52))) - kTwoTo52; };
  return (exact((v >> 32) ^ 0x80000000) - 0x1p31) * 0x1p32 + exact(v & 0xFFFFFFFF);
}

// The mean and the central moments, from the sums of powers 0 to kOrder. These are first moved,
// exactly, to a whole number near the mean, so that nothing large is left to cancel.
template <int kOrder>
TEXFEAT_INLINE Doubles central_moments(const Words (&powers)[kOrder + 1], Doubles each,
                                       Doubles* out) {
  const Doubles pivot = (real(powers[1]) * each + kTwoTo52) - kTwoTo52;
  Words exact[kOrder + 1];
  for (int k = 0; k <= kOrder; ++k) exact[k] = powers[k];
  move_origin<kOrder>(exact, to_words(pivot));
  Doubles moments[kOrder + 1];
  for (int k = 0; k <= kOrder; ++k) moments[k] = real(exact[k]) * each;
  const Doubles rest = moments[1];
  move_origin<kOrder>(moments, rest);
  for (int k = 2; k <= kOrder; ++k) out[k - 2] = moments[k];
  return pivot + rest;
}

// The sums of powers over the pairs of one direction, where s is i + j and d is |i - j|.
class PairMoments {
public:
  PairMoments() = default;
  PairMoments(const MapTile& tile, const PairPlane& pairs, const GlcmSettings& settings,
              Workspace& work)
      : pairs_(pairs), symmetric_(settings.symmetric),
        has_clusters_(settings.wanted & bits_of(kClusterShade, kClusterProminence)),
        common_(tile, pairs.extent, pairs.domain, work) {
    if (has_clusters_) clusters_ = {tile, pairs.extent, pairs.domain, work};
    if (!symmetric_) firsts_ = {tile, pairs.extent, pairs.domain, work};
  }

  void advance(Index row) {
    advance(common_, row, [](Doubles i, Doubles j) TEXFEAT_LAMBDA {
      const Doubles s = i + j, d = abs(i - j);
      return Sums<double, 5>{{splat(1.0), s, s * s, d, d * d}};
    });
    if (has_clusters_)
      advance(clusters_, row, [](Doubles i, Doubles j) TEXFEAT_LAMBDA {
        const Doubles s = i + j;
        return Sums<double, 2>{{s * s * s, s * s * (s * s)}};
      });
    if (!symmetric_)
      advance(firsts_, row,
              [](Doubles i, Doubles) TEXFEAT_LAMBDA { return Sums<double, 2>{{i, i * i}}; });
  }

  TEXFEAT_INLINE Summary summary(Index col) const {
    const auto [pairs, s1, s2, d1, d2] = common_.at(col).of;
    Summary s{};
    s.pairs = real(pairs);
    const Doubles each = 1 / max(s.pairs, splat(1.0));
    if (has_clusters_) {
      const auto [s3, s4] = clusters_.at(col).of;
      central_moments<4>({pairs, s1, s2, s3, s4}, each, s.sum_moments);
    } else {
      central_moments<2>({pairs, s1, s2}, each, s.sum_moments);
    }
    central_moments<2>({pairs, d1, d2}, each, &s.difference_variance);
    const Words squares = (s2 + d2) >> 1; // Of i and of j.
    if (symmetric_) {
      s.mean_i = s.mean_j = central_moments<2>({2 * pairs, s1, squares}, each / 2, &s.variance_i);
      s.variance_j = s.variance_i;
    } else {
      const auto [i1, i2] = firsts_.at(col).of;
      s.mean_i = central_moments<2>({pairs, i1, i2}, each, &s.variance_i);
      s.mean_j = central_moments<2>({pairs, s1 - i1, squares - i2}, each, &s.variance_j);
    }
    return s;
  }

private:
  template <int kCount, class Terms>
  void advance(WindowSums<Sums<uint64_t, kCount>>& sums, Index row, Terms terms) {
    sums.advance(row, [pairs = pairs_, terms](Index r, Index c) TEXFEAT_LAMBDA {
      const Doubles i = widen(load(pairs.first(r, c))).low, j = widen(load(pairs.second(r, c))).low;
      const Sums<double, kCount> found = terms(i, j);
      Sums<uint64_t, kCount> whole;
      const Words is_pair = ((Words(i) | Words(j)) >> 63) - 1;
      for (int k = 0; k < kCount; ++k) whole.of[k] = to_words(found.of[k]) & is_pair;
      return whole;
    });
  }

  PairPlane pairs_;
  bool symmetric_, has_clusters_;
  WindowSums<Sums<uint64_t, 5>> common_;
  WindowSums<Sums<uint64_t, 2>> clusters_, firsts_;
};

void map_summaries(const MapTile& tile, const PairPlanes& planes, const GlcmSettings& settings,
                   const CountTables& tables, Scratch& scratch, float* const* out) {
  Workspace work(scratch);
  const bool has_counts = settings.wanted & kNeedCounts;
  PairMoments moments[4];
  SlidingCounts counts[4];
  for (int d = 0; d < planes.count; ++d) {
    moments[d] = {tile, planes.of[d], settings, work};
    if (has_counts) counts[d] = {tile, planes.of[d], settings, tables, work};
  }
  const Index stride = round_up(tile.cells.cols, kLanes<double>);
  double* means = work.take<double>(kSummaryStatistics * stride);
  for (Index row = 0; row < tile.cells.rows; ++row) {
    for (int d = 0; d < planes.count; ++d) {
      moments[d].advance(row);
      if (has_counts) counts[d].advance(row);
    }
    for (Index col = 0; col < stride; col += kLanes<double>) {
      Doubles directions{}, sums[kSummaryStatistics];
      for_each_bit(settings.wanted, [&](int k) { sums[k] = Doubles{}; });
      for (int d = 0; d < planes.count; ++d) {
        Summary summary = moments[d].summary(col);
        if (has_counts) counts[d].complete(summary, col);
        Doubles found[kSummaryStatistics];
        write_statistics(summary, settings, found);
        const Doubles counted = min(summary.pairs, splat(1.0));
        directions += counted;
        for_each_bit(settings.wanted,
                     [&](int k) { sums[k] += counted > 0 ? found[k] : Doubles{}; });
      }
      const Doubles each = 1 / directions; // With no direction, this makes NaN of the zeros.
      for_each_bit(settings.wanted,
                   [&](int k) { store(means + k * stride + col, sums[k] * each); });
    }
    for_each_bit(settings.wanted, [&](int k) {
      tile.write(out[k], row, [&](Index col) { return load(means + k * stride + col); });
    });
  }
}

} // namespace

void map_pairs(const Region& region, const GlcmSettings& settings, Directions directions,
               const Windows& windows, Scratch& scratch, float* const* out) {
  GlcmSettings summarised = settings;
  summarised.wanted &= ~kDifferenceMeans;
  Workspace shared(scratch);
  const Index side = 2 * windows.half + 1;
  const CountTables tables(settings, summarised.wanted & kNeedCounts ? side * side : 1, shared);
  for_each_tile(region, windows, scratch, [&](const MapTile& tile, Scratch& own) {
    Workspace work(own);
    const PairPlanes planes = pair_planes(region, tile, settings, directions, work);
    for_each_bit(settings.wanted & kDifferenceMeans, [&](int k) {
      map_difference_mean(tile, planes, GlcmStatistic(k), settings.levels, own, out[k]);
    });
    if (summarised.wanted) map_summaries(tile, planes, summarised, tables, own, out);
  });
}

} // namespace texfeat::TEXFEAT_TARGET
