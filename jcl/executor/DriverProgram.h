#pragma once

#include <jcl/executor/Compiler.h>
#include <jcl/executor/DeviceSource.h>

namespace jcl::executor {

// Builds the programs of JCL's OpenCL driver. The signatures are in the vendor's order, and carry the vendor's answers
// to kernel queries.

/// Builds, compiles or links a program whose kernels run whole. If it may split, a CPU builds the rewritten text in its
/// place, and so has the build for splitting too: a second one would take the cores that compute. A GPU loses nothing
/// by a second build, and the rewritten kernels may need more of its registers.
BuiltProgram buildAsWritten(const Driver& driver, const DeviceSource& source);

/// Makes a program's build for splitting.
BuiltProgram buildRewritten(const Driver& driver, const DeviceSource& source);

} // namespace jcl::executor
