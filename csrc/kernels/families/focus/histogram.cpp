// The entropy of the grey histogram.
#include "focus.h"
#include "kernels/pixels/levels.h"
#include "kernels/simd/entropy.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// Taken in turn, so that equal neighbours do not wait for each other's increments.
constexpr int kCopies = 8;

struct Histogram {
  uint32_t counts[kByteLevels];

  void operator+=(const Histogram& other) {
    for (int k = 0; k < kByteLevels; ++k) counts[k] += other.counts[k];
  }
};

Histogram count_levels(const Region& region, Scratch& scratch) {
  Workspace work(scratch);
  const LevelLine line = quantise(region, {kByteLevels, region.intensity.levels, false}, 0, work);
  uint32_t counts[kCopies][kByteLevels + 16] = {};
  for (Index p = 0; p < line.size; p += 64) {
    const uint8_t* level = line.level + p;
    const uint64_t inside = inside_bits(line.inside + p);
    if (~inside) for_each_bit(inside, [&](int k) { ++counts[k % kCopies][level[k]]; });
    else unrolled<64>([&]<int k>() TEXFEAT_LAMBDA { ++counts[k % kCopies][level[k]]; });
  }
  Histogram total{};
  for (int copy = 0; copy < kCopies; ++copy)
    for (int k = 0; k < kByteLevels; ++k) total.counts[k] += counts[copy][k];
  return total;
}

} // namespace

double grey_entropy(const FocusJob& job) {
  const Histogram histogram =
      join_bands(job.region.pixels, job.scratch, [&](Band band, Scratch& own) {
        return count_levels(rows_of(job.region, band), own);
      });
  return entropy(histogram.counts, kByteLevels, job.region.count) * kBitsPerNat;
}

} // namespace texfeat::TEXFEAT_TARGET
