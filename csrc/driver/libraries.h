// The library routines that api.h offers to the kernels.
#pragma once

namespace texfeat {

// Until it is given LAPACK's dgesvd, `singular_values` throws.
void use_lapack(void* dgesvd);

} // namespace texfeat
