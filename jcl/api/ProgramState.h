#pragma once

#include <jcl/Program.h>
#include <jcl/source/Includes.h>

namespace jcl::detail {

/// The program whose includes are already in place.
Program makeProgram(std::string name, source::Expanded expanded);

} // namespace jcl::detail
