#include "size_matrix.h"

#include "kernels/simd/entropy.h"

namespace texfeat::TEXFEAT_TARGET {

void Margin::add(Index value, uint64_t times) {
  const double x = double(value), n = double(Index(times));
  if (count == 0) first = x;
  count += n;
  offsets += n * (x - first);
  squared_offsets += n * (x - first) * (x - first);
  inverse_squares += n / (x * x);
  squares += n * (x * x);
  nonuniformity += n * n;
}

double Margin::variance() const {
  return max(0.0, squared_offsets - offsets * (offsets / count)) / count;
}

Margin Margin::of(const uint64_t* counts, Index size) {
  Margin margin;
  for (Index k = 0; k < size; ++k)
    if (counts[k]) margin.add(k + 1, counts[k]);
  return margin;
}

void write_margins(const Margin& level, const Margin& size, double most, double* out) {
  const double count = level.count;
  out[kSmall] = size.inverse_squares / count;
  out[kLarge] = size.squares / count;
  out[kLow] = level.inverse_squares / count;
  out[kHigh] = level.squares / count;
  out[kLevelNonuniformity] = level.nonuniformity / count;
  out[kLevelNonuniformityNormalized] = level.nonuniformity / count / count;
  out[kSizeNonuniformity] = size.nonuniformity / count;
  out[kSizeNonuniformityNormalized] = size.nonuniformity / count / count;
  out[kPercentage] = count / most;
  out[kLevelVariance] = level.variance();
  out[kSizeVariance] = size.variance();
}

SizeMatrix::SizeMatrix(int levels, Index largest, Index total, Index count, Workspace& work)
    : levels_(levels), table_sizes_(min(largest, max<Index>(kLeastTableSizes, 2048 / levels))),
      listed_(0), table_(work.take_zeroed<uint64_t>(table_sizes_ * levels)),
      list_(work.take<double>(largest > table_sizes_ ? min(count, total / table_sizes_) : 0)) {}

void SizeMatrix::add_single_pixels(const uint64_t* pixels_by_level) {
  uint64_t* singles = row(1);
  for (int level = 0; level < levels_; ++level) singles[level] += pixels_by_level[level];
  for (Index size = 2; size <= table_sizes_; ++size)
    for (int level = 0; level < levels_; ++level) singles[level] -= size * row(size)[level];
  for (Index k = 0; k < listed_; ++k)
    singles[Index(list_[k]) % kMaxLevels] -= Index(list_[k]) / kMaxLevels;
}

void SizeMatrix::operator+=(const SizeMatrix& other) {
  for (Index k = 0; k < table_sizes_ * levels_; ++k) table_[k] += other.table_[k];
  __builtin_memcpy(list_ + listed_, other.list_, other.listed_ * sizeof(double));
  listed_ += other.listed_;
}

uint64_t SizeMatrix::count() const {
  uint64_t total = listed_;
  for (Index k = 0; k < table_sizes_ * levels_; ++k) total += table_[k];
  return total;
}

void SizeMatrix::write_statistics(double most, Scratch& scratch, double* out) {
  const uint64_t total = count();
  Workspace work(scratch);
  uint64_t* by_level = work.take_zeroed<uint64_t>(levels_);
  Margin by_size;
  Entropy entropy(total);
  double energy = 0, small_low = 0, small_high = 0, large_low = 0, large_high = 0;
  struct {
    Index size;
    uint64_t count;
    double low, high;
  } current{};
  const auto finish_size = [&] {
    if (!current.count) return;
    const double square = double(current.size) * double(current.size);
    by_size.add(current.size, current.count);
    small_low += current.low / square;
    small_high += current.high / square;
    large_low += current.low * square;
    large_high += current.high * square;
  };
  for_each_cell([&](int level, Index size, uint64_t count) {
    if (size != current.size) {
      finish_size();
      current = {size, 0, 0, 0};
    }
    const double square = (level + 1.0) * (level + 1.0), n = double(Index(count));
    current.count += count;
    current.low += n / square;
    current.high += n * square;
    by_level[level] += count;
    entropy.add(count);
    energy += n * n;
  });
  finish_size();

  write_margins(Margin::of(by_level, levels_), by_size, most, out);
  const double count = double(total);
  out[kSmallLow] = small_low / count;
  out[kSmallHigh] = small_high / count;
  out[kLargeLow] = large_low / count;
  out[kLargeHigh] = large_high / count;
  out[kSizeEntropy] = entropy.nats() * kBitsPerNat;
  out[kSizeEnergy] = energy / count / count;
}

} // namespace texfeat::TEXFEAT_TARGET
