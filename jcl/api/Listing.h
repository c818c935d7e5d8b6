#pragma once

#include <jcl/Export.h>

/// Whether the job API is listing this machine's devices. JCL's installed OpenCL driver looks this function up by name.
/// The ICD loader asks every platform for its devices as it starts, and the driver must not then connect to all the
/// workers a second time.
extern "C" JCL_API bool jclListsVendors();
