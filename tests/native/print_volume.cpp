// Runs the radiomics kernels without Python, for processors that are only emulated.
//
//     print_volume SLICES ROWS COLS LEVELS KERNEL:STATISTIC... < 16-bit voxels and then mask
//
// It prints each statistic, with the 13 directions merged.
#include <cstdio>
#include <cstdlib>

#include "driver/batch.h"

using namespace texfeat;

int main(int count, char** arguments) {
  const Index slices = atoi(arguments[1]), rows = slices * atoi(arguments[2]);
  const Index cols = atoi(arguments[3]);
  std::vector<char> data(rows * cols * 3);
  if (fread(data.data(), 1, data.size(), stdin) != data.size()) return 1;
  const Strided voxels{data.data(), PixelType::i16, rows, cols, false, cols * 2, 2, 0};
  const Strided mask{&data[rows * cols * 2], PixelType::u8, rows, cols, false, cols, 1, 0};

  Options options{{{"binning", {Binning::kCount}}, {"levels", {atoi(arguments[4])}}}};
  options.lists["directions"] = {kInSpace};
  for (const char* on : {"distance", "symmetric", "merged", "in_bits"}) options.lists[on] = {1};
  for (const char* off : {"by_slice", "skip_flat_axes", "count_lone_pixels"})
    options.lists[off] = {0};
  Plan plan;
  for (int k = 5; k < count; ++k) {
    const std::string name = arguments[k];
    plan.add(name.substr(0, name.find(':')), options, {name.substr(name.find(':') + 1)});
  }
  const Rows found = measure_volume(plan, {voxels, mask, {}, slices, 0, 0, {}}, {{}, 0, 0, 2});
  for (double value : found.values) printf("%.17g\n", value);
}
