#pragma once

#include <jcl/executor/Compiler.h>
#include <jcl/executor/Window.h>
#include <jcl/protocol/Instruction.h>

namespace jcl::executor {

/// Launches of one kernel may run side by side if this is the same for them, and not 0.
std::uint64_t variantOf(const protocol::Launch& launch);

/// Enqueues a launch, which may take several calls. `windows` has an entry for each argument.
/// Only one thread at a time may launch a program's kernels.
void enqueueLaunch(const Driver& driver, const cl::CommandQueue& queue, BuiltProgram& program,
                   const protocol::Launch& launch, const std::vector<WindowPointer>& windows, Events* events);

} // namespace jcl::executor
