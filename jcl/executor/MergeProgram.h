#pragma once

#include <jcl/executor/Compiler.h>

// The kernels that put working copies together, in two forms that give the same results and read each other's records.

namespace jcl::executor {

/// Builds kernels/merge.cl. Throws BuildError for an element that it does not have.
BuiltProgram buildMergeProgram(const Driver& driver, const protocol::MergedElement& element);

/// The same kernels in C++, for a CPU that works in host memory. Its compiler would hold up a job for seconds.
BuiltProgram hostMergeProgram(const protocol::MergedElement& element);

} // namespace jcl::executor
