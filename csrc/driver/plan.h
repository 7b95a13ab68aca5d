// The columns to compute, as a list of kernel calls. Settings are checked here only as far as
// memory safety needs: the messages that users see come from Python.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "scratch.h"

namespace texfeat {

void require(bool condition, const char* message);

GlcmSettings glcm_settings(int levels, Index distance, bool symmetric);
GlrlmSettings glrlm_settings(int levels, bool relative);
// Each sample is a list of (row, column, weight). Only the sampled ring takes its bits from them.
LbpSettings lbp_settings(LbpRing, int border, const std::vector<std::vector<std::array<int, 3>>>&);

class Plan {
public:
  // These two give the chosen statistics for each set of directions in turn.
  void add_glcm(GlcmSettings, std::vector<Directions>, const std::vector<int>& statistics);
  void add_glrlm(GlrlmSettings, std::vector<Directions>, const std::vector<int>& statistics);
  // `bins` has the column of each pattern, in the kernel's order.
  void add_lbp(const LbpSettings&, const std::vector<int>& bins);
  void add_focus(const std::vector<int>& measures);

  Index columns() const { return columns_; }
  // Whether any column divides the image's range into levels.
  bool needs_levels() const { return needs_levels_; }
  // Fills one row, and returns its Gap bits.
  unsigned measure(const Region&, Scratch&, double* row) const;
  // Fills a plane for each column, `plane_size` apart.
  void map(const Region&, const Windows&, Scratch&, float* out, Index plane_size) const;

private:
  using Kernel = std::function<unsigned(const Region&, Scratch&, double*)>;
  using Slider =
      std::function<void(const Region&, const Windows&, Index set, Scratch&, float* const*)>;
  struct Link {
    Index result, column;
  };
  struct Step {
    Kernel kernel;
    Index results;
    std::vector<Link> links; // A column is the sum of the results linked to it.
    Slider slider = {};      // A way to map that beats measuring each window afresh.
  };

  static unsigned run(const Step&, const Region&, Scratch&, double* row);
  void add_picks(Kernel, Index sets, int per_set, const std::vector<int>& picks);

  std::vector<Step> steps_;
  Index columns_ = 0;
  bool needs_levels_ = false;
};

} // namespace texfeat
