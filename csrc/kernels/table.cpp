// All that one instruction set exports.
#include "kernels/families/focus/focus.h"
#include "kernels/families/glcm/glcm.h"
#include "kernels/families/glrlm.h"
#include "kernels/families/lbp.h"
#include "kernels/pixels/pixels.h"

namespace texfeat::TEXFEAT_TARGET {

extern constinit const Kernels kKernels{
    .flatten = flatten,
    .all_finite = all_finite,
    .exclude_non_finite = exclude_non_finite,
    .bound = bound,
    .fill = fill,
    .find_run_ends = find_run_ends,
    .match_label = match_label,
    .count_outside = count_outside,
    .survey = survey,
    .glcm = glcm,
    .glrlm = glrlm,
    .lbp = lbp,
    .focus = focus,
    .glcm_map = glcm_map,
    .glcm_matrix = glcm_matrix,
    .glrlm_matrix = glrlm_matrix,
    .lbp_codes = lbp_codes,
};

} // namespace texfeat::TEXFEAT_TARGET
