#pragma once

#include <jcl/protocol/Signature.h>

#include <string>
#include <vector>

namespace jcl::source {

/// The kernels that a preprocessed program defines, as far as its tokens tell: their names, their parameters' names,
/// and the address spaces of those that are pointers. Any other parameter is given as a value. Only a compiler can be
/// sure.
std::vector<protocol::Signature> declaredKernels(const std::string& preprocessed);

} // namespace jcl::source
