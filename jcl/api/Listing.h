#pragma once

#include <jcl/Export.h>

/// For an installed OpenCL driver of JCL's, which looks it up by name. The ICD loader asks every platform for its
/// devices as it starts. If that is only for the job API's `local`, the driver must not reach all the workers a second
/// time.
extern "C" JCL_API bool jclListsVendors();
