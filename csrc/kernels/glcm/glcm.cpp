#include "glcm.h"

namespace texfeat::TEXFEAT_TARGET {

unsigned glcm(const Region& region, const GlcmSettings& settings, const Directions* directions,
              int sets, Scratch& scratch, double* out) {
  PairCounter counter(region, settings, scratch);
  unsigned gaps = kNoGap;
  for (int set = 0; set < sets; ++set, out += kGlcmStatistics) {
    double sums[kGlcmStatistics] = {};
    int counted = 0;
    for_each_direction(directions[set], [&](Direction direction) {
      const Matrix matrix = counter.count(direction);
      if (matrix.size == 0) return;
      add_statistics(matrix, settings, sums);
      ++counted;
    });
    for (int k = 0; k < kGlcmStatistics; ++k) out[k] = counted ? sums[k] / counted : kNaN;
    if (!counted) gaps |= kNoPairs;
  }
  return gaps;
}

void glcm_matrix(const Region& region, const GlcmSettings& settings, Direction direction,
                 Scratch& scratch, int64_t* out) {
  PairCounter counter(region, settings, scratch);
  const Matrix matrix = counter.count(direction);
  for (Index k = 0; k < matrix.size; ++k) {
    const auto [i, j, count] = matrix.cells[k];
    out[i * settings.levels + j] += count;
    if (settings.symmetric) out[j * settings.levels + i] += count;
  }
}

} // namespace texfeat::TEXFEAT_TARGET
