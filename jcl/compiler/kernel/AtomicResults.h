#pragma once

#include <jcl/access/Summary.h>
#include <jcl/compiler/kernel/Ir.h>

namespace jcl::compiler {

/// For each of a kernel's buffers that has one, the first write that depends on what an atomic on it returns.
std::vector<access::ResultUse> resultUsesOf(Value kernel);

} // namespace jcl::compiler
