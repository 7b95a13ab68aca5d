// All that one instruction set exports.
#include "kernels/pixels/pixels.h"

#define TEXFEAT_FAMILIES kGlcm, kGlrlm, kLbp, kFocus

namespace texfeat::TEXFEAT_TARGET {

extern const Family TEXFEAT_FAMILIES;
template <const Family&... family> constexpr const Family* kListOf[] = {&family..., nullptr};

extern constinit const Kernels kKernels{
    .flatten = flatten,
    .all_finite = all_finite,
    .exclude_non_finite = exclude_non_finite,
    .bound = bound,
    .fill = fill,
    .find_run_ends = find_run_ends,
    .match_label = match_label,
    .count_outside = count_outside,
    .summarise_values = summarise_values,
    .families = kListOf<TEXFEAT_FAMILIES>,
};

} // namespace texfeat::TEXFEAT_TARGET
