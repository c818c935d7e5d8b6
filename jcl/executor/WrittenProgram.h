#pragma once

#include <jcl/executor/Compiler.h>
#include <jcl/executor/DeviceSource.h>

namespace jcl::executor {

/// Builds, compiles or links a program for JCL's OpenCL driver, without rewriting it for splitting. The signatures are
/// in the vendor's order, and carry the vendor's answers to kernel queries.
BuiltProgram buildAsWritten(const Driver& driver, const DeviceSource& source);

} // namespace jcl::executor
