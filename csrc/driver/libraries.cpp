#include "libraries.h"

#include <algorithm>
#include <atomic>

#include "scratch.h"

namespace texfeat {
namespace {

using Dgesvd = void(const char* left, const char* right, int* rows, int* cols, double* matrix,
                    int* stride, double* values, double* u, int* u_stride, double* vt,
                    int* vt_stride, double* work, int* work_size, int* status);
std::atomic<Dgesvd*> lapack_dgesvd;

} // namespace

void use_lapack(void* dgesvd) { lapack_dgesvd = reinterpret_cast<Dgesvd*>(dgesvd); }

void sort_values(double* values, Index count) { std::sort(values, values + count); }

void singular_values(double* matrix, int side, double* out, Scratch& scratch) {
  Dgesvd* const dgesvd = lapack_dgesvd;
  require(dgesvd, "LAPACK has not been given");
  ScratchScope scope(scratch);
  constexpr int kWorkPerRow = 72; // Enough for its blocked method.
  int work_size = kWorkPerRow * side, one = 1, status = 0;
  dgesvd("N", "N", &side, &side, matrix, &side, out, nullptr, &one, nullptr, &one,
         scratch.take<double>(work_size), &work_size, &status);
  require(status == 0, "LAPACK found no singular values");
}

} // namespace texfeat
