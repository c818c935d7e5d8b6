#pragma once

#include <CL/cl_icd.h>

namespace jcl::icd {

/// For `JCL_LOG=api`: has each entry of the table write its call and its result to standard error.
void logAllCalls(cl_icd_dispatch& table);

} // namespace jcl::icd
