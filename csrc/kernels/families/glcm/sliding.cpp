#include "sliding.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr int32_t kNoPair = -1;

} // namespace

Logarithms::Logarithms(Index max_pairs, Workspace& work)
    : max_pairs(max_pairs), unit(double(uint64_t{1} << (__builtin_clzll(2 * max_pairs) - 7))),
      n_log_n(work.take<int64_t>(2 * max_pairs + 2)),
      growth(work.take<int64_t>(2 * max_pairs + 1)) {
  n_log_n[0] = 0;
  for (Index n = 1; n <= 2 * max_pairs + 1; ++n) {
    n_log_n[n] = int64_t(double(n) * __builtin_log(double(n)) * unit + 0.5);
    growth[n - 1] = n_log_n[n] - n_log_n[n - 1];
  }
}

SlidingCounts::SlidingCounts(const MapTile& tile, const PairPlane& pairs,
                             const GlcmSettings& settings, const Logarithms& logarithms,
                             Workspace& work)
    : cells_(tile.cells), pairs_(pairs), settings_(settings), logarithms_(&logarithms),
      scratch_(&work.scratch()), shift_(32 - __builtin_clz(settings.levels - 1)),
      column_size_(tile.source.rows), stride_(round_up(cells_.cols, kLanes<double>)),
      keys_(work.take<int32_t>((tile.source.cols + 1) * column_size_)),
      histograms_(work.take_zeroed<uint32_t>(5 * kByteLevels)),
      cells_reaching_(work.take_zeroed<uint32_t>(2 * logarithms.max_pairs + 1)),
      results_(work.take<double>(kResults * stride_)) {
  const Box domain = pairs.domain;
  for (Index r = 0; r < column_size_; ++r) keys_[r] = kNoPair;
  keys_ += column_size_;
  constexpr int kStep = kLanes<int32_t>;
  for (Index c = domain.col; c < domain.col + domain.cols; c += kStep)
    for (Index r = domain.row; r < domain.row + domain.rows; ++r) {
      const Ints a = load(pairs.first(r, c)), b = load(pairs.second(r, c));
      const Ints i = settings.symmetric ? min(a, b) : a, j = a ^ b ^ i;
      int32_t keys[kStep];
      store(keys, Ints(Vec<uint32_t>(i) << shift_) | j | ((a | b) < 0));
      for (Index k = 0; k < min<Index>(kStep, domain.col + domain.cols - c); ++k)
        keys_[(c + k) * column_size_ + r] = keys[k];
    }
}

// The counts of one window.
class SlidingCounts::Window {
public:
  explicit Window(const SlidingCounts& owner)
      : wanted_(owner.settings_.wanted), symmetric_(owner.settings_.symmetric),
        shift_(owner.shift_), n_log_n_(owner.logarithms_->n_log_n),
        growth_(owner.logarithms_->growth),
        cells_(zeroed_counters(*owner.scratch_, Index{1} << 2 * shift_)),
        cells_reaching_(owner.cells_reaching_), histograms_(owner.histograms_) {}

  template <int kSign, bool kEverything> TEXFEAT_INLINE void change(int32_t key) {
    if (key == kNoPair) return;
    const auto wants = [&](uint32_t bits) { return kEverything || (wanted_ & bits); };
    const auto count = [&](Result result, uint32_t& n) TEXFEAT_LAMBDA {
      const uint32_t lower = kSign > 0 ? n++ : --n;
      sums_[result] += kSign * growth_[lower];
      return lower;
    };
    const Index i = key >> shift_, j = key - (i << shift_);
    pairs_ += kSign;
    if (wants(bits_of(kSumEntropy))) count(kSums, histograms_[i + j]);
    if (wants(bits_of(kDifferenceEntropy)))
      count(kDifferences, histograms_[2 * kByteLevels + max(i - j, j - i)]);
    if (wants(kNeedMarginalEntropy)) {
      // A symmetric matrix has one histogram of levels.
      count(kFirsts, histograms_[3 * kByteLevels + i]);
      count(kSeconds, histograms_[(4 - symmetric_) * kByteLevels + j]);
    }
    if (!wants(kNeedCells)) return;
    const uint32_t lower = count(kCells, cells_[key]);
    sums_[kDiagonal] += kSign * (i == j);
    sums_[kProducts] += kSign * int64_t{entry_of(2 * lower + 1, int(i), int(j), symmetric_)};
    if (!wants(bits_of(kMaxProbability))) return;
    const int64_t entry = entry_of(lower + 1, int(i), int(j), symmetric_);
    cells_reaching_[entry] += kSign;
    if (kSign > 0) sums_[kPeak] = max(sums_[kPeak], entry);
  }

  TEXFEAT_INLINE void record(double* results, Index stride) {
    while (sums_[kPeak] && !cells_reaching_[sums_[kPeak]]) --sums_[kPeak];
    unrolled<kResults>([&]<int k>() TEXFEAT_LAMBDA {
      results[k * stride] = double(k < kDiagonal ? n_log_n_[pairs_] - sums_[k] : sums_[k]);
    });
    if (symmetric_)
      results[kFirsts * stride] = results[kSeconds * stride] =
          double(n_log_n_[2 * pairs_] - sums_[kFirsts] - sums_[kSeconds]) / 2;
  }

private:
  const uint32_t wanted_;
  const bool symmetric_;
  const int shift_;
  const int64_t *const n_log_n_, *const growth_;
  uint32_t *const cells_, *const cells_reaching_, *const histograms_;
  int64_t pairs_ = 0, sums_[kResults] = {};
};

template <bool kEverything> void SlidingCounts::slide(Index cell_row) {
  const Extent extent = pairs_.extent;
  const Box domain = pairs_.domain;
  const auto within = [](Index first, Index end, Index start, Index length) {
    first = max(first, start);
    return Band{first, max(first, min(end, start + length))};
  };
  const Index y = cells_.first_row + cell_row * cells_.step;
  const Band rows = within(y - extent.up, y + extent.down + 1, domain.row, domain.rows);
  const Index height = rows.end - rows.first, column_size = column_size_;
  const int32_t* const keys = keys_ + (height ? rows.first : 0);
  Window window(*this);
  Band held{0, 0};
  const auto move_to = [&](Band cols) TEXFEAT_LAMBDA {
    Band leaving{held.first, min(held.end, cols.first)};
    Band entering{max(held.end, cols.first), cols.end};
    for (; leaving.first < leaving.end || entering.first < entering.end;
         ++leaving.first, ++entering.first) {
      const auto column = [&](Band next) {
        return keys + (next.first < next.end ? next.first : -1) * column_size;
      };
      const int32_t *const old = column(leaving), *const fresh = column(entering);
      for (Index r = 0; r < height; r += 64) {
        uint64_t differ = 0;
        for (Index k = 0; k < min<Index>(64, height - r); k += kLanes<int32_t>) {
          const Ints same = load(old + r + k) == load(fresh + r + k);
          differ |= bits_at_least(to_real(same), Floats{}) << k;
        }
        for_each_bit(differ & low_bits(height - r), [&](int k) TEXFEAT_LAMBDA {
          window.change<-1, kEverything>(old[r + k]);
          window.change<1, kEverything>(fresh[r + k]);
        });
      }
    }
    held = cols;
  };
  // The last move leaves every count at zero for the next row.
  for (Index c = 0; c <= cells_.cols; ++c) {
    const Index x = cells_.first_col + c * cells_.step;
    move_to(c < cells_.cols ? within(x - extent.left, x + extent.right + 1, domain.col, domain.cols)
                            : Band{held.end, held.end});
    if (c < cells_.cols) window.record(results_ + c, stride_);
  }
}

void SlidingCounts::advance(Index cell_row) {
  if ((settings_.wanted & kNeedCounts) == kNeedCounts) slide<true>(cell_row);
  else slide<false>(cell_row);
}

} // namespace texfeat::TEXFEAT_TARGET
