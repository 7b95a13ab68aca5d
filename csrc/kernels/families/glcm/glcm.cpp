#include "glcm.h"

namespace texfeat::TEXFEAT_TARGET {

namespace {

// Calls visit(direction, matrix) for each direction, in order.
template <class Visit>
void for_each_matrix(const Region& region, const GlcmSettings& settings, Directions directions,
                     Scratch& scratch, Visit visit) {
  if (!has_bands(region.pixels)) {
    PairCounter counter(region, region.pixels.rows, settings, scratch);
    return for_each_direction(directions, [&](Direction d) { visit(d, counter.count(d)); });
  }
  Workspace work(scratch);
  const Index levels = settings.levels, area = levels * levels;
  uint32_t* totals = work.take_zeroed<uint32_t>(4 * area);
  // Counts do not depend on the cut. Each band adds all its cells to the totals, so few is best.
  const Index threads = thread_count(scratch), least = band_rows(region.pixels);
  const Index height =
      min(max(least, (region.pixels.rows - 1) / threads + 1), (levels > 64 ? 16 : 1) * least);
  for_each_part(scratch, (region.pixels.rows - 1) / height + 1, [&](Index k, Scratch& own) {
    const Band band{k * height, (k + 1) * height};
    PairCounter counter(rows_of(region, band, settings.distance), height, settings, own);
    for_each_direction(directions, [&](Direction d) {
      const Matrix matrix = counter.count(d);
      for (const Cell* cell = matrix.cells; cell < matrix.cells + matrix.size; ++cell)
        add_count(totals[int(d) * area + cell->i * levels + cell->j], cell->count, threads > 1);
    });
  });
  Cell* cells = work.take<Cell>(area + 1);
  for_each_direction(directions, [&](Direction d) {
    Index size = 0;
    for (uint16_t i = 0; i < levels; ++i)
      for (uint16_t j = settings.symmetric ? i : 0; j < levels; ++j) {
        cells[size] = {i, j, totals[int(d) * area + i * levels + j]};
        size += cells[size].count != 0;
      }
    visit(d, Matrix{cells, size});
  });
}

} // namespace

unsigned glcm(const Region& region, const GlcmSettings& settings, const Directions* directions,
              int sets, Scratch& scratch, double* out) {
  Directions all = 0, counted = 0;
  for (int set = 0; set < sets; ++set) all |= directions[set];
  double by_direction[4][kGlcmStatistics] = {};
  for_each_matrix(region, settings, all, scratch, [&](Direction direction, Matrix matrix) {
    if (matrix.size == 0) return;
    add_statistics(matrix, settings, by_direction[int(direction)]);
    counted |= 1u << int(direction);
  });
  unsigned gaps = kNoGap;
  for (int set = 0; set < sets; ++set, out += kGlcmStatistics) {
    const Directions used = directions[set] & counted;
    for (int k = 0; k < kGlcmStatistics; ++k) out[k] = used ? 0 : kNaN;
    for_each_bit(used, [&](int d) {
      for (int k = 0; k < kGlcmStatistics; ++k) out[k] += by_direction[d][k];
    });
    for (int k = 0; k < kGlcmStatistics; ++k) out[k] /= __builtin_popcount(used);
    if (!used) gaps |= kNoPairs;
  }
  return gaps;
}

void glcm_matrix(const Region& region, const GlcmSettings& settings, Direction direction,
                 Scratch& scratch, int64_t* out) {
  for_each_matrix(region, settings, 1u << int(direction), scratch, [&](Direction, Matrix matrix) {
    for (Index k = 0; k < matrix.size; ++k) {
      const auto [i, j, count] = matrix.cells[k];
      out[i * settings.levels + j] += count;
      if (settings.symmetric) out[j * settings.levels + i] += count;
    }
  });
}

} // namespace texfeat::TEXFEAT_TARGET
