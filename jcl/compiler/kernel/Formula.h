#pragma once

#include <jcl/access/Summary.h>

namespace jcl::compiler {

/// A node as a reader would write it, without casts. `?` stands for what is known only as the kernel runs.
std::string formulaOf(const access::KernelSummary& kernel, access::NodeId id);

} // namespace jcl::compiler
