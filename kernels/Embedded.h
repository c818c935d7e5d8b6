#pragma once

#include <string_view>

namespace jcl::kernels {

/// The text of kernels/NAME.cl.
std::string_view source(std::string_view name);

} // namespace jcl::kernels
