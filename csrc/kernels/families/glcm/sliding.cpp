// Co-occurrence in a window that slides along each row. A step adds one column of pairs and removes
// another. All the running sums are integers, so a window's result does not depend on its route.
#include "formulas.h"
#include "glcm.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr int kBatch = kLanes<double>;

// What one pair adds to the sums that are linear in the pairs.
struct Terms {
  static constexpr int kCount = 8;
  Words parts[kCount / kWordLanes];

  template <int kSign> TEXFEAT_INLINE void add(const Terms& other) {
    for (int k = 0; k < kCount / kWordLanes; ++k) parts[k] += kSign * other.parts[k];
  }
  TEXFEAT_INLINE uint64_t operator[](int k) const { return parts[k / kWordLanes][k % kWordLanes]; }
  void set(int k, uint64_t value) { parts[k / kWordLanes][k % kWordLanes] = value; }
};

// After the six of kDifferenceMeans.
enum DifferenceTerm { kOnDiagonal = 6, kOne };
// After the first four powers of i + j.
enum LevelTerm { kI = 4, kISquared, kJSquared };
enum Histogram { kCells, kFirsts, kSeconds, kSums, kDifferences, kHistograms };

// Fractions are held in fixed point, as finely as the largest window allows.
struct Tables {
  Tables(const GlcmSettings& settings, Index max_pairs, Workspace& work)
      : unit(double(uint64_t{1} << (__builtin_clzll(2 * max_pairs) - 7))),
        n_log_n(work.take<int64_t>(2 * max_pairs + 2)),
        growth(work.take<int64_t>(2 * max_pairs + 1)),
        by_difference(work.take_zeroed<Terms>(settings.levels)),
        by_sum(work.take_zeroed<Terms>(2 * settings.levels)),
        by_i(work.take_zeroed<Terms>(settings.levels)),
        by_j(work.take_zeroed<Terms>(settings.levels)) {
    n_log_n[0] = 0;
    for (Index n = 1; n <= 2 * max_pairs + 1; ++n) {
      n_log_n[n] = int64_t(double(n) * __builtin_log(double(n)) * unit + 0.5);
      growth[n - 1] = n_log_n[n] - n_log_n[n - 1];
    }
    for (uint64_t x = 0; x < uint64_t(settings.levels); ++x) {
      for (int k = 0; k < 6; ++k)
        by_difference[x].set(
            k, uint64_t(difference_weight(kDifferenceMeans[k], double(x), settings.levels) *
                        unit_of(k)));
      by_difference[x].set(kOnDiagonal, x == 0);
      by_difference[x].set(kOne, 1);
      by_i[x].set(kI, x);
      by_i[x].set(kISquared, x * x);
      by_j[x].set(kJSquared, x * x);
    }
    for (uint64_t x = 0; x < uint64_t(2 * settings.levels); ++x)
      for (uint64_t k = 0, power = x; k < 4; ++k, power *= x) by_sum[x].set(int(k), power);
  }

  // The first two difference weights are whole numbers.
  double unit_of(int difference_mean) const { return difference_mean < 2 ? 1 : unit; }

  const double unit;
  int64_t* const n_log_n;
  int64_t* const growth;
  Terms *const by_difference, *const by_sum, *const by_i, *const by_j;
};

struct Sums {
  Terms differences, levels;
  int64_t n_log_n[kHistograms], entry_products, peak;
};

// The sums of kBatch windows, one to a lane.
struct Batch {
  Words differences[Terms::kCount], levels[Terms::kCount];
  Words information[kHistograms]; // The total count times the entropy.
  Words entry_products, peak;
};

// How often each value occurs among a window's pairs. A symmetric matrix has one histogram of
// levels.
struct Histograms {
  Histograms(const GlcmSettings& settings, Workspace& work)
      : firsts(work.take_zeroed<uint32_t>(settings.levels)),
        seconds(settings.symmetric ? firsts : work.take_zeroed<uint32_t>(settings.levels)),
        sums(work.take_zeroed<uint32_t>(2 * settings.levels)),
        differences(work.take_zeroed<uint32_t>(settings.levels)) {}

  uint32_t *const firsts, *const seconds, *const sums, *const differences;
};

class Window {
public:
  Window(const LevelLine& line, const GlcmSettings& settings, const Tables& tables, Index max_pairs,
         Workspace& work, Scratch& scratch)
      : line_(line), tables_(tables), levels_(settings.levels), symmetric_(settings.symmetric),
        wanted_(settings.wanted), counts_(settings, work),
        cells_with_entry_(work.take_zeroed<uint32_t>(2 * max_pairs + 1)),
        cells_(zeroed_counters(scratch, levels_ * levels_)) {}

  // Adds or removes `rows` pairs, whose first pixels lie in a column from `top` down.
  template <int kSign>
  TEXFEAT_INLINE void change(Sums& sums, Index top, Index rows, Index offset) const {
    const auto wanted = [&](auto... s) { return (wanted_ & bits_of(s...)) != 0; };
    const auto count = [&](Histogram histogram, uint32_t& n) TEXFEAT_LAMBDA {
      sums.n_log_n[histogram] += kSign > 0 ? tables_.growth[n++] : -tables_.growth[--n];
    };
    for (Index p = top; rows > 0; --rows, p += line_.stride) {
      if (!(line_.inside[p] & line_.inside[p + offset])) continue;
      const int a = line_.level[p], b = line_.level[p + offset];
      const int difference = max(a - b, b - a), i = symmetric_ ? min(a, b) : a, j = a + b - i;
      sums.differences.add<kSign>(tables_.by_difference[difference]);
      Terms levels = tables_.by_sum[i + j];
      levels.add<1>(tables_.by_i[i]);
      levels.add<1>(tables_.by_j[j]);
      sums.levels.add<kSign>(levels);
      if (wanted(kSumEntropy)) count(kSums, counts_.sums[i + j]);
      if (wanted(kDifferenceEntropy)) count(kDifferences, counts_.differences[difference]);
      if (wanted_ & kNeedMarginalEntropy) {
        count(kFirsts, counts_.firsts[i]);
        count(kSeconds, counts_.seconds[j]);
      }
      if (!(wanted_ & kNeedCellEntropy) && !wanted(kAngularSecondMoment, kMaxProbability)) continue;
      uint32_t& cell = cells_[i * levels_ + j];
      const uint32_t before = cell, after = before + kSign;
      count(kCells, cell);
      sums.entry_products += kSign * int64_t(entry_of(before + after, i, j, symmetric_));
      if (wanted(kMaxProbability)) {
        --cells_with_entry_[entry_of(before, i, j, symmetric_)];
        ++cells_with_entry_[entry_of(after, i, j, symmetric_)];
        if (kSign > 0) sums.peak = max<int64_t>(sums.peak, entry_of(after, i, j, symmetric_));
      }
    }
  }

  TEXFEAT_INLINE void record(Sums& sums, Batch& batch, int lane) const {
    while (sums.peak && !cells_with_entry_[sums.peak]) --sums.peak;
    const uint64_t pairs = sums.differences[kOne];
    for (int k = 0; k < Terms::kCount; ++k) {
      batch.differences[k][lane] = sums.differences[k];
      batch.levels[k][lane] = sums.levels[k];
    }
    for (int k = 0; k < kHistograms; ++k)
      batch.information[k][lane] = tables_.n_log_n[pairs] - sums.n_log_n[k];
    if (symmetric_) // Then both levels of each pair went into one histogram.
      batch.information[kFirsts][lane] = batch.information[kSeconds][lane] =
          (tables_.n_log_n[2 * pairs] - sums.n_log_n[kFirsts] - sums.n_log_n[kSeconds]) / 2;
    batch.entry_products[lane] = sums.entry_products;
    batch.peak[lane] = sums.peak;
  }

private:
  const LevelLine line_;
  const Tables tables_;
  const int levels_;
  const bool symmetric_;
  const uint32_t wanted_;
  const Histograms counts_;
  uint32_t *const cells_with_entry_, *const cells_;
};

TEXFEAT_INLINE Doubles real(Words v) { return __builtin_convertvector(Vec<int64_t>(v), Doubles); }

// The mean and the central moments, from the sums of kOrder powers. These are first moved, exactly,
// to a whole number near the mean, so that nothing large is left to cancel.
template <int kOrder>
TEXFEAT_INLINE Doubles central_moments(Words count, const Words (&powers)[kOrder], Doubles* out) {
  const Doubles each = 1 / max(real(count), splat(1.0));
  const Words pivot = Words(__builtin_convertvector(real(powers[0]) * each + 0.5, Vec<int64_t>));
  const auto shift = [](auto* sums, auto by) TEXFEAT_LAMBDA {
    for (int pass = 1; pass <= kOrder; ++pass)
      for (int k = kOrder; k >= pass; --k) sums[k] -= by * sums[k - 1];
  };
  Words exact[kOrder + 1] = {count};
  for (int k = 0; k < kOrder; ++k) exact[k + 1] = powers[k];
  shift(exact, pivot);
  Doubles moments[kOrder + 1];
  for (int k = 0; k <= kOrder; ++k) moments[k] = real(exact[k]) * each;
  const Doubles rest = moments[1];
  shift(moments, rest);
  for (int k = 2; k <= kOrder; ++k) out[k - 2] = moments[k];
  return real(pivot) + rest;
}

TEXFEAT_INLINE Summary summarise(const Batch& batch, const Tables& tables, bool symmetric) {
  const Words pairs = batch.differences[kOne], *sums = batch.levels;
  const Doubles each = 1 / real(pairs);
  Summary s;
  s.pairs = real(pairs);
  s.diagonal_pairs = real(batch.differences[kOnDiagonal]);
  s.entry_products = real(batch.entry_products);
  s.peak_entry = real(batch.peak);
  central_moments(pairs, {sums[0], sums[1], sums[2], sums[3]}, s.sum_moments);
  central_moments(pairs, {batch.differences[0], batch.differences[1]}, &s.difference_variance);
  if (symmetric) {
    const Words squares = sums[kISquared] + sums[kJSquared];
    s.mean_i = s.mean_j = central_moments(2 * pairs, {sums[0], squares}, &s.variance_i);
    s.variance_j = s.variance_i;
  } else {
    s.mean_i = central_moments(pairs, {sums[kI], sums[kISquared]}, &s.variance_i);
    s.mean_j = central_moments(pairs, {sums[0] - sums[kI], sums[kJSquared]}, &s.variance_j);
  }
  for (int k = 0; k < 6; ++k)
    s.difference_means[k] = real(batch.differences[k]) * each * (1 / tables.unit_of(k));
  const auto nats = [&](Histogram k) {
    return real(batch.information[k]) * each * (1 / tables.unit);
  };
  s.cell_entropy = nats(kCells);
  s.entropy_i = nats(kFirsts), s.entropy_j = nats(kSeconds);
  s.sum_entropy = nats(kSums), s.difference_entropy = nats(kDifferences);
  return s;
}

// The statistics of kBatch windows, summed over the directions that have a pair.
struct Totals {
  Doubles directions, statistics[kSummaryStatistics];
};

// The positions within a window's extent whose neighbour, `step` on, is in it too.
Band pair_starts(Index centre, Index half, Index length, Index step) {
  return {max<Index>(0, centre - half) + max<Index>(0, -step),
          min(length, centre + half + 1) - max<Index>(0, step)};
}

[[gnu::noinline]] void slide_along_row(const Window window, const Tables& tables,
                                       const LevelLine& line, const Pixels& pixels,
                                       const GlcmSettings& settings, const Windows& windows,
                                       Index centre_row, Direction direction, Totals* totals) {
  const Step step = kSteps[int(direction)];
  const Index down = settings.distance * step.down, right = settings.distance * step.right;
  const Band rows = pair_starts(centre_row, windows.half, pixels.rows, down);
  const Index top = rows.first * line.stride, height = rows.end - rows.first;
  const Index offset = settings.distance * offset_of(line, direction);
  Sums sums{};
  Batch batch{};
  Band held{0, 0};
  const auto move_to = [&](Band cols) TEXFEAT_LAMBDA {
    cols.end = max(cols.first, cols.end);
    for (Index c = held.first; c < min(held.end, cols.first); ++c)
      window.change<-1>(sums, top + c, height, offset);
    for (Index c = max(held.end, cols.first); c < cols.end; ++c)
      window.change<1>(sums, top + c, height, offset);
    held = cols;
  };
  for (Index first = 0; first < windows.cols; first += kBatch, ++totals) {
    for (int lane = 0; lane < min<Index>(kBatch, windows.cols - first); ++lane) {
      move_to(pair_starts((first + lane) * windows.step, windows.half, pixels.cols, right));
      window.record(sums, batch, lane);
    }
    const Summary summary = summarise(batch, tables, settings.symmetric);
    Doubles found[kSummaryStatistics];
    write_statistics(summary, settings, found);
    const Flags<double> counted = summary.pairs > 0;
    totals->directions += keep_where(counted, splat(1.0));
    for (int k = 0; k < kSummaryStatistics; ++k)
      totals->statistics[k] += keep_where(counted, found[k]);
  }
  // This leaves every count at zero for the next row.
  for (Index c = held.first; c < held.end; ++c) window.change<-1>(sums, top + c, height, offset);
}

} // namespace

void slide_windows(const Region& region, const GlcmSettings& settings, Directions directions,
                   const Windows& windows, Scratch& scratch, float* const* planes) {
  Workspace work(scratch);
  const Pixels& pixels = region.pixels;
  const LevelLine line =
      quantise(region, {settings.levels, region.intensity.levels, false}, 0, work);
  const Index side = 2 * windows.half + 1, batches = (windows.cols - 1) / kBatch + 1;
  const Index max_pairs = min(side, pixels.rows) * min(side, pixels.cols);
  const Tables tables(settings, max_pairs, work);
  Totals* totals = work.take<Totals>(batches);
  const Window window(line, settings, tables, max_pairs, work, scratch);
  for (Index r = 0; r < windows.rows; ++r) {
    __builtin_memset(totals, 0, batches * sizeof(Totals));
    for_each_direction(directions, [&](Direction direction) {
      slide_along_row(window, tables, line, pixels, settings, windows,
                      windows.first_row + r * windows.step, direction, totals);
    });
    for (Index c = 0; c < windows.cols; c += kBatch) {
      const Totals& found = totals[c / kBatch];
      const Doubles each = 1 / found.directions; // With no direction, this makes NaN of the zeros.
      for_each_bit(settings.wanted, [&](int k) {
        const Doubles mean = found.statistics[k] * each;
        float* out = planes[k] + r * windows.cols + c;
        if (c + kBatch <= windows.cols)
          for (int lane = 0; lane < kBatch; ++lane) out[lane] = float(mean[lane]);
        else
          for (int lane = 0; lane < windows.cols - c; ++lane) out[lane] = float(mean[lane]);
      });
    }
  }
}

} // namespace texfeat::TEXFEAT_TARGET
