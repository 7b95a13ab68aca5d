// A scattering transform (Bruna and Mallat 2013) with 3×3 filters in place of wavelets.
//
//     p z q     Along each of the four directions of the smoothed image, the energy is
//               E = |p - q| / 2 + |p + q - 2z|, over the distance from z to p.
//
// The first order is the mean of each E. The second treats each E as an image: it is halved one or
// more times, and at each size its own energies say how unevenly the texture is spread.
#include "kernels/families/family.h"
#include "kernels/pixels/bands.h"
#include "kernels/pixels/planes.h"
#include "kernels/pixels/smoothed.h"
#include "kernels/simd/sums.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr NanReasons kNoCentres = 1;

constexpr int kDirections = 4, kMaxHalvings = 4, kPerOrder = 3;
constexpr Statistic kStatistics[] = {
    {0, "mean"},          {1, "weakest"},      {2, "strongest"},    {3, "parallel_x2"},
    {4, "oblique_x2"},    {5, "crossed_x2"},   {6, "parallel_x4"},  {7, "oblique_x4"},
    {8, "crossed_x4"},    {9, "parallel_x8"},  {10, "oblique_x8"},  {11, "crossed_x8"},
    {12, "parallel_x16"}, {13, "oblique_x16"}, {14, "crossed_x16"},
};
// These keep the logarithms of a flat region finite. The first is in grey levels.
constexpr double kEnergyFloor = 0.02, kRatioFloor = 0.001;
constexpr double kRootHalf = 0.7071067811865476;
// What the kernel's sums are multiplied by, in each direction, to give E.
constexpr double kWeights[] = {0.5 / kSmoothingGain, 0.5 * kRootHalf / kSmoothingGain,
                               0.5 / kSmoothingGain, 0.5 * kRootHalf / kSmoothingGain};

struct Energies {
  double along[kDirections];

  void operator+=(const Energies& other) { add_members(*this, other); }
};

// Sums of 2×2 pixels of a larger image. Rows are whole vectors, so that bands can share it.
template <class Real> struct Halved {
  Real* data;
  Index rows, cols, stride;

  Halved() = default;
  Halved(Index from_rows, Index from_cols, Workspace& work)
      : rows(from_rows / 2), cols(from_cols / 2), stride(round_up(cols, kLanes<Real>)) {
    data = work.take<Real>(rows * stride);
  }
  // `out` may be `above`.
  void add_up(const Real* above, const Real* below, Real* out) const {
    for (Index c = 0, end = cols; c < end; c += kLanes<Real>) {
      const Vec<Real> left = load(above + 2 * c) + load(below + 2 * c);
      const Index next = 2 * c + kLanes<Real>;
      const Vec<Real> right = load(above + next) + load(below + next);
      store(out + c, alternate_lanes<0>(left, right) + alternate_lanes<1>(left, right));
    }
  }
  void halve_in_place() {
    rows /= 2;
    cols /= 2;
    for (Index r = 0; r < rows; ++r) add_up(row(2 * r), row(2 * r + 1), row(r));
  }
  Real* row(Index r) const { return data + r * stride; }
  void operator()(Index r, Real* out) const {
    const Real* from = row(r);
    for (Index c = 0, end = cols; c < end; c += kLanes<Real>) store(out + c, load(from + c));
  }
};

template <int kDirection, class Real>
TEXFEAT_INLINE Vec<Real> twice_energy(const Neighbourhood<Real> near, Vec<Real> twice_z) {
  constexpr int kDown = kDirection ? -1 : 0, kRight = kDirection < 2 ? 1 : 2 - kDirection;
  const Vec<Real> p = near.at(kAt<kDown>, kAt<kRight>), q = near.at(kAt<-kDown>, kAt<-kRight>);
  return mul_add(abs((p + q) - twice_z), splat(Real(2)), abs(p - q));
}

// Sums the energies over the band's centres. With kKeep, it also writes them, halved.
template <bool kKeep, class Real, class Read>
Energies sum_band(Read read, const Region& centres, Band band, const Halved<Real>* kept,
                  Scratch& scratch) {
  constexpr int kStep = kLanes<Real>;
  static_assert(kBandStep % 2 == 0);
  const Index cols = centres.pixels.cols, width = round_up(cols, 2 * kStep);
  Workspace work(scratch);
  SmoothedRows<Real, Read> smoothed(read, centres.pixels.rows, cols, band.first, work);
  CentreFlags<Real> flags(centres, work);
  Real* const two_rows = kKeep ? work.take_zeroed<Real>(2 * kDirections * width) : nullptr;
  Sum<Real> sums[kDirections];
  for (Index r = band.first; r < band.end; ++r) {
    const Neighbourhood<Real> row = smoothed.next();
    const FlagOf<Real>* is_centre = flags.row(r);
    for (Index first = 0; first < cols; first += kTermsPerCarry * kStep) {
      for (Index c = first; c < min(cols, first + kTermsPerCarry * kStep); c += kStep) {
        const Neighbourhood<Real> near = row.from(c);
        const Vec<Real> z = near.at(kAt<0>, kAt<0>);
        unrolled<kDirections>([&]<int d>() TEXFEAT_LAMBDA {
          const Vec<Real> energy = twice_energy<d>(near, z + z);
          sums[d].add(keep_where(Flags<Real>(load(is_centre + c)), energy));
          if constexpr (kKeep) store(two_rows + (2 * d + r % 2) * width + c, energy);
        });
      }
      unrolled<kDirections>([&]<int d>() TEXFEAT_LAMBDA { sums[d].carry(); });
    }
    for (int d = 0; kKeep && r % 2 && d < kDirections; ++d)
      kept[d].add_up(two_rows + 2 * d * width, two_rows + (2 * d + 1) * width, kept[d].row(r / 2));
  }
  Energies means;
  unrolled<kDirections>([&]<int d>() TEXFEAT_LAMBDA {
    means.along[d] = sums[d].total() * kWeights[d] / double(centres.count);
  });
  return means;
}

template <bool kKeep, class Real, class Read>
Energies mean_energies(Read read, const Region& centres, const Halved<Real>* kept,
                       Scratch& scratch) {
  return join_bands(centres.pixels, scratch, [&](Band band, Scratch& own) {
    return sum_band<kKeep>(read, centres, band, kept, own);
  });
}

// `unit` is a stored value's worth in intensity.
void write_first_order(const Energies& first, double unit, double* out) {
  double mean = 0, weakest = first.along[0], strongest = weakest;
  for (double energy : first.along) {
    mean += energy / kDirections;
    weakest = min(weakest, energy);
    strongest = max(strongest, energy);
  }
  out[0] = __builtin_log(mean * unit);
  out[1] = __builtin_log(weakest / mean);
  out[2] = __builtin_log(strongest / mean);
}

// Each of `maps` is `gain` times the mean of the kernel's sums.
template <class Real>
void write_second_order(const Halved<Real>* maps, double gain, const Energies& first,
                        const Region& centres, Scratch& scratch, double* out) {
  constexpr int kKindOfTurn[] = {0, 1, 2, 1}, kPairsOfKind[] = {4, 8, 4};
  double ratios[kPerOrder] = {};
  for (int d = 0; d < kDirections; ++d) {
    const Energies second = mean_energies<false, Real>(maps[d], centres, nullptr, scratch);
    for (int turn = 0; turn < kDirections; ++turn)
      ratios[kKindOfTurn[turn]] +=
          second.along[(d + turn) % kDirections] * kWeights[d] / gain / first.along[d];
  }
  for (int k = 0; k < kPerOrder; ++k)
    out[k] = __builtin_log(ratios[k] / kPairsOfKind[k] + kRatioFloor);
}

template <class Real>
NanReasons scatter(const Region& region, int halvings, Scratch& scratch, double* out) {
  Workspace work(scratch);
  const Region centres = centres_of(region, work);
  if (!centres.count) return kNoCentres;
  Halved<Real> maps[kDirections];
  for (Halved<Real>& map : maps) map = {region.pixels.rows, region.pixels.cols, work};
  const Region image = filled(region, work);
  Energies first =
      mean_energies<true>(RegionRows<Real>{&image, first_value(image)}, centres, maps, scratch);
  for (double& energy : first.along) energy += kEnergyFloor * grey_level(region.intensity);
  write_first_order(first, region.intensity.scale > 0 ? region.intensity.scale : 1, out);

  Region shape = region; // Only its size and its mask are used.
  for (int k = 1; k <= halvings; ++k) {
    shape.mask = halved_mask(shape, scratch);
    shape.pixels.rows /= 2;
    shape.pixels.cols /= 2;
    const Region coarse = centres_of(shape, work);
    if (!coarse.count) return kNoCentres;
    for (int d = 0; k > 1 && d < kDirections; ++d) maps[d].halve_in_place();
    write_second_order(maps, 1 << 2 * k, first, coarse, scratch, out + k * kPerOrder);
  }
  return 0;
}

Call configure(const Options&, uint64_t wanted, Settings* stored) {
  const int halvings = (63 - __builtin_clzll(wanted | 1)) / kPerOrder;
  store_settings(halvings, stored);
  return {Input::levels, 1, (1 + kMaxHalvings) * kPerOrder};
}

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  for (int k = 0; k < length_of(kStatistics); ++k) out[k] = kNaN;
  return with_lanes(region, [&]<class Lanes>(Lanes) {
    return scatter<typename Lanes::Real>(region, settings_as<int>(stored), scratch, out);
  });
}

} // namespace

extern constinit const Family kScattering{
    .name = "scattering",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .nan_reasons = {"scattering has no pixel with all its neighbours at some scale"},
    .configure = configure,
    .measure = measure,
};

} // namespace texfeat::TEXFEAT_TARGET
