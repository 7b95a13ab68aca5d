// Correlations across planes and filters. Each of Y, U and V is smoothed, and gives four maps:
//
//     value    z
//     slope    (x² + y²)^¼                from the central differences x and y
//     bend     ±|xx + yy|^½               with the Laplacian's sign
//     saddle   ((xx - yy)² + (2xy)²)^¼
//
// The results are the Pearson correlations of the 66 pairs of maps, over the region's centres.
#include "kernels/families/family.h"
#include "kernels/pixels/bands.h"
#include "kernels/pixels/smoothed.h"
#include "kernels/simd/sums.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr NanReasons kNoCentres = 1;

constexpr int kPlanes = 3, kMapsPerPlane = 4, kMaps = kPlanes * kMapsPerPlane;
constexpr int kPairs = kMaps * (kMaps - 1) / 2;
// Added to each map's variance, in grey levels, so that a flat map correlates with nothing.
constexpr double kVarianceFloor = 1e-4;
// Products are taken 3 by 3 maps at a time, whose sums and factors fit in 16 registers.
constexpr int kGroup = 3;

struct Totals {
  double sums[kMaps], products[kMaps][kMaps]; // Only products[i][j] with i <= j.

  void operator+=(const Totals& other) { add_members(*this, other); }
};

template <class Real> struct Maps {
  Vec<Real> of[kMapsPerPlane];
};

// The value is kSmoothingGain times its own. The others are the root of that times theirs.
template <class Real> TEXFEAT_INLINE Maps<Real> maps_at(const Neighbourhood<Real> near) {
  using V = Vec<Real>;
  const V z = near.at(kAt<0>, kAt<0>);
  const V left = near.at(kAt<0>, kAt<-1>), right = near.at(kAt<0>, kAt<1>);
  const V up = near.at(kAt<-1>, kAt<0>), down = near.at(kAt<1>, kAt<0>);
  const V x = right - left, y = down - up;
  const V across = right + left, along = down + up;
  const V laplacian = (across + along) - Real(4) * z, stretch = across - along;
  const V shear = Real(0.5) * ((near.at(kAt<1>, kAt<1>) - near.at(kAt<1>, kAt<-1>)) -
                               (near.at(kAt<-1>, kAt<1>) - near.at(kAt<-1>, kAt<-1>)));
  const Flags<Real> sign = Flags<Real>(laplacian) & Flags<Real>(-V{});
  return {{z, sqrt(sqrt(Real(0.25) * mul_add(x, x, y * y))),
           V(Flags<Real>(sqrt(abs(laplacian))) | sign),
           sqrt(sqrt(mul_add(stretch, stretch, shear * shear)))}};
}

// The sums of the maps and of their products, taken a chunk of vectors at a time.
template <class Real> class Products {
public:
  using V = Vec<Real>;
  static constexpr Index kChunk = kTermsPerCarry;

  Index room() const { return kChunk - held_; }
  // Where the kMaps maps of each of the next vectors go.
  V* next() { return chunk_[held_]; }
  void hold(Index vectors) {
    if ((held_ += vectors) == kChunk) add_chunk();
  }

  Totals totals() {
    add_chunk();
    Totals found{};
    for (int i = 0; i < kMaps; ++i) {
      found.sums[i] = sums_[i].total();
      for (int j = i; j < kMaps; ++j) found.products[i][j] = product(i, j).total();
    }
    return found;
  }

private:
  Sum<Real>& product(int i, int j) { return products_[j * (j + 1) / 2 + i]; }

  template <bool kSame> TEXFEAT_INLINE void add_groups(int first, int second) {
    V sums[kGroup] = {}, products[kGroup][kGroup] = {};
    for (Index k = 0, held = held_; k < held; ++k) {
      const V *a = chunk_[k] + first, *b = kSame ? a : chunk_[k] + second;
      unrolled<kGroup * kGroup>([&]<int n>() TEXFEAT_LAMBDA {
        constexpr int i = n / kGroup, j = n % kGroup;
        if constexpr (kSame && i == j) sums[i] += a[i];
        if constexpr (!kSame || i <= j) products[i][j] = mul_add(a[i], b[j], products[i][j]);
      });
    }
    unrolled<kGroup * kGroup>([&]<int n>() TEXFEAT_LAMBDA {
      constexpr int i = n / kGroup, j = n % kGroup;
      if constexpr (kSame && i == j) sums_[first + i].add(sums[i]);
      if constexpr (!kSame || i <= j) product(first + i, second + j).add(products[i][j]);
    });
  }

  [[gnu::noinline]] void add_chunk() {
    for (int first = 0; first < kMaps; first += kGroup) {
      add_groups<true>(first, first);
      for (int second = first + kGroup; second < kMaps; second += kGroup)
        add_groups<false>(first, second);
    }
    held_ = 0;
    if (++chunks_ % kTermsPerCarry) return;
    for (Sum<Real>& sum : sums_) sum.carry();
    for (Sum<Real>& sum : products_) sum.carry();
  }

  V chunk_[kChunk][kMaps];
  Sum<Real> sums_[kMaps], products_[kPairs + kMaps];
  Index held_ = 0, chunks_ = 0;
};

struct Job {
  Region planes[kPlanes], centres;
  double offsets[kPlanes];
  // The maps at one centre. Sums about it lose no digits where a map hardly varies.
  double pivots[kMaps];
};

template <class Real> using PlaneRows = SmoothedRows<Real, RegionRows<Real>>;

template <class Real>
PlaneRows<Real> rows_from(Index first_row, const Job& job, int plane, Workspace& work) {
  const Pixels& pixels = job.centres.pixels;
  return {{&job.planes[plane], job.offsets[plane]}, pixels.rows, pixels.cols, first_row, work};
}

template <class Real> void find_pivots(Job& job, Scratch& scratch) {
  const Mask mask = job.centres.mask;
  const Index rows = job.centres.pixels.rows, cols = job.centres.pixels.cols;
  Index row = rows / 2, col = cols / 2; // A pixel by the border is seldom typical.
  while (!mask.data[row * mask.stride + col]) {
    col = (col + 1) % cols;
    if (col == 0) row = (row + 1) % rows;
  }
  const Index lane = col % kLanes<Real>;
  for (int plane = 0; plane < kPlanes; ++plane) {
    Workspace work(scratch);
    const auto maps = maps_at(rows_from<Real>(row, job, plane, work).next().from(col - lane));
    for (int k = 0; k < kMapsPerPlane; ++k)
      job.pivots[plane * kMapsPerPlane + k] = maps.of[k][lane];
  }
}

template <class Real>
[[gnu::noinline]] void write_maps(const Neighbourhood<Real> row, const FlagOf<Real>* flags,
                                  Index vectors, const double* pivots, Vec<Real>* out) {
  Maps<Real> pivot;
  for (int k = 0; k < kMapsPerPlane; ++k) pivot.of[k] = splat(Real(pivots[k]));
  for (Index c = 0; c < vectors * kLanes<Real>; c += kLanes<Real>, out += kMaps) {
    const Maps<Real> maps = maps_at(row.from(c));
    const auto inside = Flags<Real>(load(flags + c));
    unrolled<kMapsPerPlane>(
        [&]<int k>() TEXFEAT_LAMBDA { out[k] = keep_where(inside, maps.of[k] - pivot.of[k]); });
  }
}

template <class Real> Totals sum_band(const Job& job, Band band, Scratch& scratch) {
  constexpr int kStep = kLanes<Real>;
  const Index first = max<Index>(band.first, 1), end = min(band.end, job.centres.pixels.rows - 1);
  const Index vectors = round_up(job.centres.pixels.cols - 1, kStep) / kStep;
  Workspace work(scratch);
  PlaneRows<Real> planes[] = {rows_from<Real>(first, job, 0, work),
                              rows_from<Real>(first, job, 1, work),
                              rows_from<Real>(first, job, 2, work)};
  CentreFlags<Real> centres(job.centres, work);
  Products<Real> products;
  for (Index r = first; r < end; ++r) {
    const Neighbourhood<Real> rows[] = {planes[0].next(), planes[1].next(), planes[2].next()};
    const FlagOf<Real>* flags = centres.row(r);
    for (Index done = 0; done < vectors;) {
      const Index count = min(products.room(), vectors - done), col = done * kStep;
      for (int k = 0; k < kPlanes; ++k)
        write_maps(rows[k].from(col), flags + col, count, job.pivots + k * kMapsPerPlane,
                   products.next() + k * kMapsPerPlane);
      products.hold(count);
      done += count;
    }
  }
  return products.totals();
}

void write_correlations(const Totals& totals, double count, double level, double* out) {
  const auto covariance = [&](int i, int j) {
    return (totals.products[i][j] - totals.sums[i] * (totals.sums[j] / count)) / count;
  };
  double spreads[kMaps];
  for (int k = 0; k < kMaps; ++k) {
    const double unit = k % kMapsPerPlane ? level : level * level;
    spreads[k] = __builtin_sqrt(max(0.0, covariance(k, k)) + kVarianceFloor * unit);
  }
  for (int i = 0; i < kMaps; ++i)
    for (int j = i + 1; j < kMaps; ++j)
      *out++ = max(-1.0, min(1.0, covariance(i, j) / (spreads[i] * spreads[j])));
}

Call configure(const Options&, uint64_t, Settings*) { return {Input::colour, 1, kPairs}; }

NanReasons measure(const Region& region, const Settings&, Scratch& scratch, double* out) {
  Workspace work(scratch);
  Job job{};
  job.centres = centres_of(region, work);
  if (!job.centres.count) {
    for (int k = 0; k < kPairs; ++k) out[k] = kNaN;
    return kNoCentres;
  }
  for (int k = 0; k < kPlanes; ++k) {
    job.planes[k] = filled(k ? region.chroma[k - 1] : region, work);
    job.offsets[k] = first_value(job.planes[k]);
  }
  const Totals totals = with_lanes(region, [&]<class Lanes>(Lanes) {
    using Real = typename Lanes::Real;
    find_pivots<Real>(job, scratch);
    return join_bands(region.pixels, scratch,
                      [&](Band band, Scratch& own) { return sum_band<Real>(job, band, own); });
  });
  write_correlations(totals, double(job.centres.count),
                     kSmoothingGain * grey_level(region.intensity), out);
  return 0;
}

} // namespace

extern constinit const Family kXcorr{
    .name = "xcorr",
    .nan_reasons = {"xcorr has no pixel with all its neighbours at some scale"},
    .configure = configure,
    .measure = measure,
};

} // namespace texfeat::TEXFEAT_TARGET
