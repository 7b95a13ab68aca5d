// Completed local binary patterns (Guo, Zhang and Zhang 2010), on the 3×3 square.
//
// A centre has two patterns of eight bits: which neighbours are at least as bright as it, and which
// differ from it by at least the region's mean difference. A pattern's class is its number of ones
// if it is uniform, and otherwise 9. The bin is
//
//     20 (class of the signs) + 2 (class of the magnitudes) + (centre >= the centres' mean).
#include "kernels/families/family.h"
#include "kernels/pixels/bands.h"
#include "kernels/pixels/centres.h"
#include "kernels/simd/sums.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr NanReasons kNoCentres = 1;

constexpr int kNeighbours = 8, kClasses = kNeighbours + 2, kBins = 2 * kClasses * kClasses;
constexpr Index kPatchBytes = 8 * 1024, kLeastPatchRows = 8;
// Taken in turn, so that equal neighbours do not wait for each other's increments.
constexpr int kCopies = 4;

// Some rows as one long line, along which each neighbour is at a constant offset.
template <class Lane> struct Patch {
  const Lane* values;
  const FlagOf<Lane>* is_centre;
  Index stride, size;

  // Anticlockwise from the east.
  template <int k> TEXFEAT_INLINE Vec<Lane> neighbour(Index p) const {
    constexpr int kDown[] = {0, -1, -1, -1, 0, 1, 1, 1}, kRight[] = {1, 1, 0, -1, -1, -1, 0, 1};
    return load(values + p + kDown[k] * stride + kRight[k]);
  }
};

struct Job {
  const Region& region;
  Centres centres;
};

template <class Lane, class Visit>
void for_each_patch(const Job& job, Band band, Scratch& scratch, Visit visit) {
  const Index cols = job.centres.cols, end = min(band.end, job.centres.rows - 1);
  const Index most_rows = max(kLeastPatchRows, kPatchBytes / Index{sizeof(Lane)} / cols);
  for (Index r = max<Index>(band.first, 1); r < end; r += most_rows) {
    const Index rows = min(most_rows, end - r);
    Workspace work(scratch);
    Lane* values = work.take<Lane>(1 + (rows + 2) * cols) + 1;
    load_box(job.region, {r - 1, 0, rows + 2, cols}, 0, values, cols);
    visit(Patch<Lane>{values + cols, flags_of<Lane>(job.centres, {r, r + rows}, work), cols,
                      rows * cols});
  }
}

// Sums over the centres, or the means that follow from them.
struct Totals {
  double value, magnitude;

  void operator+=(const Totals& other) { add_members(*this, other); }
};

template <class Lane> Totals sum_patch(const Patch<Lane> patch, Lane pivot) {
  constexpr Index kLanesPerCarry = 1024 * kLanes<Lane>;
  Sum<Lane> values, magnitudes[2];
  for (Index p = 0; p < patch.size; p += kLanes<Lane>) {
    const auto inside = Flags<Lane>(load(patch.is_centre + p));
    const Vec<Lane> centre = load(patch.values + p);
    values.add(keep_where(inside, Vec<Lane>(centre - pivot)));
    unrolled<kNeighbours>([&]<int k>() TEXFEAT_LAMBDA {
      magnitudes[k % 2].add_difference(keep_where(inside, patch.template neighbour<k>(p)),
                                       keep_where(inside, centre));
    });
    if (p % kLanesPerCarry) continue;
    values.carry();
    for (Sum<Lane>& sum : magnitudes) sum.carry();
  }
  return {values.total(), magnitudes[0].total() + magnitudes[1].total()};
}

template <class Counts> TEXFEAT_INLINE Counts class_of(const Counts (&bits)[kNeighbours]) {
  Counts ones{}, rises{};
  unrolled<kNeighbours>([&]<int k>() TEXFEAT_LAMBDA {
    ones -= bits[k]; // A set bit is all ones, which is -1.
    rises -= bits[(k + 1) % kNeighbours] & ~bits[k];
  });
  return rises > 1 ? Counts{} + (kClasses - 1) : ones;
}

// The least value of a lane that reaches a mean.
template <class Lane> Vec<Lane> threshold(double mean) {
  return splat(Lane(std::is_integral_v<Lane> ? __builtin_ceil(mean) : mean));
}

// Pixels that are not centres get the bin after the last.
template <class Lane>
void write_bins(const Patch<Lane> patch, Lane pivot, Totals means, FlagOf<Lane>* bins) {
  using Counts = Vec<FlagOf<Lane>>;
  const Vec<Lane> bright = threshold<Lane>(means.value), large = threshold<Lane>(means.magnitude);
  for (Index p = 0; p < patch.size; p += kLanes<Lane>) {
    const Vec<Lane> centre = load(patch.values + p);
    Counts signs[kNeighbours], magnitudes[kNeighbours];
    unrolled<kNeighbours>([&]<int k>() TEXFEAT_LAMBDA {
      const Vec<Lane> neighbour = patch.template neighbour<k>(p);
      signs[k] = Counts(neighbour >= centre);
      magnitudes[k] = Counts(difference(neighbour, centre) >= large);
    });
    const Counts pair = class_of(signs) * kClasses + class_of(magnitudes);
    const Counts bin = pair + pair - Counts(Vec<Lane>(centre - pivot) >= bright);
    store(bins + p, load(patch.is_centre + p) ? bin : Counts{} + kBins);
  }
}

struct Histogram {
  uint32_t counts[kBins];

  void operator+=(const Histogram& other) {
    for (int k = 0; k < kBins; ++k) counts[k] += other.counts[k];
  }
};

template <class Lane>
Histogram count_band(const Job& job, Band band, Lane pivot, Totals means, Scratch& scratch) {
  uint32_t counts[kCopies][kBins + 8] = {};
  for_each_patch<Lane>(job, band, scratch, [&](const Patch<Lane>& patch) {
    Workspace work(scratch);
    auto* bins = work.take<FlagOf<Lane>>(patch.size);
    write_bins(patch, pivot, means, bins);
    for (Index p = patch.size; p % kCopies; ++p) bins[p] = kBins;
    for (Index p = 0, size = patch.size; p < size; p += kCopies)
      unrolled<kCopies>([&]<int k>() TEXFEAT_LAMBDA { ++counts[k][bins[p + k]]; });
  });
  Histogram total{};
  for (int copy = 0; copy < kCopies; ++copy)
    for (int k = 0; k < kBins; ++k) total.counts[k] += counts[copy][k];
  return total;
}

template <class Lane> Histogram count_bins(const Job& job, Scratch& scratch) {
  const Region& region = job.region;
  // About one of its own values, the mean of a flat region is exact. Bytes are exact anyway.
  const Lane pivot = std::is_integral_v<Lane> ? 0 : Lane(first_value(region));
  const Totals sums = join_bands(region.pixels, scratch, [&](Band band, Scratch& own) {
    Totals found{};
    for_each_patch<Lane>(job, band, own,
                         [&](const Patch<Lane>& patch) { found += sum_patch(patch, pivot); });
    return found;
  });
  const double count = double(job.centres.count);
  const Totals means{sums.value / count, sums.magnitude / (kNeighbours * count)};
  return join_bands(region.pixels, scratch, [&](Band band, Scratch& own) {
    return count_band(job, band, pivot, means, own);
  });
}

Call configure(const Options&, uint64_t, Settings*) { return {Input::intensities, 1, kBins}; }

NanReasons measure(const Region& region, const Settings&, Scratch& scratch, double* out) {
  Workspace work(scratch);
  const Centres centres = centres_of(region, 0, work);
  if (!centres.count) {
    for (int k = 0; k < kBins; ++k) out[k] = kNaN;
    return kNoCentres;
  }
  const Histogram histogram = with_lanes(region, [&]<class Lanes>(Lanes) {
    return count_bins<typename Lanes::Pixel>({region, centres}, scratch);
  });
  for (int k = 0; k < kBins; ++k) out[k] = double(histogram.counts[k]) / double(centres.count);
  return 0;
}

} // namespace

extern constinit const Family kClbp{
    .name = "clbp",
    .nan_reasons = {"CLBP has no pixel with all its neighbours at some scale"},
    .configure = configure,
    .measure = measure,
};

} // namespace texfeat::TEXFEAT_TARGET
