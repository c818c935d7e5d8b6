#pragma once

#include <jcl/protocol/Instruction.h>

namespace jcl::engine {

/// One line for `JCL_LOG=plan`, such as "#7 on device 0: upload bytes 0 to 64 of window 3, after #5 #6".
std::string describe(const protocol::Instruction& instruction);

} // namespace jcl::engine
