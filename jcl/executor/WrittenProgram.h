#pragma once

#include <jcl/executor/Compiler.h>
#include <jcl/executor/DeviceSource.h>

namespace jcl::executor {

/// Builds, compiles or links a program of the OpenCL driver, with nothing rewritten. Its signatures are in the vendor's
/// order, and carry the vendor's answers.
BuiltProgram buildAsWritten(const Driver& driver, const DeviceSource& source);

} // namespace jcl::executor
