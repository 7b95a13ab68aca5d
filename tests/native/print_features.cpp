// Runs the kernels without Python, for processors that are only emulated.
//
//     print_features ROWS COLS BYTES_PER_PIXEL LEVELS < pixels and then mask
//
// It prints the target, and then GLCM, GLRLM, LBP by pattern, focus, and one cell of a GLCM map.
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "driver/dispatch.h"
#include "driver/map.h"

using namespace texfeat;

static std::vector<int> upto(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

int main(int, char** arguments) {
  const Index rows = atoi(arguments[1]), cols = atoi(arguments[2]), bytes = atoi(arguments[3]);
  std::vector<char> data(rows * cols * (bytes + 1));
  if (fread(data.data(), 1, data.size(), stdin) != data.size()) return 1;
  const PixelType type = bytes == 1 ? PixelType::u8 : PixelType::u16;
  const Strided pixels{data.data(), type, rows, cols, false, cols * bytes, bytes, 0};
  const Strided mask{&data[rows * cols * bytes], PixelType::u8, rows, cols, false, cols, 1, 0};
  const Image image{pixels, mask, {}};

  Plan plan;
  plan.add_glcm(glcm_settings(atoi(arguments[4]), 1, true), {15}, upto(kGlcmStatistics));
  std::vector<float> cell(kGlcmStatistics);
  map_image(plan, image, {}, {kMaxWindow / 2, cols, 0, 1, 1}, 1, cell.data());
  plan.add_glrlm(glrlm_settings(16, true), {15}, upto(kGlrlmStatistics));
  const std::vector<std::vector<std::array<int, 3>>> ring{{{0, 1, 1}},   {{-1, 1, 1}}, {{-1, 0, 1}},
                                                          {{-1, -1, 1}}, {{0, -1, 1}}, {{1, -1, 1}},
                                                          {{1, 0, 1}},   {{1, 1, 1}}};
  plan.add_lbp(lbp_settings(LbpRing::circle3x3, 1, ring), upto(59));
  plan.add_focus(upto(kFocusMeasures));

  puts(current_target().c_str());
  const std::vector<Rows> found = measure_batch(plan, {image}, {{}, 0, 0, 2});
  for (double value : found[0].values) printf("%.17g\n", value);
  for (float value : cell) printf("%.9g\n", value);
}
